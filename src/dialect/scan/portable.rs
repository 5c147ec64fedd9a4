//! The scan loop that all processors share, its results, and its primitives without SIMD.

use crate::dialect::delimiter::{Delimiter, MAX_DELIMITER_BYTES};
use crate::dialect::syntax::Dialect;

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
    /// Whether some field may need decoding: the text has a quote or a backslash that is special.
    pub quotes: bool,
    /// Whether a newline lies inside quotes or is escaped.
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

/// The bytes of a word that a backslash escapes. `carry` is 1 if the word's first byte is escaped,
/// and is left so for the next word.
///
/// In a run of backslashes, every other one escapes. Subtracting the run's bits from a pattern of
/// alternating bits flips that pattern just in the runs that start at an even place.
#[inline(always)]
fn escaped_bytes(backslashes: u64, carry: &mut u64) -> u64 {
    const ODD: u64 = 0xaaaa_aaaa_aaaa_aaaa;
    let unescaped = backslashes & !*carry;
    let escapes_and_ends = ((unescaped << 1 | ODD).wrapping_sub(unescaped)) ^ ODD;
    let escaped = escapes_and_ends ^ (backslashes | *carry);
    *carry = (escapes_and_ends & backslashes) >> 63;
    escaped
}

/// The state of the search for a delimiter of several bytes.
#[derive(Default)]
struct DelimiterSearch {
    /// For each prefix of the delimiter, 1 if the word before ends in it.
    prefixes: [u64; MAX_DELIMITER_BYTES],
    /// The places in this word at which a delimiter would overlap one of the word before.
    blocked: u64,
}

impl DelimiterSearch {
    /// The last byte of each delimiter in a word. `places_of` gives the mask of a byte.
    #[inline(always)]
    fn ends(&mut self, delimiter: &[u8], places_of: impl Fn(u8) -> u64) -> u64 {
        let mut ends = places_of(delimiter[0]);
        for (carry, &byte) in self.prefixes.iter_mut().zip(&delimiter[1..]) {
            ends = (ends << 1 | std::mem::replace(carry, ends >> 63)) & places_of(byte);
        }
        // The places behind these ends at which another delimiter would overlap.
        let behind = |ends: u64| {
            (1..delimiter.len()).fold(0, |bits, shift| bits | u128::from(ends) << shift)
        };
        ends &= !self.blocked;
        while let overlapping @ 1.. = ends & behind(ends) as u64 {
            ends ^= overlapping & overlapping.wrapping_neg();
        }
        self.blocked = (behind(ends) >> WORD) as u64;
        ends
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
    // Plain CSV gets a copy of the loop without the work for escapes and long delimiters.
    if dialect.name.is_csv() && dialect.delimiter.bytes().len() == 1 {
        scan_words::<false>(text, dialect, marks, equal, spread)
    } else {
        scan_words::<true>(text, dialect, marks, equal, spread)
    }
}

#[inline(always)]
fn scan_words<const GENERAL: bool>(
    text: &[u8],
    dialect: Dialect,
    marks: &mut Marks,
    equal: impl Fn(&[u8; WORD], u8) -> u64,
    spread: impl Fn(u64, u32, &mut [u32; WORD]),
) -> ScanSummary {
    let (delimiter, all_bytes) = (dialect.delimiter.first(), dialect.delimiter.bytes());
    let (mut search, mut escape_carry) = (DelimiterSearch::default(), 0);
    let runs = dialect.delimiter == Delimiter::Whitespace;
    let (words, remainder) = text.as_chunks::<WORD>();
    // A filler that is no part of the delimiter, and no newline or quote.
    let mut last = [(0..9).find(|byte| !all_bytes.contains(byte)).unwrap_or(0); WORD];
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
                let mut quotes = if dialect.quotes { equal(word, b'"') } else { 0 };
                let mut unescaped = u64::MAX;
                if GENERAL && !dialect.name.is_csv() {
                    let backslashes = equal(word, b'\\');
                    let escaped = escaped_bytes(backslashes, &mut escape_carry);
                    quotes &= !escaped;
                    if dialect.name.has_escapes() {
                        found.quotes |= backslashes != 0;
                        found.quoted_newline |= newlines & escaped != 0;
                        unescaped = !escaped;
                        newlines &= unescaped;
                    }
                }
                let mut separators = newlines
                    | if GENERAL && all_bytes.len() > 1 {
                        search.ends(all_bytes, |byte| equal(word, byte) & unescaped)
                    } else {
                        equal(word, delimiter) & unescaped
                    };
                let mut repeats = 0;
                if runs {
                    separators |= equal(word, b'\t');
                    repeats = (separators << 1 | after_separator) & !newlines;
                    after_separator = separators >> 63;
                }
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
