//! A mapper's stdin: one split of one file of a side.
//!
//! Every task must arrive at the same layout, or their outputs would not line up. So a task
//! takes it from the head of the side's first files, unless the options state it.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, bail, ensure};

use super::files::FileSource;
use super::head::Head;
use super::manifest::Manifest;
use super::split_blocks::BlockInput;
use crate::format::text::sniff::SAMPLE_ROWS;
use crate::format::text::{BLOCK_BYTES, BOM, BlockReader, MAX_ROW_BYTES};
use crate::fs::{Location, job_inputs};
use crate::schema::{Schema, TableSpec};
use crate::streaming::TaskEnv;

/// Opens stdin. Under Hadoop it is a split of the task's file, for which `side_files` lists
/// all files of the same side.
pub fn open_split(
    task: Option<TaskEnv>,
    side_files: impl FnOnce(TaskEnv, &Location) -> Result<Vec<Location>>,
    table: &TableSpec,
) -> Result<FileSource> {
    let Some(task) = task.filter(|task| task.is_mapper()) else {
        return FileSource::open("stdin", &[Location::Stdin], table, BLOCK_BYTES);
    };
    let mut source = open_task_split(task, side_files, table)?;
    if let [input] = &job_inputs(task)[..] {
        source.name = input.to_string();
    }
    Ok(source)
}

fn open_task_split(
    task: TaskEnv,
    side_files: impl FnOnce(TaskEnv, &Location) -> Result<Vec<Location>>,
    table: &TableSpec,
) -> Result<FileSource> {
    task.require_plain_rows()?;
    let file = task.input_file().map(Location::parse);
    let start = task.split_start();
    let mut origin = file.as_ref().map_or("stdin".into(), Location::to_string);
    if start > 0 {
        origin += &format!(" (split from byte {start})");
    }
    let file = file.filter(Location::is_reachable);
    let files = file
        .as_ref()
        .filter(|_| !table.is_complete())
        .map(|own| side_files(task, own))
        .transpose()?;
    let manifest =
        file.as_ref().filter(|_| !table.is_complete()).map(Manifest::beside).transpose()?.flatten();
    let table = &manifest.map_or(table.clone(), |manifest| manifest.apply(table));
    let stdin = match task.protocol("input").as_str() {
        "rawbytes" if start > 0 && table.skip_rows > 0 => bail!(
            "title rows cannot be told from others in blocks. Drop stream.map.input and the record delimiter."
        ),
        "rawbytes" => Box::new(BlockInput::of_task(Location::Stdin.open()?, task)?),
        _ => Location::Stdin.open()?,
    };
    let reader = BlockReader::new(&origin, stdin, BLOCK_BYTES);
    let own_table = TableSpec { header: table.header && start == 0, ..table.clone() };
    let head = match start {
        0 => Head::of_file(reader, table)?,
        _ => Head::after_lines(reader, preamble_in_split(file.as_ref(), start, table)?, table)?,
    };

    let starts_side = |files: &[Location]| {
        start == 0 && files.first() == file.as_ref() && head.len() == SAMPLE_ROWS
    };
    if let Some(files) = files.filter(|files| !task.is_alone() && !starts_side(files)) {
        return FileSource::with_schema(
            FileSource::schema_of_side(&files, table)?,
            vec![head],
            &own_table,
        );
    }
    let source = FileSource::of_heads(&origin, vec![head], &own_table)?;
    ensure!(
        start == 0 || table.is_complete() || leaves_no_doubt(&source.schema),
        "{origin}: these rows differ in width, and the head of their file cannot be read from \
         here. Give --{side}-delimiter with --{side}-columns or --{side}-fields.",
        side = table.side
    );
    Ok(source)
}

fn leaves_no_doubt(schema: &Schema) -> bool {
    let width = |row: &Vec<u8>| schema.dialect.split_fields(row, Some(schema.width)).len();
    schema.names.is_some()
        || schema.rest
        || schema.sample.iter().all(|row| width(row) == schema.width)
}

/// How many title and header lines fall to the split at `start`, when splits are that small.
fn preamble_in_split(file: Option<&Location>, start: u64, table: &TableSpec) -> Result<usize> {
    let mut remaining = table.skip_rows + usize::from(table.header);
    let could_reach = start < remaining as u64 * (64 << 10);
    let Some(file) = file.filter(|_| could_reach) else { return Ok(0) };
    let mut lines = BufReader::new(file.open()?);
    let (mut offset, mut line) = (0, Vec::new());
    // A line that starts exactly at `start` belongs to the split before.
    while remaining > 0 && offset <= start {
        line.clear();
        let read = (&mut lines).take(MAX_ROW_BYTES as u64).read_until(b'\n', &mut line);
        match read.with_context(|| format!("cannot read {file}"))? {
            0 => return Ok(0),
            read => offset += read as u64,
        }
        let text = line.strip_prefix(BOM).unwrap_or(&line);
        let is_past_titles = table.header && remaining == 1;
        let is_blank =
            table.title_dialect().is_blank(text) || (is_past_titles && table.skips_as_empty(text));
        remaining -= usize::from(!is_blank);
    }
    Ok(remaining)
}
