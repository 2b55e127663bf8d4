//! Descendants that left their process group. Linux hands them to us when their parents die;
//! other systems do not, and have no `/proc` of this form, so there none is found.

use std::fs;

use rustix::process::{Pid, Signal, WaitOptions, getpgrp, getpid, kill_process, waitpid};

/// A bound on the generations of strays that are ended, in case they fork as fast as they die.
const MAX_GENERATIONS: usize = 100;

pub(super) struct Strays {
    /// The groups of children that we did not start, such as the `tee` of `> >(tee log)`.
    spared: Vec<Pid>,
}

struct Child {
    id: Pid,
    group: Pid,
}

impl Strays {
    /// Asks for the orphans among our descendants. Call it before the first child is started.
    pub fn adopt() -> Self {
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(getpid()));
        Self { spared: children().iter().map(|child| child.group).chain([getpgrp()]).collect() }
    }

    /// Ends each stray. Its children then become ours, and are ended in turn.
    pub fn end(&self) {
        for _ in 0..MAX_GENERATIONS {
            let mut strays = children();
            strays.retain(|child| {
                !self.spared.contains(&child.group) && kill_process(child.id, Signal::KILL).is_ok()
            });
            if strays.is_empty() {
                return;
            }
            for stray in strays {
                let _ = waitpid(Some(stray.id), WaitOptions::empty());
            }
        }
    }
}

fn children() -> Vec<Child> {
    if !has_children() {
        return Vec::new();
    }
    let read = |entry: fs::DirEntry| {
        let id = pid(entry.file_name().to_str()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // "ID (NAME) STATE PARENT GROUP …", where NAME may hold anything.
        let mut fields = stat.rsplit_once(") ")?.1.split(' ').skip(1).map(pid);
        let (parent, group) = (fields.next()??, fields.next()??);
        (parent == getpid()).then_some(Child { id, group })
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

/// Saves reading all of `/proc` in the usual case.
fn has_children() -> bool {
    use rustix::process::{WaitId, WaitIdOptions as Options, waitid};

    waitid(WaitId::All, Options::EXITED | Options::NOHANG | Options::NOWAIT).is_ok()
}

fn pid(digits: &str) -> Option<Pid> {
    Pid::from_raw(digits.parse().ok()?)
}
