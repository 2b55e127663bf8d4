//! The process that is probed. It ends, with all that it started, when its `Run` is dropped.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context as _, ensure};
use tare_cli::Env;
use tare_cli::os::process::Process;
use tare_setup::Context;
use tare_setup::request::probe::Start;

/// A shell's status when it cannot run a program.
const NOT_STARTED: [i32; 2] = [126, 127];
/// How much of what a terminal showed last is searched for a question.
const SCREEN_BYTES: usize = 16 << 10;

pub struct Run {
    /// The program, for messages.
    pub name: String,
    /// What to type to begin a new conversation.
    pub starts_over_with: Option<&'static str>,
    process: Process,
    terminal: Option<Terminal>,
    /// Whether it succeeded, once it has ended.
    pub success: Option<bool>,
}

struct Terminal {
    /// Held open, since reading the other end fails while nobody has this one.
    _device: File,
    keyboard: File,
    shows_question: Arc<AtomicBool>,
}

impl Run {
    pub fn start(
        program: &Path,
        args: &[OsString],
        start: &Start,
        cx: &Context,
        env: &Env,
    ) -> anyhow::Result<Self> {
        ensure!(cfg!(unix), "--probe does not work on Windows; start a session, then give --last");
        for (path, text) in &start.files {
            fs::write(path, text).context("cannot write a temporary file")?;
        }
        for (link, target) in &start.links {
            link.parent().map_or(Ok(()), fs::create_dir_all)?;
            tare_cli::os::symlink(target, link).context("cannot make a temporary link")?;
        }
        let terminal = start.on_terminal.then(|| Terminal::open(start.asks_with)).transpose()?;
        let device =
            terminal.as_ref().map_or("/dev/null".as_ref(), |(_, device)| device.as_os_str());

        // What it prints is never shown: it has all of the user's secrets, and we cannot know them.
        let mut command = Command::new("/bin/sh");
        command.args(["-c", r#"exec "$@" <>"$0" >&0 2>&0"#]).arg(device);
        command.arg(env.program(program)?);
        command.args(args).current_dir(&cx.project).env_clear().envs(&env.variables);
        command.env("PWD", &cx.project).envs(cx.home.iter().map(|home| ("HOME", home)));
        if start.on_terminal {
            command.env("TERM", "xterm");
        }
        for (name, value) in &start.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let process = Process::start(&mut command, 1).context("cannot start /bin/sh")?;
        let (name, terminal) = (program.display().to_string(), terminal.map(|(it, _)| it));
        Ok(Self {
            name,
            starts_over_with: start.starts_over_with,
            process,
            terminal,
            success: None,
        })
    }

    /// Why it will send nothing more, if that is so.
    pub fn ending(&mut self) -> Option<String> {
        if self.terminal.as_ref().is_some_and(|it| it.shows_question.load(Ordering::Relaxed)) {
            return Some(
                "it waits for the answer to a question; start it here by hand and answer, or give \
                 --headless"
                    .to_owned(),
            );
        }
        let status = self.process.status()?;
        self.success = Some(status.success());
        Some(match status.code() {
            Some(code) if NOT_STARTED.contains(&code) => {
                "it cannot be started; install it, or give its path with --client-bin".to_owned()
            }
            _ => format!(
                "it ended without sending one to our address ({status}); start it by hand to see why"
            ),
        })
    }

    pub fn has_terminal(&self) -> bool {
        self.terminal.is_some()
    }

    /// Types a line on its terminal, if it has one.
    pub fn type_line(&mut self, line: &str) -> io::Result<()> {
        let Some(Terminal { keyboard, .. }) = &mut self.terminal else { return Ok(()) };
        keyboard.write_all(line.as_bytes())?;
        // Keys that come all at once are taken for pasted text, which Enter does not send.
        thread::sleep(Duration::from_millis(500));
        keyboard.write_all(b"\r")
    }
}

impl Terminal {
    /// A new terminal, and the path of its device. A thread reads all that is written to it.
    fn open(questions: &'static [&'static str]) -> anyhow::Result<(Self, PathBuf)> {
        let (mut screen, _device, path) =
            tare_cli::os::open_terminal().context("cannot open a terminal; give --headless")?;
        let shows_question = Arc::new(AtomicBool::new(false));
        let seen = Arc::clone(&shows_question);
        let keyboard = screen.try_clone()?;
        thread::Builder::new().spawn(move || {
            let (mut chunk, mut shown) = (vec![0; SCREEN_BYTES], Vec::new());
            while let Ok(read @ 1..) = screen.read(&mut chunk) {
                shown.drain(..shown.len().saturating_sub(SCREEN_BYTES));
                shown.extend_from_slice(&chunk[..read]);
                let words = letters(&String::from_utf8_lossy(&shown));
                let asks = questions.iter().any(|it| words.contains(&letters(it)));
                seen.fetch_or(asks, Ordering::Relaxed);
            }
        })?;
        Ok((Self { _device, keyboard, shows_question }, path))
    }
}

/// The letters of a screen. A client may move the cursor where a sentence has a space.
fn letters(screen: &str) -> String {
    let mut in_code = false;
    let is_shown = |character: &char| {
        let was_in_code = in_code;
        in_code = *character == '\x1b' || in_code && !character.is_ascii_alphabetic();
        !was_in_code && character.is_ascii_alphabetic()
    };
    screen.chars().filter(is_shown).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_screen_is_read_without_its_codes() {
        assert_eq!(super::letters("\x1b[2mEnter\x1b[7Gto confirm\x1b[0m"), "Entertoconfirm");
    }
}
