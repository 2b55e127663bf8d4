//! Corrects a prediction by what the user's recent sessions were really sent.
//!
//! A table cannot know a newer release, nor what an account adds, and a transcript shows both. But
//! a session may have had other settings than today's. So the table still says what the settings
//! do, and the sessions only add what it cannot explain: `own` for the client's own load, and
//! `added` for an account's servers and the text of hooks. `witness` lays one session beside the
//! table, and `fit` finds which settings it had.

mod added;
mod fit;
mod own;
mod witness;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tare_request::SentRequest;
use tare_stream::amount::Amount;
use tare_stream::text::utf16_len;
use tare_stream::{Item, Load};

use super::{Facts, Recording, nearest, sizes};
use crate::request::{Piece, itemise};
use crate::{Context, Setup, transcript};

/// How many sessions are compared, so that one with other settings is outvoted.
const COMPARED: usize = 3;
/// How many transcripts are tried: so many of the project's, and as many of any project's.
const TRIED: usize = 6;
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

/// The release that wrote the newest transcript.
pub fn newest_release(cx: &Context) -> Option<String> {
    let all = cx.client.transcripts().filter(|_| !cx.project_only)?;
    let paths = transcript::of_all_projects(cx).into_iter().take(TRIED);
    let mut named = paths.filter_map(|path| all.origin(&path).version);
    named.find(|version| crate::release::Version::parse(version).is_some())
}

impl Past {
    /// Reads the start of as few transcripts as will do.
    pub fn read(setup: &dyn Setup) -> Self {
        let cx = setup.context();
        let Some(client) = setup.learning().filter(|_| !cx.project_only) else {
            return Self::default();
        };
        let table = client.recording();
        let elsewhere = std::iter::once_with(|| transcript::of_all_projects(cx)).flatten();
        let (mut tried, mut sessions) = (Vec::<PathBuf>::new(), Vec::<Session>::new());
        let is_exact = |it: &Session| it.is_alike && it.request.version == cx.version;
        for path in transcript::of_project(cx).take(TRIED).chain(elsewhere.take(TRIED)) {
            if !tried.contains(&path) {
                sessions.extend(Session::read(setup, &table, &path));
                tried.push(path);
            }
            let exact = sessions.iter().filter(|it| is_exact(it)).count();
            if exact >= COMPARED || exact > 0 && tried.len() >= TRIED {
                break;
            }
        }
        if sessions.is_empty() && !tried.is_empty() {
            cx.warn(cx.warning(
                "none of your newest transcripts holds a whole request, so the client's own load is \
                 from our table",
            ));
        }
        sessions.sort_by_key(|session| std::cmp::Reverse(session.ended));
        // Of their releases, the closest to the one in use, unless the table's is closer still.
        let distance =
            |release: &str| nearest::distance(release, cx.version.as_deref().unwrap_or_default());
        let releases =
            sessions.iter().filter(|it| it.is_alike).filter_map(|it| it.request.version.clone());
        let release = releases
            .min_by_key(|it| distance(it))
            .filter(|it| distance(it) <= distance(table.release));
        Self { release, sessions }
    }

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

    /// Whether no file of settings has been written or removed since the newest of them.
    fn is_current(&self, setup: &dyn Setup) -> bool {
        let files = setup.settings().weakest_first().filter(|layer| !layer.is_tried());
        let usual = setup.learning().into_iter().flat_map(|client| client.settings_files());
        // A file that was removed leaves only a newer date on its folder.
        let usual = usual.map(|file| if file.exists() { file } else { file.with_file_name("") });
        let all = Vec::from_iter(files.map(|layer| layer.file.path.clone()).chain(usual));
        self.alike().next().is_some_and(|newest| are_older(&all, newest.ended))
    }
}

impl Session {
    fn read(setup: &dyn Setup, table: &Recording, path: &Path) -> Option<Self> {
        let cx = setup.context();
        let mut request = transcript::opening(cx.client, path)?;
        cx.client.describe(&mut request);
        let file = path.metadata().ok()?;
        let ended = file.modified().ok()?;
        let (cut, _) = cx.catching_warnings(|| itemise(setup, request, &[]));
        let is_alike = cut.rest.agent.is_none()
            && cx.agent.is_none()
            && cut.rest.headless.unwrap_or(false) == table.headless
            && is_same_model(setup, table, cut.rest.request.model.as_deref());
        let began = file.created().unwrap_or(ended);
        Some(Self { request: cut.rest, pieces: cut.pieces, began, ended, is_alike })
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

/// A release that is not on record may have a newer model as its default, whose name we lack.
fn is_same_model(setup: &dyn Setup, table: &Recording, model: Option<&str>) -> bool {
    let cx = setup.context();
    let [ours, theirs] = [cx.model.as_deref(), model].map(|id| id?.split('[').next());
    let is_successor = || {
        let other = setup.recording_for(theirs);
        let is_new_release = cx.version.as_deref() != Some(table.release);
        is_new_release && other.is_some_and(|it| it.model == table.model && !it.knows_model)
    };
    ours == theirs || is_successor()
}

fn are_older(files: &[PathBuf], time: SystemTime) -> bool {
    files.iter().filter_map(|file| file.metadata().ok()?.modified().ok()).all(|it| it <= time)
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
