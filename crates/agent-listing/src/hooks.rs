//! Lists a client's hooks and, with `--run-hooks`, runs them to see what they add.

use std::time::{Duration, Instant};

use tare_cli::os::process::{Process, Unfinished};
use tare_cli::temporary::Folder;
use tare_clients::Options;
use tare_setup::{Hook, HookLaunch, HookOutput, HookPermit, Setup};
use tare_stream::Item;
use tare_stream::text::utf16_len;

/// The most that a hook may print.
const MAX_OUTPUT_BYTES: usize = 16 << 20;
/// The client runs its hooks side by side. We run this many at a time.
const AT_ONCE: usize = 8;

/// What the command line asks about hooks.
pub struct Hooks<'a> {
    pub options: &'a Options,
    /// How long each may take. `None` if none is to be run.
    pub timeout: Option<Duration>,
}

impl Hooks<'_> {
    pub fn items(&self, setup: &dyn Setup) -> anyhow::Result<Vec<Item>> {
        let cx = setup.context();
        let Some(timeout) = self.timeout.filter(|_| self.options.trusts(setup)) else {
            let items = Vec::from_iter(setup.hooks(None).into_iter().map(|hook| hook.item));
            if self.timeout.is_some() && items.iter().any(|item| !item.is_excluded()) {
                cx.remark(
                    "no hook was run, because the project is not trusted; give --trust together \
                     with --run-hooks",
                );
            }
            return Ok(items);
        };
        let scratch = Folder::new()?;
        let permit = HookPermit { by_flag: self.options.trust, scratch: scratch.path() };
        let mut hooks = setup.hooks(Some(&permit));
        let outputs = Vec::from_iter(hooks.chunks_mut(AT_ONCE).flat_map(|it| run_all(it, timeout)));
        let mut items = Vec::new();
        for (Hook { mut item, launch, .. }, output) in hooks.into_iter().zip(outputs) {
            if let Some((launch, output)) = launch.zip(output) {
                let taken = output.and_then(|output| {
                    Ok(setup.take_hook_output(&mut item, (&launch, &output), &items)?)
                });
                match taken {
                    Ok(()) => withhold(&mut item, launch.secrets),
                    // Its stderr is not shown: it has the user's secrets, and we cannot know them.
                    Err(why) => cx.remark(format!(
                        "the hook {} is counted as a range, because {why}",
                        item.name
                    )),
                }
            }
            items.push(item);
        }
        Ok(items)
    }
}

/// The outcome of each hook that has a launch.
fn run_all(hooks: &mut [Hook], timeout: Duration) -> Vec<Option<Result<HookOutput, String>>> {
    std::thread::scope(|scope| {
        let launches = hooks.iter_mut().map(|hook| hook.launch.as_mut());
        let threads =
            Vec::from_iter(launches.map(|it| scope.spawn(move || Some(run(it?, timeout)))));
        threads.into_iter().map(|thread| thread.join().unwrap_or_default()).collect()
    })
}

fn run(launch: &mut HookLaunch, timeout: Duration) -> Result<HookOutput, String> {
    let mut process = Process::start(&mut launch.command, MAX_OUTPUT_BYTES)
        .map_err(|error| format!("it does not start: {error}"))?;
    process.send(&launch.input);
    let (patience, limit) = match launch.timeout {
        Some(own) if own < timeout => (own, "its own `timeout`"),
        _ => (timeout, "--timeout"),
    };
    let late = || format!("it did not end in {} s; raise {limit}", patience.as_secs_f64());
    let deadline = Instant::now() + patience;
    let stdout = process.output(MAX_OUTPUT_BYTES, deadline).map_err(|why| match why {
        Unfinished::TooLong => format!("it printed more than {} MiB", MAX_OUTPUT_BYTES >> 20),
        Unfinished::Late => late(),
    })?;
    let status = process.ending_by(deadline).ok_or_else(late)?;
    let stdout = String::from_utf8_lossy(&stdout).into_owned();
    Ok(HookOutput { stdout, succeeded: status.success() })
}

/// Takes the secrets out of a hook's text. Their length stays known, so they still count.
fn withhold(item: &mut Item, mut secrets: Vec<String>) {
    let Some(text) = item.text.get_mut("upfront") else { return };
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    let whole = utf16_len(text);
    for secret in secrets {
        *text = text.replace(secret.trim(), "");
    }
    let withheld = (whole - utf16_len(text)) as u64;
    (item.scrubbed, item.unseen_chars) = (withheld > 0, Some(withheld).filter(|chars| *chars > 0));
}
