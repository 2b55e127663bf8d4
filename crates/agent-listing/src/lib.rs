//! Lists agents, skills, commands and instruction files, each as its client would send it.
//!
//! It opens a `Setup` for each client, from the stream's `client` records or else from the command
//! line, and writes the items that the `Setup` lists. `hooks` adds an item for each hook,
//! `summary` a record about the agents, and `usage` those about what is in use.

mod flags;
mod hooks;
mod summary;
mod usage;

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::bail;
pub use flags::{COMMAND, Flags};
use tare_cli::{Env, Exit, Filter};
use tare_clients::{ClientFlags, Options};
use tare_setup::own_load::Past;
use tare_setup::{Offered, Setup};
use tare_stream::{ClientRecord, Input, Item, Reader, Scope, Stdin, Warning, Writer, word};

/// The filter, for its own `main`.
pub static FILTER: Filter = Filter {
    command: &COMMAND,
    run: |args, env, stdin, out| {
        run(&Flags::read(args)?, &ClientFlags::read(args)?, env, stdin, out)
    },
};

/// Runs the filter, writing its stream to `out`.
pub fn run(
    flags: &Flags,
    client: &ClientFlags,
    env: &Env,
    stdin: Stdin,
    out: &mut dyn Write,
) -> anyhow::Result<Exit> {
    let options = Options::new(client, env)?;
    let hooks = hooks::Hooks { options: &options, timeout: flags.hook_timeout };
    let mut out = Writer::begin(COMMAND.name, out)?;
    let mut setups =
        if flags.reads_input { pass_on(&options, stdin, &mut out)? } else { Vec::new() };
    if setups.is_empty() {
        setups = options.setups()?;
        setups.iter().try_for_each(|setup| out.write(&setup.context().record()))?;
        let mut warnings = setups.iter().flat_map(|setup| setup.context().take_warnings());
        warnings.try_for_each(|warning| out.warn(warning))?;
    }
    for setup in &mut setups {
        list(&mut **setup, &flags.scopes, &hooks, &flags.usage, &mut out)?;
    }
    out.end()?;
    Ok(Exit::Fine)
}

/// Forwards standard input, and gives the clients that it names.
fn pass_on(
    options: &Options,
    stdin: Stdin,
    out: &mut Writer<impl Write>,
) -> anyhow::Result<Vec<Box<dyn Setup>>> {
    let mut reader = Reader::new(vec![Input::Stdin(stdin)]);
    let mut setups: Vec<Box<dyn Setup>> = Vec::new();
    while let Some(mut record) = reader.next_for(out)? {
        record.refuse_launch()?;
        match record.kind() {
            "client" => {
                let setup = options.adopt_and_complete(&mut record)?;
                let id = record.view::<ClientRecord>()?.client;
                let is_it = |setup: &dyn Setup| setup.context().client.id == id;
                if is_it(&*setup) && !setups.iter().any(|other| is_it(&**other)) {
                    setups.push(setup);
                }
            }
            "begin" if record.is_by(COMMAND.name)? => {
                bail!(
                    "{}: this stream is already listed, and would count everything twice; run agent-listing only once",
                    record.place()
                )
            }
            kind if Offered::KINDS.contains(&kind) => {
                let id = record.get::<String>("client")?;
                let mut contexts = setups.iter_mut().map(|setup| setup.context_mut());
                if let Some(cx) = contexts.find(|cx| id.as_deref() == Some(cx.client.id)) {
                    cx.offered.note(&record)?;
                }
            }
            _ => {}
        }
        out.write(&record)?;
    }
    Ok(setups)
}

/// The user's items and the client's own, from the files and from the recent sessions.
fn find(setup: &mut dyn Setup, hooks: &hooks::Hooks) -> anyhow::Result<Vec<Item>> {
    let past = Past::read(setup);
    let (of_account, settled) = (past.account_items(setup), past.settles(setup));
    let cx = setup.context_mut();
    of_account.iter().for_each(|item| cx.offered.note_item(item));
    cx.settled = settled;

    let mut items = setup.listing();
    items.extend(of_account);
    items.extend(hooks.items(setup)?);
    past.fill_hooks(setup, &mut items);
    let mut own = setup.own_items(&items);
    past.correct(setup, tare_clients::open, &items, &mut own);
    items.extend(own);
    Ok(items)
}

fn list(
    setup: &mut dyn Setup,
    scopes: &[Scope],
    hooks: &hooks::Hooks,
    usage: &usage::Asked,
    out: &mut Writer<impl Write>,
) -> anyhow::Result<()> {
    let mut items = find(setup, hooks)?;
    let cx = setup.context();
    let is_unwanted = |scope: &Scope| !scopes.is_empty() && !scopes.contains(scope);
    let dropped = items.extract_if(.., |item| item.scope.as_ref().is_some_and(is_unwanted));
    let dropped = Vec::from_iter(dropped);
    let left_out_scopes =
        Vec::from_iter(BTreeSet::from_iter(dropped.iter().filter_map(|item| item.scope)));
    if !left_out_scopes.is_empty() {
        let names = Vec::from_iter(left_out_scopes.iter().map(word)).join(", ");
        let warning = cx.warning(format!("--scope left these scopes out of every total: {names}"));
        cx.warn(Warning { left_out_scopes, ..warning });
    }
    items.iter().for_each(|item| summary::warn_if_cut(cx, item));
    let summary = summary::of_agents(cx, &mut items);
    items.iter().try_for_each(|item| out.write(item))?;
    summary.iter().try_for_each(|summary| out.write(summary))?;
    // What is left out of the totals is still in use, with all that it needs.
    items.extend(dropped);
    usage.write(setup, &items, out)?;
    cx.take_warnings().into_iter().try_for_each(|warning| out.warn(warning))
}
