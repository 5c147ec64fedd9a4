//! What the join options mean, checked before any input is read.

use anyhow::{Context, Result, bail, ensure};

use super::fields::{FieldRef, parse_list, split_list};
use super::kind::JoinType;
use super::options::{Settings, Usage, sided};
use crate::base::{Side, excerpt, parse_count, parse_size};
use crate::dialect::{Delimiter, MAX_FIELDS};
use crate::schema::{KeyRules, TableSpec};
use crate::strategy::tagged::unspelled;

/// Two names and `_WITHOUT_` must fit Hadoop's 64 characters for a counter.
const LONGEST_NAME: usize = 24;

const MAX_THREADS: usize = 1024;

#[derive(Clone, Debug)]
pub struct SideSpec {
    pub key: Vec<FieldRef>,
    pub table: TableSpec,
    pub name: String,
}

#[derive(Clone, Debug)]
pub struct JoinSpec {
    pub kind: JoinType,
    pub sides: [SideSpec; 2],
    pub keys: KeyRules,
    pub append: Option<Vec<FieldRef>>,
    pub select: Option<Vec<(Side, FieldRef)>>,
    pub output_delimiter: Option<Delimiter>,
    pub glue: Option<Vec<u8>>,
    pub fill: Option<Vec<u8>>,
    pub output_header: bool,
    pub unique: bool,
    pub skip_bad_rows: bool,
    pub recursive: bool,
    pub sorted: bool,
    /// Keys whose rows on each side are to be spread over reducers.
    pub hot_keys: [Vec<Vec<u8>>; 2],
    pub memory: Option<u64>,
    pub threads: Option<usize>,
}

impl JoinSpec {
    pub fn new(settings: &Settings) -> Result<Self> {
        let names = settings
            .parsed("names", parse_names)?
            .unwrap_or(Side::BOTH.map(|side| side.name().into()));
        let sides = [
            SideSpec::new(Side::Left, settings, &names)?,
            SideSpec::new(Side::Right, settings, &names)?,
        ];
        let mut spec = Self {
            kind: settings.parsed("type", parse_type)?.unwrap_or_default(),
            keys: KeyRules {
                parts: sides[0].key.len(),
                ignore_case: settings.has("ignore-case"),
                trim: settings.has("trim"),
                numeric: settings.has("numeric"),
                match_nulls: settings.has("match-nulls"),
                nulls: settings.all("null").to_vec(),
            },
            sides,
            append: settings.parsed("append", |list| {
                if list.is_empty() { Ok(Vec::new()) } else { parse_list(list) }
            })?,
            select: settings.parsed("select", |list| parse_select(list, &names))?,
            output_delimiter: settings.parsed("output-delimiter", parse_output_delimiter)?,
            glue: settings
                .parsed("glue", |text| parse_text(if text == br"\t" { b"\t" } else { text }))?,
            fill: settings.parsed("fill", parse_text)?,
            output_header: !settings.has("no-output-header"),
            unique: settings.has("unique"),
            skip_bad_rows: settings.parsed("bad-rows", parse_bad_rows)?.unwrap_or(false),

            recursive: settings.has("recursive"),
            sorted: settings.has("sorted"),
            hot_keys: Side::BOTH.map(|side| {
                settings
                    .get(&sided(side, "hot-keys"))
                    .into_iter()
                    .flat_map(split_list)
                    .map(|letters| unspelled(&letters))
                    .collect()
            }),
            memory: settings.parsed("memory", parse_size)?,
            threads: settings.parsed("threads", |text| parse_count(text, 1, MAX_THREADS))?,
        };
        spec.check().map_err(|error| Usage(error.to_string()))?;
        for side in Side::BOTH {
            let by_name = spec.mentions(side).any(|field| matches!(field, FieldRef::Name(_)));
            let table = &mut spec.sides[side].table;
            table.header |= by_name && table.columns.is_none();
        }
        Ok(spec)
    }

    /// Every field of `side` that an option names.
    pub fn mentions(&self, side: Side) -> impl Iterator<Item = &FieldRef> {
        let appended = self
            .append
            .iter()
            .flatten()
            .filter(move |_| side == Side::Right && !self.kind.is_filter());
        let selected =
            self.select.iter().flatten().filter(move |(of, _)| *of == side).map(|(_, field)| field);
        self.sides[side].key.iter().chain(appended).chain(selected)
    }

    /// The error of `--unique`.
    pub fn repeated_key(&self, place: &str, key: &[u8]) -> anyhow::Error {
        anyhow::anyhow!(
            "{place}: the right key {} repeats, which --unique forbids. Remove the repeat, or drop \
             --unique to get one output row for each.",
            self.keys.show(key)
        )
    }

