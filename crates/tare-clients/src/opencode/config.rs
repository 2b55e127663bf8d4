//! OpenCode's configuration files and folders.

use std::path::{Path, PathBuf};

use tare_setup::Context;
use tare_setup::files::client_file::ClientFile;
use tare_setup::files::places;
use tare_setup::files::reach::Text;
use tare_setup::files::settings::{Layer, Settings};
use tare_stream::Scope;
use tare_stream::text::Encoding;

use super::table::{FILES, HOME, SYNTAX};

/// The variable that holds a configuration itself. It may hold secrets, so it stays in the shell.
pub const INLINE: &str = "OPENCODE_CONFIG_CONTENT";

pub struct Config {
    /// The files that apply.
    pub settings: Settings,
    /// The folders that may hold agents and skills, the weakest first.
    pub folders: Vec<ClientFile>,
}

impl Config {
    pub fn load(cx: &Context) -> Self {
        let user =
            |place| places::resolve(cx, place).map(|path| ClientFile::own(cx, Scope::User, path));
        let both = |folder: &ClientFile| FILES.map(|name| folder.join(name));
        let home = user(HOME);
        let mut files = Vec::from_iter(home.iter().map(|home| home.join("config.json")));
        files.extend(home.iter().flat_map(both).chain(user("$OPENCODE_CONFIG")));
        files.extend(project_folders(cx).iter().flat_map(both));

        // Among the `.opencode` folders, unlike the plain files, the farther wins.
        let last =
            Vec::from_iter(["~/.opencode", "$OPENCODE_CONFIG_DIR"].into_iter().filter_map(user));
        let mut folders: Vec<_> =
            project_folders(cx).iter().rev().map(|at| at.join(".opencode")).collect();
        folders.retain(|folder| last.iter().all(|own| own.path != folder.path));
        folders.extend(last);
        files.extend(folders.iter().flat_map(both));
        folders.splice(..0, home);

        let mut layers: Vec<Layer> = Vec::new();
        for file in files {
            if layers.iter().all(|layer| layer.file.path != file.path) {
                layers.extend(file.load(cx, SYNTAX));
            }
        }
        if let Some(text) = cx.client_variable(INLINE) {
            let text = Text { text: text.to_owned(), encoding: Encoding::Utf8 };
            let file = ClientFile::own(cx, Scope::User, PathBuf::from(format!("${INLINE}")));
            layers.extend(file.parse(cx, &text, SYNTAX));
        }
        let managed = cx
            .managed_dir
            .iter()
            .flat_map(|at| both(&ClientFile::own(cx, Scope::Managed, at.clone())));
        layers.extend(managed.filter_map(|file| file.load(cx, SYNTAX)));
        let mut settings = Settings::from_iter(layers);
        settings.lay_tried(cx);
        Self { settings, folders }
    }
}

/// The folders from the top of the repository, or of the disk, down to the project.
pub fn project_folders(cx: &Context) -> Vec<ClientFile> {
    let folders = places::folders_down(cx, cx.repository().unwrap_or(Path::new("")));
    let wanted = |_: &&Path| !is_on(cx, "OPENCODE_DISABLE_PROJECT_CONFIG");
    folders
        .into_iter()
        .filter(wanted)
        .map(|folder| ClientFile::project(cx, folder, "", false))
        .collect()
}

/// Whether one of the client's switches is on.
pub fn is_on(cx: &Context, variable: &str) -> bool {
    cx.client_variable(variable)
        .is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
}
