//! What the user can do about a bill. Each remedy names what its cause cost, which is the most that
//! it could have saved.

use tare_cli::wording::{counted, grouped, shell_word};
use tare_stream::{CacheMiss, Cause};

use super::Sum;
use super::summary::{LARGE_RESULT, Summary};

/// Below this share of the bill, a cause is not worth the user's time.
const WORTH_DOING: f64 = 0.01;

/// The remedies, each with what is at stake, the largest first.
pub fn all(summary: &Summary) -> Vec<(Sum, String)> {
    let mut main_load = summary.total.fixed_load;
    let mut found = Vec::new();
    for (agent, starts) in &summary.subagents {
        main_load += starts.sum.negated();
        let words =
            format!("Give {agent} fewer tools; see context-tare --agent {}", shell_word(agent));
        found.push((starts.sum, words));
    }
    found.push((main_load, "Cut the fixed load: context-tare --usage --plan plan.json".to_owned()));
    for (tool, results) in &summary.large_results {
        let (times, size) = (counted(results.count, "result"), grouped(LARGE_RESULT as u64));
        found.push((
            results.sum,
            format!("Have {tool} return less: {times} of {size} tokens or more"),
        ));
    }
    for (miss, rewrites) in &summary.rewrites {
        let times = counted(rewrites.count, "time");
        let words = match miss {
            CacheMiss::Pause => {
                format!("Clear or compact before a break: the cache expired {times}")
            }
            CacheMiss::Change => {
                format!("Keep one model and one set of tools: the cache broke {times}")
            }
        };
        // A rewrite costs more, but is no more tokens.
        found.extend(summary.is_priced().then_some((rewrites.sum, words)));
    }
    let loaded = summary.things.iter().filter(|(thing, _)| thing.cause == Cause::Loaded);
    let loaded = loaded.max_by(|a, b| summary.share(*a.1).total_cmp(&summary.share(*b.1)));
    if let Some((name, sum)) = loaded.and_then(|(thing, sum)| Some((thing.name.as_ref()?, *sum))) {
        found.push((sum, format!("Shorten {name}, which stays in the conversation once loaded")));
    }
    found.retain(|(sum, _)| summary.share(*sum) >= WORTH_DOING);
    found.sort_by(|a, b| summary.share(b.0).total_cmp(&summary.share(a.0)));
    found
}
