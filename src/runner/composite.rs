//! CompositeInputFormat: a merge of sorted tables before the mapper.

use anyhow::Result;

use super::collect::Collect;
use super::line_records::LineRecords;
use crate::streaming::{JoinExpression, JoinOperation};

/// One table, with the record that comes next.
struct Table<'a> {
    records: LineRecords<'a>,
    next: Option<(Vec<u8>, Vec<u8>)>,
}

impl Table<'_> {
    fn advance(&mut self) -> Result<Option<Vec<u8>>> {
        let value = self.next.take().map(|(_, value)| value);
        self.records.next_pair(|key, value| {
            self.next = Some((key.into(), value.into()));
            Ok(())
        })?;
        Ok(value)
    }
}

/// Merges the tables in `readers` by key, and gives `collect` each key with its tuples. Like
/// Hadoop, this holds a key's values in memory and does not check the order.
pub fn join(
    expression: &JoinExpression,
    readers: Vec<LineRecords>,
    collect: &mut Collect,
) -> Result<()> {
    let mut tables: Vec<_> =
        readers.into_iter().map(|records| Table { records, next: None }).collect();
    tables.iter_mut().try_for_each(|table| table.advance().map(drop))?;
    while let Some(key) =
        tables.iter().filter_map(|table| Some(&table.next.as_ref()?.0)).min().cloned()
    {
        let mut groups = vec![Vec::new(); tables.len()];
        for (table, group) in tables.iter_mut().zip(&mut groups) {
            while table.next.as_ref().is_some_and(|(next, _)| *next == key) {
                group.extend(table.advance()?);
            }
        }
        match expression.operation {
            JoinOperation::Override => {
                let rightmost = groups.iter().rfind(|group| !group.is_empty());
                rightmost.into_iter().flatten().try_for_each(|value| collect(&key, value))?;
            }
            JoinOperation::Inner if groups.iter().any(Vec::is_empty) => {}
            _ => write_tuples(&groups, &mut b"[".to_vec(), &mut |tuple| collect(&key, tuple))?,
        }
    }
    Ok(())
}

/// Completes `tuple` with each combination of the groups' values, the rightmost changing fastest.
fn write_tuples(
    groups: &[Vec<Vec<u8>>],
    tuple: &mut Vec<u8>,
    write: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let Some((group, later)) = groups.split_first() else { return write(tuple) };
    let start = tuple.len();
    for value in group.iter().map(Vec::as_slice).chain(group.is_empty().then_some(&b""[..])) {
        tuple.truncate(start);
        tuple.extend(value);
        tuple.push(if later.is_empty() { b']' } else { b',' });
        write_tuples(later, tuple, write)?;
    }
    Ok(())
}
