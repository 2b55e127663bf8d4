//! Cursor, from its documentation and its announcement of January 2026.

use tare_setup::client::{Location, Readers, ServerFormat};
use tare_setup::deferral::posture;
use tare_setup::listing::Listing;
use tare_setup::listing::page::Page;
use tare_setup::listing::rules::{self, Sent};
use tare_setup::servers::dialect::Form;
use tare_setup::servers::handshake::{Handshake, StatedVersion};
use tare_setup::{Client, Setup, opened};
use tare_stream::{Basis, Mode, Posture};

const FORMAT: ServerFormat =
    ServerFormat { forms: &[Form::Env, Form::Folders, Form::EnvFile], ..ServerFormat::USUAL };

/// From the logs in public reports.
const HANDSHAKE: Handshake = Handshake {
    name: "cursor-vscode",
    version: StatedVersion::Fixed("1.0.0"),
    capabilities: r#"{"roots":{"listChanged":false}}"#,
    ..Handshake::NO_RECORD
};

pub(crate) static CURSOR: Client = Client {
    id: "cursor",
    title: "Cursor",
    files: &[
        (Location::User(&["~/.cursor/mcp.json"]), Readers::ThisClient, FORMAT),
        (Location::Downward(&[".cursor/mcp.json"]), Readers::ThisClient, FORMAT),
    ],
    signs: &[Location::Downward(&[".cursor/rules"])],
    weak_signs: &[".cursorrules"],
    unseen: &["user and team rules, skills, plugins, and servers that are switched off in the app"],
    handshake: HANDSHAKE,
    ..Client::NO_RECORD
};

opened!(Cursor);

impl Setup for Cursor {
    fn list(&self, listing: &mut Listing) {
        listing.add_whole(&[], &["AGENTS.md"]);
        listing.add_whole(&[], &["CLAUDE.md", ".cursorrules"]);
        let folder = listing.in_project(".cursor/rules");
        rules::add(listing, &folder, ".mdc", sent);
        for file in listing.below(&folder, ".md") {
            listing.skip(&file, "Cursor reads only .mdc files in this folder");
        }
    }

    fn deferral(&self) -> Posture {
        let reason = "Cursor sends the names of tools, and reads the rest when it needs it";
        posture(&self.cx, Mode::DefersAll, Basis::Documented, reason)
    }
}

fn sent(rule: &Page) -> Sent {
    let has_globs = rule.field("globs").is_some() || rule.fields["globs"].get(0).is_some();
    // A bare `*.ts` is not YAML. In such front matter a comment is read as part of its value.
    let always = rule.text("alwaysApply").unwrap_or_default();
    match () {
        () if always.split_whitespace().next() == Some("true") => Sent::Body,
        () if !has_globs && rule.field("description").is_some() => Sent::Description,
        () => Sent::Nothing,
    }
}
