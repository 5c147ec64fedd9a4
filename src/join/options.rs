//! The join options, defined once for every command line and for job properties.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::os::unix::ffi::OsStringExt;

use anyhow::Result;

use crate::base::{Side, excerpt, parse_count, percent_decoded};

/// An error in how a command was called, as opposed to one in its input.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

#[derive(Clone, Copy, Debug)]
pub struct Definition {
    pub name: &'static str,
    /// What the help calls its value. `None` for a flag.
    pub value: Option<&'static str>,
    /// The `--left-` and `--right-` forms, where there are any.
    pub sided: Option<[&'static str; 2]>,
    /// Empty for an option that only `mrjoin` gives to its tasks; docs/formats.md has those.
    pub help: &'static str,
}

impl Definition {
    pub const fn flag(name: &'static str, help: &'static str) -> Self {
        Self { name, value: None, sided: None, help }
    }

    pub const fn value(name: &'static str, value: &'static str, help: &'static str) -> Self {
        Self { name, value: Some(value), sided: None, help }
    }

    const fn sided(self, left: &'static str, right: &'static str) -> Self {
        Self { sided: Some([left, right]), ..self }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        [self.name].into_iter().chain(self.sided.into_iter().flatten())
    }

    pub fn is_repeatable(&self) -> bool {
        self.name == "null"
    }
}

#[rustfmt::skip]
pub const JOIN_OPTIONS: &[Definition] = &[
    Definition::value("key", "LIST", "Key fields by number or name; several make a composite key [default: 1]")
        .sided("left-key", "right-key"),
    Definition::value("type", "TYPE", "inner, left, right, full, semi or anti [default: inner]"),
    Definition::value("append", "LIST", "Right fields to add [default: all but the key]"),
    Definition::value("select", "LIST", "The output's fields in any order, as right.name,left.3"),
    Definition::value("delimiter", "BYTE", r"One byte, tab, space, \x01, or whitespace for runs [default: detected]")
        .sided("left-delimiter", "right-delimiter"),
    Definition::value("output-delimiter", "BYTE", "Rewrite all fields with this delimiter [default: the left's]"),
    Definition::value("glue", "TEXT", "Written between the left row and the added fields"),
    Definition::value("fields", "N", "There are N fields; the last takes the rest of the row")
        .sided("left-fields", "right-fields"),
    Definition::flag("header", "Each file starts with a header row (implied by a field's name)")
        .sided("left-header", "right-header"),
    Definition::value("columns", "LIST", "Names for fields, where there is no header")
        .sided("left-columns", "right-columns"),
    Definition::flag("no-output-header", "Write no header row"),
    Definition::value("skip-rows", "N", "Title rows at the top of each file; blank lines do not count")
        .sided("left-skip-rows", "right-skip-rows"),
    Definition::flag("trailing-delimiter", "Rows end in a delimiter that starts no field [default: as a header shows]")
        .sided("left-trailing-delimiter", "right-trailing-delimiter"),
    Definition::value("fill", "TEXT", r"For the missing side's fields [default: empty; \N with \x01]"),
    Definition::value("null", "TEXT", r"One more spelling of a missing key, besides empty and \N; repeatable"),
    Definition::flag("match-nulls", "Let missing keys match each other"),
    Definition::flag("ignore-case", "Compare keys without regard to case"),
    Definition::flag("trim", "Compare keys without the spaces around them"),
    Definition::flag("numeric", "Compare keys as exact decimals: 007 = 7, and 9 sorts before 10"),
    Definition::flag("unique", "Fail when a right key repeats"),
    Definition::value("bad-rows", "ACTION", "fail or skip, for a row without its key or with too many fields [default: fail]"),
    Definition::flag("skip-empty-rows", "Drop rows that hold only delimiters, as a spreadsheet's empty rows do"),
    Definition::flag("no-quotes", "Quote characters are ordinary text")
        .sided("left-no-quotes", "right-no-quotes"),
    Definition::flag("recursive", "Read the sub-folders of a folder too"),
    Definition::value("width", "N", "").sided("left-width", "right-width"),
    Definition::value("header-row", "ROW", "").sided("left-header-row", "right-header-row"),
    Definition::value("hot-keys", "LETTERS", "").sided("left-hot-keys", "right-hot-keys"),
    Definition::flag("escaped", ""),
    Definition::flag("sorted", "Write rows in the order of their keys (mrjoin, and joins in blocks)"),
    Definition::value("names", "LEFT,RIGHT", "The sides' names in counters and messages"),
    Definition::value("memory", "SIZE", "Budget for tables and groups, as 512m or 2g [default: from the container]"),
    Definition::value("threads", "N", "[default: the task's vcores, else all cores]"),
];

pub const INDEX_EVERY: Definition = Definition::value(
    "index-every",
    "N",
    "Load only every Nth entry of a MapFile's index [default: 1]",
);

/// Options by their long names. One that has sided forms is stored as those.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings(BTreeMap<String, Vec<Vec<u8>>>);

impl Settings {
    /// Adds what `given` returns for each name, where this holds no value yet.
    pub fn fill<'a>(
        &mut self,
        definitions: impl IntoIterator<Item = &'a Definition>,
        mut given: impl FnMut(&Definition, &'static str) -> Result<Option<Vec<Vec<u8>>>>,
    ) -> Result<()> {
        for definition in definitions {
            let general = given(definition, definition.name)?;
            for name in definition.sided.map_or(vec![definition.name], Vec::from) {
                let specific =
                    if name == definition.name { None } else { given(definition, name)? };
                if let Some(values) = specific.or(general.clone()) {
                    self.0.entry(name.into()).or_insert(values);
                }
            }
        }
        Ok(())
    }

