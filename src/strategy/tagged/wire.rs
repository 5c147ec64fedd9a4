//! The tagged text format: `KEY⇥TAG⇥PAYLOAD`. docs/formats.md describes it.
//!
//! A key is written in *hex letters*: hexadecimal with the digits a to p. Everything that can
//! follow it starts with a decimal digit. All collations agree on the order of those, even one that
//! ignores case and tabs.

use memchr::{memchr, memchr3};

use crate::base::{Buffer, Piece, Side};

/// The tag of a schema record, which is also the first byte of its key.
pub const SCHEMA_TAG: u8 = b'0';
/// The first byte of the made-up key of a row that has none.
pub const KEYLESS: u8 = b'1';

/// The byte that starts an escape in a payload.
const ESCAPE: u8 = 0x10;

/// The tag of a side's rows. Right rows sort first, so that under a secondary sort the left rows
/// can stream past them.
pub fn tag_of(side: Side) -> u8 {
    [b'2', b'1'][side]
}

/// The side that `tag` stands for, if it is a row's tag.
#[inline(always)]
pub fn side_of(tag: &[u8]) -> Option<Side> {
    let is_left = tag == b"2";
    (is_left | (tag == b"1")).then_some(if is_left { Side::Left } else { Side::Right })
}

/// Appends `key` as two hex letters for each byte, which keeps the order of keys.
#[inline(always)]
pub fn write_hex_letters(key: Piece, out: &mut Buffer) {
    let room = out.room(2 * key.len() + 2 * Piece::WORD);
    let write_word = |word: [u8; Piece::WORD], to: &mut [u8]| {
        let letters = word.map(|byte| [b'a' + (byte >> 4), b'a' + (byte & 0xf)]);
        to[..2 * Piece::WORD].copy_from_slice(letters.as_flattened());
    };
    write_word(key.word().to_le_bytes(), room);
    for (index, chunk) in key.bytes().chunks(Piece::WORD).enumerate().skip(1) {
        write_word(Piece::new(chunk).word().to_le_bytes(), &mut room[2 * Piece::WORD * index..]);
    }
    out.advance(2 * key.len());
}

/// Returns what [`write_hex_letters`] would append.
pub fn to_hex_letters(key: &[u8]) -> Vec<u8> {
    let mut letters = Buffer::default();
    write_hex_letters(Piece::new(key), &mut letters);
    letters.bytes().to_vec()
}

/// The bytes that `letters` stand for.
pub fn from_hex_letters(letters: &[u8]) -> Vec<u8> {
    let pairs = letters.as_chunks().0.iter();
    pairs.map(|[high, low]| high.wrapping_sub(b'a') << 4 | low.wrapping_sub(b'a') & 0xf).collect()
}

/// Whether `text` has the byte that starts an escape.
pub fn holds_escape(text: &[u8]) -> bool {
    memchr(ESCAPE, text).is_some()
}

/// Appends `payload`, with escapes for the bytes at which Hadoop or `sort` would cut it.
pub fn escape(mut payload: &[u8], out: &mut Buffer) {
    while let Some(at) = memchr3(b'\n', b'\r', ESCAPE, payload) {
        out.extend(&payload[..at]);
        out.extend(&[ESCAPE, payload[at] + b'@']);
        payload = &payload[at + 1..];
    }
    out.extend(payload);
}

/// Appends the bytes that [`escape`] made `payload` from.
pub fn unescape(mut payload: &[u8], out: &mut Buffer) {
    while let Some(at) = memchr(ESCAPE, payload).filter(|at| at + 1 < payload.len()) {
        out.extend(&payload[..at]);
        out.push(payload[at + 1].wrapping_sub(b'@'));
        payload = &payload[at + 2..];
    }
    out.extend(payload);
}
