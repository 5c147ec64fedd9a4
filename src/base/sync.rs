//! Locks.

use std::sync::{Mutex, MutexGuard};

/// Locks `mutex`. A panic ends the process, so no lock is ever poisoned.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no thread panicked")
}
