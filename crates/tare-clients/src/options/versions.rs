//! The releases that `--client-version` names.

use anyhow::ensure;
use tare_cli::flags::Args;
use tare_setup::Client;

use super::named_client;

/// Each release, and the client that it is for, if only one.
#[derive(Clone, Default)]
pub struct Versions(Vec<(Option<&'static str>, String)>);

impl Versions {
    pub fn from_args(args: &Args) -> anyhow::Result<Self> {
        let mut all = Self::default();
        for text in args.texts("client-version")? {
            match text.split_once('=') {
                Some((id, version)) => all.add(Some(id), version)?,
                None => all.add(None, &text)?,
            }
        }
        Ok(all)
    }

    /// Names the release of the client with this id, or of every client.
    pub fn add(&mut self, id: Option<&str>, version: &str) -> anyhow::Result<()> {
        let client = id.map(named_client).transpose()?.map(Client::id);
        ensure!(
            version.starts_with(|first: char| first.is_ascii_digit()),
            "--client-version takes a release number, such as 2.1.358 or claude-code=2.1.358"
        );
        ensure!(
            self.0.iter().all(|(other, earlier)| *other != client || earlier == version),
            "--client-version is given twice with different values; keep one, or write ID=V"
        );
        self.0.push((client, version.to_owned()));
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The release that was named for this client, or else for every client.
    pub fn of(&self, client: &Client) -> Option<String> {
        let named = |id| self.0.iter().find(|(other, _)| *other == id);
        Some(named(Some(client.id())).or(named(None))?.1.clone())
    }

    pub fn for_all(version: Option<String>) -> Self {
        Self(version.into_iter().map(|version| (None, version)).collect())
    }
}
