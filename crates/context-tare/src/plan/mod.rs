//! `--plan FILE`: writes the settings that cut the load, and reports what they save.
//!
//! `verdict` chooses the cuts. This module measures each set of settings that it asks about, with
//! the servers' answers of the first run, and `file` writes the result.

mod file;

use std::io::Write;
use std::path::Path;

use anyhow::Context;
use tare_cli::flags::{Args, Flag};
use tare_cli::temporary::Folder;
use tare_cli::wording::shell_word;
use tare_cli::{Env, Exit};
use tare_setup::Merge;
use tare_stream::Stdin;
use verdict::Job;

use self::file::PlanFile;
use crate::by_verdict;
use crate::repeatable::Repeatable;

pub const PLAN: Flag = Flag::value(
    "plan",
    "FILE",
    "Write settings that cut the load to this file, and report what they save. With --usage they \
     cut what you do not use. See man context-tare-plan.",
)
.excludes(&["try", "against", "ask", "run-hooks"]);

pub fn run(
    path: &Path,
    args: &Args,
    env: &Env,
    stdin: Stdin,
    out: &mut dyn Write,
) -> anyhow::Result<Exit> {
    let mut job = Job::new(&args.for_command(&verdict::COMMAND), env).map_err(by_verdict)?;
    let file = PlanFile::claim(path, args, env)?;
    let runs = Repeatable::new(&job, args, env, stdin)?;
    let stream = runs.stream(runs.args())?;

    let folder = Folder::new()?;
    let measure = |client: &str, merge: &Merge| {
        let tried = folder.path().join(if merge.is_toml { "cuts.toml" } else { "cuts.json" });
        std::fs::write(&tried, merge.text()).context("cannot write a temporary file")?;
        runs.stream(runs.later_args().without("client").with("client", client).with("try", tried))
    };
    for plan in job.plan(&stream, &measure)? {
        let levers = tare_clients::by_id(&plan.client).and_then(|client| client.levers());
        if let Some(command) = levers.and_then(|levers| levers.try_command) {
            file.write(&plan.settings)?;
            let name = path.display().to_string();
            plan.command = Some(format!("{command} {}", shell_word(&name)));
            plan.file = Some(name);
        }
    }
    job.judge(stream, None, out).map_err(by_verdict)
}
