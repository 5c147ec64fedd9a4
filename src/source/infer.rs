//! Infers a table's schema from the options and from the first rows of its first files.

use anyhow::{Context, Result, ensure};

use super::head::Head;
use crate::base::plural;
use crate::dialect::{Delimiter, Dialect, DialectName, MAX_FIELDS};
use crate::format::text::RowError;
use crate::format::text::sniff::{self, SAMPLE_ROWS};
use crate::schema::{Schema, TableSpec};

/// The schema of a table whose first files start with `heads`. Messages call the table `name` if
/// there are none.
pub fn infer_schema(heads: &[Head], table: &TableSpec, name: &str) -> Result<Schema> {
    let origin = heads.first().map_or(name, |head| head.reader.origin());
    let mut schema = match &table.schema {
        Some(known) => known.clone(),
        None => detect_dialect(heads, table)?,
    };
    schema.role = table.role;
    if schema.origin.is_empty() {
        schema.origin = origin.into();
    }
    let Schema { dialect, hadoop_tab, .. } = schema;
    let (delimiter, flag) = (dialect.delimiter, table.role.flag_prefix());
    let mut rows = Vec::new();
    for head in heads {
        let mut own = head.rows(dialect, hadoop_tab).into_iter();
        if let Some(header) = table.header.then(|| own.next()).flatten() {
            schema.header_row.get_or_insert_with(|| header.to_vec());
        }
        rows.extend(own);
    }
    rows.truncate(SAMPLE_ROWS);
    // Hints need no more than the start of a row.
    schema.sample = rows.iter().map(|row| row[..row.len().min(4096)].to_vec()).collect();
    if table.schema.is_some() {
        ensure!(schema.is_valid(), "the description of {origin} is damaged");
        return Ok(schema);
    }
    schema.trailing = trailing_delimiters(&schema, &rows, table);
    let widest = widest(&schema, &rows);
    let limit = table.fields.unwrap_or(MAX_FIELDS + 1);
    let header = schema.header().map(|row| dialect.values(row, Some(limit)));
    if let (Some(header), Some(columns)) = (&header, &table.columns) {
        ensure!(
            header.len() == columns.len(),
            "{origin}: the header has {}, but {flag}columns gives {}",
            plural(header.len(), "field"),
            plural(columns.len(), "name")
        );
    }
    schema.names = table.columns.clone().or(header);
    let stated = table.fields.or(schema.names.as_ref().map(Vec::len));
    schema.verbatim = table.verbatim;
    schema.width = stated.unwrap_or(widest).max(1);
    schema.rest = table.fields.is_some();
    schema.is_unknown = stated.is_none() && heads.is_empty();
    ensure!(
        schema.width <= MAX_FIELDS,
        "{origin}: a row has more than the limit of {MAX_FIELDS} fields (delimiter: {delimiter}). \
         Give {flag}fields N to take the rest of the row as one field."
    );
    ensure!(
        schema.width == 1 || delimiter != Delimiter::Absent || heads.is_empty(),
        "{origin}: the options give it {}, but its first rows have no delimiter. Give {flag}delimiter.",
        plural(schema.width, "field")
    );
    if let Some(names) = &mut schema.names {
        names.resize(schema.width, Vec::new());
    }
    Ok(schema)
}

/// The most fields in any of `rows`.
fn widest(schema: &Schema, rows: &[&[u8]]) -> usize {
    let dialect = schema.dialect;
    let width = |row: &&[u8]| {
        width_of(dialect, row) - dialect.trailing_delimiters(row).min(schema.trailing)
    };
    // Stray quotes may have merged rows of the usual width. Reading refuses such a row, unless it
    // has widened the table here.
    let plain = rows.iter().filter(|row| !row.contains(&b'\n')).map(width).max();
    let is_merged = |row: &[u8]| {
        schema.is_dialect_detected && plain.is_some() && dialect.width_of_each_line(row) == plain
    };
    rows.iter().filter(|row| !is_merged(row)).map(width).max().unwrap_or(0)
}

fn width_of(dialect: Dialect, row: &[u8]) -> usize {
    dialect.split_fields(row, Some(MAX_FIELDS + 1)).len()
}

