//! Clean-up that also happens on Ctrl-C and when memory runs out.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use anyhow::Result;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::sync::lock;

type Action = Box<dyn FnOnce() + Send>;

static PENDING: Mutex<BTreeMap<u64, Action>> = Mutex::new(BTreeMap::new());

/// An action that runs when this is dropped, when a signal ends the process, or when memory runs
/// out, unless it is cancelled.
pub struct Cleanup(u64);

impl Cleanup {
    /// Registers `action`, which must not make or drop a `Cleanup` itself.
    pub fn new(action: impl FnOnce() + Send + 'static) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let number = NEXT.fetch_add(1, Relaxed);
        lock(&PENDING).insert(number, Box::new(action));
        Self(number)
    }

    /// Forgets the action without running it.
    pub fn cancel(self) {
        lock(&PENDING).remove(&self.0);
    }
}

impl Drop for Cleanup {
    /// Runs the action under the lock, so that a signal does not cut it short.
    fn drop(&mut self) {
        let pending = &mut lock(&PENDING);
        pending.remove(&self.0).into_iter().for_each(|action| action());
    }
}

/// Runs `work` to its end before any signal is heeded. `work` must not make a [`Cleanup`].
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _pending = lock(&PENDING);
    work()
}

/// The signals that should end this process after a clean-up.
///
/// One that the parent has set to be ignored, as `nohup` does with SIGHUP, is left out.
pub fn termination_signals() -> Vec<i32> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0);
    let signals = [SIGINT, SIGTERM, SIGQUIT, SIGHUP].into_iter();
    signals.filter(|signal| ignored >> (signal - 1) & 1 == 0).collect()
}

/// From now on a signal runs the pending actions, the latest first, and ends the process.
///
/// This waits for no other thread's output, so it works while stdout is stalled.
pub fn clean_up_on_signals() -> Result<()> {
    // With SIGXFSZ caught, a write past `ulimit -f` fails like one to a full disk.
    let mut signals = Signals::new(termination_signals().into_iter().chain([SIGXFSZ]))?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            let _no_more_actions = run_pending();
            std::process::exit(128 + signal);
        }
    });
    Ok(())
}

/// Runs the pending actions, the latest first. The caller holds the returned lock until the process
/// ends, so that no other thread adds an action or publishes an output.
pub(super) fn run_pending() -> MutexGuard<'static, BTreeMap<u64, Action>> {
    let mut pending = lock(&PENDING);
    std::mem::take(&mut *pending).into_values().rev().for_each(|action| action());
    pending
}
