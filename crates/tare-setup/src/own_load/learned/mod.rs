//! Corrects a prediction by what the user's recent sessions were really sent.
//!
//! A table cannot know a newer release, nor what an account adds, and a transcript shows both. But
//! a session may have had other settings than today's. So the table still says what the settings
//! do, and the sessions only add what it cannot explain: `own` for the client's own load, and
//! `added` for an account's servers and the text of hooks. `reading` chooses the transcripts,
//! `witness` lays one session beside the table, and `fit` finds which settings it had.

mod added;
mod fit;
mod own;
mod reading;
mod witness;

use std::path::PathBuf;
use std::time::SystemTime;

use tare_request::SentRequest;
use tare_stream::amount::Amount;
use tare_stream::text::utf16_len;
use tare_stream::{Item, Load};

use super::{Facts, Recording, sizes};
use crate::request::Piece;
use crate::{Context, Setup};
pub use reading::{newest_release, recent_models};

/// How many sessions are compared, so that one with other settings is outvoted.
const COMPARED: usize = 3;
/// How far off, in percent, a count may be that is worked out from a text's length alone.
const LENGTH_MARGIN: u64 = 20;

/// What a client must know for its transcripts to correct a prediction.
pub trait Learning {
    /// The recording from which [`super::OwnRules::own_items`] starts.
    fn recording(&self) -> Recording;
    /// The files in which a user changes the settings, whether they exist or not.
    fn settings_files(&self) -> Vec<PathBuf>;
    /// The facts from which [`super::OwnRules::own_items`] starts.
    fn facts<'a>(&'a self, listed: &'a [Item]) -> Box<dyn Facts + 'a>;
    /// Whether its settings can remove any one tool, agent or skill.
    fn has_deny_rules(&self) -> bool;
    /// Whether an account may add servers that no file shows.
    fn has_account(&self) -> bool {
        true
    }
    /// Whether a session with this entry point was started from the app that is asked about.
    fn starts_as(&self, _entry_point: &str) -> bool {
        true
    }
    /// The facts of which a past request says whether they held.
    fn shown_facts(&self, _request: &SentRequest) -> Vec<(&'static str, bool)> {
        Vec::new()
    }
    /// Why today's settings leave out an item that only a transcript shows, if they do.
    fn why_left_out(&self, item: &Item) -> Option<String>;
}

/// Which doubts about a table the sessions have settled.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Settled {
    /// No session applies.
    #[default]
    Nothing,
    /// That the release or the model is not on record.
    Release,
    /// Also that a setting is not, since the sessions had the same settings.
    Settings,
}

/// The user's recent sessions whose transcripts hold a request.
#[derive(Default)]
pub struct Past {
    /// The newest first.
    sessions: Vec<Session>,
    /// The release whose sessions stand for the client's own load, if any do.
    release: Option<String>,
    /// Whether the settings that are asked about defer every tool that can be deferred.
    defers: bool,
}

/// The opening request of one recent session.
pub struct Session {
    request: SentRequest,
    pieces: Vec<Piece>,
    /// When its transcript was begun, and when it was last written.
    began: SystemTime,
    ended: SystemTime,
    /// Whether it ran in the mode and on the model that are asked about, as the usual agent.
    is_alike: bool,
}

impl Past {
    /// Which doubts about the table the sessions settle.
    pub fn settles(&self, setup: &dyn Setup) -> Settled {
        let cx = setup.context();
        let has_what_ifs = !cx.try_files.is_empty() || !cx.set.is_empty();
        match self.release {
            None => Settled::Nothing,
            Some(_) if has_what_ifs || !self.is_current(setup) => Settled::Release,
            Some(_) => Settled::Settings,
        }
    }

    /// The sessions that stand for the client's own load.
    fn alike(&self) -> impl Iterator<Item = &Session> {
        let sessions = self.sessions.iter().filter(|it| it.is_alike && self.release.is_some());
        sessions.filter(|it| it.request.version == self.release).take(COMPARED)
    }

    /// Whether the newest of them had today's settings.
    fn is_current(&self, setup: &dyn Setup) -> bool {
        self.alike().next().is_some_and(|newest| newest.had_settings_of(setup))
    }
}

impl Session {
    /// Whether no file of settings has been written or removed since it began.
    fn had_settings_of(&self, setup: &dyn Setup) -> bool {
        let files = setup.settings().weakest_first().filter(|layer| !layer.is_tried());
        let usual = setup.learning().into_iter().flat_map(|client| client.settings_files());
        // A file that was removed leaves only a newer date on its folder.
        let usual = usual.map(|file| if file.exists() { file } else { file.with_file_name("") });
        self.is_newer_than(&Vec::from_iter(files.map(|it| it.file.path.clone()).chain(usual)))
    }

    fn is_newer_than(&self, files: &[PathBuf]) -> bool {
        let mut written = files.iter().filter_map(|file| file.metadata().ok()?.modified().ok());
        written.all(|time| time <= self.began)
    }

    fn is_of_project(&self, cx: &Context) -> bool {
        self.request.folder.as_ref().is_some_and(|folder| *folder == cx.project)
    }

    fn defers(&self) -> bool {
        self.pieces.iter().any(|piece| piece.item.load == Some(Load::Deferred))
    }

    /// Notes on an item that it is known from this session.
    fn sign(&self, item: &mut Item) {
        let date = self.request.date.as_deref().unwrap_or_default();
        item.session_date = Some(date.get(.."YYYY-MM-DD".len()).unwrap_or(date).to_owned());
    }
}

/// Replaces a text that must not be shown by counts, at the rate of the client's own `sample`.
fn hide_text(item: &mut Item, sample: &[Item]) {
    let counted = || sample.iter().filter_map(|it| it.tokens.get("upfront"));
    let all = |unit: &str| sample.iter().map(|it| sizes::upfront(it, unit)).sum::<u64>();
    for (part, text) in std::mem::take(&mut item.text) {
        item.tokens.extend(counted().next().map(|units| (part.clone(), units.clone())));
        sizes::change(item, &part, |unit, _| {
            let count = utf16_len(&text) as u64 * all(unit) / all("utf16").max(1);
            Amount::about(count, if unit == "utf16" { 0 } else { LENGTH_MARGIN })
        });
    }
    item.methods.extend(sample.iter().flat_map(|it| it.methods.clone()));
    item.separators = 0;
}
