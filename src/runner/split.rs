//! Input splits, and the listing of a job's input files.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::error::BadPath;
use crate::base::printable_path;
use crate::format::seqfile::DATA;
use crate::fs::{SubFolders, absolute, list_job_input, split_paths};
use crate::streaming::Conf;

/// A byte range of one input file.
#[derive(Clone, Debug)]
pub struct FileSplit {
    /// The file's absolute path.
    pub path: PathBuf,
    /// The offset of the range.
    pub start: u64,
    /// The range's length in bytes.
    pub length: u64,
}

/// The input of one map task.
#[derive(Clone, Debug)]
pub struct Split {
    /// One range of one file, or under CompositeInputFormat one whole file of each table.
    pub files: Vec<FileSplit>,
}

impl Split {
    /// The bytes in all its ranges.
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

/// Lists the input of SequenceFileInputFormat, which reads a sub-folder as a MapFile.
pub fn sequence_files(lists: &[String], conf: &dyn Conf) -> Result<Vec<FileSplit>> {
    whole_files(lists, conf, true).context(BadPath)
}

/// Lists the files that `lists` of paths and globs name, each as one range. With `has_map_files`, a
/// sub-folder stands for its `data` file.
pub fn whole_files(
    lists: &[String],
    conf: &dyn Conf,
    has_map_files: bool,
) -> Result<Vec<FileSplit>> {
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
