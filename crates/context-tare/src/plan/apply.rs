//! `--apply PLAN` and `--undo PLAN`, which alone write a client's files.
//!
//! Each file is replaced at one stroke. Apply writes its record before the settings, and undo
//! clears it after them. So wherever either is stopped, the record covers every change that was
//! made, and either can be run again.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use indexmap::IndexMap;
use indexmap::map::Entry;
use tare_cli::files::{Existing, real_path};
use tare_cli::flags::{Args, Flag};
use tare_cli::os::ending;
use tare_cli::wording::shell_word;
use tare_cli::{Env, Exit};
use tare_clients::{ClientFlags, Options};
use tare_plan::Setting;
use tare_setup::Setup;
use tare_setup::files::settings::ReadState;
use tare_stream::text::printable;
use tare_stream::{Scope, Stdin};

use super::document::Document;
use super::file::{Applied, PlanFile, Saved, Targets};

pub const APPLY: &[Flag] = &[Flag::value(
    "apply",
    "PLAN",
    "Merge a plan into Claude Code's settings, and show what changed.",
)];
pub const UNDO: &[Flag] =
    &[Flag::value("undo", "PLAN", "Put back what --apply changed, and keep your later edits.")];

/// The other flags that go with them. A limit, say, would seem to have been checked.
const FINDING_FILES: [&str; 8] =
    ["client", "client-version", "project", "home", "managed-dir", "trust", "headless", "format"];

/// Claude Code as it is set up here, which is the one client that takes a plan's file.
pub fn open_client(flags: &ClientFlags, env: &Env) -> anyhow::Result<Box<dyn Setup>> {
    let client = tare_clients::by_id("claude-code").context("Claude Code is not known")?;
    Options::new(flags, env)?.open(client)
}

/// A plan, and the files that it is to be applied to or taken out of.
struct Work {
    name: String,
    file: PlanFile,
    plan: Saved,
    setup: Box<dyn Setup>,
    targets: Targets,
}

impl Work {
    fn new(flag: &str, args: &Args, env: &Env) -> anyhow::Result<Self> {
        let mut others = crate::COMMAND.own_flags().map(|it| it.name()).filter(|it| *it != flag);
        if let Some(other) = others.find(|it| args.has(it) && !FINDING_FILES.contains(it)) {
            bail!("--{flag} measures nothing, so --{other} cannot go with it");
        }
        let is_for_another = args.texts("client")?.iter().any(|id| id != "claude-code");
        ensure!(!is_for_another, "--{flag} is only for Claude Code");
        let (path, flags) = (args.path(flag).unwrap_or_default(), ClientFlags::read(args)?);
        let name = shell_word(&path.display().to_string());
        let file = PlanFile::at(&path, &flags, env)?;
        let mut plan = file.read()?;
        let recorded = plan.mark.applied.iter().map(|change| change.setting.clone());
        if let Some(other) =
            Setting::all(&plan.settings).into_iter().chain(recorded).find(|it| !it.is_cut())
        {
            bail!(
                "{name} sets {} in a way that no plan does, so nothing was changed; take that out",
                other.key.join(".")
            );
        }
        let setup = open_client(&flags, env)?;
        let targets = Targets::of(&*setup).context("the home folder is not known; give --home")?;

        // A plan knows the needs of one project, and its record is of one set of files. If those
        // are gone, the project has been moved or cloned.
        let is_elsewhere = |then: &Path, now: &Path| {
            real_path(then) != real_path(now) && then.ancestors().nth(2).is_some_and(Path::exists)
        };
        if let Some(then) = plan.mark.files.clone() {
            let pairs = [(&then.local, &targets.local), (&then.user, &targets.user)];
            let other = pairs.into_iter().find(|(then, now)| is_elsewhere(then, now));
            if let Some((then, now)) = other.filter(|_| !plan.mark.applied.is_empty()) {
                let (then, now) = (then.display(), now.display());
                bail!("{name} was applied to {then}, not to {now}; run this where you applied it");
            }
            ensure!(
                flags.project.is_some()
                    || flag == "undo"
                    || !is_elsewhere(&then.local, &targets.local),
                "{name} was made for {}, and may cut what this project needs; make a plan here, \
                 or give --project . to apply it all the same",
                then.local.display()
            );
        }
        // The record is another user's, or nobody's.
        if plan.mark.files.as_ref().is_none_or(|it| real_path(&it.user) != real_path(&targets.user))
        {
            plan.mark.applied.clear();
        }
        Ok(Self { name, file, plan, setup, targets })
    }

