//! Options that are given as job properties.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use anyhow::{Result, bail};

use crate::base::{excerpt, printable};
use crate::join::Usage;
use crate::join::options::Definition;
use crate::streaming::variable_name;

/// The job's `mrjoin.*` properties, which reach a task as `mrjoin_*` variables.
pub struct Properties(BTreeMap<String, Vec<u8>>);

impl Properties {
    pub fn from_environment() -> Self {
        let ours = |(name, value): (OsString, OsString)| {
            Some((name.to_str()?.strip_prefix("mrjoin_")?.to_owned(), value.into_vec()))
        };
        Self(std::env::vars_os().filter_map(ours).collect())
    }

    /// Whether any property is for `--then` step number `step`, counted from 0.
    pub fn has_step(&self, step: usize) -> bool {
        self.0.keys().any(|name| name.starts_with(&Self::prefix(step)))
    }

    fn prefix(step: usize) -> String {
        if step == 0 { String::new() } else { format!("step{}_", step + 1) }
    }

    /// Removes and returns an option's values. A flag has none.
    pub fn take(
        &mut self,
        step: usize,
        definition: &Definition,
        name: &str,
    ) -> Result<Option<Vec<Vec<u8>>>> {
        let Some(value) = self.0.remove(&(Self::prefix(step) + &variable_name(name))) else {
            return Ok(None);
        };
        Ok(match (definition.value, value.to_ascii_lowercase().as_slice()) {
            (None, b"true") => Some(Vec::new()),
            (None, b"false") => None,
            (None, _) => {
                let name = name.replace('-', ".");
                bail!(Usage(format!("mrjoin.{name} is {}; give true or false", excerpt(&value))))
            }
            _ if definition.is_repeatable() => {
                Some(value.split(|&byte| byte == b',').map(Vec::from).collect())
            }
            _ => Some(vec![value]),
        })
    }

    /// Fails if a property is left that no option has taken.
    pub fn refuse_unknown(self) -> Result<()> {
        match self.0.into_keys().next() {
            Some(name) => bail!(Usage(format!(
                "the job property mrjoin.{} is no option of this command. A property is an \
                 option's name with dots, as mrjoin.left.key for --left-key.",
                printable(name.replace('_', ".").as_bytes())
            ))),
            None => Ok(()),
        }
    }
}
