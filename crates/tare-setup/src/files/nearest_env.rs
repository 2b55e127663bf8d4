//! The one `.env` file from which Gemini CLI or Qwen Code takes variables.

use std::path::PathBuf;

use tare_stream::Scope;

use super::client_file::ClientFile;
use super::env_file::parse;
use crate::Context;

/// It lies in the client's `folder` or beside it: from the project upward if that `is_trusted`,
/// and else in `home`.
pub fn find(
    cx: &Context,
    folder: &str,
    is_trusted: bool,
    home: Option<PathBuf>,
) -> Option<ClientFile> {
    let both = |top: ClientFile| [top.join(folder).join(".env"), top.join(".env")];
    let tops = cx.folders_upward().filter(|_| is_trusted);
    let projects = tops.flat_map(|top| both(ClientFile::project(cx, top, "", false)));
    let users = home.into_iter().flat_map(|home| both(ClientFile::own(cx, Scope::User, home)));
    projects.filter_map(|file| file.personal(cx)).chain(users).find(|file| file.path.is_file())
}

/// The assignments in such a file. They may be secrets.
pub fn read(cx: &Context, file: &ClientFile) -> Vec<(String, String)> {
    cx.own_files().config_text(&file.path).ok(cx).map_or_else(Vec::new, |file| parse(&file.text))
}
