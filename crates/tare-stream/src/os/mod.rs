//! Everything that depends on the operating system.

#[cfg(feature = "process")]
pub mod process;

use std::fs::File;
use std::io;
use std::path::Path;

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