    pub fn set(&mut self, name: &str, values: Vec<Vec<u8>>) {
        self.0.insert(name.into(), values);
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub fn only_join_options(&self) -> Self {
        let is_join_option =
            |name: &str| JOIN_OPTIONS.iter().flat_map(Definition::names).any(|known| known == name);
        Self(self.0.clone().into_iter().filter(|(name, _)| is_join_option(name)).collect())
    }

    /// As words that hold nothing which Hadoop, XML or a shell would touch.
    pub fn to_words(&self) -> Vec<String> {
        let escape = |value: &[u8]| -> String {
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.,:/*+=".contains(&byte);
            value
                .iter()
                .map(
                    |&byte| {
                        if is_plain(byte) {
                            char::from(byte).into()
                        } else {
                            format!("%{byte:02X}")
                        }
                    },
                )
                .collect()
        };
        let mut words = Vec::new();
        for (name, values) in &self.0 {
            words.extend(values.is_empty().then(|| format!("--{name}")));
            words.extend(values.iter().map(|value| format!("--{name}={}", escape(value))));
        }
        words.extend(words.iter().any(|word| word.contains('%')).then(|| "--escaped".into()));
        words
    }

    /// Undoes what [`Settings::to_words`] did.
    pub fn unescape(&mut self) -> Result<()> {
        if self.0.remove("escaped").is_some() {
            self.0
                .values_mut()
                .flatten()
                .try_for_each(|value| percent_decoded(value).map(|plain| *value = plain))?;
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn all(&self, name: &str) -> &[Vec<u8>] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.all(name).last().map(Vec::as_slice)
    }

    pub fn path(&self, name: &str) -> Option<OsString> {
        self.get(name).map(|bytes| OsString::from_vec(bytes.to_vec()))
    }

    pub fn index_every(&self) -> Result<usize> {
        Ok(self
            .parsed(INDEX_EVERY.name, |text| parse_count(text, 1, u32::MAX as usize))?
            .unwrap_or(1))
    }

    /// The option's value through `parse`, whose error becomes one of usage.
    pub fn parsed<T>(
        &self,
        name: &str,
        parse: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(text) = self.get(name) else { return Ok(None) };
        let explain = |error| Usage(format!("--{name} {}: {error}", excerpt(text))).into();
        parse(text).map(Some).map_err(explain)
    }
}

pub fn sided(side: Side, name: &str) -> String {
    format!("{side}-{name}")
}
