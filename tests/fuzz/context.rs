//! Where the fuzzed joins run.

use mrjoin::base::Buffer;
use mrjoin::dialect::Scanner;
use mrjoin::join::{Context, Resources, Sink};
use mrjoin::streaming::Reporter;

/// Drops rows, and fails once they are many.
struct Bounded(usize);

impl Sink for Bounded {
    fn write(&mut self, rows: &mut Buffer) -> anyhow::Result<()> {
        self.0 += rows.len();
        rows.clear();
        anyhow::ensure!(self.0 < 1 << 20, "enough");
        Ok(())
    }
}

/// Runs `join` on one thread with small blocks, and stops it once its output is large.
pub fn run<T>(join: impl FnOnce(&Context, &mut dyn Sink) -> anyhow::Result<T>) {
    let reporter = &Reporter::collector(true);
    let context = Context {
        threads: 1,
        memory: 1 << 20,
        block_bytes: 64,
        scanner: Scanner::default(),
        ..Context::new(None, reporter, Resources::default())
    };
    let _ = join(&context, &mut Bounded(0));
}
