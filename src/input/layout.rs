//! A side's layout, from the heads of its first files and from the options.

use anyhow::{Context, Result, ensure};

use super::head::Head;
use crate::text::sniff::{self, SAMPLE_ROWS};
use crate::text::{Delimiter, Dialect, Format, Layout, MAX_FIELDS, excerpt, plural};

/// The layout of a side that starts with these files.
pub fn layout_of(heads: &[Head], format: &Format, name: &str) -> Result<Layout> {
    let origin = heads.first().map_or(name, |head| head.reader.origin());
    // The first file that shows a delimiter decides; `admit` holds the others to it.
    let mut verdict = sniff::decide(&[], format)?;
    for head in heads {
        verdict = sniff::decide(&head.glimpses, format).context(head.reader.origin().to_owned())?;
        if verdict.0 != Delimiter::Absent {
            break;
        }
    }
    let (delimiter, hadoop_tab) = (verdict.0, verdict.1 && !format.verbatim);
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
    refuse_title(&layout, format)?;
    let header =
        layout.header_row.as_ref().filter(|_| format.columns.is_none() && format.fields.is_none());
    layout.trailing = matches!(delimiter, Delimiter::Byte(_))
        && !format.verbatim
        && (format.trailing || header.is_some_and(|header| shows_trailing(dialect, header, &rows)));
    if let Some(header) = layout.header_row.as_mut().filter(|_| layout.trailing) {
        header.truncate(dialect.without_trailing(header).len());
    }
    let ends_in_delimiter =
        |row: &[u8]| layout.trailing && row.last() == Some(&delimiter.written());
    let widths =
        rows.iter().map(|row| width_of(dialect, row) - usize::from(ends_in_delimiter(row)));
    let widest = widths.max().unwrap_or(0);
    let limit = format.fields.unwrap_or(MAX_FIELDS + 1);
    let header = layout.header_row.as_ref().map(|row| dialect.values(row, Some(limit)));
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

/// Whether some of these lines go on behind the header's last name, and all with delimiters alone.
fn shows_trailing(dialect: Dialect, header: &[u8], rows: &[&[u8]]) -> bool {
    let filled = |row: &[u8]| width_of(dialect, dialect.without_trailing(row));
    let named = filled(header);
    // Where only some rows do, a field of theirs may hold a delimiter without quotes.
    let is_everywhere = rows.iter().all(|row| width_of(dialect, row) > named);
    (width_of(dialect, header) > named || (is_everywhere && !rows.is_empty()))
        && rows.iter().all(|row| filled(row) <= named)
}

/// A spreadsheet pads a title to the width of its table, so that it could pass for a header.
fn refuse_title(layout: &Layout, format: &Format) -> Result<()> {
    let Some(header) = layout.header_row.as_ref().filter(|_| format.columns.is_none()) else {
        return Ok(());
    };
    let filled = |row: &[u8]| {
        layout
            .dialect
            .values(row, None)
            .iter()
            .filter(|value| !value.trim_ascii().is_empty())
            .count()
    };
    ensure!(
        format.fields.is_some()
            || filled(header) > 1
            || layout.sample.iter().all(|row| filled(row) <= 1),
        "{}: the header {} has fewer than two names, so it looks like a title. Give --{side}-skip-rows N \
         to pass over the rows above the header, or name the fields with --{side}-columns.",
        layout.origin,
        excerpt(header),
        side = format.side
    );
    Ok(())
}
