//! A side's layout, from the heads of its first files and from the options.

use anyhow::{Context, Result, ensure};

use super::head::Head;
use crate::text::sniff::{self, SAMPLE_ROWS};
use crate::text::{Delimiter, Dialect, Format, Layout, MAX_FIELDS, plural};

/// The layout of a side that starts with these files.
pub fn layout_of(heads: &[Head], format: &Format, name: &str) -> Result<Layout> {
    let origin = heads.first().map_or(name, |head| head.reader.origin());
    let (delimiter, hadoop_tab) = delimiter_of(heads, format)?;
    let dialect = format.dialect(delimiter);
    let mut layout = Layout { hadoop_tab, ..Layout::new(format.side, origin, dialect, 1) };
    layout.header_row.clone_from(&format.header_row);
    let mut rows = Vec::new();
    for head in heads {
        let mut own = head.rows(dialect, hadoop_tab).into_iter();
        if let Some(header) = format.header.then(|| own.next()).flatten() {
            layout.header_row.get_or_insert_with(|| header.to_vec());
        }
        rows.extend(own);
    }
    rows.truncate(SAMPLE_ROWS);
    // Hints need no more than the start of a row.
    layout.sample = rows.iter().map(|row| row[..row.len().min(4096)].to_vec()).collect();
    layout.trailing = trailing_delimiters(&layout, &rows, format);
    let surplus =
        |row: &[u8]| (row.len() - dialect.without_trailing(row).len()).min(layout.trailing);
    let widest = rows.iter().map(|row| width_of(dialect, row) - surplus(row)).max().unwrap_or(0);
    let limit = format.fields.unwrap_or(MAX_FIELDS + 1);
    let header = layout.header().map(|row| dialect.values(row, Some(limit)));
    if let (Some(header), Some(columns)) = (&header, &format.columns) {
        ensure!(
            header.len() == columns.len(),
            "{origin}: the header has {}, but --{}-columns gives {}",
            plural(header.len(), "field"),
            format.side,
            plural(columns.len(), "name")
        );
    }
    layout.names = format.columns.clone().or(header);
    let stated = format.fields.or(layout.names.as_ref().map(Vec::len)).or(format.width);
    layout.verbatim = format.verbatim;
    layout.width = stated.unwrap_or(widest).max(1);
    layout.rest = format.fields.is_some();
    layout.shapeless = stated.is_none() && heads.is_empty();
    ensure!(
        layout.width <= MAX_FIELDS,
        "{origin}: a row has more than the limit of {MAX_FIELDS} fields (delimiter: {delimiter}). \
         Give --{}-fields N to take the rest of the row as one field.",
        format.side
    );
    ensure!(
        layout.width == 1 || delimiter != Delimiter::Absent || heads.is_empty(),
        "{origin}: the options give it {}, but its first rows have no delimiter. Give --{}-delimiter.",
        plural(layout.width, "field"),
        format.side
    );
    if let Some(names) = &mut layout.names {
        names.resize(layout.width, Vec::new());
    }
    Ok(layout)
}

fn width_of(dialect: Dialect, row: &[u8]) -> usize {
    dialect.split_fields(row, Some(MAX_FIELDS + 1)).len()
}

/// With whether rows end in Hadoop's tab. The first file that shows a delimiter decides, and
/// [`Head::admit`] holds the others to it.
fn delimiter_of(heads: &[Head], format: &Format) -> Result<(Delimiter, bool)> {
    let mut verdict = sniff::decide(&[], format)?;
    for head in heads {
        verdict = head.verdict(format).context(head.reader.origin().to_owned())?;
        if verdict.0 != Delimiter::Absent {
            break;
        }
    }
    Ok((verdict.0, verdict.1 && !format.verbatim))
}

/// As many as end the header, if no row has anything behind the last name. The option means one
/// at least.
fn trailing_delimiters(layout: &Layout, rows: &[&[u8]], format: &Format) -> usize {
    let dialect = layout.dialect;
    if format.verbatim || !matches!(dialect.delimiter, Delimiter::Byte(_)) {
        return 0;
    }
    let header = layout.header_row.as_deref().unwrap_or_default();
    let in_header = header.len() - dialect.without_trailing(header).len();
    let filled = |row: &[u8]| width_of(dialect, dialect.without_trailing(row));
    match (format.trailing, &format.columns, format.fields) {
        (true, ..) => in_header.max(1),
        (_, None, None)
            if in_header > 0 && rows.iter().all(|row| filled(row) <= filled(header)) =>
        {
            in_header
        }
        _ => 0,
    }
}
