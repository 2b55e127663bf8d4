//! `--against REV`: measures a git revision and the working tree, and judges the difference.
//!
//! Both sides are measured alike, so that only the change shows. `git` writes each into a temporary
//! `checkout`, and the filters measure those with the same flags and the same clients, but for the
//! `files` that the flags name. `folders` says which sub-projects to measure too, and `touched`
//! which doubts are the same on both sides. The earlier stream then serves `verdict` as the baseline.

mod checkout;
mod child;
mod files;
mod folders;
mod git;
mod touched;

use std::ffi::OsStr;
use std::io::Write;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, ensure};
use indexmap::IndexSet;
use mcp_capture::Answers;
use tare_cli::files::real_path;
use tare_cli::flags::{Args, Flag};
use tare_cli::{Env, Exit};
use tare_clients::{CLIENTS, Options};
use tare_setup::files::places::{slashed, way_down};
use tare_stream::Stdin;
use tare_tokens::models;
use verdict::{Job, Revision, StartFolder, Stream, USUAL_BUDGET};

use crate::renaming::Renaming;
use crate::{Measurement, flags};
use checkout::Checkout;
use git::{ChangedFile, Content, Repository};

pub const FLAGS: &[Flag] = &[AGAINST, PREPARE];

const AGAINST: Flag = Flag::value(
    "against",
    "REV",
    "Measure this git revision too, and report what changed since; main... is the commit at which \
     this branch left main. Only the repository's shared \
     files count, as with --project-only. Set a limit with --max-increase.",
)
.excludes(&["baseline", "ask"]);

const PREPARE: Flag = Flag::value(
    "prepare",
    "COMMAND",
    "With --against, run this in the copy of the revision first, to build its servers. No shell \
     reads it.",
)
.repeats()
.needs(&["against", "trust"]);

pub fn run(args: &Args, env: &Env, stdin: Stdin, out: &mut dyn Write) -> anyhow::Result<Exit> {
    let (revision, prepare) = (args.text("against")?.unwrap_or_default(), args.texts("prepare")?);
    let mut job = Job::without_baseline_file(&args.for_command(&verdict::COMMAND), env)?;
    let mut given = Measurement::for_job(&job, args, env, stdin)?;
    let reads_stdin = given.capture.reads_stdin || given.capture.saved.contains(&"-".into());
    ensure!(!reads_stdin, "--against measures twice, so it cannot read standard input");
    // A user's own settings are kept by the project's path, so a copy would not get them.
    given.client.project_only = true;
    for name in git::REDIRECTING_VARIABLES {
        given.env.variables.remove(OsStr::new(name));
    }

    let env = given.env.clone();
    let folder =
        real_path(&env.working_folder()?.join(given.client.project.clone().unwrap_or_default()));
    ensure!(folder.is_dir(), "--project: {} is not a folder", folder.display());
    let sides = Sides::new(&revision, &folder, &env)?;
    let project = folder.strip_prefix(&sides.now.working_tree)?;
    ensure!(
        sides.now.root.join(project).is_dir(),
        "git tracks no file in {} and would add none, so --against has nothing to compare",
        folder.display()
    );
    sides.prepare(&prepare, project, &env)?;

    let mut notes = IndexSet::from_iter(sides.untracked_stand_ins(&given));
    let [before, now] = sides.measure(project, &given, &mut notes)?;
    let mut folders = Vec::new();
    // These flags are for the project's own folder.
    given.client.plugin_dirs.clear();
    given.client.try_files.clear();
    for folder in
        sides.start_folders(project, &now)?.iter().filter(|_| !given.capture.names_servers())
    {
        let name = way_down(project, folder);
        let measured = sides.measure(folder, &given, &mut notes);
        let [before, now] = measured.with_context(|| format!("in {name}"))?;
        let budget = sides.now.working_tree.join(folder).join(USUAL_BUDGET);
        let budget =
            sides.earlier_budget(&budget).filter(|_| budget.is_file()).map(|it| [it, budget]);
        let path = slashed(&given.client.project.clone().unwrap_or_default().join(&name));
        folders.push(StartFolder { name, path, budget, before, now });
    }
    let budget = args.path("budget").and_then(|file| sides.earlier_budget(&file));
    job.revision = Some(Revision { folders, budget, notes: Vec::from_iter(notes) });
    job.output().measured_with = flags::to_repeat(args, &now);
    job.judge(now, Some(before), out)
}

/// A copy of the revision and one of the working tree, and how they differ.
struct Sides<'a> {
    revision: &'a str,
    /// The folder from which the paths of the command line start.
    here: PathBuf,
    before: Checkout,
    now: Checkout,
    changes: Vec<ChangedFile>,
    /// Today's servers are started in the working tree, where they have been built, unless that
    /// lacks some of the files.
    is_sparse: bool,
}

impl<'a> Sides<'a> {
    fn new(revision: &'a str, folder: &Path, env: &'a Env) -> anyhow::Result<Self> {
        let mut repository = Repository::around(folder, env)?;
        let earlier = repository.side(revision)?;
        repository.base = Some(earlier.clone());
        let (before, now) = thread::scope(|scope| {
            let before = scope.spawn(|| Checkout::of(&repository, Content::Revision(&earlier)));
            let now = Checkout::of(&repository, Content::WorkingTree);
            (before.join().unwrap_or_else(|panic| resume_unwind(panic)), now)
        });
        let before = before.with_context(|| format!("cannot copy the files of {revision}"))?;
        let now = now.context("cannot copy the working tree")?;
        let changes = repository.changes(&now.root, [&before.tree, &now.tree])?;
        let (here, is_sparse) = (env.working_folder()?.to_owned(), repository.is_sparse());
        Ok(Self { revision, here, before, now, changes, is_sparse })
    }

