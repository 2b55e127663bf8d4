//! For `scripts/fit-estimate`: reads one JSON string a line, and writes what the estimate knows
//! of each, with its count in the older and the newer tokenizer. Takes the wheel's path.

use anyhow::{Context, Result};
use std::io::{self, Write};
use tare_tokens::{Ctok, O200k, Wheel, features, models::Tokenizer};

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).context("name the ctok wheel")?;
    let wheel = Wheel::open(path.as_ref())?;
    let mut older = Ctok::load(&wheel, Tokenizer::Older, None);
    let mut newer = Ctok::load(&wheel, Tokenizer::Newer, None);
    let mut o200k = O200k::default();
    let mut out = io::BufWriter::new(io::stdout().lock());
    for line in io::stdin().lines() {
        let text: String = serde_json::from_str(&line?)?;
        let counts = [older.count(&text), newer.count(&text)];
        writeln!(out, "[{:?},{counts:?}]", features(&mut o200k, &text))?;
    }
    Ok(out.flush()?)
}
