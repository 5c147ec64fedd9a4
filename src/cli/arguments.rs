//! From a command line and job properties to [`Settings`].

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use super::properties::Properties;
use crate::join::Settings;
use crate::join::options::{Definition, JOIN_OPTIONS};

/// A command that takes the join options.
pub struct JoinCommand {
    pub name: &'static str,
    /// What it does, then examples.
    pub about: &'static str,
    pub usage: &'static str,
    /// Its options beside the join options.
    pub own: &'static [Definition],
    /// Whether `--then` may start another set of options.
    pub chains: bool,
}

impl JoinCommand {
    pub fn command(&self) -> Command {
        let command = Command::new(self.name)
            .version(env!("CARGO_PKG_VERSION"))
            .about(self.about)
            .override_usage(self.usage)
            .after_help(
                "An option marked * also has --left- and --right- forms, as --left-key, for one side.\n\
                 Each option can be a job property: -D mrjoin.left.key=4, -D mrjoin.header=true.",
            )
            .args(self.own.iter().flat_map(arguments));
        let then = Arg::new("then").long("then").action(ArgAction::SetTrue);
        command
            .args(
                self.chains
                    .then(|| then.help("Join the result again, with the options that follow")),
            )
            .next_help_heading("Join options")
            .args(JOIN_OPTIONS.iter().flat_map(arguments))
    }

    /// The settings of each step. The command line wins over job properties.
    pub fn read(&self) -> Result<Vec<Settings>> {
        let words: Vec<OsString> = std::env::args_os().skip(1).collect();
        let mut given = words.split(|word| self.chains && word == "--then");
        let mut properties = Properties::from_environment();
        let mut steps = Vec::new();
        while let Some(words) = given.next().or(properties.has_step(steps.len()).then_some(&[])) {
            let matches = self.command().no_binary_name(true).try_get_matches_from(words)?;
            let definitions = || self.own.iter().chain(JOIN_OPTIONS);
            let mut settings = Settings::default();
            settings
                .fill(definitions(), |definition, name| Ok(values(&matches, definition, name)))?;
            settings.fill(definitions(), |definition, name| {
                properties.take(steps.len(), definition, name)
            })?;
            settings.unescape()?;
            steps.push(settings);
            if !self.chains {
                break;
            }
        }
        properties.refuse_unknown()?;
        Ok(steps)
    }
}

pub fn arguments(definition: &Definition) -> impl Iterator<Item = Arg> {
    definition.names().map(|name| {
        let mark = if definition.sided.is_some() { "* " } else { "" };
        let argument = Arg::new(name)
            .long(name)
            .help(format!("{mark}{}", definition.help))
            .hide(name != definition.name || definition.help.is_empty());
        match definition.value {
            None => argument.action(ArgAction::SetTrue),
            Some(value) => argument
                .value_name(value)
                .value_parser(value_parser!(OsString))
                // Texts such as `--fill -1` start with a dash; a forgotten value must still show.
                .allow_negative_numbers(true)
                .action(if definition.is_repeatable() {
                    ArgAction::Append
                } else {
                    ArgAction::Set
                }),
        }
    })
}

pub fn values(matches: &ArgMatches, definition: &Definition, name: &str) -> Option<Vec<Vec<u8>>> {
    match definition.value {
        None => matches.get_flag(name).then(Vec::new),
        Some(_) => Some(
            matches.get_many::<OsString>(name)?.map(|value| value.as_bytes().to_vec()).collect(),
        ),
    }
}