    /// The paths of the changed files from the top, on either side.
    fn changed(&self) -> impl Iterator<Item = &Path> {
        self.changes.iter().flat_map(|file| [&*file.before, &*file.now])
    }

    /// Runs the commands of `--prepare` in each copy whose servers will be started.
    fn prepare(&self, lines: &[String], project: &Path, env: &Env) -> anyhow::Result<()> {
        let now = self.is_sparse.then(|| (&self.now, project.to_owned()));
        for (copy, project) in [(&self.before, self.earlier_path(project))].into_iter().chain(now) {
            let (folder, env) =
                (copy.folder_for(&copy.working_tree.join(project))?, copy.surroundings(env)?);
            lines.iter().try_for_each(|line| checkout::prepare(line, &folder, &env))?;
        }
        Ok(())
    }

    /// Measures both sides in one start folder, which is given by its path from the top.
    fn measure(
        &self,
        folder: &Path,
        given: &Measurement,
        notes: &mut IndexSet<String>,
    ) -> anyhow::Result<[Stream; 2]> {
        let [mut before, mut now] = self.measurements(folder, given)?;
        self.move_files(&mut before, &mut now)?;
        if given.client.clients.is_empty() && !given.capture.names_servers() {
            // A client that only one side has is compared with its own empty set-up.
            let mut in_use = Options::new(&before.client, &before.env)?.in_use()?;
            in_use.extend(Options::new(&now.client, &now.env)?.in_use()?);
            let all = CLIENTS.iter().filter(|client| in_use.iter().any(|it| it.id == client.id));
            now.client.clients = all.copied().collect();
            before.client.clients.clone_from(&now.client.clients);
        }
        notes.extend(stand_in_for_absent_agent(&mut before, &mut now));
        let earlier = |side: &Measurement| {
            side.stream().with_context(|| format!("cannot measure {}", self.revision))
        };
        let (mut was, mut is) = (earlier(&before)?, now.stream()?);

        let unbuilt = self.unbuilt_and_untouched([&before, &now], [&was, &is])?;
        if !unbuilt.is_empty() && !self.is_sparse {
            let as_built = Answers::default().inside(&self.now.working_tree, &self.before.root);
            before.answers = before.answers.map(|answers| answers.or(as_built));
            was = earlier(&before)?;
            let why = "needs files that git ignores, and the change leaves its code alone";
            let note = |name| format!("server {name} {why}, so today's build serves both sides");
            notes.extend(unbuilt.iter().map(note));
        }

        // Counts by two tokenizers cannot be compared, so both sides get today's model.
        for (id, account) in &is.accounts {
            let Some(old) = was.accounts.get(id) else { continue };
            let [from, to] =
                [old, account].map(|it| (it.own_unit(), models::tokenizer(it.model())));
            if from != to
                && let Some((model, client)) = account.model().zip(tare_clients::by_id(id))
            {
                notes.insert(format!(
                    "the model of {} is now {model}, which counts tokens in another way than the \
                     earlier one, so both sides were measured with it",
                    account.title()
                ));
                let mut again = before.clone();
                (again.client.clients, again.client.model) = (vec![client], Some(model.to_owned()));
                was.accounts.extend(earlier(&again)?.accounts);
            }
        }
        self.mark_untouched([&before, &now], &was, &mut is)?;
        for (id, account) in &is.accounts {
            let failed_before = |name: &String| {
                was.accounts[id].servers.iter().any(|it| it.name == *name && it.status.is_failure())
            };
            let names = account.servers.iter().map(|server| &server.name);
            for name in names.filter(|it| account.untouched.contains(*it) && failed_before(it)) {
                let why = "answered on neither side and its entry has not changed";
                notes.insert(format!("server {name} {why}, so it is left out"));
            }
        }
        Ok([was, is])
    }

    /// The measurement of each side, with its paths moved into that side's copy.
    fn measurements(&self, folder: &Path, given: &Measurement) -> anyhow::Result<[Measurement; 2]> {
        let tree = &self.now.working_tree;
        let side = |copy: &Checkout, folder: &Path, answers| {
            let mut side = given.clone();
            side.client.project = Some(copy.folder_for(&tree.join(folder))?);
            side.env = copy.surroundings(&given.env)?;
            side.renaming = Some(Renaming::new(&copy.root, tree));
            side.answers = Some(answers);
            anyhow::Ok(side)
        };
        let fresh = Answers::default;
        let todays = if self.is_sparse { fresh() } else { fresh().inside(tree, &self.now.root) };
        let earlier = fresh().outside(tree, &self.before.root);
        let before = side(&self.before, &self.earlier_path(folder), earlier)?;
        Ok([before, side(&self.now, folder, todays)?])
    }
}

/// With `--agent`, the general agent stands in for one that the change adds or removes.
/// Gives the note that says so. If both lack it, the measurement will say that it is misspelt.
fn stand_in_for_absent_agent(before: &mut Measurement, now: &mut Measurement) -> Option<String> {
    const GENERAL: &str = "general-purpose";
    let agent = now.client.agent.clone()?;
    let has = |side: &Measurement| {
        Options::new(&side.client, &side.env).and_then(|it| it.setups()).is_ok()
    };
    let (had, has) = (has(before), has(now));
    if had == has {
        return None;
    }
    before.client.agent = Some(GENERAL.to_owned());
    if has {
        return Some(format!("the agent {agent} is new, so it is compared with {GENERAL}"));
    }
    now.client.agent = Some(GENERAL.to_owned());
    Some(format!("the agent {agent} is gone, so {GENERAL} is measured on both sides"))
}
