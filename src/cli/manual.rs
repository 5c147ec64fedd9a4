//! Manual pages and shell completions for all executables.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};
use clap::{ArgMatches, Command};
use clap_complete::Shell;

use super::{commands, join_map, join_merge, join_reduce, join_tag, stream_run};
use crate::fs::Staging;

/// Writes the pages to `man1` and the completions to `completions`, in the new folder that
/// `matches` names.
pub fn write(matches: &ArgMatches) -> Result<()> {
    let folder = Path::new(matches.get_one::<OsString>("FOLDER").context("a folder")?);
    let staging = Staging::new(folder)?;
    let (pages, completions) = (staging.path().join("man1"), staging.path().join("completions"));
    [&pages, &completions].into_iter().try_for_each(fs::create_dir)?;
    let tasks = [join_map::COMMAND, join_tag::COMMAND, join_reduce::COMMAND, join_merge::COMMAND]
        .map(|task| task.command());
    for mut command in tasks.into_iter().chain([commands::command()]) {
        let name = command.get_name().to_owned();
        for shell in [Shell::Bash, Shell::Fish, Shell::Zsh] {
            clap_complete::generate_to(shell, &mut command, &name, &completions)?;
        }
        clap_mangen::generate_to(command, &pages)?;
    }
    // The options of `stream-run` are Hadoop's, which clap cannot describe.
    let runner = Command::new("stream-run")
        .about("Hadoop Streaming on one machine")
        .long_about(stream_run::HELP);
    clap_mangen::Man::new(runner).render(&mut File::create(pages.join("stream-run.1"))?)?;
    staging.commit()
}
