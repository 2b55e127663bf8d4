//! Keeps a compiled vocabulary on disk. Whatever goes wrong here only costs time.

use super::pieces::Pieces;
use anyhow::Result;
use std::{fs, io::Write, path::Path};

/// Part of the file's name. Raise it when the table's layout or the markers change.
const FORMAT: u32 = 1;
const LARGEST: u64 = 4 << 20;

/// The table called `name` in `folder`, compiled and saved first if it is missing or damaged.
pub(super) fn load(
    folder: &Path,
    name: &str,
    compile: impl FnOnce() -> Result<Pieces>,
) -> Result<Pieces> {
    let name = format!("{name}.table{FORMAT}");
    if let Some(pieces) = read(folder, &name) {
        return Ok(pieces);
    }
    let pieces = compile()?;
    let _ = write(folder, &name, pieces.table());
    Ok(pieces)
}

/// Covers the name too, so that one table cannot pass for another.
fn checksum(name: &str, table: &[u8]) -> [u8; 4] {
    let mut sum = crc32fast::Hasher::new();
    sum.update(name.as_bytes());
    sum.update(table);
    sum.finalize().to_le_bytes()
}

fn read(folder: &Path, name: &str) -> Option<Pieces> {
    let path = folder.join(name);
    (path.metadata().ok()).filter(|file| file.is_file() && file.len() <= LARGEST)?;
    let mut table = fs::read(path).ok()?;
    let sum = table.split_off(table.len().checked_sub(4)?);
    (sum == checksum(name, &table)).then(|| Pieces::from_table(table))?
}

fn write(folder: &Path, name: &str, table: &[u8]) -> Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&[table, &checksum(name, table)].concat())?;
    file.persist(folder.join(name))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Loads a table of one piece, and says whether it had to be compiled.
    fn compiles(folder: &Path, name: &str) -> bool {
        let mut compiled = false;
        let pieces = load(folder, name, || {
            compiled = true;
            Pieces::compile(vec![name.into()])
        });
        assert_eq!(pieces.unwrap().tile(name.as_bytes()), 1);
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
