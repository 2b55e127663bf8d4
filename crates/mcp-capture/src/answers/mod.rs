//! Remembers what servers have answered, so that comparing two set-ups asks each server once.

mod off_limits;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use tare_setup::Launch;
use tare_stream::Status;

use crate::capture::Capture;
use crate::inquiry::Inquiry;
use crate::mcp::{self, Asking};
use off_limits::OffLimits;

/// What servers have answered, for a caller that runs the filter several times.
#[derive(Clone, Default)]
pub struct Answers {
    known: Arc<Mutex<HashMap<Inquiry, Arc<OnceLock<ProjectCapture>>>>>,
    off_limits: Option<OffLimits>,
    /// A copy of the working tree, and the working tree, in which its servers are started.
    moved: Option<[String; 2]>,
    /// Where to ask a server that fails here.
    fallback: Option<Box<Self>>,
}

/// A capture, and the project for which it was made.
type ProjectCapture = (PathBuf, Capture);

impl Answers {
    /// The same answers, for a run on a `copy` of another revision. A server that would run from
    /// the `working_tree` is not started, since it would be the new server and not the old one.
    pub fn outside(&self, working_tree: &Path, copy: &Path) -> Self {
        Self { off_limits: Some(OffLimits::new(working_tree, copy)), ..self.clone() }
    }

    /// The same answers, for a run on a `copy` of the `working_tree`. Servers are started in the
    /// working tree, since the copy lacks what has been built or installed for them.
    pub fn inside(&self, working_tree: &Path, copy: &Path) -> Self {
        let moved = [copy, working_tree].map(|path| path.to_string_lossy().into_owned());
        Self { moved: Some(moved), ..self.clone() }
    }

    /// The same answers, but `other`'s for a server that fails.
    pub fn or(&self, other: Self) -> Self {
        Self { fallback: Some(other.into()), ..self.clone() }
    }

    pub(crate) fn of(&self, inquiry: &Inquiry, asking: &Asking) -> Capture {
        let capture = self.own(inquiry, asking);
        let other = self.fallback.as_ref().filter(|_| capture.status.is_failure());
        other.map_or(capture, |other| other.of(inquiry, asking))
    }

    fn own(&self, inquiry: &Inquiry, asking: &Asking) -> Capture {
        if let Some([from, to]) = &self.moved {
            let (mut inquiry, mut asking) = (inquiry.clone(), asking.clone());
            inquiry.launch = inquiry.launch.moved(from, to);
            for value in asking.env.variables.values_mut() {
                *value = value.to_str().map_or(value.clone(), |it| it.replace(from, to).into());
            }
            return Self { moved: None, ..self.clone() }.own(&inquiry, &asking);
        }
        if let (Launch::Stdio(program), Some(limits)) = (&inquiry.launch, &self.off_limits)
            && limits.is_used_by(program, &asking.env)
        {
            let reason = "it runs from the working tree, not from the revision";
            return Capture::unasked(Status::Failed, reason);
        }
        let (root, first) = self.remembered(inquiry.without_root(), inquiry, asking);
        if first.knows_root && root != inquiry.root {
            return self.remembered(inquiry.clone(), inquiry, asking).1;
        }
        first
    }

    /// The answer that is kept under `key`. If there is none yet, `inquiry` is made for it.
    fn remembered(&self, key: Inquiry, inquiry: &Inquiry, asking: &Asking) -> ProjectCapture {
        let mut all = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let answer = Arc::clone(all.entry(key).or_default());
        drop(all);
        answer.get_or_init(|| (inquiry.root.clone(), mcp::capture(inquiry, asking))).clone()
    }
}
