//! What git's files say: which paths are checked in, and which submodules were not fetched. Git is
//! not run: a repository's configuration can make it start any command. The index's format is in
//! gitformat-index(5).

use std::path::{Component, Path, PathBuf};

use tare_cli::files::resolved;
use tare_stream::Warning;

use super::{fingerprint, slashed};
use crate::Context;

/// The times, sizes and mode at the start of each entry.
const STAT_BYTES: usize = 40;
/// The lengths of an object's id: SHA-1 and SHA-256.
const ID_BYTES: [usize; 2] = [20, 32];
/// More links in one path than this are taken for a loop.
const MOST_LINKS: usize = 40;

/// The id of the file or the submodule's commit at `path`, if it is checked in.
pub fn checked_in_id(cx: &Context, path: &Path) -> Option<String> {
    let wanted = slashed(path.strip_prefix(cx.repository()?).ok()?);
    let index = cx.own_files().bytes(&git_folder(cx)?.join("index")).quietly()?;
    let (_, id) = entries(&index).into_iter().find(|(path, _)| *path == wanted)?;
    Some(id.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// Where git keeps this working tree's state. In a linked worktree, `.git` is a file that says so.
pub fn git_folder(cx: &Context) -> Option<PathBuf> {
    let marker = cx.repository()?.join(".git");
    if marker.is_dir() {
        return Some(marker);
    }
    let link = cx.own_files().config_text(&marker).quietly()?.text;
    resolved(cx.root().join(link.strip_prefix("gitdir:")?.trim())).ok()
}

/// Each path in an index, with its id.
pub(super) fn entries(index: &[u8]) -> Vec<(String, &[u8])> {
    ID_BYTES.into_iter().find_map(|length| with_id_length(index, length)).unwrap_or_default()
}

/// `None` if the entries do not fit that length.
fn with_id_length(index: &[u8], id_bytes: usize) -> Option<Vec<(String, &[u8])>> {
    let (version, rest) = index.strip_prefix(b"DIRC")?.split_first_chunk()?;
    let (count, mut rest) = rest.split_first_chunk()?;
    let shares_prefixes = u32::from_be_bytes(*version) >= 4;
    let (mut path, mut all) = (Vec::new(), Vec::new());
    for _ in 0..u32::from_be_bytes(*count) {
        let (id, after_id) = rest.get(STAT_BYTES..)?.split_at_checked(id_bytes)?;
        let (flags, mut name) = after_id.split_first_chunk::<2>()?;
        if flags[0] & 0x40 != 0 {
            name = name.get(2..)?;
        }
        let dropped = if shares_prefixes { take_number(&mut name)? } else { path.len() };
        let end = name.iter().position(|byte| *byte == 0)?;
        path.truncate(path.len().checked_sub(dropped)?);
        path.extend_from_slice(&name[..end]);
        // The flags hold the path's length, as far as twelve bits can.
        if usize::from(u16::from_be_bytes(*flags) & 0xfff) != path.len().min(0xfff) {
            return None;
        }
        all.push((String::from_utf8_lossy(&path).into_owned(), id));
        let used = rest.len() - name.len() + end + 1;
        rest = rest.get(if shares_prefixes { used } else { used.next_multiple_of(8) }..)?;
    }
    Some(all)
}

/// Git's variable-length number: seven bits to a byte, and one added for each further byte.
fn take_number(bytes: &mut &[u8]) -> Option<usize> {
    let mut number = 0_usize;
    loop {
        let byte = *bytes.split_off_first()?;
        number |= usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(number);
        }
        number = number.checked_add(1)?.checked_mul(0x80)?;
    }
}

impl Context {
    /// Whether the repository has any submodule.
    pub fn has_submodules(&self) -> bool {
        self.root().join(".gitmodules").is_file()
    }

    /// The submodule that `path` is, lies in or links into, if it has not been fetched.
    pub fn unfetched_submodule(&self, path: &Path) -> Option<PathBuf> {
        let path = self.has_submodules().then(|| through_links(path))??;
        // A submodule may have submodules of its own.
        let tops = path.ancestors().skip(1).take_while(|top| top.starts_with(self.root()));
        let is_empty = |folder: &PathBuf| self.own_files().children_quietly(folder).is_empty();
        tops.flat_map(|top| self.submodules_of(top))
            .find(|folder| path.starts_with(folder) && is_empty(folder))
    }

    /// Call this for a file or folder that the client would read and that we did not find. If it
    /// is in a submodule that was not fetched, a warning makes the total a lower bound.
    pub fn warn_if_unfetched(&self, path: &Path) -> bool {
        let Some(submodule) = self.unfetched_submodule(path) else { return false };
        let (name, folder) = (self.portable_name(path), self.portable_name(&submodule));
        let warning = self.not_measured(
            format!("import:{name}"),
            format!("{name} is not counted, because the submodule {folder} has not been fetched"),
            "run git submodule update --init --recursive",
        );
        let commit = checked_in_id(self, &submodule);
        self.warn(Warning { fingerprint: commit.map(|id| fingerprint([name, id])), ..warning });
        true
    }

    fn submodules_of(&self, top: &Path) -> Vec<PathBuf> {
        let list = self.own_files().config_text(&top.join(".gitmodules")).quietly();
        let settings = list.iter().flat_map(|list| list.text.lines());
        let paths = settings.filter_map(|line| line.split_once('='));
        paths
            .filter(|(key, _)| key.trim().eq_ignore_ascii_case("path"))
            .map(|(_, path)| top.join(path.trim().trim_matches('"')))
            .collect()
    }
}

/// Resolves the links in a path whose end may not exist.
pub(super) fn through_links(path: &Path) -> Option<PathBuf> {
    let (mut done, mut left, mut links) = (PathBuf::new(), path.to_owned(), 0);
    loop {
        let mut parts = left.components();
        match parts.next() {
            None => return Some(done),
            Some(Component::ParentDir) => _ = done.pop(),
            Some(Component::CurDir) => {}
            Some(part) => done.push(part),
        }
        left = match done.read_link() {
            Ok(_) if links == MOST_LINKS => return None,
            Ok(target) => {
                links += 1;
                done.pop();
                target.join(parts.as_path())
            }
            Err(_) => parts.as_path().to_owned(),
        };
    }
}
