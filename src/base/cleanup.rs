//! Clean-up that also happens on Ctrl-C.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

use super::sync::lock;

type Action = Box<dyn FnOnce() + Send>;

static PENDING: Mutex<BTreeMap<u64, Action>> = Mutex::new(BTreeMap::new());

/// Runs its action when it is dropped or when a signal ends the process, unless it is cancelled.
pub struct Cleanup(u64);

impl Cleanup {
    pub fn new(action: impl FnOnce() + Send + 'static) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let number = NEXT.fetch_add(1, Relaxed);
        lock(&PENDING).insert(number, Box::new(action));
        Self(number)
    }

    pub fn cancel(self) {
        lock(&PENDING).remove(&self.0);
    }
}

impl Drop for Cleanup {
    /// Holds the lock meanwhile, so that a signal does not cut the action short.
    fn drop(&mut self) {
        let pending = &mut lock(&PENDING);
        pending.remove(&self.0).into_iter().for_each(|action| action());
    }
}

/// Runs `work`, which must not be cut in two and makes no [`Cleanup`], before any signal is heeded.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _pending = lock(&PENDING);
    work()
}

/// From now on a signal runs the pending actions, the latest first, and ends the process.
pub fn clean_up_on_signals(farewell: impl Fn() + Send + 'static) -> Result<()> {
    // With SIGXFSZ caught, a write past `ulimit -f` fails like one to a full disk.
    let mut signals =
        signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGXFSZ])?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            let mut pending = lock(&PENDING);
            farewell();
            std::mem::take(&mut *pending).into_values().rev().for_each(|action| action());
            std::process::exit(128 + signal);
        }
    });
    Ok(())
}
