//! Any bytes as the blocks of a shuffle, as a mapper's input in blocks, and as a Bloom filter.

#![no_main]

mod context;

use mrjoin::join::{Settings};
use mrjoin::source::split_blocks::{BlockInput};
use mrjoin::strategy::partitioned::{Bloom, reduce_blocks};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    context::run(|context, sink| reduce_blocks(data, &Settings::default(), 1, context, sink));
    let _ =
        std::io::copy(&mut BlockInput::new(data, b",45\n".into(), 1 << 16), &mut std::io::sink());
    let _ = Bloom::from_bytes(data);
});
