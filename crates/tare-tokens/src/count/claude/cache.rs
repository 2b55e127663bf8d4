//! Keeps a compiled vocabulary on disk. Whatever goes wrong here only costs time.

use super::pieces::Pieces;
use anyhow::Result;
use std::{fs, path::Path};
use tare_cli::files::{self, Existing};

/// Part of the file's name. Raise it when the table's layout or the markers change.
const FORMAT: u32 = 1;

/// The table called `name` in `folder`, compiled and saved first if it is missing or damaged.
pub(super) fn load(folder: &Path, name: &str, compile: impl FnOnce() -> Pieces) -> Pieces {
    let name = format!("{name}.table{FORMAT}");
    if let Some(pieces) = read(folder, &name) {
        return pieces;
    }
    let pieces = compile();
    let _ = write(folder, &name, pieces.table());
    pieces
}

/// Covers the name too, so that one table cannot pass for another.
fn checksum(name: &str, table: &[u8]) -> [u8; 4] {
    let mut sum = crc32fast::Hasher::new();
    sum.update(name.as_bytes());
    sum.update(table);
    sum.finalize().to_le_bytes()
}

fn read(folder: &Path, name: &str) -> Option<Pieces> {
    let mut table = files::read_found(&folder.join(name)).ok()?;
    let sum = table.split_off(table.len().checked_sub(4)?);
    (sum == checksum(name, &table)).then(|| Pieces::from_table(table))?
}

fn write(folder: &Path, name: &str, table: &[u8]) -> Result<()> {
    fs::create_dir_all(folder)?;
    let content = [table, &checksum(name, table)].concat();
    files::write_atomically(&folder.join(name), &content, Existing::Replace)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Loads a table of one piece, and says whether it had to be compiled.
    fn compiles(folder: &Path, name: &str) -> bool {
        let mut compiled = false;
        let pieces = load(folder, name, || {
            compiled = true;
            Pieces::compile(vec![name.into()]).unwrap()
        });
        assert_eq!(pieces.tile(name.as_bytes()), 1);
        compiled
    }

    #[test]
    fn a_table_is_compiled_once_and_again_after_any_damage() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        assert!(compiles(folder, "fig") && compiles(folder, "yew"));
        let path = folder.join("fig.table1");
        let good = fs::read(&path).unwrap();
        let mut flipped = good.clone();
        flipped[good.len() / 2] ^= 1;
        let other = fs::read(folder.join("yew.table1")).unwrap();
        for damaged in [&[][..], &good[..good.len() - 1], &flipped, &other] {
            assert!(!compiles(folder, "fig"));
            fs::write(&path, damaged).unwrap();
            assert!(compiles(folder, "fig"));
            assert_eq!(fs::read(&path).unwrap(), good);
        }
        assert_eq!(fs::read_dir(folder).unwrap().count(), 2);
    }

    #[test]
    fn an_unwritable_cache_only_costs_time() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let folder = file.path().join("below a file");
        assert!(compiles(&folder, "fig") && compiles(&folder, "fig"));
    }
}
