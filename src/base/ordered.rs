//! Threads that work on blocks and deliver their outputs in the order of the input.
//!
//! Each thread reads a block under a lock, makes an output from it, and leaves the output in a
//! queue. The thread whose output is due delivers it, and then any that wait behind it. So a block
//! stays in one core's cache, and no thread sleeps while there is work. Errors queue like outputs,
//! so the one that is reported is the first in the input.
//!
//! A long block is worked on alone. Its thread keeps the lock, so that no other block is read until
//! the output has been delivered, and then frees every buffer that it has used.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::thread::Scope;

use anyhow::{Context, Error, Result};

use super::memory::LONG_BYTES;
use super::sync::lock;

/// What a thread reads and works on at a time.
pub trait Input: Default {
    /// The size of the rows that it holds.
    fn bytes(&self) -> usize;
}

/// The number of a piece of work, which holds no rows itself.
impl Input for usize {
    fn bytes(&self) -> usize {
        0
    }
}

/// Delivers an output before its block is done, which bounds the size of the output.
pub type Deliver<'a, O> = dyn FnMut(&mut O) -> Result<()> + 'a;

/// Runs `work` on every block that `read` fills, and `deliver` on the outputs in order.
///
/// `work` has a state of its own in each thread. Outputs are reused as `deliver` leaves them.
pub fn run<B: Input, S: Default, O: Default + Send>(
    threads: usize,
    read: impl FnMut(&mut B) -> Result<bool> + Send,
    work: impl Fn(&mut S, &mut B, &mut O, &mut Deliver<O>) -> Result<()> + Sync,
    deliver: impl FnMut(&mut O) -> Result<()> + Send,
) -> Result<()> {
    run_with_long_bytes(threads, LONG_BYTES, read, work, deliver)
}

/// Like [`run`], for blocks that count as long only above `long_bytes`.
pub fn run_with_long_bytes<B: Input, S: Default, O: Default + Send>(
    threads: usize,
    long_bytes: usize,
    mut read: impl FnMut(&mut B) -> Result<bool> + Send,
    work: impl Fn(&mut S, &mut B, &mut O, &mut Deliver<O>) -> Result<()> + Sync,
    mut deliver: impl FnMut(&mut O) -> Result<()> + Send,
) -> Result<()> {
    let pipeline = Pipeline {
        threads,
        long_bytes,
        reader: Mutex::new(Reader { read: &mut read, blocks_read: 0, has_ended: false }),
        work: &work,
        deliver: Mutex::new(&mut deliver),
        queue: Mutex::new(Queue {
            due: 0,
            waiting: BTreeMap::new(),
            spare: Vec::new(),
            sleepers: 0,
            failure: None,
        }),
        advanced: Condvar::new(),
    };
    std::thread::scope(|scope| pipeline.work_until_done(scope));
    lock(&pipeline.queue).failure.take().map_or(Ok(()), Err)
}

type Work<'a, B, S, O> = dyn Fn(&mut S, &mut B, &mut O, &mut Deliver<O>) -> Result<()> + Sync + 'a;

type SharedDeliver<'a, O> = dyn FnMut(&mut O) -> Result<()> + Send + 'a;

/// What the threads of one run share.
struct Pipeline<'a, B, S, O> {
    threads: usize,
    long_bytes: usize,
    reader: Mutex<Reader<'a, B>>,
    work: &'a Work<'a, B, S, O>,
    deliver: Mutex<&'a mut SharedDeliver<'a, O>>,
    queue: Mutex<Queue<O>>,
    /// Wakes the threads that wait for the queue to advance.
    advanced: Condvar,
}

/// The input, which one thread reads at a time.
struct Reader<'a, B> {
    read: &'a mut (dyn FnMut(&mut B) -> Result<bool> + Send),
    blocks_read: usize,
    has_ended: bool,
}

