//! The ctok wheel, which holds the measured vocabularies. It is read as data and never run.

use super::mark::{CAPS, CLOSE, OPEN, SHIFT};
use super::{Tokenizer, pieces::Pieces};
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, de::IgnoredAny};
use sha2::{Digest, Sha256};
use std::{collections::HashMap, path::Path};

/// A wheel that has been checked to be the pinned one.
pub struct Wheel(Vec<u8>);

impl Wheel {
    /// The name that pip gives it.
    pub const FILE_NAME: &str = "ctok-1.3.0-py3-none-any.whl";
    /// Its SHA-256. The rules in this crate were checked against this release and no other.
    pub const SHA256: &str = "84442682eeb2013ecb86861f9477b4ad3e19cc174099df98e9b5016450013217";

    /// Reads the wheel at `path`, and refuses any other file.
    pub fn open(path: &Path) -> Result<Self> {
        Self::checked(tare_cli::files::read_found(path)?)
    }

    /// The wheel that a packaged program has inside.
    pub fn bundled() -> Option<Self> {
        cfg_select! {
            feature = "bundled" => { Self::checked(include_bytes!(env!("TARE_BUNDLED_VOCAB")).into()).ok() }
            _ => { None }
        }
    }

    fn checked(bytes: Vec<u8>) -> Result<Self> {
        ensure!(
            format!("{:x}", Sha256::digest(&bytes)) == Self::SHA256,
            "damaged, or not the wheel of ctok 1.3.0 (its SHA-256 differs)"
        );
        Ok(Self(bytes))
    }

    pub(super) fn compile(&self, tokenizer: Tokenizer) -> Result<Pieces> {
        let name = match tokenizer {
            Tokenizer::Older => "ctok/data/pieces_v3.json",
            Tokenizer::Newer => "ctok/data/pieces_v4_7.json",
        };
        let pieces = pieces(&self.member(name)?)?;
        Pieces::compile(pieces)
    }

    fn member(&self, name: &str) -> Result<Vec<u8>> {
        let archive = rawzip::ZipArchive::from_slice(&self.0)?;
        for entry in archive.entries() {
            let entry = entry?;
            if entry.file_path().as_ref() == name.as_bytes() {
                let packed = archive.get_entry(entry.wayfinder())?;
                return miniz_oxide::inflate::decompress_to_vec(packed.data())
                    .ok()
                    .with_context(|| format!("cannot unpack {name}"));
            }
        }
        bail!("the wheel has no {name}")
    }
}

/// The pieces of a vocabulary file, spelt as [`mark`](super::mark) writes.
fn pieces(json: &[u8]) -> Result<Vec<Vec<u8>>> {
    #[derive(Deserialize)]
    struct Vocabulary {
        tokens: HashMap<String, HashMap<String, IgnoredAny>>,
    }
    let vocabulary: Vocabulary = serde_json::from_slice(json)?;
    let mut pieces = Vec::new();
    for (group, names) in vocabulary.tokens {
        for name in names.into_keys() {
            pieces.push(match group.as_str() {
                // The first bytes of characters that have no piece of their own, in hex.
                "bytes_fallback" => {
                    u32::from_str_radix(&name, 16)?.to_be_bytes()[4 - name.len() / 2..].to_vec()
                }
                "contractions" => [name.as_bytes(), &[CLOSE]].concat(),
                _ => with_markers(name).into_bytes(),
            });
        }
    }
    Ok(pieces)
}

fn with_markers(mut name: String) -> String {
    for (atom, marker) in [("⟨bow⟩", OPEN), ("⟨eow⟩", CLOSE), ("⟨shift⟩", SHIFT), ("⟨caps⟩", CAPS)]
    {
        name = name.replace(atom, char::from(marker).encode_utf8(&mut [0; 4]));
    }
    name
}
