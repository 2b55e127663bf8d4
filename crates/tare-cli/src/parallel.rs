//! Work on all cores, with results that do not depend on how many there are.

use std::collections::VecDeque;
use std::sync::{Mutex, mpsc};
use std::thread;

/// Each thread has tables and buffers of its own, so more would cost memory and gain little.
const MOST_THREADS: usize = 8;
/// How many jobs may be done ahead of the one whose turn it is, which may be a long one.
const AHEAD: usize = 64;

/// Does the jobs with one `new_worker()` on each core, and hands the results to `take` in order.
pub fn in_order<J: Sync, R: Send, W: FnMut(&J) -> R + Send>(
    jobs: &[J],
    new_worker: impl Fn() -> W,
    mut take: impl FnMut(&J, R) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    // Asking for the number of cores reads three files, which shows in a run of a few milliseconds.
    let threads = match jobs.len().min(MOST_THREADS) {
        ..=1 => 1,
        most => thread::available_parallelism().map_or(1, usize::from).min(most),
    };
    if threads == 1 {
        let mut work = new_worker();
        return jobs.iter().try_for_each(|job| take(job, work(job)));
    }
    let (ask, asked) = mpsc::channel::<(&J, mpsc::SyncSender<R>)>();
    let asked = &Mutex::new(asked);
    thread::scope(|scope| {
        for mut work in std::iter::repeat_with(new_worker).take(threads) {
            scope.spawn(move || {
                while let Some((job, answer)) = asked.lock().ok().and_then(|it| it.recv().ok()) {
                    _ = answer.send(work(job));
                }
            });
        }
        // When this is dropped, each thread ends as soon as nothing is left to do.
        let mut answers = jobs.iter().map(move |job| {
            let (answer, awaited) = mpsc::sync_channel(1);
            _ = ask.send((job, answer));
            (job, awaited)
        });
        let mut waiting = VecDeque::from_iter(answers.by_ref().take(AHEAD));
        while let Some((job, awaited)) = waiting.pop_front() {
            waiting.extend(answers.next());
            take(job, awaited.recv()?)?;
        }
        Ok(())
    })
}

/// The result of each job.
pub fn map<J: Sync, R: Send>(jobs: &[J], work: impl Fn(&J) -> R + Sync) -> anyhow::Result<Vec<R>> {
    let mut results = Vec::new();
    in_order(
        jobs,
        || &work,
        |_, result| {
            results.push(result);
            Ok(())
        },
    )?;
    Ok(results)
}
