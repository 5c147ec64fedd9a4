//! The commands that scan whole files: `cat`, `info` and `fix`.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::files::{
    open_sequence_file, require_map_folders, require_not_truncated, sequence_files,
};
use super::print::{Output, Style, flush_if_full};
use crate::base::{printable, printable_path};
use crate::format::seqfile::{DATA, INDEX, IndexWriter, Reader, Writable};
use crate::fs::{Location, Staging};
use crate::source::local_map_folders;

/// Prints every record of the files that `path` stands for.
pub fn cat(path: &Path, style: Style, print: &mut Output) -> Result<()> {
    let mut text = Vec::new();
    let mut scan = |file: &Location| {
        let mut reader = open_sequence_file(file)?;
        let kinds = reader.header.kinds;
        while reader.advance()? {
            let (key, value) = reader.record()?;
            style.print(kinds, key, value, &mut text)?;
            flush_if_full(&mut text, print)?;
        }
        Ok(())
    };
    // The records before a damaged place are printed even though the scan fails.
    let scanned: Result<()> = sequence_files(path)?.iter().try_for_each(&mut scan);
    print(&text).and(scanned).and_then(|()| require_not_truncated(path))
}

/// Prints each file's classes, compression, metadata, counts, and first and last key.
pub fn info(path: &Path, print: &mut Output) -> Result<()> {
    let is_map = local_map_folders(path)?.is_some();
    for (number, file) in sequence_files(path)?.iter().enumerate() {
        let mut reader = open_sequence_file(file)?;
        let header = reader.header.clone();
        let mut report = String::from(if number > 0 { "\n" } else { "" });
        let mut line = |name: &str, value: &dyn std::fmt::Display| {
            writeln!(report, "{:<16}{value}", format!("{name}:"))
        };
        line("File", file)?;
        line("Format", &if is_map { "MapFile" } else { "SequenceFile" })?;
        line("Key class", &printable(header.classes[0].as_bytes()))?;
        line("Value class", &printable(header.classes[1].as_bytes()))?;
        line("Compression", &header.compression.name())?;
        header
            .compression
            .codec()
            .into_iter()
            .try_for_each(|codec| line("Codec", &codec.class()))?;
        for (name, value) in &header.metadata {
            line("Metadata", &format!("{}={}", printable(name), printable(value)))?;
        }
        let (mut records, mut first) = (0u64, None);
        while reader.advance()? {
            records += 1;
            first.get_or_insert_with(|| reader.key().to_vec());
        }
        line("Records", &records)?;
        line("Bytes", &reader.position())?;
        if let Some(first) = first {
            line("First key", &header.kinds[0].show(&first))?;
            line("Last key", &header.kinds[0].show(reader.key()))?;
        }
        match file.path().with_file_name(INDEX) {
            index if is_map && index.exists() => line("Index entries", &count_records(&index)?)?,
            _ if is_map => line("Index entries", &"none; run `mrjoin mapfile fix`")?,
            _ => {}
        }
        print(report.as_bytes())?;
    }
    require_not_truncated(path)
}

fn count_records(path: &Path) -> Result<u64> {
    let (mut reader, mut count) = (Reader::open(path)?, 0);
    while reader.advance()? {
        count += 1;
    }
    Ok(count)
}

/// Rebuilds each index from its data. The old index stays until the new one is complete.
pub fn fix(path: &Path, interval: u64) -> Result<()> {
    require_not_truncated(path)?;
    for folder in require_map_folders(path)? {
        let mut data = Reader::open(&folder.join(DATA))?;
        let name = printable_path(&folder);
        ensure!(
            data.header.kinds[0] != Writable::Other,
            "{name} cannot be indexed: the order of {} is not known",
            printable(data.header.classes[0].as_bytes())
        );
        let unwritable = || format!("cannot write the index of {name}");
        let (staging, file) = Staging::file(std::path::absolute(folder.join(INDEX))?)?;
        file.set_permissions(folder.join(DATA).metadata()?.permissions())
            .with_context(unwritable)?;
        let mut index = IndexWriter::new(&data.header, interval, file);
        while data.advance()? {
            index.note(data.key(), data.position()).with_context(|| data.place())?;
        }
        index.finish().with_context(unwritable)?;
        // Hadoop's local file system would check the new index against the old one's checksum.
        let checksum = folder.join(format!(".{INDEX}.crc"));
        if checksum.exists() {
            std::fs::remove_file(checksum).with_context(unwritable)?;
        }
        staging.replace()?;
    }
    Ok(())
}
