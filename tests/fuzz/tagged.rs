//! Any bytes as the tagged rows that join-reduce reads.

#![no_main]

mod context;

use std::io::Cursor;

use mrjoin::cli::{Given, joint_flags};
use mrjoin::format::text::BlockReader;
use mrjoin::strategy::tagged::reduce;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let input = BlockReader::new("stdin", Box::new(Cursor::new(data.to_vec())), 64);
    context::run(|context, sink| {
        reduce(
            input,
            &|flags| joint_flags(flags, &Given::default())?.join(),
            data.len() % 2 == 1,
            context,
            sink,
        )
    });
});
