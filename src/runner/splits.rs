//! Lists a job's input and cuts it into one split for each mapper.

use std::cmp::Reverse;
use std::fmt;
use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::BadPath;
use super::plan::{Plan, number};
use super::records::Reading;
use crate::base::printable_path;
use crate::codec::Codec;
use crate::format::seqfile::{DATA, SYNC_INTERVAL};
use crate::fs::{SubFolders, absolute, list_job_input, split_paths};
use crate::streaming::{Conf, Lines};

const MAX_SPLITS: usize = 1_000_000;

#[derive(Clone, Debug)]
pub struct FileSplit {
    pub path: PathBuf,
    pub start: u64,
    pub length: u64,
}

/// One range of one file, or under CompositeInputFormat one file of each table.
#[derive(Clone, Debug)]
pub struct Split {
    pub files: Vec<FileSplit>,
}

impl Split {
    pub fn length(&self) -> u64 {
        self.files.iter().map(|file| file.length).sum()
    }
}

impl fmt::Display for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |file: &FileSplit| {
            format!("file:{}:{}+{}", printable_path(&file.path), file.start, file.length)
        };
        f.write_str(&self.files.iter().map(show).collect::<Vec<_>>().join(" with "))
    }
}

/// The job's `-input` paths, each on its own and absolute.
pub fn input_paths(lists: &[String]) -> Result<Vec<PathBuf>> {
    lists
        .iter()
        .flat_map(|list| split_paths(list))
        .map(|path| absolute(path).context("-input"))
        .collect()
}

/// The splits in the order of their tasks: longest first.
pub fn plan(plan: &Plan) -> Result<Vec<Split>> {
    let conf: &dyn Conf = &plan.job.conf;
    let list = |lists: &[String]| whole_files(lists, conf, false).context(BadPath);
    let alone =
        |files: Vec<FileSplit>| files.into_iter().map(|file| Split { files: vec![file] }).collect();
    let mut splits: Vec<Split> = match &plan.input.reading {
        Reading::Composite(expression) => {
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
        &Reading::NLine { lines } => alone(cut_by_lines(list(&plan.job.inputs)?, lines)?),
        Reading::Sequence { .. } | Reading::SequenceAsText => {
            alone(cut_by_size(sequence_files(&plan.job.inputs, conf)?, plan, SYNC_INTERVAL)?)
        }
        _ => alone(cut_by_size(list(&plan.job.inputs)?, plan, 1)?),
    };
    splits.sort_by_key(|split| Reverse(split.length()));
    Ok(splits)
}

/// A folder among them is taken for a MapFile.
pub fn sequence_files(lists: &[String], conf: &dyn Conf) -> Result<Vec<FileSplit>> {
    whole_files(lists, conf, true).context(BadPath)
}

fn whole_files(lists: &[String], conf: &dyn Conf, has_map_files: bool) -> Result<Vec<FileSplit>> {
    let is_set = |name: &str| {
        conf.flag(&format!("mapreduce.input.fileinputformat.input.dir.{name}")) == Some(true)
    };
    let sub_folders = match (is_set("recursive"), is_set("nonrecursive.ignore.subdirs")) {
        (true, _) => SubFolders::Read,
        _ if has_map_files => SubFolders::List,
        (_, true) => SubFolders::Skip,
        _ => SubFolders::Refuse("-D mapreduce.input.fileinputformat.input.dir.recursive=true"),
    };
    let mut files = Vec::new();
    for pattern in input_paths(lists)? {
        let is_option =
            pattern.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"-"));
        let hint = if is_option {
            " -input takes every word up to the next streaming option, so -D and the like must come first."
        } else {
            ""
        };
        let found = list_job_input(&pattern, sub_folders)?.with_context(|| {
            format!("Input path does not exist: {}. (Names that start with _ or . are invisible.){hint}", printable_path(&pattern))
        })?;
        for path in found.into_iter().map(|path| if path.is_dir() { path.join(DATA) } else { path })
        {
            let length = path.metadata().with_context(|| printable_path(&path))?.len();
            ensure!(path.is_file(), "{} is not a regular file", printable_path(&path));
            files.push(FileSplit { path, start: 0, length });
        }
    }
    Ok(files)
}

fn cut_by_size(files: Vec<FileSplit>, plan: &Plan, format_least: u64) -> Result<Vec<FileSplit>> {
    let conf: &dyn Conf = &plan.job.conf;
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
    let size = least.max(format_least).max((total / u64::max(wanted, 1)).min(block));
    let is_too_long = |length: u64| length as f64 / size as f64 > 1.1;
    let mut splits = Vec::new();
    for mut rest in files {
        let codec = Codec::of_path(&rest.path).filter(|_| format_least == 1);
        if codec == Some(Codec::Bzip2) && is_too_long(rest.length) && plan.reducers == 0 {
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

fn size(conf: &dyn Conf, name: &str) -> Result<Option<u64>> {
    conf.setting(name)
        .map(|text| crate::base::parse_size(text.as_bytes()).context(name.to_owned()))
        .transpose()
}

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
                // One byte early, since a reader passes over the line in which it starts.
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
