//! Text of the user's that takes the place of a client's prompt.

use tare_stream::{Part, Scope};

use super::Listing;
use crate::files::{ClientFile, env_file};

/// Adds such a text, which `file` holds or names.
pub fn add(listing: &mut Listing, name: &str, file: &ClientFile, text: &str) {
    listing.items.push(file.injected(listing.cx, &Part::SystemPrompt, name, text.to_owned()));
}

/// Adds the file that a variable names, as Gemini CLI and Qwen Code read it, and gives its text.
/// The variable may also be a switch for `system.md` in the client's `folder` of the project.
pub fn add_named_by(
    listing: &mut Listing,
    variable: &str,
    folder: &str,
    env_file: Option<ClientFile>,
) -> Option<String> {
    let cx = listing.cx;
    let (value, owner) = match cx.client_variable(variable) {
        Some(value) => (value.to_owned(), ClientFile::own(cx, Scope::User, cx.project.clone())),
        None => {
            let file = env_file?;
            (env_file::read(cx, &file).into_iter().rfind(|pair| pair.0 == variable)?.1, file)
        }
    };
    let file = match &*value.trim().to_lowercase() {
        "" | "0" | "false" => return None,
        "1" | "true" => cx.in_project(folder).join("system.md"),
        _ => owner.naming(cx, &cx.project, value.trim())?,
    };
    let text = listing.read(&file)?.text;
    let file = ClientFile { origin: Some(variable.to_owned()), ..file };
    add(listing, &cx.portable_name(&file.path), &file, &text);
    Some(text)
}
