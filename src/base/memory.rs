//! Long rows, and what happens when the system refuses memory.
//!
//! Ordinary rows are worked on by all threads, in buffers that are reused. A row of many megabytes
//! would leave its size in every one of those buffers. So a block of more than [`LONG_BYTES`] is
//! worked on alone, and its buffers are freed afterwards.
//!
//! An allocation can still fail, above all under `ulimit -v`. Rust would then abort. With
//! [`Allocator`] and [`guard`], the process says why, cleans up, and exits with status 1.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use rustix::process::{Resource, getrlimit};

use super::cleanup::run_pending;
use super::region::Region;
use super::show::byte_size;
use super::sync::lock;

/// The size above which a row, or the block or buffer that holds it, counts as long. Blocks of
/// ordinary rows are at most half as large.
pub const LONG_BYTES: usize = 512 << 10;

/// How many copies of a long row a thread may hold, counting the output that it has queued.
const COPIES_PER_THREAD: u64 = 16;

/// The address space that is set aside for the clean-up, which needs memory itself.
const RESERVE_BYTES: usize = 2 << 20;

/// The longest time that the clean-up may take once memory has run out.
const CLEANUP_SECONDS: u32 = 20;

/// How many of `threads` can each work on rows of `longest` bytes within `spare` bytes.
pub fn threads_within(threads: usize, longest: usize, spare: u64) -> usize {
    if longest <= LONG_BYTES {
        return threads;
    }
    threads.min((spare / COPIES_PER_THREAD / longest as u64).max(1) as usize)
}

/// From now on, a long buffer goes back to the system when it is freed.
///
/// By default glibc keeps freed buffers of up to 32 MiB for each thread. That is faster for
/// ordinary rows, so this is called only once a long row has been met.
pub fn expect_long_rows() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        static TUNED: std::sync::Once = std::sync::Once::new();
        // SAFETY: `mallopt` takes no pointer, and sets these thresholds under malloc's own lock.
        TUNED.call_once(|| unsafe {
            libc::mallopt(libc::M_MMAP_THRESHOLD, LONG_BYTES as i32);
            libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * LONG_BYTES as i32);
        });
    }
}

/// The lower of `ulimit -v` and `ulimit -d` in bytes, if either is set.
pub fn process_limit() -> Option<u64> {
    [Resource::As, Resource::Data].into_iter().filter_map(|kind| getrlimit(kind).current).min()
}

/// What the process writes when memory runs out. It is made in advance, while there is memory.
struct Report {
    stderr: String,
    stdout: String,
}

static REPORT: OnceLock<Report> = OnceLock::new();
static RESERVE: Mutex<Option<Region>> = Mutex::new(None);

/// What a failed allocation means to a thread.
#[derive(Clone, Copy, PartialEq)]
enum OnFailure {
    /// The thread cleans up and ends the process.
    CleanUp,
    /// The caller gets the failure, and does without the memory.
    Return,
    /// The thread is cleaning up already, and ends the process at once.
    Exit,
}

thread_local! {
    static ON_FAILURE: Cell<OnFailure> = const { Cell::new(OnFailure::CleanUp) };
}

/// Runs `reserve`, in which a failed allocation is returned, as `Vec::try_reserve` expects.
pub fn fallibly<T>(reserve: impl FnOnce() -> T) -> T {
    let before = ON_FAILURE.replace(OnFailure::Return);
    let result = reserve();
    ON_FAILURE.set(before);
    result
}

/// Prepares the executable `command` for running out of memory. Call it before any thread starts.
///
/// If memory does run out, `last_output` is written to stdout.
pub fn guard(command: &str, last_output: String) {
    let limit = process_limit();
    let (cause, remedy) = match limit {
        Some(bytes) => (format!(" at the ulimit of {}", byte_size(bytes)), "raise the limit"),
        None => (String::new(), "free some memory"),
    };
    let stderr = format!(
        "{command}: out of memory{cause}. Give a smaller --memory or fewer --threads, or {remedy}.\n"
    );
    let _ = REPORT.set(Report { stderr, stdout: last_output });
    let Some(_limit) = limit else { return };

    // glibc reserves 64 MiB of address space for each thread's arena. One for each GiB is enough.
    // SAFETY: `mallopt` takes no pointer, and no other thread runs yet.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1 + (_limit >> 30).min(1024) as i32);
    }
    *lock(&RESERVE) = Region::new(RESERVE_BYTES).ok();

    // A thread's stacks do not come from the allocator. The standard library panics if it cannot
    // map them, and only the text tells that panic from others.
    let usual_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let text = panic.payload().downcast_ref::<String>().map_or("", String::as_str);
        if text.starts_with("failed to spawn thread") || text.contains("alternative stack") {
            out_of_memory();
        }
        usual_hook(panic);
    }));
}

/// Reports that memory has run out, runs the pending clean-up, and ends the process.
///
/// The clean-up may wait for a lock that a failed thread holds, and a write may wait for a stalled
/// pipe. An alarm ends the process in those cases.
fn out_of_memory() -> ! {
    static HAS_FAILED: AtomicBool = AtomicBool::new(false);
    if ON_FAILURE.replace(OnFailure::Exit) == OnFailure::Exit {
        exit_now(0);
    }
    // Only the first thread to fail goes on.
    while HAS_FAILED.swap(true, Relaxed) {
        std::thread::sleep(Duration::from_secs(1));
    }
    // SAFETY: the handler calls only `_exit`, which is safe in a signal handler.
    unsafe {
        libc::signal(libc::SIGALRM, exit_now as *const () as libc::sighandler_t);
        libc::alarm(CLEANUP_SECONDS);
    }
    // The standard library's own streams take locks and may allocate.
    let report = REPORT.get();
    let _ = rustix::io::write(std::io::stderr(), report.map_or("", |own| &own.stderr).as_bytes());
    // The pause lets the other threads fail or block, so that they do not take the reserve.
    std::thread::sleep(Duration::from_millis(100));
    lock(&RESERVE).take();
    let _no_more_actions = run_pending();
    if let Some(Report { stdout, .. }) = report {
        // SAFETY: the pointer and the length are those of a string that is never freed.
        unsafe { libc::write(libc::STDOUT_FILENO, stdout.as_ptr().cast(), stdout.len()) };
    }
    exit_now(0)
}

extern "C" fn exit_now(_signal: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(1) }
}

/// The system's allocator, except that a failure ends the process in good order.
pub struct Allocator;

#[inline(always)]
fn checked(memory: *mut u8) -> *mut u8 {
    if memory.is_null() { refused() } else { memory }
}

#[cold]
fn refused() -> *mut u8 {
    if ON_FAILURE.get() == OnFailure::Return { std::ptr::null_mut() } else { out_of_memory() }
}

// SAFETY: every call goes to `System` unchanged, and its result is returned unchanged or not at
// all. Nothing here unwinds.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract of `GlobalAlloc`, which is that of `System`.
        checked(unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as in `alloc`, and `memory` came from `System`.
        checked(unsafe { System.realloc(memory, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as in `realloc`.
        unsafe { System.dealloc(memory, layout) }
    }
}
