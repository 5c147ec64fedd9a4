//! Finds a record delimiter by which a job's mappers can read many rows at once.

use std::collections::HashMap;

use super::Join;
use super::input::Input;
use crate::source::split_blocks;
use crate::streaming::JobConf;

/// Leaves `conf` as it is where the inputs do not allow blocks.
pub fn read_in_blocks(read: &[&Input], joins: &[Join], conf: &mut JobConf) {
    let files = || {
        read.iter()
            .flat_map(|input| input.listing.files.iter().zip(input.listing.sizes.iter().copied()))
    };
    let has_titles = joins[0].spec.sides.iter().any(|side| side.table.skip_rows > 0);
    let is_possible = !has_titles
        && files().all(|(file, size)| file.codec().is_none() && !(1..4096).contains(&size));
    let Some(sizes) = split_blocks::encode_sizes(files()).filter(|_| is_possible) else { return };
    let heads: Vec<_> =
        read.iter().map(|input| (input.sample.head.as_slice(), input.sample.rows)).collect();
    if let Some(ending) = row_ending(&heads) {
        conf.set("stream.map.input", "rawbytes");
        conf.set("textinputformat.record.delimiter", ending);
        conf.set(split_blocks::SIZES, sizes);
    }
}

/// For each ending in a head: how often it was seen, where last, and the longest gap.
type Sightings<'a> = HashMap<&'a [u8], (usize, usize, usize), ahash::RandomState>;

/// The end of a row that comes steadily in each of `heads`, and leaves the fewest records of
/// them all. Each head comes with its side's number of rows.
fn row_ending(heads: &[(&[u8], u64)]) -> Option<String> {
    const LONGEST: usize = 20;
    /// An ending that is rarer in the sample may be absent from whole splits.
    const LEAST_SEEN: usize = 16;
    let rows: Vec<Vec<&[u8]>> = heads
        .iter()
        .map(|(head, _)| head.split_inclusive(|&byte| byte == b'\n').collect())
        .collect();
    let mut seen: Vec<Sightings> = vec![HashMap::default(); heads.len()];
    for (rows, seen) in rows.iter().zip(&mut seen) {
        for len in 2..=LONGEST {
            for (number, ending) in rows
                .iter()
                .enumerate()
                .filter_map(|(number, row)| Some((number, &row[row.len().checked_sub(len)?..])))
            {
                let (count, last, gap) = seen.entry(ending).or_default();
                (*count, *gap, *last) = (*count + 1, (*gap).max(number - *last), number);
            }
            let before = seen.len();
            seen.retain(|_, (count, ..)| *count >= LEAST_SEEN);
            if before == seen.len() && !seen.keys().any(|ending| ending.len() == len) {
                break;
            }
        }
    }
    let records = |ending: &[u8]| -> Option<u64> {
        let of_head =
            |((seen, rows), (_, total)): ((&HashMap<&[u8], _, _>, &Vec<_>), &(_, u64))| {
                let &(count, last, gap): &(usize, usize, usize) = seen.get(ending)?;
                (gap.max(rows.len() - last) * count <= 12 * rows.len())
                    .then(|| total * count as u64 / rows.len() as u64)
            };
        seen.iter().zip(&rows).zip(heads).map(of_head).sum()
    };
    // It must survive XML and Hadoop's `${}`, and not start with what XML or a reader might trim.
    let is_safe = |ending: &[u8]| {
        ending[0].is_ascii_graphic()
            && ending
                .iter()
                .all(|byte| (byte.is_ascii_graphic() || b" \t\n".contains(byte)) && *byte != b'$')
    };
    let (records, ending) = seen[0]
        .keys()
        .filter(|ending| is_safe(ending) && ending.len() > 3)
        .filter_map(|ending| Some((records(ending)?, *ending)))
        .min()?;
    (records <= heads.iter().map(|(_, rows)| rows).sum::<u64>() / 4)
        .then(|| String::from_utf8_lossy(ending).into())
}
