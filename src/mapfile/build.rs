//! Builds a MapFile from delimited text in any order.

use anyhow::{Context as _, Result, ensure};

use super::storage::Storage;
use crate::base::{Side, excerpt, ordered, usage};
use crate::format::seqfile::{Header, Writable};
use crate::fs::Staging;
use crate::join::{Batch, BatchDecoder, Context, Count, Counts, Fields, JoinSpec};
use crate::sort::{ByteOrder, Sorter};
use crate::source::{FileSource, Source, key_of_cell, metadata_for};

/// The most memory that the sort gets. Larger runs are no faster.
const MAX_MEMORY: u64 = 1 << 30;

/// The delimited text from which a MapFile is built, and how its rows become records.
pub struct Text<'a> {
    /// The rows.
    pub source: FileSource,
    /// The options for reading them, as the right side of a join.
    pub spec: &'a JoinSpec,
    /// The class as which the keys are stored.
    pub key_kind: Writable,
    /// Whether the MapFile's metadata records the text's dialect, width and names.
    pub is_described: bool,
}

/// Sorts the rows by key and writes them as a MapFile. A record's value is its row without the key,
/// as it was written. In the returned counts, the output rows are the records.
pub fn build(text: Text, storage: Storage, staging: Staging, context: &Context) -> Result<Counts> {
    let Text { mut source, spec, key_kind, is_described } = text;
    let fields = Fields::find(spec, Side::Right, source.schema())?;
    ensure!(fields.key.len() == 1, usage("a MapFile has one key field"));
    let (key_field, dialect) = (fields.key[0], fields.schema.dialect);
    let decoder =
        BatchDecoder::of_fields(spec, &fields, fields.output.concat(), context).without_keys();
    let mut sorter = Sorter::new(&ByteOrder, context.memory.min(MAX_MEMORY) as usize);
    let mut counts = Counts::default();
    ordered::run(
        context.threads,
        |block| source.next_block(block),
        |(): &mut (), block, (batch, counts): &mut (Batch, Counts), _| {
            decoder.decode(block, batch).map(|own| *counts = own)
        },
        |(batch, more)| {
            let rows = batch.rows();
            counts += *more;
            counts[Count::OutputRows] += rows.len() as u64;
            batch.fragments().iter().enumerate().try_for_each(|(row, value)| {
                let (field, mut scratch) = (rows.field(row, key_field).bytes(), [0; 8]);
                let key = match dialect.name.is_csv() {
                    true => dialect.value(field),
                    false => key_of_cell(dialect.cell(field)),
                };
                let content = key_kind.parse(&key, &mut scratch).with_context(|| {
                    format!(
                        "{}: the key {} is no {}. Correct the row, or give another --key-type.",
                        rows.place(row),
                        excerpt(&key),
                        key_kind.name()
                    )
                })?;
                sorter.push(content, value.bytes())
            })
        },
    )?;

    let mut header = Header::new([key_kind, Writable::Text], storage.compression);
    if is_described {
        header.metadata = metadata_for(&fields.schema, key_field)?;
    }
    storage.write(staging, header, |writer| {
        sorter.finish(|record| writer.append(record.key, record.value))
    })?;
    Ok(counts)
}
