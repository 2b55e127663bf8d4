//! `--apply PLAN` and `--undo PLAN`, which alone write a client's files.
//!
//! Each file is replaced at one stroke. Apply writes its record before the settings, and undo
//! clears it after them. So wherever either is stopped, the record covers every change that was
//! made, and either can be run again.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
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
use super::file::{PlanFile, Saved};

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

/// The two files that a plan's settings go into.
#[derive(Clone, Serialize, Deserialize)]
pub struct Targets {
    user: PathBuf,
    local: PathBuf,
}

/// One change that `--apply` made.
#[derive(Serialize, Deserialize)]
pub struct Applied {
    scope: Scope,
    #[serde(flatten)]
    setting: Setting,
    /// The value that it replaced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    was: Option<Value>,
    /// How many of these it had to make, counted from the last: the file's folder, the file, and
    /// each key that leads to the setting.
    made: usize,
}

impl Targets {
    pub fn of(setup: &dyn Setup) -> Option<Self> {
        let file = |scope| {
            let layer = setup.settings().strongest_first().find(|it| it.file.scope == scope);
            layer.map(|layer| layer.file.path.clone())
        };
        Some(Self { user: file(Scope::User)?, local: file(Scope::Local)? })
    }
}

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
            // The record is another user's.
            if real_path(&then.user) != real_path(&targets.user) {
                plan.mark.applied.clear();
            }
        }
        Ok(Self { name, file, plan, setup, targets })
    }

    /// Opens each file that these scopes name, once. The local one may be a link to the user's.
    fn open(&self, scopes: &[Scope]) -> anyhow::Result<Vec<Edited>> {
        let mut all: Vec<Edited> = Vec::new();
        for (scope, path) in
            [(Scope::User, &self.targets.user), (Scope::Local, &self.targets.local)]
        {
            match all.iter_mut().find(|it| real_path(&it.document.path) == real_path(path)) {
                Some(same) => same.scopes.push(scope),
                None if scopes.contains(&scope) => {
                    let document = Document::read(path)?;
                    all.push(Edited {
                        document,
                        scopes: vec![scope],
                        lines: vec![],
                        is_changed: false,
                    });
                }
                None => {}
            }
        }
        Ok(all)
    }
}

/// A file of settings, and a line on each thing that was done to it.
struct Edited {
    document: Document,
    scopes: Vec<Scope>,
    lines: Vec<String>,
    is_changed: bool,
}

pub fn apply(args: &Args, env: &Env, _: Stdin, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let mut work = Work::new("apply", args, env)?;
    let (name, obeyed) = (work.name.clone(), tare_setup::settings_files(&*work.setup));
    let mut placed = Vec::new();
    for setting in Setting::all(&work.plan.settings) {
        let overruled = || format!("managed settings overrule {setting}; make the plan again");
        placed.push((setting.scope_among(&obeyed).with_context(overruled)?, setting));
    }
    let mut files = work.open(&Vec::from_iter(placed.iter().map(|(scope, _)| *scope)))?;
    for file in &mut files {
        let mut layers = work.setup.settings().weakest_first();
        let layer = layers.find(|layer| layer.file.path == file.document.path);
        if let Some(ReadState::Ignored(fault)) = layer.map(|layer| &layer.state) {
            bail!("{} cannot be edited: {}", file.document.path.display(), fault.message);
        }
        for (scope, setting) in placed.iter().filter(|(scope, _)| file.scopes.contains(scope)) {
            let Some(mut change) = make(&mut file.document, *scope, setting)? else { continue };
            let was = change.was.as_ref().map(|was| format!(" (was {was})")).unwrap_or_default();
            file.lines.push(format!("+ {setting}{was}"));
            file.is_changed = true;
            // It is on record if an earlier run was stopped, or if the user has since reverted it.
            let record = &mut work.plan.mark.applied;
            match record.iter_mut().find(|it| it.scope == *scope && it.setting == *setting) {
                Some(earlier) => {
                    change.made = change.made.max(earlier.made);
                    *earlier = change;
                }
                None => record.push(change),
            }
        }
    }
    files.retain(|file| file.is_changed);
    if files.is_empty() {
        return tell(&[], &format!("Nothing to change: your settings have all of {name}."), out);
    }
    files.iter().try_for_each(|file| file.document.check_writable())?;
    let _uninterrupted = ending::put_off();
    work.plan.mark.files = Some(work.targets.clone());
    work.file.write(&work.plan, Existing::Replace).context("nothing was changed")?;
    let stopped = || format!("{name} is not applied in full; run this again, or --undo it");
    files.iter().try_for_each(|file| file.document.save()).with_context(stopped)?;
    let last =
        format!("New sessions have these cuts. To take them back: context-tare --undo {name}");
    tell(&files, &last, out)
}

