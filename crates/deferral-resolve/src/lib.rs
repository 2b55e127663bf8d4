//! Says what each client loads up front and what it defers, and how large its window is.
//!
//! Each `client` record gets a `Loading`, which has a posture from the client's `Setup` and places
//! each item. With `--ask` or `--answer`, `ask` fetches the client's own answer and `answered` lays
//! it over the prediction.

mod answered;
mod ask;
mod flags;
mod loading;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

pub use flags::{COMMAND, Flags};
use tare_cli::{Env, Exit, Filter};
use tare_clients::{ClientFlags, Options};
use tare_setup::Setup;
use tare_stream::{
    ClientRecord, Input, Item, ItemKind, Load, Posture, Reader, Record, Stdin, Writer,
};

use crate::loading::Loading;

const EXCLUDED_BY: &str = "excluded_by";

/// The filter, for its own `main`.
pub static FILTER: Filter = Filter {
    command: &COMMAND,
    run: |args, env, stdin, out| {
        run(&Flags::read(args, env)?, &ClientFlags::read(args)?, env, stdin, out)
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
    let mut resolver = Resolver {
        options: Options::new(client, env)?,
        flags,
        out: Writer::begin(COMMAND.name, out)?,
        clients: BTreeMap::new(),
        real: BTreeSet::new(),
    };
    if let Some(files) = &flags.inputs {
        let mut reader = Reader::new(Input::all(files, &stdin));
        while let Some(record) = reader.next_for(&mut resolver.out)? {
            resolver.take(record)?;
        }
    }
    resolver.finish()?;
    Ok(Exit::Fine)
}

struct Resolver<'a, W: Write> {
    options: Options,
    flags: &'a Flags,
    out: Writer<W>,
    clients: BTreeMap<String, Loading>,
    /// The clients whose records come from a real request, which shows what was loaded.
    real: BTreeSet<String>,
}

impl<W: Write> Resolver<'_, W> {
    fn take(&mut self, mut record: Record) -> anyhow::Result<()> {
        record.refuse_launch()?;
        if record.kind() == "client" && record.get("from_request")? == Some(true) {
            self.real.extend(record.get::<String>("client")?);
        }
        let client = record.get::<String>("client").ok().flatten();
        match record.kind() {
            _ if client.is_some_and(|client| self.real.contains(&client)) => {}
            "client" => {
                let setup = self.options.adopt_and_complete(&mut record)?;
                self.out.write(&record)?;
                return self.resolve(record.view::<ClientRecord>()?.client, setup);
            }
            // A stream that was resolved before is resolved afresh, which is how what-ifs are run.
            "posture" => return Ok(()),
            "warning" if record.is_by(COMMAND.name)? => return Ok(()),
            kind if ItemKind::of(kind).is_some() => self.place(&mut record)?,
            _ => {}
        }
        self.out.write(&record)
    }

    fn place(&mut self, record: &mut Record) -> anyhow::Result<()> {
        // Our own ruling may no longer hold. An earlier filter's cannot be made again here.
        if record.get::<String>(EXCLUDED_BY)?.as_deref() == Some(COMMAND.name) {
            record.set("load", &Load::Unknown)?;
        }
        let item: Item = record.view()?;
        if !self.clients.contains_key(&item.client) {
            // The stream was written by hand or cut down, and has no record of this client.
            let setup = self.options.first_sight(&item.client)?;
            self.out
                .write(&ClientRecord { client: item.client.clone(), ..setup.context().record() })?;
            self.resolve(item.client.clone(), setup)?;
        }
        let Some(loading) = self.clients.get_mut(&item.client) else { return Ok(()) };
        if item.is_excluded() {
            loading.note_excluded(&item);
            return Ok(());
        }
        let placement = loading.place(&item);
        record.set("load", &placement.load)?;
        match placement.reason {
            Some(reason) => record.set("reason", &reason)?,
            None => record.remove("reason"),
        }
        match placement.load {
            Load::Excluded => record.set(EXCLUDED_BY, &COMMAND.name)?,
            _ => record.remove(EXCLUDED_BY),
        }
        Ok(())
    }

    /// Writes a client's posture. `id` differs from the context's for a client that we do not know.
    fn resolve(&mut self, id: String, setup: Box<dyn Setup>) -> anyhow::Result<()> {
        let mut loading = Loading::new(setup, self.flags.strict);
        let mut unanswered = None;
        if let Some(asking) = &self.flags.asking {
            self.out.flush()?;
            match asking.answer(&*loading.setup, &self.options) {
                Ok(answer) => loading.take_answer(answer),
                Err(why) => unanswered = Some(why),
            }
        }
        self.out.write(&Posture { client: id.clone(), ..loading.posture().clone() })?;
        let cx = loading.setup.context();
        let mut warnings = cx.take_warnings();
        warnings.extend(unanswered.map(|why| {
            cx.warning(format!("the client gave no answer, so the prediction stands: {why}"))
        }));
        warnings.extend(self.clients.insert(id, loading).iter().flat_map(Loading::close));
        warnings.into_iter().try_for_each(|warning| self.out.warn(warning))
    }

    fn finish(mut self) -> anyhow::Result<()> {
        // These are about the stream's items, so they do not apply to a client that is added here.
        let mut warnings = Vec::from_iter(self.clients.values().flat_map(Loading::close));
        if self.clients.is_empty() && self.real.is_empty() {
            for setup in self.options.setups()? {
                let cx = setup.context();
                warnings.extend(cx.take_warnings());
                self.out.write(&cx.record())?;
                self.resolve(cx.client.id.to_owned(), setup)?;
            }
        }
        warnings.into_iter().try_for_each(|warning| self.out.warn(warning))?;
        self.out.end()
    }
}
