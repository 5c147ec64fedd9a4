//! Fields as options name them, and where they are in a side's rows.

use anyhow::{Result, bail, ensure};

use super::spec::JoinSpec;
use crate::base::{Side, excerpt, plural, printable};
use crate::dialect::{Dialect, MAX_FIELDS};
use crate::hints::has_title_for_header;
use crate::schema::{Schema, loose_name};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FieldRef {
    /// Counted from 1.
    Number(usize),
    Name(Vec<u8>),
    All,
}

/// An option's list is a CSV row, so that an item may hold a comma.
pub fn split_list(list: &[u8]) -> Vec<Vec<u8>> {
    Dialect::CSV.values(list, None)
}

pub fn parse_list(list: &[u8]) -> Result<Vec<FieldRef>> {
    let mut fields = Vec::new();
    for item in split_list(list) {
        fields.extend(FieldRef::parse(&item)?);
        ensure!(fields.len() <= MAX_FIELDS, "the limit is {MAX_FIELDS} fields");
    }
    Ok(fields)
}

impl FieldRef {
    /// A number, a range such as `2-5`, or a name.
    pub fn parse(item: &[u8]) -> Result<Vec<Self>> {
        ensure!(!item.is_empty(), "give fields by number or name, with commas between them");
        let number = |digits: &str| digits.parse().ok().filter(|&number| number <= MAX_FIELDS);
        let text = str::from_utf8(item).unwrap_or_default().trim();
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match (number(first), number(last)) {
            (Some(0), Some(_)) => bail!("fields are numbered from 1"),
            (Some(first), Some(last)) if first <= last => {
                Ok((first..=last).map(Self::Number).collect())
            }
            _ => Ok(vec![Self::Name(item.to_vec())]),
        }
    }

    fn find(&self, schema: &Schema) -> Result<Vec<usize>> {
        let (origin, side, delimiter) = (&schema.origin, schema.side, schema.dialect.delimiter);
        match self {
            Self::All => Ok((0..schema.width).collect()),
            Self::Number(number) if *number <= schema.width => Ok(vec![number - 1]),
            Self::Number(number) => match find_name(number.to_string().as_bytes(), schema) {
                // A header may have names such as 2024.
                Ok(field) => Ok(vec![field]),
                Err(_) => bail!(
                    "{origin}{}: there is no field {number}, since the {side} side has {} (delimiter: \
                     {delimiter}). Check the field's number, or give --{side}-delimiter.",
                    schema.sample.first().map_or(String::new(), |row| format!(
                        ", which starts with {}",
                        excerpt(row)
                    )),
                    plural(schema.width, "field")
                ),
            },
            Self::Name(name) => Ok(vec![find_name(name, schema)?]),
        }
    }
}

/// An exact name wins; failing that, case and surrounding spaces do not count.
fn find_name(wanted: &[u8], schema: &Schema) -> Result<usize> {
    let (origin, side) = (&schema.origin, schema.side);
    let Some(names) = &schema.names else {
        bail!(
            "{origin}: no header is at hand to find the field {}. Give the names with --{side}-columns.",
            excerpt(wanted)
        );
    };

    let mut found: Vec<usize> = (0..names.len()).filter(|&field| names[field] == wanted).collect();
    if found.is_empty() {
        found.extend(
            (0..names.len()).filter(|&field| loose_name(&names[field]) == loose_name(wanted)),
        );
    }
    match found[..] {
        [field] => Ok(field),
        [first, second, ..] => bail!(
            "{origin}: fields {} and {} are both called {}. Give the one you mean by its number.",
            first + 1,
            second + 1,
            excerpt(wanted)
        ),
        [] => bail!(
            "{origin}: no field is called {}. The names are: {} (delimiter: {}). Use one of them or \
             a number; if these are not the names, give --{side}-skip-rows or --{side}-columns.",
            excerpt(wanted),
            names
                .iter()
                .take(40)
                .map(|name| printable(&name[..name.len().min(60)]))
                .collect::<Vec<_>>()
                .join(", "),
            schema.dialect.delimiter
        ),
    }
}

/// The fields of one side that a join uses. It takes nothing of the other side to find them.
#[derive(Clone, Debug)]
pub struct Fields {
    pub side: Side,
    pub schema: Schema,
    pub key: Vec<usize>,
    /// What each of this side's items of `--select` stands for, or one item without it.
    pub output: Vec<Vec<usize>>,
}

impl Fields {
    pub fn find(spec: &JoinSpec, side: Side, schema: &Schema) -> Result<Self> {
        let mut schema = schema.clone();
        if schema.is_unknown {
            make_room(spec, side, &mut schema);
        }
        refuse_title(spec, side, &schema)?;
        let find = |fields: &[FieldRef]| -> Result<Vec<usize>> {
            Ok(fields.iter().map(|field| field.find(&schema)).collect::<Result<Vec<_>>>()?.concat())
        };
        let key = find(&spec.sides[side].key)?;
        let output = match (&spec.select, side, &spec.append) {
            (Some(select), ..) => {
                let own = select.iter().filter(|(of, _)| *of == side);
                own.map(|(_, field)| field.find(&schema)).collect::<Result<_>>()?
            }
            (None, Side::Left, _) => vec![(0..schema.width).collect()],
            _ if spec.kind.is_filter() => vec![Vec::new()],
            (None, Side::Right, Some(append)) => vec![find(append)?],
            _ if schema.is_unknown => vec![Vec::new()],
            _ => vec![(0..schema.width).filter(|field| !key.contains(field)).collect()],
        };
        Ok(Self { side, schema, key, output })
    }
}

/// A row in which an option's name is found is the header, whatever it looks like.
fn refuse_title(spec: &JoinSpec, side: Side, schema: &Schema) -> Result<()> {
    let is_found =
        |field: &FieldRef| matches!(field, FieldRef::Name(_)) && field.find(schema).is_ok();
    let table = &spec.sides[side].table;
    ensure!(
        table.columns.is_some()
            || table.fields.is_some()
            || spec.mentions(side).any(is_found)
            || !has_title_for_header(schema),
        "{}: the header {} has no name behind its first field, so it looks like a title. If it is one, give \
         --{side}-skip-rows N; if not, name the fields with --{side}-columns.",
        schema.origin,
        excerpt(schema.header_row.as_deref().unwrap_or_default())
    );
    Ok(())
}

/// Gives a side without rows just the fields that the options mention.
fn make_room(spec: &JoinSpec, side: Side, schema: &mut Schema) {
    let numbers = spec.mentions(side).filter_map(|field| match field {
        FieldRef::Number(number) => Some(*number),
        _ => None,
    });
    let mut names = vec![Vec::new(); numbers.max().unwrap_or(0)];
    for field in spec.mentions(side) {
        if let FieldRef::Name(name) = field
            && !names.contains(name)
        {
            names.push(name.clone());
        }
    }
    schema.width = names.len();
    schema.names = names.iter().any(|name| !name.is_empty()).then_some(names);
}
