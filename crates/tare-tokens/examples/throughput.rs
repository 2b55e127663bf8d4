//! For `scripts/bench`: `throughput ENGINE FILE` counts each string of a JSON array once, after
//! loading, and prints the sum and the seconds that it took.

use anyhow::{Context, Result, bail};
use std::{env, fs, io::Write, time::Instant};
use tare_tokens::{Ctok, O200k, Wheel, models::Tokenizer};

fn main() -> Result<()> {
    let [_, engine, path] = &env::args().collect::<Vec<_>>()[..] else {
        bail!("name an engine and a file");
    };
    let texts: Vec<String> = serde_json::from_slice(&fs::read(path)?)?;
    let mut count: Box<dyn FnMut(&str) -> u64> = match engine.as_str() {
        "o200k" => {
            let mut o200k = O200k::default();
            Box::new(move |text| o200k.count(text))
        }
        "tiktoken-rs" => {
            let vocabulary = tiktoken_rs::o200k_base_singleton();
            Box::new(|text| vocabulary.count_ordinary(text) as u64)
        }
        "claude" => {
            let wheel = env::var_os("TARE_VOCAB").context("TARE_VOCAB is not set")?;
            let mut claude = Ctok::load(&Wheel::open(wheel.as_ref())?, Tokenizer::Newer, None);
            Box::new(move |text| claude.count(text))
        }
        _ => bail!("the engines are o200k, tiktoken-rs and claude"),
    };
    let start = Instant::now();
    let sum: u64 = texts.iter().map(|text| count(text)).sum();
    let seconds = start.elapsed().as_secs_f64();
    Ok(writeln!(std::io::stdout(), "{sum} {seconds}")?)
}