/// A schema with the dialect of these files. The first file that shows a delimiter decides, and
/// [`Head::admit`] checks the others against it.
fn detect_dialect(heads: &[Head], table: &TableSpec) -> Result<Schema> {
    let (mut detected, mut is_stated) = (sniff::decide(&[], table)?, table.delimiter.is_some());
    for head in heads {
        detected = head.verdict(table).context(head.reader.origin().to_owned())?;
        is_stated |= head.states_delimiter();
        if detected.0 != Delimiter::Absent {
            break;
        }
    }
    let (mut dialect, hadoop_tab) = (table.dialect(detected.0), detected.1 && !table.verbatim);
    let is_dialect_detected = table.dialect_name.is_none() && !table.verbatim;
    // With `--fields`, rows may differ in width, so their widths tell nothing.
    if is_dialect_detected && table.fields.is_none() && !hadoop_tab {
        dialect = best_dialect(heads, dialect, table)?;
    }
    Ok(Schema {
        hadoop_tab,
        is_detected: !is_stated,
        is_dialect_detected,
        keeps_returns: dialect.name == DialectName::Mysql && !ends_in_crlf(heads, dialect),
        ..Schema::new(dialect, 1)
    })
}

/// `csv` if the samples are well-formed rows of one width in it, or else the dialect in which they are.
fn best_dialect(heads: &[Head], csv: Dialect, table: &TableSpec) -> Result<Dialect> {
    let fits = |dialect: &Dialect| {
        let mut widths =
            heads.iter().map(|head| dialect.common_width(head.text(), head.is_whole()));
        widths.next().flatten().is_some_and(|first| widths.all(|width| width == Some(first)))
    };
    if !heads.iter().any(|head| head.text().contains(&b'\\')) || fits(&csv) {
        return Ok(csv);
    }
    let values = |dialect: Dialect| {
        let rows = heads.iter().flat_map(move |head| head.rows(dialect, false));
        rows.map(move |row| dialect.values(row, None))
    };
    let fitting: Vec<_> = csv.alternatives().filter(fits).collect();
    let Some(&first) = fitting.first() else { return Ok(csv) };
    // If stray quotes alone keep `csv` from fitting, the backslashes may be those of Windows paths.
    let plain = Dialect::new(csv.delimiter, false);
    if first.name.has_escapes() && fits(&plain) && values(plain).ne(values(first)) {
        let error = RowError::EscapesOrText { dialect: first.name, role: table.role };
        return Err(error.at(heads[0].reader.origin().into()));
    }
    if fitting.iter().all(|&other| values(other).eq(values(first))) {
        return Ok(first);
    }
    let candidates = fitting.iter().map(|dialect| dialect.name).collect();
    Err(RowError::AmbiguousDialect { candidates, role: table.role }
        .at(heads[0].reader.origin().into()))
}

/// Whether the samples have several rows, which all end in CRLF.
fn ends_in_crlf(heads: &[Head], dialect: Dialect) -> bool {
    let mut ends = Vec::new();
    for head in heads {
        let mut rows = dialect.split_rows(head.text());
        // A last row without a line end shows nothing.
        rows.pop_if(|_| head.is_whole() && head.reader.added_newline());
        ends.extend(rows.iter().map(|row| row.ends_with(b"\r\n")));
    }
    heads.iter().map(Head::len).sum::<usize>() > 1 && !ends.is_empty() && !ends.contains(&false)
}

/// The number of delimiters at a row's end that start no field.
///
/// It is the number at the end of the header, provided that no row has data after the last name.
/// With `--trailing-delimiter` it is at least 1.
fn trailing_delimiters(schema: &Schema, rows: &[&[u8]], table: &TableSpec) -> usize {
    let dialect = schema.dialect;
    if table.verbatim || !matches!(dialect.delimiter, Delimiter::Byte(_) | Delimiter::Bytes(..)) {
        return 0;
    }
    let header = schema.header_row.as_deref().unwrap_or_default();
    let in_header = dialect.trailing_delimiters(header);
    let filled = |row: &[u8]| width_of(dialect, dialect.without_trailing(row));
    match (table.trailing, &table.columns, table.fields) {
        (true, ..) => in_header.max(1),
        (_, None, None)
            if in_header > 0 && rows.iter().all(|row| filled(row) <= filled(header)) =>
        {
            in_header
        }
        _ => 0,
    }
}
