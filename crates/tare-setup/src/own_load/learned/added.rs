//! What no file shows: the servers that come with an account, and the text that hooks print.

use indexmap::IndexMap;
use tare_request::HookRun;
use tare_stream::{Item, Load, Scope};

use super::{COMPARED, Past, Session, hide_text};
use crate::request::Piece;
use crate::{Hook, HookOutput, HookPermit, Setup};

impl Past {
    /// The tools and instructions of each server that the account gave to a recent session. One
    /// session may lack a server that was slow, or that was turned off for that session alone.
    pub fn account_items(&self, setup: &dyn Setup) -> Vec<Item> {
        let (cx, mut found) = (setup.context(), IndexMap::new());
        for session in self.sessions.iter().take(COMPARED) {
            for piece in &session.pieces {
                let Some(server) = piece.item.server.as_ref() else { continue };
                if piece.item.scope == Some(Scope::Account)
                    && !cx.offered.servers.contains_key(server)
                {
                    let name = piece.item.called_as().unwrap_or(&piece.item.name);
                    let (_, newest) =
                        *found.entry((piece.item.kind, name)).or_insert((session, piece));
                    // A session without tool search has a tool's definition, and the others its name.
                    if !newest.item.text.contains_key("upfront")
                        && piece.item.load == Some(Load::Upfront)
                    {
                        found.insert((piece.item.kind, name), (session, piece));
                    }
                }
            }
        }
        let items = found.into_values().map(|(session, piece)| {
            let mut item = piece.item.clone();
            if let Some(name) = item.sent_name.clone() {
                item.pinned = piece.item.load == Some(Load::Upfront) && session.defers();
                item.text.entry("deferred".to_owned()).or_insert(name);
            }
            self.for_today(setup, session, item, piece.is_private)
        });
        items.collect()
    }

    /// Gives each hook that was not run the text that it printed in a recent session, unless its
    /// command or its script has changed since.
    pub fn fill_hooks(&self, setup: &dyn Setup, items: &mut [Item]) {
        let cx = setup.context();
        let is_open = |item: &Item| item.is_hook() && item.unseen_chars.is_some() && !item.scrubbed;
        if self.sessions.is_empty() || cx.agent.is_some() || !items.iter().any(is_open) {
            return;
        }
        // Nothing is started. The permit only gets us the hooks' launches, to read their output by.
        let permit = HookPermit { by_flag: true, scratch: "".as_ref() };
        let (hooks, _) = cx.catching_warnings(|| setup.hooks(Some(&permit)));
        let mut sessions = Vec::from_iter(&self.sessions);
        sessions.sort_by_key(|session| !session.is_of_project(cx));
        let mut events_done = Vec::new();
        for hook in &hooks {
            let at = items.iter().position(|item| is_open(item) && item.name == hook.item.name);
            let Some(((at, launch), (session, stdout))) =
                at.zip(hook.launch.as_ref()).zip(printed(setup, hook, &sessions))
            else {
                continue;
            };
            let mut item = items[at].clone();
            let event = event_of(hook);
            let was_there = !stdout.is_empty() || was_there(setup, hook, &hooks, session);
            let unsigned = Some(unsigned(session, event).join("\n")).filter(|it| !it.is_empty());
            if let Some(text) =
                unsigned.filter(|_| stdout.is_empty() && !events_done.contains(&event))
            {
                // It may be another hook's of this event, which changes no total.
                events_done.push(event);
                item.unseen_chars = None;
                item.set_upfront(text);
            } else {
                let output = HookOutput { stdout: stdout.to_owned(), succeeded: true };
                if !was_there
                    || setup.take_hook_output(&mut item, (launch, &output), &items[..at]).is_err()
                {
                    continue;
                }
            }
            if !(was_there && session.is_of_project(cx) || item.is_excluded()) {
                // It may print something else now, or in this project.
                let most = hook.item.unseen_chars.unwrap_or(0);
                item.unseen_chars = Some(most.saturating_sub(stdout.len() as u64));
            }
            let is_secret =
                |secret: &String| item.text.values().any(|it| it.contains(secret.trim()));
            if hook_texts(session, event).any(|it| it.is_private)
                || launch.secrets.iter().any(is_secret)
            {
                hide_text(&mut item, &sample(setup));
            }
            session.sign(&mut item);
            items[at] = item;
        }
    }

