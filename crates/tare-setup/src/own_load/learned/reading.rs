//! Chooses the transcripts to learn from, and reads no more of them than can change the report.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use tare_stream::Mode;

use super::{COMPARED, Learning, Past, Session, own};
use crate::own_load::{Recording, nearest};
use crate::request::itemise;
use crate::{Context, Setup, Version, transcript};

/// How many transcripts are tried at most: so many of the project's, and as many of any project's.
const TRIED: usize = 6;

/// The release that wrote the newest transcript.
pub fn newest_release(cx: &Context) -> Option<String> {
    let all = cx.client.transcripts.filter(|_| !cx.project_only)?;
    let paths = transcript::of_all_projects(cx).into_iter().take(TRIED);
    let mut named = paths.filter_map(|path| all.origin(&path).version);
    named.find(|version| Version::parse(version).is_some())
}

/// The models of the newest sessions of the release in use.
pub fn recent_models(cx: &Context) -> Vec<String> {
    let paths = if cx.project_only { Vec::new() } else { transcript::of_all_projects(cx) };
    let requests = paths.iter().take(TRIED).filter_map(|path| transcript::opening(cx.client, path));
    requests.take_while(|it| it.version == cx.version).filter_map(|it| it.request.model).collect()
}

struct Reading<'a> {
    setup: &'a dyn Setup,
    client: &'a dyn Learning,
    table: Recording,
    tried: Vec<PathBuf>,
    sessions: Vec<Session>,
}

impl Past {
    /// Reads the start of the project's newest transcripts and, if they will not do, of any project's.
    pub fn read(setup: &dyn Setup) -> Self {
        let cx = setup.context();
        let Some(client) = setup.learning().filter(|_| !cx.project_only) else {
            return Self::default();
        };
        let (table, tried, sessions) = (client.recording(), Vec::new(), Vec::new());
        let mut reading = Reading { setup, client, table, tried, sessions };
        if !reading.is_done_after(transcript::of_project(cx)) {
            reading.is_done_after(transcript::of_all_projects(cx).into_iter());
        }
        let Reading { table, tried, mut sessions, .. } = reading;
        if sessions.is_empty() {
            let message = "none of your newest transcripts holds a whole request, so the client's \
                           own load is from our table";
            cx.warn_all((!tried.is_empty()).then(|| cx.warning(message)));
            return Self::default();
        }
        sessions.sort_by_key(|session| Reverse(session.ended));
        // Of their releases, the closest to the one in use, unless the table's is closer still.
        let distance = |it: &str| nearest::distance(it, cx.version.as_deref().unwrap_or_default());
        let alike = sessions.iter().filter(|it| it.is_alike);
        let release =
            alike.filter_map(|it| it.request.version.clone()).min_by_key(|it| distance(it));
        let release = release.filter(|it| distance(it) <= distance(table.release));
        let (posture, _) = cx.catching_warnings(|| setup.posture(false));
        Self { release, sessions, defers: posture.mode == Mode::DefersAll }
    }
}

impl Reading<'_> {
    /// Reads transcripts, the newest first, until older ones can add nothing. Says whether other
    /// projects' can add nothing either.
    fn is_done_after(&mut self, paths: impl Iterator<Item = PathBuf>) -> bool {
        let in_use = &self.setup.context().version;
        let release = |text: &Option<String>| text.as_deref().and_then(Version::parse);
        for path in paths.take(TRIED) {
            if self.tried.contains(&path) {
                continue;
            }
            let session = self.session(&path);
            self.tried.push(path);
            let is_outdated =
                session.as_ref().is_some_and(|it| release(&it.request.version) < release(in_use));
            match session {
                // Its release does not record requests, so earlier ones did not either.
                Some(session) if session.request.is_partial && session.is_alike => return false,
                session => self.sessions.extend(session.filter(|it| !it.request.is_partial)),
            }
            let alike = || self.sessions.iter().filter(|it| it.is_alike);
            let exact = alike().filter(|it| it.request.version == *in_use).count();
            let is_enough = match (exact, &self.sessions[..]) {
                (1, [only]) if self.leaves_nothing_open(only) => true,
                (0, _) => false,
                _ => exact >= COMPARED || self.tried.len() >= TRIED,
            };
            // Those before an earlier release's are no closer to the one in use.
            if is_enough || is_outdated && alike().count() >= COMPARED {
                return is_enough;
            }
        }
        false
    }

    /// One session may lack a connector, a hook's text or a new tool for its own settings. Older
    /// ones can add nothing only if there can be none of these, and it has just what the table has.
    fn leaves_nothing_open(&self, session: &Session) -> bool {
        let setup = self.setup;
        session.request.version.as_deref() == Some(self.table.release)
            && !self.client.has_account()
            && setup.context().catching_warnings(|| setup.hooks(None)).0.is_empty()
            && own::is_as_expected(setup, self.client, session)
    }

    fn session(&self, path: &Path) -> Option<Session> {
        let cx = self.setup.context();
        let mut request = transcript::opening(cx.client, path)?;
        cx.client.sender.describe(&mut request);
        let file = path.metadata().ok()?;
        let ended = file.modified().ok()?;
        let (cut, _) = cx.catching_warnings(|| itemise(self.setup, request, &[]));
        let (request, pieces, began) = (cut.rest, cut.pieces, file.created().unwrap_or(ended));
        let is_alike = request.agent.is_none()
            && cx.agent.is_none()
            && request.headless.unwrap_or(false) == self.table.headless
            && request.entry_point.as_ref().is_none_or(|it| self.client.starts_as(it))
            && self.is_same_model(request.request.model.as_deref());
        Some(Session { request, pieces, began: began.min(ended), ended, is_alike })
    }

    /// A release that is not on record may have a newer model as its default, whose name we lack.
    fn is_same_model(&self, model: Option<&str>) -> bool {
        let (cx, table) = (self.setup.context(), &self.table);
        let [ours, theirs] = [cx.model.as_deref(), model].map(|id| id?.split('[').next());
        let is_successor = || {
            let other = self.setup.recording_for(theirs);
            let is_new_release = cx.version.as_deref() != Some(table.release);
            is_new_release && other.is_some_and(|it| it.model == table.model && !it.knows_model)
        };
        ours == theirs || is_successor()
    }
}
