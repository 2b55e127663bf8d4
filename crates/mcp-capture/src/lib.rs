//! Finds MCP servers, asks them for their tools and instructions, and writes each as its client
//! would send it.
//!
//! - `sources` turns the command line, the clients' files and an earlier stream into groups: one
//!   for each client, with the servers that it would use.
//! - `workers` makes each distinct `Inquiry` once, several at a time. An inquiry is one server,
//!   asked in the way of one client. `answers` keeps them for a caller that runs us again.
//! - `mcp` holds the conversation with one server, over a link from `transport` and with a token
//!   from `auth`. What comes of it is a `Capture`: the list as it was served, or the reason why
//!   there is none.
//! - `report` takes the `secrets` out of each capture, has the client present its tools, and
//!   writes the records in the order of the groups.
//! - `login` takes the place of `workers` and `report` for `--login` and `--logout`.
//!
//! The other modules are small things that these share, and depend on none of them.

mod address;
mod answers;
mod auth;
mod capture;
mod challenge;
mod failure;
mod flags;
mod inquiry;
mod limits;
mod login;
mod mcp;
mod object;
mod report;
mod revision;
mod rpc;
mod secrets;
mod sources;
mod transport;
mod workers;

use std::io::Write;

use tare_cli::{Env, Exit, Filter};
use tare_clients::ClientFlags;
use tare_stream::{Stdin, Writer};

pub use answers::Answers;
pub use flags::{COMMAND, Flags};

use flags::CommandLine;
use sources::{ClientServers, selection, stand_in};
use workers::Workers;

/// The filter as a whole process, which ends as soon as nothing reads its output.
pub static FILTER: Filter = Filter {
    command: &COMMAND,
    run: |args, env, stdin, out| {
        tare_cli::os::process::quit_when_reader_leaves();
        run(&Flags::read(args)?, &ClientFlags::read(args)?, env, stdin, out, None)
    },
};

/// Does the filter's work. A server that fails is data, and not an error. Servers that `remembered`
/// has heard from are not asked again.
pub fn run(
    flags: &Flags,
    client: &ClientFlags,
    env: &Env,
    stdin: Stdin,
    out: &mut dyn Write,
    remembered: Option<&Answers>,
) -> anyhow::Result<Exit> {
    let command_line = CommandLine::new(flags, client, env)?;
    if let Some(task) = &flags.sign_in {
        return login::run(task, &command_line, env, stdin).map(|()| Exit::Fine);
    }
    let mut out = Writer::begin(COMMAND.name, out)?;
    let mut groups = sources::gather(&command_line, &stdin, &mut out)?;
    stand_in::apply(&flags.stand_ins, &mut groups, remembered.is_some())?;
    selection::apply(flags, &mut groups)?;
    let inquiries = groups.iter().flat_map(ClientServers::inquiries);
    let mut workers = Workers::start(inquiries, &command_line.asking, flags.jobs, remembered)?;
    for group in &mut groups {
        report::write_group(group, &mut workers, env, &mut out)?;
    }
    drop(workers);
    out.end()?;
    Ok(Exit::Fine)
}
