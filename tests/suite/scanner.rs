//! Blocks, the scanner and the row index against csv-core.

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};
use mrjoin::dialect::{Delimiter, Dialect, Scanner};
use mrjoin::format::text::{Block, BlockReader, RowIndex, RowRules};
use mrjoin::schema::Schema;
use proptest::prelude::*;

use crate::sandbox::seeded;

pub type Table = Vec<Vec<Vec<u8>>>;

/// csv-core's rows for text that ends in a newline, or `None` if a quote is left open.
pub fn parse(mut text: &[u8], delimiter: u8, quotes: bool) -> Option<Table> {
    let mut reader = ReaderBuilder::new()
        .delimiter(delimiter)
        .quoting(quotes)
        .terminator(Terminator::Any(b'\n'))
        .build();
    let (mut table, mut row, mut field) = (Vec::new(), Vec::new(), vec![0; text.len()]);
    while !text.is_empty() {
        let (result, read, written) = reader.read_field(text, &mut field);
        let ReadFieldResult::Field { record_end } = result else {
            return text.iter().all(|&byte| byte == b'\n').then_some(table);
        };
        text = &text[read..];
        row.push(field[..written].to_vec());
        if record_end {
            table.push(std::mem::take(&mut row));
        }
    }
    Some(table)
}

/// Our rows, with each field as written, padded to `width`.
fn scan(
    text: &[u8],
    dialect: Dialect,
    width: usize,
    block_bytes: usize,
    scanner: Scanner,
) -> Option<Table> {
    let schema = Schema { verbatim: true, ..Schema::new(dialect, width) };
    let mut reader =
        BlockReader::new("text", Box::new(std::io::Cursor::new(text.to_vec())), block_bytes);
    let (mut block, mut index, mut table) = (Block::default(), RowIndex::default(), Table::new());
    while reader.next_block(&schema, &mut block).ok()? {
        index.build(&mut block, &schema, &RowRules { scanner, ..RowRules::default() }).unwrap();
        let rows = index.rows(&block);
        table.extend((0..rows.len()).map(|row| {
            (0..width).map(|field| rows.field(row, field).bytes().to_vec()).collect::<Vec<_>>()
        }));
    }
    Some(table)
}

fn text() -> impl Strategy<Value = Vec<u8>> {
    let pieces = vec![
        ",",
        ",",
        "\n",
        "\"",
        "\"\"",
        ",\"",
        "\",",
        "a",
        "bc",
        "\r",
        " ",
        "\0",
        "0123456789abcdefghijklmnopqrstuvwxyz",
        ",,,,,,,,,,,,,,,,,,,,",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..80)
        .prop_map(|pieces| (pieces.concat() + "\n").into_bytes())
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn every_scanner_finds_the_fields_that_csv_core_finds(
        text in text(),
        delimiter in prop::sample::select(b",,,\0".to_vec()),
        quotes in prop::bool::weighted(0.8),
        block_bytes in prop::sample::select(vec![1, 7, 64, 200, 1 << 16]),
    ) {
        let expected = parse(&text, delimiter, quotes);
        let width = expected.iter().flatten().map(Vec::len).max().unwrap_or(text.len());
        // csv-core drops empty lines, and does not pad.
        let comparable = |mut table: Table| {
            table.retain(|row| row.iter().any(|field| !field.is_empty()));
            table.iter_mut().for_each(|row| row.resize(width, Vec::new()));
            table
        };
        let unquote = |field: &Vec<u8>| parse(&[field, &[delimiter][..], b"\n"].concat(), delimiter, quotes).unwrap()[0][0].clone();
        for scanner in Scanner::available() {
            let written = scan(&text, Dialect::new(Delimiter::Byte(delimiter), quotes), width, block_bytes, scanner);
            let values = written.map(|table| table.iter().map(|row| row.iter().map(unquote).collect()).collect());
            prop_assert_eq!(values.map(comparable), expected.clone().map(comparable), "{:?}", scanner);
        }
    }
}
