//! The list of clients, what is known of each, and the flags that choose among them.
//!
//! Each client has a folder, and is built from the parts in `tare-setup`. Its `mod` has its table.
//! `config`, `servers`, `listing`, `own`, `request` and `probe` each implement one trait, and a
//! client has those in which it differs from the defaults. [`Options`]
//! reads the command line and the shell, and opens the clients that they name.

mod claude_code;
mod claude_desktop;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;
mod options;
mod pi;
mod qwen;
mod unknown;
mod vscode;
mod windsurf;
mod zed;

use std::path::Path;

use tare_request::Request;
use tare_setup::{Client, Context, Opened, Setup};

pub use self::options::{CLIENT_FLAGS, ClientFlags, Options};

/// Writes the list of clients, and the step from each one's table to its type.
macro_rules! clients {
    ($($module:ident::{$table:ident, $type:ident}),* $(,)?) => {
        /// Every known client, in the order of a report. The first is assumed when none is set up.
        pub static CLIENTS: &[&Client] = &[$(&$module::$table),*];

        /// Reads a client's settings. Their faults are kept for the answers that rest on them.
        pub fn open(cx: Context) -> Box<dyn Setup> {
            let mut setup: Box<dyn Setup> = match cx.client.id {
                $(id if id == $module::$table.id => Box::new($module::$type::open(cx)),)*
                _ => Box::new(unknown::Unknown::open(cx)),
            };
            let cx = setup.context_mut();
            cx.settings_faults = cx.take_warnings();
            setup
        }
    };
}

clients! {
    claude_code::{CLAUDE_CODE, ClaudeCode},
    claude_desktop::{CLAUDE_DESKTOP, ClaudeDesktop},
    cursor::{CURSOR, Cursor},
    vscode::{VSCODE, VsCode},
    windsurf::{WINDSURF, Windsurf},
    codex::{CODEX, Codex},
    gemini::{GEMINI, Gemini},
    opencode::{OPENCODE, OpenCode},
    copilot::{COPILOT, Copilot},
    zed::{ZED, Zed},
    cline::{CLINE, Cline},
    pi::{PI, Pi},
    qwen::{QWEN, Qwen},
}

/// The client of servers that no known client configures.
pub fn unknown() -> &'static Client {
    &unknown::UNKNOWN
}

/// The client with this id, which may be `unknown`.
pub fn by_id(id: &str) -> Option<&'static Client> {
    CLIENTS.iter().copied().chain([unknown()]).find(|client| client.id == id)
}

/// The client that a file named with `--config` belongs to, or else the unknown one.
pub fn owner_of(config: &Path) -> &'static Client {
    let config = std::path::absolute(config).unwrap_or_else(|_| config.to_owned());
    CLIENTS.iter().copied().find(|client| client.owns_config(&config)).unwrap_or(unknown())
}

/// The client that sent a request, or else the unknown one.
pub fn sender_of(request: &Request) -> &'static Client {
    // Some clients open with the words of an earlier one in the list, to be served as it is.
    CLIENTS
        .iter()
        .copied()
        .rfind(|client| client.sender.layout().has_marked(request))
        .unwrap_or(unknown())
}

/// The client whose transcripts start as this text does.
pub fn keeper_of(start: &str) -> Option<&'static Client> {
    CLIENTS.iter().copied().find(|it| it.transcripts.is_some_and(|all| all.recognises(start)))
}

#[cfg(test)]
mod tests {
    use regex::Regex;

    #[test]
    fn a_streams_reader_knows_each_client_as_it_is() {
        for client in super::CLIENTS.iter().chain([&super::unknown()]) {
            let known = tare_stream::known_client(client.id).expect(client.id);
            assert_eq!((known.title, known.unit), (client.title, client.unit));
            assert_eq!(known.has_own_load, client.newest_recording().is_some(), "{}", client.id);
        }
    }

    #[test]
    fn every_table_of_headings_compiles() {
        for client in super::CLIENTS {
            for pattern in
                client.sender.layout().lists.iter().flat_map(|list| [list.whole, list.entry])
            {
                assert!(Regex::new(pattern).is_ok(), "{}: {pattern}", client.id);
            }
        }
    }
}
