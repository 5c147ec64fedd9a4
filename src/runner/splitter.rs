//! Cuts a job's input into one split for each mapper, by Hadoop's rules.

use std::cmp::Reverse;
use std::fs::File;

use anyhow::{Context, Result, bail, ensure};

use super::config::JobConfig;
use super::error::BadPath;
use super::input::InputKind;
use super::settings::{number, size};
use super::split::{FileSplit, Split, sequence_files, whole_files};
use crate::base::printable_path;
use crate::codec::Codec;
use crate::format::seqfile::SYNC_INTERVAL;
use crate::streaming::{Conf, Lines};

const MAX_SPLITS: usize = 1_000_000;

/// The job's splits in the order of their tasks: longest first.
pub fn splits(config: &JobConfig) -> Result<Vec<Split>> {
    let conf: &dyn Conf = &config.job.conf;
    let list = |lists: &[String]| whole_files(lists, conf, false).context(BadPath);
    let alone =
        |files: Vec<FileSplit>| files.into_iter().map(|file| Split { files: vec![file] }).collect();
    let mut splits: Vec<Split> = match &config.input.kind {
        InputKind::Composite(expression) => {
            let tables = expression.paths.chunks(1).map(list).collect::<Result<Vec<_>>>()?;
            if tables.iter().any(|files| files.len() != tables[0].len()) {
                return Err(anyhow::anyhow!(
                    "the tables of mapreduce.join.expr differ in their number of files"
                )
                .context(BadPath));
            }
            (0..tables[0].len())
                .map(|part| Split {
                    files: tables.iter().map(|files| files[part].clone()).collect(),
                })
                .collect()
        }
        &InputKind::NLine { lines } => alone(cut_by_lines(list(&config.job.inputs)?, lines)?),
        InputKind::Sequence { .. } | InputKind::SequenceAsText => {
            alone(cut_by_size(sequence_files(&config.job.inputs, conf)?, config, SYNC_INTERVAL)?)
        }
        _ => alone(cut_by_size(list(&config.job.inputs)?, config, 1)?),
    };
    splits.sort_by_key(|split| Reverse(split.length()));
    Ok(splits)
}

/// Cuts files as FileInputFormat does. `format_min_size` is 1 for text, and the sync interval for
/// SequenceFiles.
fn cut_by_size(
    files: Vec<FileSplit>,
    config: &JobConfig,
    format_min_size: u64,
) -> Result<Vec<FileSplit>> {
    let conf: &dyn Conf = &config.job.conf;
    // Hadoop's local mode ignores the wanted number of mappers.
    let (wanted, block) = match conf.setting("mapreduce.framework.name").as_deref() {
        Some("yarn") => (
            number(conf, "mapreduce.job.maps")?.unwrap_or(2),
            size(conf, "dfs.blocksize")?.unwrap_or(128 << 20),
        ),
        _ => (1, number(conf, "fs.local.block.size")?.unwrap_or(32 << 20)),
    };
    let total: u64 = files.iter().map(|file| file.length).sum();
    let least: u64 = number(conf, "mapreduce.input.fileinputformat.split.minsize")?.unwrap_or(1);
    let size = least.max(format_min_size).max((total / u64::max(wanted, 1)).min(block));
    let is_too_long = |length: u64| length as f64 / size as f64 > 1.1;
    let mut splits = Vec::new();
    for mut rest in files {
        let codec = Codec::of_path(&rest.path).filter(|_| format_min_size == 1);
        if codec == Some(Codec::Bzip2) && is_too_long(rest.length) && config.reducers == 0 {
            bail!(
                "Hadoop would split {}, which is not supported for bzip2 and would change the parts. Keep \
                 it whole with -D mapreduce.input.fileinputformat.split.minsize={}.",
                printable_path(&rest.path),
                rest.length
            );
        }
        while codec.is_none() && is_too_long(rest.length) {
            push(&mut splits, FileSplit { length: size, ..rest.clone() })?;
            (rest.start, rest.length) = (rest.start + size, rest.length - size);
        }
        push(&mut splits, rest)?;
    }
    Ok(splits)
}

/// Cuts files as NLineInputFormat does.
fn cut_by_lines(files: Vec<FileSplit>, lines_each: usize) -> Result<Vec<FileSplit>> {
    let mut splits = Vec::new();
    for FileSplit { path, length: total, .. } in files {
        ensure!(
            Codec::of_path(&path).is_none(),
            "-inputformat NLineInputFormat cannot split the compressed file {}",
            printable_path(&path)
        );
        let mut lines = Lines::new(File::open(&path).with_context(|| printable_path(&path))?, None);
        let (mut start, mut end, mut count) = (0u64, 0, 0);
        while let Some((_, len)) = lines.next_line()? {
            (end, count) = (end + len as u64, count + 1);
            if count == lines_each || end == total {
                // The split starts one byte early, since a reader skips the line in which it
                // starts.
                let early = start.saturating_sub(1);
                push(
                    &mut splits,
                    FileSplit { path: path.clone(), start: early, length: end - 1 - early },
                )?;
                (start, count) = (end, 0);
            }
        }
    }
    Ok(splits)
}

fn push(splits: &mut Vec<FileSplit>, split: FileSplit) -> Result<()> {
    ensure!(
        splits.len() < MAX_SPLITS,
        "the input has more than the limit of {MAX_SPLITS} splits; make them larger"
    );
    splits.push(split);
    Ok(())
}