    /// Applies today's settings to an item that only a session shows.
    pub(super) fn for_today(
        &self,
        setup: &dyn Setup,
        session: &Session,
        mut item: Item,
        is_private: bool,
    ) -> Item {
        let cx = setup.context();
        item.load = None;
        if let Some(why) = setup.learning().and_then(|client| client.why_left_out(&item)) {
            item.exclude(why);
        }
        // A transcript has only the name of a deferred tool. While tools are deferred, that leaves
        // only the fully loaded total in doubt, as the lack of a full text then shows.
        let name = item.text.get("deferred").filter(|_| !item.text.contains_key("upfront"));
        if let Some(name) = name.filter(|_| !self.defers || item.server.is_none()).cloned() {
            item.set_upfront(name);
            if !self.defers && !item.is_excluded() {
                let whose = item.server.as_ref().unwrap_or(&item.name);
                let message =
                    format!("{whose} was deferred in your sessions, so its full size is not known");
                let warning =
                    cx.not_measured(whose.clone(), message, "start a session with these settings");
                let is_new = cx.warnings.borrow().iter().all(|it| it.message != warning.message);
                cx.warn_all(is_new.then_some(warning));
            }
        }
        if is_private {
            hide_text(&mut item, &sample(setup));
        }
        session.sign(&mut item);
        item
    }
}

/// Whether a hook that has no line in a session's transcript was set up all the same. A transcript
/// has no trace of a silent hook, so after an edit of its file it cannot be told from a new one.
fn was_there(setup: &dyn Setup, hook: &Hook, all: &[Hook], session: &Session) -> bool {
    let (cx, runs) = (setup.context(), &session.request.hooks);
    let has_run = |hook: &Hook| runs.iter().any(|run| is_run_of(hook, run));
    // A plugin's file is older than the setting that enabled it.
    let shows_plugin = |id: &String| {
        let prefix = format!("{}:", id.split('@').next().unwrap_or(id));
        all.iter().any(|it| it.item.plugin.as_ref() == Some(id) && has_run(it))
            || session.pieces.iter().any(|piece| piece.item.name.starts_with(&prefix))
    };
    let had_settings =
        cx.try_files.is_empty() && cx.plugin_dirs.is_empty() && session.had_settings_of(setup);
    let is_unedited = hook.item.scope != Some(Scope::Given)
        && session.is_newer_than(&Vec::from_iter(hook.item.path.iter().map(Into::into)))
        && (had_settings
            || hook.item.plugin.as_ref().is_none_or(shows_plugin)
                && hook_texts(session, "").next().is_some());

    // If no hook has gone, and each that has no line has a text that names none, they are the same.
    let event = event_of(hook);
    let without_line =
        all.iter().filter(|it| event_of(it) == event && !it.item.is_excluded() && !has_run(it));
    is_unedited
        || without_line.count() == unsigned(session, event).len()
            && runs.iter().all(|run| all.iter().any(|it| is_run_of(it, run)))
}

fn event_of(hook: &Hook) -> &str {
    hook.item.name.split(' ').next().unwrap_or_default()
}

fn is_run_of(hook: &Hook, run: &HookRun) -> bool {
    event_of(hook) == run.event && hook.command == run.command
}

fn hook_texts<'a>(session: &'a Session, event: &str) -> impl Iterator<Item = &'a Piece> {
    session.pieces.iter().filter(move |it| it.item.is_hook() && it.item.name.starts_with(event))
}

/// The texts that hooks of an event added without a line that names their command. A transcript
/// has none for some of those that answer in JSON.
fn unsigned(session: &Session, event: &str) -> Vec<String> {
    let runs = || session.request.hooks.iter().filter(|run| run.event == event);
    let texts = hook_texts(session, event).filter_map(|it| it.item.text.get("upfront"));
    let is_signed = |text: &&String| runs().any(|run| text.ends_with(run.stdout.trim()));
    let are_all_signed = hook_texts(session, event).count() <= runs().count();
    Vec::from_iter(texts.filter(|text| !are_all_signed && !is_signed(text)).cloned())
}

/// What a hook printed, and in which session. A transcript has no line for one that was silent.
fn printed<'a>(
    setup: &dyn Setup,
    hook: &Hook,
    sessions: &[&'a Session],
) -> Option<(&'a Session, &'a str)> {
    let unchanged = || sessions.iter().copied().filter(|it| it.is_newer_than(&hook.files));
    let run = unchanged().find_map(|session| {
        let run = session.request.hooks.iter().find(|run| is_run_of(hook, run));
        Some((session, &*run?.stdout))
    });
    // A session that shows no hook at all may have had them turned off, so that takes two.
    let mut silent = unchanged().filter(|it| it.is_of_project(setup.context())).enumerate();
    let silence = silent.find(|(earlier, it)| *earlier > 0 || hook_texts(it, "").next().is_some());
    run.or(silence.map(|(_, session)| (session, "")))
}

fn sample(setup: &dyn Setup) -> Vec<Item> {
    let table = setup.learning().map(|client| client.recording());
    let mut items = table.map(|it| it.recorded_items("", |_| false)).unwrap_or_default();
    items.retain(|item| !item.is_any_tool());
    items
}
