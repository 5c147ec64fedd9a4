//! A mapper's stdin: one split of one file of a side.
//!
//! Every task must arrive at the same schema, or their outputs would not line up. So a task takes
//! it from the planner, from the options, or from the start of the side's first files.

use std::io::{BufRead, BufReader, Cursor, Read};

use anyhow::{Context, Result, ensure};

use crate::format::text::{BLOCK_BYTES, BOM, BlockReader};
use crate::fs::{Listing, Location};
use crate::schema::{Schema, TableSpec};
use crate::source::Source;
use crate::source::{FileSource, TableFiles, agree_with_manifest, is_part, open_reader};
use crate::streaming::TaskEnv;

/// Opens stdin. Under Hadoop it is a split of the task's file, and `side_files` lists all files of
/// the same side.
pub fn open_split(
    task: Option<TaskEnv>,
    side_files: impl FnOnce(TaskEnv, &Location) -> Result<Listing>,
    table: &TableSpec,
) -> Result<FileSource> {
    let Some(task) = task.filter(|task| task.is_mapper()) else {
        return FileSource::open(&TableFiles::list(&Location::Stdin, false)?, table, BLOCK_BYTES);
    };
    task.require_plain_rows()?;
    let (file, start) = (task.input_file().map(Location::parse), task.split_start());
    let mut origin = file.as_ref().map_or("stdin".into(), Location::to_string);
    if start > 0 {
        origin += &format!(" (split from byte {start})");
    }
    let file = file.filter(Location::is_reachable);
    // A printed command may run on later files than those that were planned for.
    let to_check = file.as_ref().filter(|_| start == 0 && !table.is_checked);
    // A part may have a manifest, which overrules what the options say of headers and titles.
    let may_have_manifest =
        |own: &Location| is_part(own) && (to_check.is_some() || table.schema.is_none());
    let files = file.as_ref().filter(|own| !table.is_complete() || may_have_manifest(own));
    let files = files.map(|own| TableFiles::of_listing(own, side_files(task, own)?)).transpose()?;
    let table =
        &agree_with_manifest(table, files.as_ref().and_then(|files| files.manifest.as_ref()))?;
    let stdin = match start {
        0 => with_byte_order_mark(to_check.filter(|_| table.verbatim))?,
        _ => Location::Stdin.open()?,
    };
    let mut reader = BlockReader::new(&origin, stdin, BLOCK_BYTES);
    let schema = match &files {
        _ if table.is_complete() => {
            FileSource::schema_of(&TableFiles::none(&Location::parse(&origin)), table)?
        }
        Some(files) if !task.is_alone() => FileSource::schema_of(files, table)?,
        _ if start == 0 => return FileSource::of_reader(reader, table),
        _ => return without_head(reader, table),
    };
    if start == 0 {
        reader = FileSource::skip_to_rows(reader, &schema, table)?;
    } else if let Some(file) = &file {
        for _ in 0..preamble_in_split(file, start, &schema, table)? {
            let line = reader.peek_line()?.map_or(0, <[u8]>::len);
            reader.skip(line);
        }
    }
    Ok(FileSource::of_rows(reader, schema))
}

/// Stdin of a file's first split, with the byte order mark that Hadoop has dropped, where that
/// changes the rows.
///
/// In `written`, a file of mrjoin's own, the mark is data. In any other file a second mark is.
fn with_byte_order_mark(written: Option<&Location>) -> Result<Box<dyn Read + Send>> {
    let start_of = |stream: &mut dyn Read| {
        let mut start = Vec::new();
        stream.take(BOM.len() as u64).read_to_end(&mut start).map(|_| start)
    };
    let mut stdin = Location::Stdin.open()?;
    let start = start_of(&mut stdin).context("cannot read stdin")?;
    let was_dropped = start == BOM
        || written.map(|file| anyhow::Ok(start_of(&mut file.open()?)? == BOM)).transpose()?
            == Some(true);
    let start = [if was_dropped { BOM } else { b"" }, &start].concat();
    Ok(Box::new(Cursor::new(start).chain(stdin)))
}

/// Reads a later split whose file is out of reach, if its rows leave no doubt about the schema.
fn without_head(reader: BlockReader, table: &TableSpec) -> Result<FileSource> {
    let source = FileSource::of_middle(reader, table)?;
    let schema = source.schema();
    let width = |row: &Vec<u8>| schema.dialect.split_fields(row, Some(schema.width)).len();
    ensure!(
        schema.names.is_some()
            || schema.rest
            || schema.sample.iter().all(|row| width(row) == schema.width),
        "{}: these rows differ in width, and the head of their file cannot be read from here. Give \
         {flag}delimiter with {flag}columns or {flag}fields.",
        schema.origin,
        flag = table.role.flag_prefix()
    );
    Ok(source)
}

/// How many title and header lines fall to the split at `start`, when splits are that small.
fn preamble_in_split(
    file: &Location,
    start: u64,
    schema: &Schema,
    table: &TableSpec,
) -> Result<usize> {
    /// Room for a row of the preamble. Beyond it, a task spares itself the look at the file.
    const ROW_BYTES: u64 = 64 << 10;
    let header = schema.header_row.as_ref().map_or(0, |row| row.len() as u64);
    if start >= (table.skip_rows as u64 + u64::from(table.header)) * ROW_BYTES + header {
        return Ok(0);
    }
    let preamble =
        FileSource::skip_to_rows(open_reader(file, BLOCK_BYTES)?, schema, table)?.lines();
    let (mut lines, mut offset, mut count) = (BufReader::new(file.open()?), 0, 0);
    for _ in 0..preamble {
        // A line that starts exactly at `start` belongs to the split before.
        count += usize::from(offset > start);
        offset += lines.skip_until(b'\n').with_context(|| format!("cannot read {file}"))? as u64;
    }
    Ok(count)
}