/// Makes one setting, unless the file has it already.
fn make(file: &mut Document, scope: Scope, setting: &Setting) -> anyhow::Result<Option<Applied>> {
    let (key, mut was) = (&setting.key, file.get(&setting.key));
    if holds(was.as_ref(), setting) {
        return Ok(None);
    }
    let mut made = key.len() - file.depth(key);
    if file.is_new() && file.get(&[]) == Some(json!({})) {
        made += if file.path.parent().is_some_and(Path::exists) { 1 } else { 2 };
    }
    match setting.entry() {
        Some(entry) => {
            was = None;
            file.push(key, entry)?;
        }
        None => file.set(key, &setting.value)?,
    }
    Ok(Some(Applied { scope, setting: setting.clone(), was, made }))
}

/// Whether the value that a file has at a setting's key is that setting's, or has its entry.
fn holds(value: Option<&Value>, setting: &Setting) -> bool {
    match (setting.entry(), value) {
        (Some(entry), Some(Value::Array(list))) => list.contains(entry),
        _ => value == Some(&setting.value),
    }
}

pub fn undo(args: &Args, env: &Env, _: Stdin, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let mut work = Work::new("undo", args, env)?;
    let (name, record) = (&work.name, std::mem::take(&mut work.plan.mark.applied));
    if record.is_empty() {
        return tell(&[], &format!("Nothing to undo: {name} is not applied here."), out);
    }
    let mut files = work.open(&Vec::from_iter(record.iter().map(|change| change.scope)))?;
    let _uninterrupted = ending::put_off();
    let stopped = || format!("{name} is not undone in full; run this again");
    for file in &mut files {
        let mut made_around = 0;
        for change in record.iter().rev().filter(|change| file.scopes.contains(&change.scope)) {
            let now = file.document.get(&change.setting.key);
            let line = match (now.as_ref(), &change.was) {
                (now, was) if holds(now, &change.setting) => {
                    take_back(&mut file.document, change)?;
                    file.is_changed = true;
                    let was = was.as_ref().map(|was| format!(" (back to {was})"));
                    format!("- {}{}", change.setting, was.unwrap_or_default())
                }
                (Some(now), was)
                    if change.setting.entry().is_none() && Some(now) != was.as_ref() =>
                {
                    format!("= {}: {now} (your later edit stays)", change.setting.key.join("."))
                }
                _ => String::new(),
            };
            file.lines.extend(Some(line).filter(|line| !line.is_empty()));
            made_around = made_around.max(change.made.saturating_sub(change.setting.key.len()));
        }
        file.lines.reverse();
        let (path, is_empty) = (&file.document.path, file.document.get(&[]) == Some(json!({})));
        if file.is_changed && made_around > 0 && is_empty && !path.is_symlink() {
            std::fs::remove_file(path).with_context(stopped)?;
            if let Some(folder) = path.parent().filter(|_| made_around > 1) {
                // This fails, as it should, if anything has been put there since.
                _ = std::fs::remove_dir(folder);
            }
        } else if file.is_changed {
            file.document
                .check_writable()
                .and_then(|()| file.document.save())
                .with_context(stopped)?;
        }
    }
    work.file.write(&work.plan, Existing::Replace).with_context(stopped)?;
    tell(&files, &format!("{name} is undone."), out)
}

/// Takes out a setting that the file has, and the objects and lists that were made only for it.
fn take_back(
    file: &mut Document,
    Applied { setting, was, made, .. }: &Applied,
) -> anyhow::Result<()> {
    let key = &setting.key;
    match (setting.entry(), was) {
        (Some(entry), _) => file.pull(key, entry),
        (None, Some(was)) => file.set(key, was)?,
        (None, None) => file.unset(key),
    }
    for depth in (1..=key.len()).rev().take(*made) {
        if file.get(&key[..depth]).is_some_and(|it| it == json!({}) || it == json!([])) {
            file.unset(&key[..depth]);
        }
    }
    Ok(())
}

fn tell(files: &[Edited], last: &str, out: &mut dyn Write) -> anyhow::Result<Exit> {
    for Edited { document, lines, .. } in files.iter().filter(|file| !file.lines.is_empty()) {
        let mut title = document.path.display().to_string();
        if document.path.is_symlink() {
            title += &format!(" (a link to {})", real_path(&document.path).display());
        }
        writeln!(out, "{}", printable(&title))?;
        lines.iter().try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
    }
    writeln!(out, "{}", printable(last))?;
    out.flush()?;
    Ok(Exit::Fine)
}
