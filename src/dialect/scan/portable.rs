//! The scan loop that all processors share, its results, and its primitives without SIMD.

use crate::dialect::delimiter::Delimiter;
use crate::dialect::quoting::Dialect;

/// The most fields that a row may have.
pub const MAX_FIELDS: usize = 100_000;

/// The bytes that are scanned at once, one for each bit of a mask.
pub const WORD: usize = u64::BITS as usize;

/// The field boundaries of a text: zero, then the offset just past each delimiter and newline
/// outside quotes.
///
/// A row with more than [`MAX_FIELDS`] fields may lack its later offsets, which would take four
/// times the row's size.
#[derive(Debug, Default)]
pub struct Marks {
    store: Vec<u32>,
    len: usize,
}

impl Marks {
    /// The boundaries from the last scan, ascending.
    pub fn offsets(&self) -> &[u32] {
        &self.store[..self.len]
    }
}

/// What a scan saw besides boundaries. It lets the caller skip work that the text does not need.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScanSummary {
    /// The number of newlines outside quotes.
    pub rows: usize,
    /// The number of CR bytes, inside quotes or not.
    pub carriage_returns: usize,
    /// Whether the text has a quote character. Always false in a dialect without quoting.
    pub quotes: bool,
    /// Whether a newline lies inside quotes.
    pub quoted_newline: bool,
}

/// The quoting state that carries over from one word to the next.
struct QuoteState {
    /// All ones inside quotes, else zero.
    inside: u64,
    /// One where a quote in the next byte would open a field or follow a closing quote.
    may_open: u64,
}

impl QuoteState {
    /// The bytes of a word that are inside quotes.
    ///
    /// Quotes are first taken to alternate. One that would then open in the middle of a
    /// field is plain text: it is dropped, and the rest are paired again.
    #[inline(always)]
    fn enclosed(&mut self, mut quotes: u64, separators: u64) -> u64 {
        loop {
            let inside = prefix_xor(quotes) ^ self.inside;
            let before_opening = separators | (quotes & !inside);
            let plain = quotes & inside & !(before_opening << 1 | self.may_open);
            if plain == 0 {
                self.inside = ((inside as i64) >> 63) as u64;
                self.may_open = before_opening >> 63;
                return inside;
            }
            quotes ^= plain & plain.wrapping_neg();
        }
    }
}

/// Sets each bit to the parity of the bits up to and including it.
#[inline(always)]
fn prefix_xor(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
}

/// Scans `text` with a processor's own versions of [`equal_bytes`] and [`spread_bits`].
#[inline(always)]
pub fn scan_with(
    text: &[u8],
    dialect: Dialect,
    marks: &mut Marks,
    equal: impl Fn(&[u8; WORD], u8) -> u64,
    spread: impl Fn(u64, u32, &mut [u32; WORD]),
) -> ScanSummary {
    let delimiter = dialect.delimiter.written();
    let runs = dialect.delimiter == Delimiter::Whitespace;
    let (words, remainder) = text.as_chunks::<WORD>();
    // A filler that is no delimiter, newline or quote.
    let mut last = [if delimiter == 0 { 1 } else { 0 }; WORD];
    last[..remainder.len()].copy_from_slice(remainder);

    let mut found = ScanSummary::default();
    let mut state = QuoteState { inside: 0, may_open: 1 };
    let mut after_separator = 1;
    let (mut count, mut base, mut count_at_newline) = (1, 1, 1);
    for words in [words, &[last]] {
        // Room is made for a stretch at a time, to keep the inner loop free of calls.
        for stretch in words.chunks(WORD) {
            let wanted = count + stretch.len() * WORD;
            if marks.store.len() < wanted {
                marks.store.resize(wanted, 0);
            }
            let store = marks.store.as_mut_slice();
            let (count_before, rows_before) = (count, found.rows);
            for word in stretch {
                let mut newlines = equal(word, b'\n');
                let mut separators = equal(word, delimiter) | newlines;
                let mut repeats = 0;
                if runs {
                    separators |= equal(word, b'\t');
                    repeats = (separators << 1 | after_separator) & !newlines;
                    after_separator = separators >> 63;
                }
                let quotes = if dialect.quotes { equal(word, b'"') } else { 0 };
                if quotes | state.inside == 0 {
                    state.may_open = separators >> 63;
                } else {
                    let inside = state.enclosed(quotes, separators);
                    found.quotes = true;
                    found.quoted_newline |= newlines & inside != 0;
                    newlines &= !inside;
                    separators &= !inside;
                }
                separators &= !repeats;
                found.rows += newlines.count_ones() as usize;
                found.carriage_returns += equal(word, b'\r').count_ones() as usize;
                spread(separators, base, store[count..].first_chunk_mut().expect("room was made"));
                count += separators.count_ones() as usize;
                base += WORD as u32;
            }
            if found.rows > rows_before {
                count_at_newline = count;
            } else if count_before - count_at_newline > MAX_FIELDS {
                count = count_before;
            }
        }
    }
    marks.len = count;
    found
}

/// A bit for each byte of `word` that equals `byte`, with integer arithmetic alone.
#[inline(always)]
pub fn equal_bytes(word: &[u8; WORD], byte: u8) -> u64 {
    const ONES: u64 = u64::MAX / 0xff;
    const LOW_BITS: u64 = ONES * 0x7f;
    const GATHER: u64 = 0x0002_0408_1020_4081;
    word.as_chunks::<8>().0.iter().enumerate().fold(0, |mask, (index, eight)| {
        let differences = u64::from_le_bytes(*eight) ^ (ONES * u64::from(byte));
        let high_bits = !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS);
        mask | (high_bits.wrapping_mul(GATHER) >> 56) << (8 * index)
    })
}

/// Writes `base` plus the place of each set bit, in fixed groups so that few branches depend
/// on their number. Entries past the last bit hold rubbish.
#[inline(always)]
pub fn spread_bits(mut bits: u64, base: u32, out: &mut [u32; WORD]) {
    for group in out.as_chunks_mut::<4>().0 {
        for slot in group {
            *slot = base + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
}
