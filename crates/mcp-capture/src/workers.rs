//! Asks servers in parallel, and hands their answers over in the order wanted.

use std::collections::HashMap;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use anyhow::Context;
use indexmap::IndexMap;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use tare_cli::os::process;
use tare_setup::Launch;
use tare_stream::Status;
use tare_stream::text::printable;

use crate::answers::Answers;
use crate::capture::Capture;
use crate::inquiry::Inquiry;
use crate::mcp::{self, Asking};

/// The threads that ask, and the answers that have yet to be taken.
pub struct Workers {
    /// Each distinct inquiry, and how many entries have yet to take its answer.
    wanted: IndexMap<Inquiry, usize>,
    answers: Receiver<(usize, Capture)>,
    arrived: HashMap<usize, Capture>,
    answered: usize,
}

impl Workers {
    /// Starts asking. Equal inquiries are asked once.
    pub fn start(
        inquiries: impl Iterator<Item = Inquiry>,
        asking: &Asking,
        jobs: usize,
        remembered: Option<&Answers>,
    ) -> anyhow::Result<Self> {
        let mut wanted = IndexMap::new();
        for inquiry in inquiries {
            *wanted.entry(inquiry).or_default() += 1;
        }
        let mut queue: IndexMap<&Launch, Vec<(usize, Inquiry)>> = IndexMap::new();
        for (index, inquiry) in wanted.keys().enumerate() {
            queue.entry(&inquiry.launch).or_default().push((index, inquiry.clone()));
        }
        let queue: Vec<_> = queue.into_values().collect();
        let threads = jobs.min(queue.len());
        let queue = Arc::new(Mutex::new(queue.into_iter()));
        let (finished, answers) = channel();
        let all = Self { wanted, answers, arrived: HashMap::new(), answered: 0 };
        for _ in 0..threads {
            let (queue, finished) = (Arc::clone(&queue), finished.clone());
            let (asking, remembered) = (asking.clone(), remembered.cloned());
            let next = move || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
            let work = move || {
                std::iter::from_fn(next)
                    .flat_map(|inquiries| in_turn(inquiries, &asking, remembered.as_ref()))
                    .try_for_each(|answer| finished.send(answer).ok())
            };
            thread::Builder::new().spawn(work).context("cannot start a thread; lower --jobs")?;
        }
        Ok(all)
    }

    /// Waits for the answer to one of the inquiries. A terminal shows `name` meanwhile.
    pub fn take(&mut self, inquiry: &Inquiry, name: &str) -> anyhow::Result<Capture> {
        let index = self.wanted.get_index_of(inquiry).context("a server was never asked")?;
        if !self.arrived.contains_key(&index) {
            self.wait_for(index, name)?;
        }
        self.wanted[index] -= 1;
        let capture = match self.wanted[index] {
            0 => self.arrived.remove(&index),
            _ => self.arrived.get(&index).cloned(),
        };
        capture.context("a server's answer was lost")
    }

    fn wait_for(&mut self, index: usize, name: &str) -> anyhow::Result<()> {
        let style = ProgressStyle::with_template("asked {pos} of {len} servers; {wide_msg}")?;
        let total = Some(self.wanted.len() as u64);
        // Drawn only on a terminal, and cleared before any record is written.
        let progress = ProgressBar::with_draw_target(total, ProgressDrawTarget::stderr())
            .with_style(style)
            .with_message(format!("waiting for {}", printable(name)));
        while !self.arrived.contains_key(&index) {
            progress.set_position(self.answered as u64);
            let (arrived, capture) = self.answers.recv().context("a server's answer was lost")?;
            self.arrived.insert(arrived, capture);
            self.answered += 1;
        }
        progress.finish_and_clear();
        Ok(())
    }
}

/// Asks one server for each of its clients. They take turns, since a server may hold a port or a
/// lock. A server that has let the time run out is not waited for again.
fn in_turn(
    inquiries: Vec<(usize, Inquiry)>,
    asking: &Asking,
    remembered: Option<&Answers>,
) -> impl Iterator<Item = (usize, Capture)> {
    let mut timed_out: Option<Capture> = None;
    inquiries.into_iter().map(move |(index, inquiry)| {
        let capture = timed_out.clone().unwrap_or_else(|| match remembered {
            Some(answers) => answers.of(&inquiry, asking),
            None => mcp::capture(&inquiry, asking),
        });
        if capture.status == Status::Timeout {
            timed_out = Some(capture.clone());
        }
        (index, capture)
    })
}

impl Drop for Workers {
    fn drop(&mut self) {
        if self.answered < self.wanted.len() {
            process::end_all();
        }
    }
}
