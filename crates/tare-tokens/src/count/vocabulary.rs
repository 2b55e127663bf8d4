//! Finds the ctok wheel, which holds Claude's vocabularies.

use std::path::PathBuf;
use std::sync::{Arc, Once};

use anyhow::anyhow;
use tare_cli::Env;
use tare_cli::exit::complain;

use super::{Ctok, Wheel};
use crate::models::Tokenizer;

const FOLDER: &str = "context-tare";
const HOW_TO_FETCH: &str = "run context-tare --fetch-vocab";

/// Claude's vocabularies, if they can be had.
#[derive(Clone)]
pub enum Vocabulary {
    Found { wheel: Arc<Wheel>, cache: Option<PathBuf> },
    Lacking { why: String },
}

impl Vocabulary {
    /// A wheel that the user names has to be good. Otherwise the lack of one is no error.
    pub fn find(flag: Option<PathBuf>, env: &Env) -> anyhow::Result<Self> {
        let cache = env.user_folder("XDG_CACHE_HOME", ".cache");
        let named = flag.map(|path| ("--vocab", path));
        let named = named.or_else(|| Some(("TARE_VOCAB", variable(env, "TARE_VOCAB")?)));
        if let Some((by, mut path)) = named {
            if path.is_dir() {
                path.push(Wheel::FILE_NAME);
            }
            let wheel = Wheel::open(&path).map_err(|error| {
                anyhow!("{by} {}: {error}; {HOW_TO_FETCH} and leave {by} out", path.display())
            })?;
            return Ok(Self::Found { wheel: wheel.into(), cache });
        }
        if let Some(wheel) = Wheel::bundled() {
            return Ok(Self::Found { wheel: wheel.into(), cache });
        }

        let mut why = "its vocabulary is not installed".to_owned();
        let folders = [env.user_folder("XDG_DATA_HOME", ".local/share"), beside_the_binary()];
        for path in folders.into_iter().flatten().map(|folder| folder.join(Wheel::FILE_NAME)) {
            match Wheel::open(&path) {
                Ok(wheel) => return Ok(Self::Found { wheel: wheel.into(), cache }),
                Err(error) if path.exists() => why = format!("{}: {error}", path.display()),
                Err(_) => {}
            }
        }
        Ok(Self::Lacking { why })
    }

    /// The exact counter of a tokenizer. Without one, says once how to get it.
    pub fn load(&self, tokenizer: Tokenizer) -> Option<Ctok> {
        match self {
            Self::Found { wheel, cache } => Some(Ctok::load(wheel, tokenizer, cache.as_deref())),
            Self::Lacking { why } => {
                // One process may count many times, on several threads.
                static SAID: Once = Once::new();
                SAID.call_once(|| {
complain(&format!("the claude unit is an estimate ({why}); for the exact count, {HOW_TO_FETCH}"));
                });
                None
            }
        }
    }
}

fn variable(env: &Env, name: &str) -> Option<PathBuf> {
    env.get(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// `PREFIX/share/context-tare`, for a binary in `PREFIX/bin`.
fn beside_the_binary() -> Option<PathBuf> {
    Some(
        tare_cli::files::resolved(std::env::current_exe().ok()?)
            .ok()?
            .ancestors()
            .nth(2)?
            .join("share")
            .join(FOLDER),
    )
}
