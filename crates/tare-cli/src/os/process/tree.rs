//! Process groups on Unix.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;
use rustix::process::{
    Pid, Signal, WaitOptions, kill_process_group, test_kill_process_group, waitpgid,
};

use super::strays::Strays;
use super::watchdog::Watchdog;
use super::{AFTER_EOF, wait_until};
use crate::os::ending;

/// How long a group has to leave after each signal.
const AFTER_SIGNAL: Duration = Duration::from_secs(2);
/// How long it has after SIGTERM when this program has been told to stop.
const IN_A_HURRY: Duration = Duration::from_millis(250);

pub(in crate::os) struct Running {
    groups: Vec<Pid>,
    /// There while there are groups, if it could be started.
    watchdog: Option<Watchdog>,
    /// Set up with the first child.
    strays: Option<Strays>,
    closed: bool,
}

static RUNNING: Mutex<Running> =
    Mutex::new(Running { groups: Vec::new(), watchdog: None, strays: None, closed: false });

fn running() -> MutexGuard<'static, Running> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A child that leads a process group, which is ended on drop.
pub(super) struct Tree {
    pub child: Child,
}

impl Tree {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let mut running = running();
        if running.closed {
            return Err(io::Error::other("the program is ending"));
        }
        if running.strays.is_none() {
            ending::watch_signals()?;
            running.strays = Some(Strays::adopt());
        }
        if running.watchdog.is_none() {
            running.watchdog = Watchdog::start().ok();
        }
        let child = command.process_group(0).spawn();
        running.groups.extend(child.iter().map(Pid::from_child));
        running.note_groups();
        Ok(Self { child: child? })
    }
}

impl Running {
    /// Follows up a change in `groups`.
    fn note_groups(&mut self) {
        if self.groups.is_empty() {
            self.watchdog = None;
            // Nothing tells whose a stray is, so they are left until no child can need one.
            self.strays.iter().for_each(Strays::end);
        } else if let Some(watchdog) = &mut self.watchdog {
            watchdog.watch(&self.groups);
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        let group = Pid::from_child(&self.child);
        wait_until(AFTER_EOF, || !matches!(self.child.try_wait(), Ok(None)));
        end_groups(&[group], AFTER_SIGNAL);
        let mut running = running();
        running.groups.retain(|other| *other != group);
        running.note_groups();
    }
}

fn end_groups(groups: &[Pid], after_term: Duration) {
    let mut left = groups.to_vec();
    for (signal, patience) in [(Signal::TERM, after_term), (Signal::KILL, AFTER_SIGNAL)] {
        for group in &left {
            let _ = kill_process_group(*group, signal);
        }
        wait_until(patience, || {
            left.retain(|group| has_members(*group));
            left.is_empty()
        });
    }
}

fn has_members(group: Pid) -> bool {
    // A member that has died still counts until it is reaped.
    while let Ok(Some(_)) = waitpgid(group, WaitOptions::NOHANG) {}
    test_kill_process_group(group).is_ok()
}

/// While this is held no [`Tree`] finishes dropping, so no other thread can report a child that
/// we ended as one that failed.
pub(in crate::os) type Closed = MutexGuard<'static, Running>;

/// Ends every child, and starts no more.
pub(in crate::os) fn close() -> Closed {
    let mut running = running();
    running.closed = true;
    end_groups(&std::mem::take(&mut running.groups), IN_A_HURRY);
    running.note_groups();
    running
}

/// Ends every child and starts no more. Call it before leaving while other threads have children.
pub fn end_all() {
    drop(close());
}

/// From now on, ends every child and exits with 0 as soon as nothing reads our stdout. Without
/// this a closed pipe shows only at the next write, which a silent child can put off for long.
pub fn quit_when_reader_leaves() {
    thread::spawn(|| {
        let stdout = io::stdout();
        // macOS reports nothing unless some event is asked for, and this one never comes.
        let mut watched = [PollFd::new(&stdout, PollFlags::RDBAND)];
        let woken = retry_on_intr(|| poll(&mut watched, None)).is_ok();
        if woken && watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP) {
            let _nothing_more_starts = ending::leave_nothing();
            std::process::exit(0);
        }
    });
}

/// A command that runs `script` in the system's shell.
pub fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]);
    command
}

/// The same as [`shell`] here.
pub fn posix_shell(script: &str) -> Command {
    shell(script)
}
