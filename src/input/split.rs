//! A mapper's stdin: one split of one file of a side.
//!
//! Every task must arrive at the same layout, or their outputs would not line up. So a task
//! takes it from the head of the side's first files, unless the options state it.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, bail, ensure};

use super::head::Head;
use super::split_blocks::BlockInput;
use super::{Location, Manifest, Source, job_inputs};
use crate::streaming::Task;
use crate::text::sniff::SAMPLE_ROWS;
use crate::text::{BLOCK_BYTES, BOM, BlockReader, Format, Layout, MAX_ROW_BYTES};

/// Opens stdin. Under Hadoop it is a split of the task's file, for which `side_files` lists
/// all files of the same side.
pub fn open_split(
    task: Option<Task>,
    side_files: impl FnOnce(Task, &Location) -> Result<Vec<Location>>,
    format: &Format,
) -> Result<Source> {
    let Some(task) = task.filter(|task| task.is_mapper()) else {
        return Source::open("stdin", &[Location::Stdin], format, BLOCK_BYTES);
    };
    let mut source = open_task_split(task, side_files, format)?;
    if let [input] = &job_inputs(task)[..] {
        source.name = input.to_string();
    }
    Ok(source)
}

fn open_task_split(
    task: Task,
    side_files: impl FnOnce(Task, &Location) -> Result<Vec<Location>>,
    format: &Format,
) -> Result<Source> {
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
        .filter(|_| !format.is_complete())
        .map(|own| side_files(task, own))
        .transpose()?;
    let manifest = file
        .as_ref()
        .filter(|_| !format.is_complete())
        .map(Manifest::beside)
        .transpose()?
        .flatten();
    let format = &manifest.map_or(format.clone(), |manifest| manifest.apply(format));
    let stdin = match task.protocol("input").as_str() {
        "rawbytes" if start > 0 && format.skip_rows > 0 => bail!(
            "title rows cannot be told from others in blocks. Drop stream.map.input and the record delimiter."
        ),
        "rawbytes" => Box::new(BlockInput::of_task(Location::Stdin.open()?, task)?),
        _ => Location::Stdin.open()?,
    };
    let reader = BlockReader::new(&origin, stdin, BLOCK_BYTES);
    let own_format = Format { header: format.header && start == 0, ..format.clone() };
    let head = match start {
        0 => Head::of_file(reader, format)?,
        _ => Head::after_lines(reader, preamble_in_split(file.as_ref(), start, format)?, format)?,
    };

    let starts_side = |files: &[Location]| {
        start == 0 && files.first() == file.as_ref() && head.len() == SAMPLE_ROWS
    };
    if let Some(files) = files.filter(|files| !task.is_alone() && !starts_side(files)) {
        return Source::with_layout(
            Source::layout_of_side(&files, format)?,
            vec![head],
            &own_format,
        );
    }
    let source = Source::of_heads(&origin, vec![head], &own_format)?;
    ensure!(
        start == 0 || format.is_complete() || leaves_no_doubt(&source.layout),
        "{origin}: these rows differ in width, and the head of their file cannot be read from \
         here. Give --{side}-delimiter with --{side}-columns or --{side}-fields.",
        side = format.side
    );
    Ok(source)
}

fn leaves_no_doubt(layout: &Layout) -> bool {
    let width = |row: &Vec<u8>| layout.dialect.split_fields(row, Some(layout.width)).len();
    layout.names.is_some()
        || layout.rest
        || layout.sample.iter().all(|row| width(row) == layout.width)
}

/// How many title and header lines fall to the split at `start`, when splits are that small.
fn preamble_in_split(file: Option<&Location>, start: u64, format: &Format) -> Result<usize> {
    let mut remaining = format.skip_rows + usize::from(format.header);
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
        let is_past_titles = format.header && remaining == 1;
        let is_blank = format.title_dialect().is_blank(text)
            || (is_past_titles && format.skips_as_empty(text));
        remaining -= usize::from(!is_blank);
    }
    Ok(remaining)
}
