//! A server that is a child process, with one message on each line.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::is_separator;
use std::process::Command;
use std::time::Instant;

use tare_cli::Env;
use tare_cli::os::process::{Heard, Process};
use tare_setup::Program;

use super::{Link, Outgoing};
use crate::failure::{Cause, Failure, Reason};
use crate::limits;
use crate::secrets::program_name;

pub struct StdioLink {
    process: Process,
}

impl StdioLink {
    pub fn start(program: &Program, env: &Env) -> Result<Self, Failure> {
        // The system's error for a missing folder is the same as for a missing program.
        if !program.cwd.is_dir() {
            let reason = Reason::from("its working directory does not exist");
            return Err(Failure::other(reason.quoting(": ", &program.cwd.to_string_lossy())));
        }
        let mut command = if program.command.contains(is_separator) {
            Command::new(program.cwd.join(&program.command))
        } else {
            Command::new(&program.command)
        };
        let is_passed_on =
            |name: &OsString| program.inherits.is_none_or(|kept| kept.iter().any(|it| name == it));
        command.env_clear().envs(env.variables.iter().filter(|(name, _)| is_passed_on(name)));
        command.args(&program.args).envs(&program.env).current_dir(&program.cwd);
        match Process::start(&mut command, limits::MESSAGE_BYTES) {
            Ok(process) => Ok(Self { process }),
            Err(error) => Err(cannot_start(&program.command, &error)),
        }
    }

    fn gone(&mut self, unfinished: &[u8]) -> Failure {
        let how = match self.process.ending() {
            Some(status) => format!("it ended ({status})"),
            None => "it closed its output".to_owned(),
        };
        let is_message = unfinished.starts_with(b"{");
        let when = if is_message { "in the middle of a message" } else { "without answering" };
        Failure::new(Cause::Gone, format!("{how} {when}"))
    }
}

impl Link for StdioLink {
    fn transport(&self) -> &'static str {
        "stdio"
    }

    fn send(&mut self, message: &Outgoing) -> Result<(), Failure> {
        self.process.send(&message.json);
        Ok(())
    }

    fn receive(&mut self, until: Instant) -> Result<Vec<u8>, Failure> {
        let failure = match self.process.receive(until) {
            Heard::Line(line) => return Ok(line),
            Heard::TooLong => return Err(Failure::message_too_large()),
            Heard::Closed(unfinished) => self.gone(&unfinished),
            Heard::Late => Failure::timeout(),
        };
        Err(failure.map(|reason| reason.quoting("; stderr: ", &self.process.stderr_tail())))
    }
}

fn cannot_start(command: &str, error: &io::Error) -> Failure {
    let reason = Reason::from("cannot start").quoting(" ", program_name(command));
    Failure::other(reason.then(match error.kind() {
        ErrorKind::NotFound if command.contains(' ') => {
            ": there is no such program; no shell reads the command, so give its arguments apart"
                .to_owned()
        }
        ErrorKind::NotFound => ": there is no such program; install it, or give its path".into(),
        _ => format!(": {error}"),
    }))
}
