//! Runs filters at the same time, each on a thread, joined by pipes.
//!
//! When one fails, those after it find their input cut short and those before it find their pipe
//! closed. Only the first failure is kept, since the others follow from it.

use std::io::{self, Write};
use std::sync::{Arc, OnceLock};
use std::thread;

use anyhow::{Context, anyhow};
use tare_cli::Exit;
use tare_stream::Stdin;

/// That of a program's main thread, which is what each filter's limits on nesting were set for.
const STACK_BYTES: usize = 8 << 20;

/// A stream on its way through filters that are still running.
pub struct Flow {
    bytes: Stdin,
    /// The message of the first filter to fail.
    failure: Arc<OnceLock<String>>,
}

impl Flow {
    /// A flow that starts with this input.
    pub fn of(bytes: Stdin) -> Self {
        Self { bytes, failure: Arc::default() }
    }

    /// Passes it through one more filter.
    pub(crate) fn through(
        self,
        run: impl FnOnce(Stdin, &mut dyn Write) -> anyhow::Result<Exit> + Send + 'static,
    ) -> anyhow::Result<Self> {
        let (reader, mut writer) = io::pipe().context("cannot open a pipe")?;
        let failure = Arc::clone(&self.failure);
        // Not joined: after a failure, an earlier filter may be waiting for a silent server.
        let thread = thread::Builder::new().stack_size(STACK_BYTES);
        let work = move || drop(self.into_filter(|input| run(input, &mut writer)));
        thread.spawn(work).context("cannot start a thread")?;
        Ok(Self { bytes: Stdin::new(reader), failure })
    }

    /// Hands it to the last filter, on this thread. The error is that of the first filter to fail.
    pub fn into_filter<T>(self, run: impl FnOnce(Stdin) -> anyhow::Result<T>) -> anyhow::Result<T> {
        // `self` keeps the pipe open until the failure is noted, so that a closed pipe never
        // becomes the first failure.
        run(self.bytes.clone())
            .map_err(|error| anyhow!(self.failure.get_or_init(|| format!("{error:#}")).clone()))
    }
}
