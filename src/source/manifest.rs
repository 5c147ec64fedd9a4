//! `_mrjoin.json`, which describes the parts beside it, since they have no header.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::dialect::{Delimiter, Dialect, MAX_FIELDS};
use crate::fs::{Location, hadoop};
use crate::schema::{KeyRules, Schema, TableSpec};

pub const MANIFEST: &str = "_mrjoin.json";
const VERSION: u64 = 1;

#[derive(Clone, Debug, PartialEq)]
pub struct Manifest {
    pub dialect: Dialect,
    /// 0 if there is no row to tell it by.
    pub width: usize,
    pub rest: bool,
    pub names: Option<Vec<Vec<u8>>>,
    pub prepared: Option<Prepared>,
}

/// How `mrjoin prepare` has sorted and divided the rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Prepared {
    /// Counted from 0.
    pub key: Vec<usize>,
    pub rules: KeyRules,
    pub parts: usize,
}

/// Bytes that are not UTF-8 become a list of numbers.
fn text(bytes: &[u8]) -> Value {
    str::from_utf8(bytes).map_or_else(|_| json!(bytes), Value::from)
}

fn texts(list: &Value) -> Option<Vec<Vec<u8>>> {
    let bytes = |text: &Value| match text {
        Value::String(text) => Some(text.clone().into()),
        _ => text.as_array()?.iter().map(|byte| byte.as_u64()?.try_into().ok()).collect(),
    };
    list.as_array()?.iter().map(bytes).collect()
}

impl Manifest {
    pub fn of(schema: &Schema, prepared: Option<Prepared>) -> Self {
        Self {
            dialect: schema.dialect,
            width: if schema.is_unknown { 0 } else { schema.width },
            rest: schema.rest,
            names: schema.names.clone().filter(|_| !schema.is_unknown),
            prepared,
        }
    }

    /// The one in the folder of `file`.
    pub fn beside(file: &Location) -> Result<Option<Self>> {
        let Some(location) = Self::location_beside(file)? else { return Ok(None) };
        let read = || Self::parse(&std::io::read_to_string(location.open()?)?);
        read().map(Some).with_context(|| format!("cannot use {location}"))
    }

    pub(super) fn location_beside(file: &Location) -> Result<Option<Location>> {
        let location = file.with_path(&file.path().with_file_name(MANIFEST));
        let exists = match file {
            _ if !file.file_name().starts_with(b"part-") => false,
            Location::Hadoop(_) => {
                hadoop::names_in(&location.as_pattern().for_hadoop()?)?.is_some()
            }
            _ => location.path().is_file(),
        };
        Ok(exists.then_some(location))
    }

    pub fn to_json(&self) -> String {
        let schema = self.prepared.as_ref().map(|Prepared { key, rules, parts }| {
            json!({
                "partitioning": "xxh3",
                "parts": parts,
                "key": key.iter().map(|field| field + 1).collect::<Vec<_>>(),
                "ignore_case": rules.ignore_case,
                "trim": rules.trim,
                "numeric": rules.numeric,
                "match_nulls": rules.match_nulls,
                "nulls": rules.nulls.iter().map(|null| text(null)).collect::<Vec<_>>(),
            })
        });
        let names = self
            .names
            .as_ref()
            .map(|names| names.iter().map(|name| text(name)).collect::<Vec<_>>());
        let (delimiter, quotes) = (self.dialect.delimiter.to_string(), self.dialect.quotes);
        let all = json!({ "version": VERSION, "delimiter": delimiter, "quotes": quotes, "fields": self.width, "rest": self.rest, "names": names, "layout": schema });
        format!("{all:#}\n")
    }

    pub fn parse(json: &str) -> Result<Self> {
        let all: Value = serde_json::from_str(json)?;
        ensure!(
            all["version"] == VERSION,
            "it is in version {} of the format, and this mrjoin reads version {VERSION}",
            all["version"]
        );
        Self::from_value(&all).context(
            "it lacks an entry or has a wrong one; remove it and give the options that it held",
        )
    }

    fn from_value(all: &Value) -> Option<Self> {
        let count =
            |value: &Value| usize::try_from(value.as_u64()?).ok().filter(|&count| count > 0);
        let prepared = |schema: &Value| {
            let key: Vec<_> = schema["key"]
                .as_array()?
                .iter()
                .map(|field| Some(count(field)? - 1))
                .collect::<Option<_>>()?;
            let rules = KeyRules {
                parts: key.len(),
                ignore_case: schema["ignore_case"].as_bool()?,
                trim: schema["trim"].as_bool()?,
                numeric: schema["numeric"].as_bool()?,
                match_nulls: schema["match_nulls"].as_bool()?,
                nulls: texts(&schema["nulls"])?,
            };
            (schema["partitioning"] == "xxh3").then_some(Prepared {
                key,
                rules,
                parts: count(&schema["parts"])?,
            })
        };
        let width = all["fields"].as_u64().filter(|&width| width <= MAX_FIELDS as u64)? as usize;
        Some(Self {
            dialect: Dialect::new(
                Delimiter::parse(all["delimiter"].as_str()?.as_bytes()).ok()?,
                all["quotes"].as_bool()?,
            ),
            width,
            rest: all["rest"].as_bool()?,
            names: if all["names"].is_null() {
                None
            } else {
                Some(texts(&all["names"]).filter(|names| names.len() == width)?)
            },
            prepared: if all["layout"].is_null() { None } else { Some(prepared(&all["layout"])?) },
        })
    }

    /// The parts' format. They have no header and no titles, whatever the options say of other files.
    pub fn apply(&self, given: &TableSpec) -> TableSpec {
        let mut table =
            TableSpec { header: false, header_row: None, skip_rows: 0, ..given.clone() };
        if self.width == 0 {
            return table;
        }
        table.verbatim = true;
        table.delimiter = Some(self.dialect.delimiter);
        table.no_quotes = !self.dialect.quotes;
        if table.fields.is_none() {
            table.fields = self.rest.then_some(self.width);
            table.width = Some(self.width);
            table.columns = table.columns.or(self.names.clone());
        }
        table
    }
}