    fn check(&self) -> Result<()> {
        let [left, right] = self.sides.each_ref().map(|side| side.key.len());
        ensure!(
            left == right,
            "the left key has {left} and the right key {right} fields; give --left-key and --right-key as many"
        );
        let Some(select) = &self.select else { return Ok(()) };
        ensure!(self.append.is_none(), "--select names every output field, so drop --append");
        ensure!(
            !self.kind.is_filter() || select.iter().all(|(side, _)| *side == Side::Left),
            "--type {} writes nothing of the right side, so --select can name only left fields",
            self.kind.name()
        );
        Ok(())
    }
}

impl SideSpec {
    fn new(side: Side, settings: &Settings, names: &[String; 2]) -> Result<Self> {
        let option = |name| sided(side, name);
        let table = TableSpec {
            side: side.name(),
            delimiter: settings.parsed(&option("delimiter"), Delimiter::parse)?,
            no_quotes: settings.has(&option("no-quotes")),
            fields: settings.parsed(&option("fields"), |text| parse_count(text, 1, MAX_FIELDS))?,
            header: settings.has(&option("header")),
            columns: settings.parsed(&option("columns"), |list| Ok(split_list(list)))?,
            skip_rows: settings
                .parsed(&option("skip-rows"), |text| parse_count(text, 0, u32::MAX as usize))?
                .unwrap_or(0),
            width: settings.parsed(&option("width"), |text| parse_count(text, 1, MAX_FIELDS))?,
            header_row: settings.get(&option("header-row")).map(Vec::from),
            trailing: settings.has(&option("trailing-delimiter")),
            skip_empty_rows: settings.has("skip-empty-rows"),
            verbatim: false,
        };
        if let (Some(fields), Some(columns)) = (table.fields, &table.columns)
            && fields != columns.len()
        {
            bail!(Usage(format!(
                "--{side}-fields is {fields}, so --{side}-columns needs as many names"
            )));
        }
        let key = settings.parsed(&option("key"), parse_list)?.unwrap_or(vec![FieldRef::Number(1)]);
        Ok(Self { key, table, name: names[side].clone() })
    }
}

fn parse_type(text: &[u8]) -> Result<JoinType> {
    let known = JoinType::ALL.into_iter().find(|kind| kind.name().as_bytes() == text);
    known.context("give inner, left, right, full, semi or anti")
}

fn parse_bad_rows(text: &[u8]) -> Result<bool> {
    ensure!(matches!(text, b"skip" | b"fail"), "give fail or skip");
    Ok(text == b"skip")
}

fn parse_output_delimiter(text: &[u8]) -> Result<Delimiter> {
    let delimiter = Delimiter::parse(text)?;
    ensure!(delimiter != Delimiter::Absent, "the output needs a delimiter");
    Ok(delimiter)
}

fn parse_text(text: &[u8]) -> Result<Vec<u8>> {
    ensure!(
        !text.contains(&b'\n') && !text.contains(&b'\r'),
        "a line break here would cut the row"
    );
    Ok(text.to_vec())
}

fn parse_names(text: &[u8]) -> Result<[String; 2]> {
    let names: Vec<String> = str::from_utf8(text)?.split(',').map(String::from).collect();
    let is_plain = |name: &String| {
        (1..=LONGEST_NAME).contains(&name.len())
            && name.chars().all(|character| character.is_alphanumeric() || "_-".contains(character))
    };
    match <[String; 2]>::try_from(names) {
        Ok(names)
            if names.iter().all(is_plain) && names[0].to_uppercase() != names[1].to_uppercase() =>
        {
            Ok(names)
        }
        _ => bail!(
            "give two different names, as orders,menu, each of at most {LONGEST_NAME} letters, digits, _ and -"
        ),
    }
}

fn parse_select(list: &[u8], names: &[String; 2]) -> Result<Vec<(Side, FieldRef)>> {
    let mut selected = Vec::new();
    for item in split_list(list) {
        let after = |name: &str| item.strip_prefix(name.as_bytes())?.strip_prefix(b".");
        let by_role = Side::BOTH.into_iter().find_map(|side| Some((side, after(side.name())?)));
        let by_name = || Side::BOTH.into_iter().find_map(|side| Some((side, after(&names[side])?)));
        let Some((side, field)) = by_role.or_else(by_name) else {
            bail!("{} names no side; write it as left.FIELD or right.FIELD", excerpt(&item));
        };
        let fields = if field == b"*" { vec![FieldRef::All] } else { FieldRef::parse(field)? };
        selected.extend(fields.into_iter().map(|field| (side, field)));
        ensure!(selected.len() <= MAX_FIELDS, "the limit is {MAX_FIELDS} fields");
    }
    Ok(selected)
}
