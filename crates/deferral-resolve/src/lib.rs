//! Says what each client loads up front and what it defers, and how large its window is.
//!
//! For each `client` record, a `Prediction` gets a posture from the client's `Setup`. With `--ask`
//! or `--answer`, `Asking` fetches the client's own answer and `Answered` lays it over the
//! prediction. The `Resolver` reads the stream, and has one of the two place each item.

mod answered;
mod ask;
mod flags;
mod prediction;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

pub use flags::{COMMAND, Flags};
use tare_cli::{Env, Exit, Filter};
use tare_clients::{ClientFlags, Options};
use tare_setup::Setup;
use tare_stream::{ClientRecord, Input, Item, ItemKind, Load, Reader, Record, Stdin, Writer};

use crate::answered::Answered;
use crate::ask::AnswerSource;
use crate::prediction::{Loading, Prediction};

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
        strict: flags.strict,
        asking: flags.asking.clone(),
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

struct Resolver<W: Write> {
    options: Options,
    strict: bool,
    asking: Option<AnswerSource>,
    out: Writer<W>,
    clients: BTreeMap<String, Box<dyn Loading>>,
    /// The clients whose records come from a real request, which shows what was loaded.
    real: BTreeSet<String>,
}

impl<W: Write> Resolver<W> {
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
            "warning" if record.is_by(COMMAND.name)? => {
                return Ok(());
            }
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
        let prediction = Prediction::new(setup, self.strict);
        let mut answer = None;
        if let Some(asking) = &self.asking {
            self.out.flush()?;
            let cx = prediction.context();
            match asking.answer(&*prediction.setup, &self.options) {
                Ok(given) => answer = Some(given),
                Err(why) => cx.warn(cx.warning(format!(
                    "the client gave no answer, so the prediction stands: {why}"
                ))),
            }
        }
        let loading: Box<dyn Loading> = match answer {
            Some(answer) => Box::new(Answered::new(prediction, answer)),
            None => Box::new(prediction),
        };
        self.out
            .write(&tare_stream::Posture { client: id.clone(), ..loading.posture().clone() })?;
        let mut warnings = loading.context().take_warnings();
        if let Some(mut earlier) = self.clients.insert(id, loading) {
            earlier.close();
            warnings.extend(earlier.context().take_warnings());
        }
        warnings.into_iter().try_for_each(|warning| self.out.warn(warning))
    }

    fn finish(mut self) -> anyhow::Result<()> {
        // These are about the stream's items, so they do not apply to a client that is added here.
        let mut warnings = Vec::new();
        for loading in self.clients.values_mut() {
            loading.close();
            warnings.extend(loading.context().take_warnings());
        }
        if self.clients.is_empty() && self.real.is_empty() {
            for setup in self.options.setups()? {
                let cx = setup.context();
                warnings.extend(cx.take_warnings());
                self.out.write(&cx.record())?;
                self.resolve(cx.client.id().to_owned(), setup)?;
            }
        }
        warnings.into_iter().try_for_each(|warning| self.out.warn(warning))?;
        self.out.end()
    }
}
