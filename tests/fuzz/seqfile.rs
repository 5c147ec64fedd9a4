//! Any bytes as a SequenceFile, from its start and from the middle.

#![no_main]

use std::io::Cursor;

use mrjoin::format::seqfile::Reader;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    for start in [0, file.len() / 2] {
        let Ok(mut reader) = Reader::new("file", Cursor::new(file)) else { return };
        let [key_kind, value_kind] = reader.header.kinds;
        let _ = reader.seek_sync(start as u64);
        while let Ok(true) = reader.advance() {
            let Ok((key, value)) = reader.record() else { break };
            let _ = key_kind.show(key);
            let _ = value_kind.display(&value[..value.len().min(64)], &mut Vec::new());
        }
    }
});
