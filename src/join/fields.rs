//! Fields as options name them, and where they are in a side's rows.

use anyhow::{Result, bail, ensure};

use super::hints::has_title_for_header;
use super::{Side, Spec};
use crate::text::{Dialect, Layout, MAX_FIELDS, excerpt, loose_name, plural, printable};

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

    fn find(&self, layout: &Layout) -> Result<Vec<usize>> {
        let (origin, side, delimiter) = (&layout.origin, layout.side, layout.dialect.delimiter);
        match self {
            Self::All => Ok((0..layout.width).collect()),
            Self::Number(number) if *number <= layout.width => Ok(vec![number - 1]),
            Self::Number(number) => match find_name(number.to_string().as_bytes(), layout) {
                // A header may have names such as 2024.
                Ok(field) => Ok(vec![field]),
                Err(_) => bail!(
                    "{origin}{}: there is no field {number}, since the {side} side has {} (delimiter: \
                     {delimiter}). Check the field's number, or give --{side}-delimiter.",
                    layout.sample.first().map_or(String::new(), |row| format!(
                        ", which starts with {}",
                        excerpt(row)
                    )),
                    plural(layout.width, "field")
                ),
            },
            Self::Name(name) => Ok(vec![find_name(name, layout)?]),
        }
    }
}

/// An exact name wins; failing that, case and surrounding spaces do not count.
fn find_name(wanted: &[u8], layout: &Layout) -> Result<usize> {
    let (origin, side) = (&layout.origin, layout.side);
    let Some(names) = &layout.names else {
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
            layout.dialect.delimiter
        ),
    }
}

/// The fields of one side that a join uses. It takes nothing of the other side to find them.
#[derive(Clone, Debug)]
pub struct Fields {
    pub side: Side,
    pub layout: Layout,
    pub key: Vec<usize>,
    /// What each of this side's items of `--select` stands for, or one item without it.
    pub output: Vec<Vec<usize>>,
}

impl Fields {
    pub fn find(spec: &Spec, side: Side, layout: &Layout) -> Result<Self> {
        let mut layout = layout.clone();
        if layout.shapeless {
            make_room(spec, side, &mut layout);
        }
        refuse_title(spec, side, &layout)?;
        let find = |fields: &[FieldRef]| -> Result<Vec<usize>> {
            Ok(fields.iter().map(|field| field.find(&layout)).collect::<Result<Vec<_>>>()?.concat())
        };
        let key = find(&spec.sides[side].key)?;
        let output = match (&spec.select, side, &spec.append) {
            (Some(select), ..) => {
                let own = select.iter().filter(|(of, _)| *of == side);
                own.map(|(_, field)| field.find(&layout)).collect::<Result<_>>()?
            }
            (None, Side::Left, _) => vec![(0..layout.width).collect()],
            _ if spec.kind.is_filter() => vec![Vec::new()],
            (None, Side::Right, Some(append)) => vec![find(append)?],
            _ if layout.shapeless => vec![Vec::new()],
            _ => vec![(0..layout.width).filter(|field| !key.contains(field)).collect()],
        };
        Ok(Self { side, layout, key, output })
    }
}

/// A row in which an option's name is found is the header, whatever it looks like.
fn refuse_title(spec: &Spec, side: Side, layout: &Layout) -> Result<()> {
    let is_found =
        |field: &FieldRef| matches!(field, FieldRef::Name(_)) && field.find(layout).is_ok();
    let format = &spec.sides[side].format;
    ensure!(
        format.columns.is_some()
            || format.fields.is_some()
            || spec.mentions(side).any(is_found)
            || !has_title_for_header(layout),
        "{}: the header {} has no name behind its first field, so it looks like a title. If it is one, give \
         --{side}-skip-rows N; if not, name the fields with --{side}-columns.",
        layout.origin,
        excerpt(layout.header_row.as_deref().unwrap_or_default())
    );
    Ok(())
}

/// Gives a side without rows just the fields that the options mention.
fn make_room(spec: &Spec, side: Side, layout: &mut Layout) {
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
    layout.width = names.len();
    layout.names = names.iter().any(|name| !name.is_empty()).then_some(names);
}
