//! Where the fuzzed joins run.

use mrjoin::dialect::{Scanner};
use mrjoin::join::{Context, Sink};
use mrjoin::streaming::{Reporter};

/// Runs `join` on one thread with small blocks, and stops it once its output is large.
pub fn run<T>(join: impl FnOnce(&Context, &mut Sink) -> anyhow::Result<T>) {
    let reporter = &Reporter::collector(true);
    let context = Context {
        task: None,
        reporter,
        threads: 1,
        memory: 1 << 20,
        block_bytes: 64,
        scanner: Scanner::default(),
    };
    let mut written = 0;
    let _ = join(&context, &mut |rows| {
        written += rows.len();
        rows.clear();
        anyhow::ensure!(written < 1 << 20, "enough");
        Ok(())
    });
}
