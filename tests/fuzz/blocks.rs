//! Any bytes as the blocks of a shuffle, and as a Bloom filter.

#![no_main]

mod context;

use mrjoin::cli::{Given, joint_flags};
use mrjoin::strategy::partitioned::{Bloom, reduce_blocks};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    context::run(|context, sink| {
        reduce_blocks(
            data,
            &|flags| joint_flags(flags, &Given::default())?.join(),
            1,
            context,
            sink,
        )
    });
    let _ = Bloom::from_bytes(data);
});