impl<B> Reader<'_, B> {
    /// Reads the next block. Returns its number and whether the read worked, or `None` at the end.
    fn take(&mut self, block: &mut B) -> Option<(usize, Result<()>)> {
        if self.has_ended {
            return None;
        }
        let read = (self.read)(block);
        self.has_ended = !matches!(read, Ok(true));
        self.blocks_read += 1;
        (!matches!(read, Ok(false))).then(|| (self.blocks_read - 1, read.map(drop)))
    }
}

/// The outputs between their making and their delivery.
struct Queue<O> {
    /// The number of the block whose output is delivered next. It advances only after the delivery.
    due: usize,
    /// Finished outputs by the number of their block.
    waiting: BTreeMap<usize, Result<O>>,
    /// Delivered outputs, for reuse.
    spare: Vec<O>,
    /// How many threads wait for the queue to advance.
    sleepers: usize,
    failure: Option<Error>,
}

impl<B: Input, S: Default, O: Default + Send> Pipeline<'_, B, S, O> {
    /// The loop of each thread: it reads a block, works on it, and submits the output.
    fn work_until_done<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let (mut state, mut block, mut output) = (S::default(), B::default(), O::default());
        loop {
            let mut reader = lock(&self.reader);
            let Some((number, read)) = reader.take(&mut block) else { return };
            let is_long = block.bytes() > self.long_bytes;
            let _no_other_block = is_long.then_some(reader);
            if is_long && self.wait_for_turn(number).is_err() {
                return;
            }
            // Threads start as blocks arrive, so that a small input starts none. If the
            // system refuses one, the others do its work.
            if (2..=self.threads).contains(&number) {
                let _ =
                    std::thread::Builder::new().spawn_scoped(scope, || self.work_until_done(scope));
            }
            let deliver_early: &mut Deliver<O> = &mut |output| {
                self.wait_for_turn(number)?;
                lock(&self.deliver)(output)
            };
            let worked =
                read.and_then(|()| (self.work)(&mut state, &mut block, &mut output, deliver_early));
            let failed = worked.is_err();
            if is_long {
                (state, block) = Default::default();
            }
            match self.submit(number, worked.map(|()| output), is_long) {
                Some(next) if !failed => output = next,
                _ => return,
            }
        }
    }

    /// Waits until all blocks before `number` have been delivered.
    fn wait_for_turn(&self, number: usize) -> Result<()> {
        let queue = self.wait_until(lock(&self.queue), |queue| queue.due == number);
        queue.map(drop).context("an earlier block failed")
    }

    /// Queues a result, and delivers it if it is due. Returns an empty output, or `None` if the run
    /// has failed. The output of a long block is freed instead of being reused.
    fn submit(&self, number: usize, result: Result<O>, is_long: bool) -> Option<O> {
        let mut queue = lock(&self.queue);
        queue.waiting.insert(number, result);
        if queue.due == number {
            while let due = queue.due
                && let Some(result) = queue.waiting.remove(&due)
            {
                drop(queue);
                let delivered =
                    result.and_then(|mut output| lock(&self.deliver)(&mut output).map(|()| output));
                queue = lock(&self.queue);
                match delivered {
                    Ok(output) => {
                        queue.spare.extend((!is_long).then_some(output));
                        queue.due += 1;
                    }
                    Err(error) => drop(queue.failure.get_or_insert(error)),
                }
                if queue.sleepers > 0 {
                    self.advanced.notify_all();
                }
            }
        }
        let mut queue = self.wait_until(queue, |queue| queue.waiting.len() < 2 * self.threads)?;
        Some(queue.spare.pop().unwrap_or_default())
    }

    /// Waits until the queue is `ready`. Returns `None` if the run fails first.
    fn wait_until<'q>(
        &self,
        mut queue: MutexGuard<'q, Queue<O>>,
        ready: impl Fn(&Queue<O>) -> bool,
    ) -> Option<MutexGuard<'q, Queue<O>>> {
        while queue.failure.is_none() && !ready(&queue) {
            queue.sleepers += 1;
            queue = self.advanced.wait(queue).expect("no thread panicked");
            queue.sleepers -= 1;
        }
        queue.failure.is_none().then_some(queue)
    }
}