    /// Opens the file of a scope, once. The local one may be a link to the user's.
    fn open<'f>(&self, scope: Scope, files: &'f mut Files) -> anyhow::Result<&'f mut Edited> {
        let path = if scope == Scope::User { &self.targets.user } else { &self.targets.local };
        Ok(match files.entry(real_path(path)) {
            Entry::Occupied(file) => file.into_mut(),
            Entry::Vacant(place) => place.insert((Document::read(path)?, Vec::new())),
        })
    }
}

/// A file of settings, and a line on each thing that was done to it.
type Edited = (Document, Vec<String>);
type Files = IndexMap<PathBuf, Edited>;

pub fn apply(args: &Args, env: &Env, _: Stdin, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let mut work = Work::new("apply", args, env)?;
    let (name, obeyed) = (work.name.clone(), tare_setup::settings_files(&*work.setup));
    let mut files = Files::new();
    for setting in Setting::all(&work.plan.settings) {
        let overruled = || format!("managed settings overrule {setting}; make the plan again");
        let scope = setting.scope_among(&obeyed).with_context(overruled)?;
        let (file, lines) = work.open(scope, &mut files)?;
        let layer = work.setup.settings().weakest_first().find(|it| it.file.path == file.path);
        if let Some(ReadState::Ignored(fault)) = layer.map(|layer| &layer.state) {
            bail!("{} cannot be edited: {}", file.path.display(), fault.message);
        }
        if file.has(&setting) {
            continue;
        }
        file.check_writable()?;
        let was = file.get(&setting.key).filter(|_| setting.entry().is_none());
        let replaced = was.as_ref().map(|was| format!(" (was {was})")).unwrap_or_default();
        lines.push(format!("+ {setting}{replaced}"));
        let made = file.make(&setting)?;
        // It is on record if an earlier run was stopped, or if the user has since reverted it.
        let record = &mut work.plan.mark.applied;
        match record.iter_mut().find(|it| it.scope == scope && it.setting == setting) {
            Some(earlier) => (earlier.was, earlier.made) = (was, made.max(earlier.made)),
            None => record.push(Applied { scope, setting, was, made }),
        }
    }
    files.retain(|_, (_, lines)| !lines.is_empty());
    if files.is_empty() {
        return tell(&files, &format!("Nothing to change: your settings have all of {name}."), out);
    }
    let _uninterrupted = ending::put_off();
    work.plan.mark.files = Some(work.targets.clone());
    work.file.write(&work.plan, Existing::Replace).context("nothing was changed")?;
    let stopped = || format!("{name} is not applied in full; run this again, or --undo it");
    files.values().try_for_each(|(file, _)| file.save()).with_context(stopped)?;
    let last =
        format!("New sessions have these cuts. To take them back: context-tare --undo {name}");
    tell(&files, &last, out)
}

pub fn undo(args: &Args, env: &Env, _: Stdin, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let mut work = Work::new("undo", args, env)?;
    let (name, record) = (&work.name, std::mem::take(&mut work.plan.mark.applied));
    let mut files = Files::new();
    if record.is_empty() {
        return tell(&files, &format!("Nothing to undo: {name} is not applied here."), out);
    }
    for Applied { scope, setting, was, made } in record.iter().rev() {
        let (file, lines) = work.open(*scope, &mut files)?;
        if file.has(setting) {
            file.take_back(setting, was.as_ref(), *made);
            let was = was.as_ref().map(|was| format!(" (back to {was})"));
            lines.insert(0, format!("- {setting}{}", was.unwrap_or_default()));
        } else if let (Some(now), None) = (file.get(&setting.key), setting.entry())
            && Some(&now) != was.as_ref()
        {
            lines.insert(0, format!("= {}: {now} (your later edit stays)", setting.key.join(".")));
        }
    }
    let _uninterrupted = ending::put_off();
    let stopped = || format!("{name} is not undone in full; run this again");
    let mut changed =
        files.values().filter(|(_, lines)| lines.iter().any(|it| it.starts_with('-')));
    changed.try_for_each(|(file, _)| file.save()).with_context(stopped)?;
    work.file.write(&work.plan, Existing::Replace).with_context(stopped)?;
    tell(&files, &format!("{name} is undone."), out)
}

fn tell(files: &Files, last: &str, out: &mut dyn Write) -> anyhow::Result<Exit> {
    for (target, (document, lines)) in files.iter().filter(|(_, (_, lines))| !lines.is_empty()) {
        let mut title = document.path.display().to_string();
        if document.path.is_symlink() {
            title += &format!(" (a link to {})", target.display());
        }
        writeln!(out, "{}", printable(&title))?;
        lines.iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
    }
    writeln!(out, "{}", printable(last))?;
    out.flush()?;
    Ok(Exit::Fine)
}
