//! Everything that depends on the operating system.

pub mod ending;
#[cfg(feature = "process")]
pub mod process;

use std::fs::File;
use std::io;
#[cfg(unix)]
pub use std::os::unix::fs::symlink;
#[cfg(windows)]
pub use std::os::windows::fs::symlink_file as symlink;
use std::path::{Path, PathBuf};

/// A new terminal: our end of it, the end for a child, and the path of the latter.
#[cfg(unix)]
pub fn open_terminal() -> io::Result<(File, File, PathBuf)> {
    let size = nix::pty::Winsize { ws_row: 40, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 };
    let pair = nix::pty::openpty(&size, None)?;
    let path = nix::unistd::ttyname(&pair.slave)?;
    Ok((pair.master.into(), pair.slave.into(), path))
}

/// Fails: there are no such terminals here.
#[cfg(not(unix))]
pub fn open_terminal() -> io::Result<(File, File, PathBuf)> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Opens a file for reading. A FIFO that has no writer reads as empty instead of hanging.
#[cfg(unix)]
pub fn open_without_waiting(path: &Path) -> io::Result<File> {
    use rustix::fs::{Mode, OFlags, fcntl_setfl, open};

    let file = open(path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?;
    fcntl_setfl(&file, OFlags::empty())?;
    Ok(file.into())
}

/// Opens a file for reading.
#[cfg(not(unix))]
pub fn open_without_waiting(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Has the system end this process, without a core dump, once it has used this much processor
/// time or memory. A lower limit that is already in force stands.
#[cfg(unix)]
pub fn limit_self(cpu_seconds: u64, memory_bytes: u64) -> io::Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let lower = |resource, most: u64| {
        let most = Some(getrlimit(resource).current.map_or(most, |current| current.min(most)));
        setrlimit(resource, Rlimit { current: most, maximum: most })
    };
    // macOS refuses to limit the address space, and the limit on time still ends a runaway.
    let _ = lower(Resource::As, memory_bytes);
    lower(Resource::Core, 0)?;
    Ok(lower(Resource::Cpu, cpu_seconds)?)
}

/// Does nothing: there are no such limits here.
#[cfg(not(unix))]
pub fn limit_self(_cpu_seconds: u64, _memory_bytes: u64) -> io::Result<()> {
    Ok(())
}
