//! Job objects on Windows. The system ends all that is in a job when its last handle closes,
//! however we end.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;

use win32job::{ExtendedLimitInfo, Job};

use super::{AFTER_EOF, wait_until};
use crate::os::ending;

/// A child in a job of its own, which is ended on drop.
pub(super) struct Tree {
    pub child: Child,
    _job: Job,
}

impl Tree {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        // A child runs for a moment before it is put in its job, so we stand in one ourselves.
        static OURS: OnceLock<Option<Job>> = OnceLock::new();
        OURS.get_or_init(|| job().ok().filter(|job| job.assign_current_process().is_ok()));
        ending::watch_signals()?;

        let job = job()?;
        let child = by_full_name(command).as_mut().unwrap_or(command).spawn()?;
        // This fails for a child that has already ended.
        let _ = job.assign_process(child.as_raw_handle() as isize);
        Ok(Self { child, _job: job })
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        wait_until(AFTER_EOF, || !matches!(self.child.try_wait(), Ok(None)));
    }
}

fn job() -> io::Result<Job> {
    Ok(Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?)
}

/// The same command for a batch file such as `npx.cmd`, which Windows starts only by its full
/// name. It is looked for with `PATHEXT`, on the child's own `PATH`.
fn by_full_name(command: &Command) -> Option<Command> {
    let variables = || command.get_envs().filter_map(|(name, value)| Some((name, value?)));
    let path = variables().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|it| it.1);
    let folder = command.get_current_dir().unwrap_or(".".as_ref());
    let program = which::which_in(command.get_program(), path, folder).ok();
    let program =
        program.filter(|it| it.extension().is_some_and(|it| !it.eq_ignore_ascii_case("exe")))?;
    let mut named = Command::new(program);
    named.args(command.get_args()).env_clear().envs(variables()).current_dir(folder);
    named.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    Some(named)
}

pub(in crate::os) type Closed = ();

pub(in crate::os) fn close() -> Closed {}

/// Does nothing here: the jobs end the children when we exit.
pub fn end_all() {}

/// Does nothing here: a closed pipe shows at the next write.
pub fn quit_when_reader_leaves() {}

/// A command that runs `script` in the system's shell.
pub fn shell(script: &str) -> Command {
    let mut command = Command::new("cmd");
    // With /S it takes off just the outer quotes, and reads the rest as it was written.
    command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{script}\""));
    command
}

/// A command that runs `script` in the Bash that comes with Git. Without Git it cannot be started.
pub fn posix_shell(script: &str) -> Command {
    // A `bash` on PATH may be the one of WSL, which has other files.
    let git = which::which("git").unwrap_or_default();
    let bash = git
        .ancestors()
        .map(|top| top.join("bin/bash.exe"))
        .find(|it| it.is_absolute() && it.is_file());
    let mut command = Command::new(bash.unwrap_or("C:/Program Files/Git/bin/bash.exe".into()));
    command.args(["-c", script]);
    command
}
