//! How the process ends: by returning from `main` or by a signal, with no child process and no
//! temporary file left either way.

use std::io;
use std::sync::{Mutex, PoisonError, RwLock};

use crate::temporary;

/// Shared by work that must be finished, and taken whole by whoever ends the process.
static UNFINISHED: RwLock<()> = RwLock::new(());

/// While the result is held, a signal or another thread's failure waits before it ends the
/// process. It is for short work that would lose data if it were cut off. Do not nest it.
pub fn put_off() -> impl Sized {
    // Without the watch, a signal would end the process at once.
    let _ = watch_signals();
    UNFINISHED.read().unwrap_or_else(PoisonError::into_inner)
}

/// Ends every child and removes every temporary file. While the result is held, no other thread
/// can start a child, make a temporary file or replace a file.
pub(crate) fn leave_nothing() -> impl Sized {
    let finished = UNFINISHED.write().unwrap_or_else(PoisonError::into_inner);
    let temporaries = temporary::list();
    #[cfg(feature = "process")]
    let children: super::process::Closed = super::process::close();
    #[cfg(not(feature = "process"))]
    let children = ();
    // After the children, which may have been writing there.
    temporaries.iter().for_each(|path| temporary::remove(path));
    (finished, temporaries, children)
}

/// From now on SIGINT, SIGQUIT, SIGTERM and SIGHUP clean up, and then end the process as they
/// normally would. Starting a child or making a temporary file calls this too.
pub fn watch_signals() -> io::Result<()> {
    static WATCHING: Mutex<bool> = Mutex::new(false);
    let mut watching = WATCHING.lock().unwrap_or_else(PoisonError::into_inner);
    if !*watching {
        start_watching()?;
        *watching = true;
    }
    Ok(())
}

#[cfg(unix)]
fn start_watching() -> io::Result<()> {
    use rustix::process::{Resource, Rlimit, setrlimit};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    let hang_up = Some(SIGHUP).filter(|_| !is_under_nohup());
    let mut signals = Signals::new([SIGINT, SIGQUIT, SIGTERM].into_iter().chain(hang_up))?;
    std::thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let _nothing_more_starts = leave_nothing();
            // SIGQUIT would leave a core file, with the servers' secrets in it.
            let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
            let _ = emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

/// Whether we were started with SIGHUP ignored.
#[cfg(unix)]
#[allow(unsafe_code, reason = "no safe call reads how a signal is handled")]
fn is_under_nohup() -> bool {
    use nix::libc;

    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut now: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut now) == 0
            && now.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(windows)]
fn start_watching() -> io::Result<()> {
    /// The status with which Windows itself ends a program on Ctrl-C.
    const INTERRUPTED: i32 = 0xC000_013A_u32.cast_signed();
    let end = || {
        let _nothing_more_starts = leave_nothing();
        std::process::exit(INTERRUPTED)
    };
    ctrlc::set_handler(end).map_err(io::Error::other)
}
