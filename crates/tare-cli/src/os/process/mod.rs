//! Talks to a child process line by line, and leaves nothing of it behind.
//!
//! The child and all that it started are ended when its [`Process`] is dropped, and when we get
//! a signal to stop. A program that uses this module starts every child that needs a process
//! group of its own through it, since any other would be taken for a stray.

#[cfg(unix)]
mod strays;
#[cfg_attr(windows, path = "tree_windows.rs")]
mod tree;
#[cfg(unix)]
mod watchdog;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use tree::Tree;
pub(super) use tree::{Closed, close};
pub use tree::{end_all, posix_shell, quit_when_reader_leaves, shell};

/// How much of the end of a child's stderr is kept, in bytes.
const TAIL_BYTES: usize = 64 << 10;
/// How long a child has to leave once its stdin is closed.
const AFTER_EOF: Duration = Duration::from_secs(1);
/// How long the last words of a child that has ended may take to arrive.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// What came from a child's stdout.
#[derive(Debug, PartialEq, Eq)]
pub enum Heard {
    /// A line, without its line feed.
    Line(Vec<u8>),
    /// There will be no more. This holds whatever followed the last line feed.
    Closed(Vec<u8>),
    /// A line is over the limit. Nothing more is read.
    TooLong,
    /// The deadline has passed.
    Late,
}

/// Why [`Process::output`] gave up.
#[derive(Debug, PartialEq, Eq)]
pub enum Unfinished {
    /// The child printed too much.
    TooLong,
    /// The deadline has passed.
    Late,
}

/// A running child. No method waits without bound, whoever holds its pipes open.
pub struct Process {
    // Dropped in this order: the child sees the end of its input before it is waited for.
    input: Option<SyncSender<String>>,
    output: Receiver<Heard>,
    tail: Arc<Mutex<Vec<u8>>>,
    stderr_open: Receiver<()>,
    tree: Tree,
}

impl Process {
    /// Starts `command` in a process group of its own. Lines may have `max_line` bytes.
    pub fn start(command: &mut Command, max_line: usize) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut tree = Tree::start(command)?;
        let child = &mut tree.child;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::Error::other("the child has no pipes"));
        };
        let (input, lines) = sync_channel::<String>(1024);
        let (heard, output) = sync_channel(1);
        let (still_open, stderr_open) = sync_channel(0);
        let tail = Arc::default();
        let kept = Arc::clone(&tail);
        thread::Builder::new()
            .spawn(move || lines.iter().try_for_each(|line| stdin.write_all(line.as_bytes())))?;
        thread::Builder::new().spawn(move || read_lines(stdout, max_line, &heard))?;
        thread::Builder::new().spawn(move || {
            keep_tail(stderr, &kept);
            drop(still_open);
        })?;
        Ok(Self { input: Some(input), output, tail, stderr_open, tree })
    }

    /// Queues a line for the child's stdin. It is lost if the child has long stopped reading.
    pub fn send(&self, line: &str) {
        if let Some(input) = &self.input {
            let _ = input.try_send(format!("{line}\n"));
        }
    }

    /// Closes the child's stdin, once what was queued is written.
    pub fn close_input(&mut self) {
        self.input = None;
    }

    /// Waits for the next line.
    pub fn receive(&mut self, deadline: Instant) -> Heard {
        // A launcher may succeed and leave the talking to its child; one that failed has not.
        let mut failed = false;
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            match self.output.recv_timeout(left.min(LAST_WORDS)) {
                Ok(heard) => return heard,
                Err(RecvTimeoutError::Timeout) if !failed => {
                    failed = self.status().is_some_and(|status| !status.success());
                }
                Err(_) => return Heard::Closed(Vec::new()),
            }
        }
        if failed { Heard::Closed(Vec::new()) } else { Heard::Late }
    }

    /// Closes the child's stdin, and gathers all that it prints, up to `most` bytes.
    pub fn output(&mut self, most: usize, deadline: Instant) -> Result<Vec<u8>, Unfinished> {
        self.close_input();
        let mut printed = Vec::new();
        loop {
            match self.receive(deadline) {
                Heard::Line(line) if printed.len() + line.len() < most => {
                    printed.extend(line.into_iter().chain([b'\n']));
                }
                Heard::Closed(rest) => return Ok([printed, rest].concat()),
                Heard::Line(_) | Heard::TooLong => return Err(Unfinished::TooLong),
                Heard::Late => return Err(Unfinished::Late),
            }
        }
    }

    /// How the child ended, after [`Heard::Closed`]. `None` if it is still running.
    pub fn ending(&mut self) -> Option<ExitStatus> {
        let _ = self.stderr_open.recv_timeout(LAST_WORDS);
        wait_until(LAST_WORDS, || self.status().is_some());
        self.status()
    }

    /// The same for a child that may close its output and work on. `None` if it outlasts `deadline`.
    pub fn ending_by(&mut self, deadline: Instant) -> Option<ExitStatus> {
        loop {
            let status = self.ending();
            if status.is_some() || Instant::now() > deadline {
                return status;
            }
        }
    }

    /// The end of what the child has written to stderr. It may hold secrets.
    pub fn stderr_tail(&self) -> String {
        let tail = self.tail.lock().unwrap_or_else(PoisonError::into_inner);
        // A word that the bound cuts is dropped, since a part of a secret is hard to recognise.
        let is_cut = tail.len() == TAIL_BYTES;
        let start = tail.iter().position(u8::is_ascii_whitespace).filter(|_| is_cut);
        String::from_utf8_lossy(&tail[start.unwrap_or(0)..]).into_owned()
    }

    /// How the child ended, if it has.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.tree.child.try_wait().ok().flatten()
    }
}

fn read_lines(stdout: impl Read, max_line: usize, heard: &SyncSender<Heard>) {
    let mut stdout = BufReader::new(stdout);
    let last = loop {
        let mut line = Vec::new();
        // A read that fails ends the output as surely as its end does.
        let _ = stdout.by_ref().take(max_line as u64 + 1).read_until(b'\n', &mut line);
        if line.pop_if(|last| *last == b'\n').is_none() {
            break if line.len() > max_line { Heard::TooLong } else { Heard::Closed(line) };
        }
        if heard.send(Heard::Line(line)).is_err() {
            return;
        }
    };
    let _ = heard.send(last);
}

fn keep_tail(mut stderr: impl Read, tail: &Mutex<Vec<u8>>) {
    let mut chunk = vec![0; TAIL_BYTES];
    while let Ok(read @ 1..) = stderr.read(&mut chunk) {
        let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
        let excess = (tail.len() + read).saturating_sub(TAIL_BYTES);
        tail.drain(..excess);
        tail.extend_from_slice(&chunk[..read]);
    }
}

/// Whether `done` came true in time.
fn wait_until(patience: Duration, mut done: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !done() {
        if start.elapsed() >= patience {
            return false;
        }
        let pause = start.elapsed() / 4;
        thread::sleep(pause.clamp(Duration::from_micros(200), Duration::from_millis(20)));
    }
    true
}
