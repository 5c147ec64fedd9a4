//! Byte buffers that copy short pieces as moves of a fixed size.
//!
//! A `memcpy` call for a 10-byte field costs more than the field, and its branches on the
//! length mispredict. Copying too much and then ignoring the excess costs neither.

use std::cmp::Ordering;

use super::memory::LONG_BYTES;

/// The size of a segment's length prefix. A *segment* is bytes with their 32-bit length in front.
const PREFIX: usize = size_of::<u32>();

/// A byte slice that also knows the bytes behind it, so that a fixed-size read may overrun its end.
#[derive(Clone, Copy, Debug)]
pub struct Piece<'a> {
    /// The piece and whatever follows it in its buffer. It is at least `len` long.
    onward: &'a [u8],
    len: usize,
}

impl<'a> Piece<'a> {
    /// The most bytes that [`Piece::word`] covers.
    pub const WORD: usize = size_of::<u128>();

    /// A piece with nothing readable behind it, which takes the slower paths if it is short.
    #[inline(always)]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { onward: bytes, len: bytes.len() }
    }

    /// The `len` bytes of `data` from `start` on. The rest of `data` may be overread.
    #[inline(always)]
    pub fn within(data: &'a [u8], start: usize, len: usize) -> Self {
        Self { onward: &data[start..], len }
    }

    /// The length in bytes, without what follows.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether the length is zero.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The piece as an ordinary slice.
    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.onward[..self.len]
    }

    /// The first 16 bytes as a little-endian number, with zeros past the piece's end.
    #[inline(always)]
    pub fn word(self) -> u128 {
        static MASKS: [u128; Piece::WORD + 1] = {
            let mut masks = [u128::MAX; Piece::WORD + 1];
            let mut len = 0;
            while len < Piece::WORD {
                masks[len] = (1 << (8 * len)) - 1;
                len += 1;
            }
            masks
        };
        match self.onward.first_chunk() {
            Some(chunk) => u128::from_le_bytes(*chunk) & MASKS[self.len.min(Self::WORD)],
            None => word_at_buffer_end(self.bytes()),
        }
    }

    /// Whether the bytes are equal. Short pieces are compared as one word.
    #[inline(always)]
    pub fn equals(self, other: Piece<'_>) -> bool {
        if self.len <= Self::WORD {
            (self.len == other.len) & (self.word() == other.word())
        } else {
            self.bytes() == other.bytes()
        }
    }

    /// Compares the bytes lexicographically. Short pieces are compared as one word.
    #[inline(always)]
    pub fn compare(self, other: Piece<'_>) -> Ordering {
        if self.len.max(other.len) > Self::WORD {
            return self.bytes().cmp(other.bytes());
        }
        (self.word().swap_bytes(), self.len).cmp(&(other.word().swap_bytes(), other.len))
    }

    /// Whether `byte` occurs in the piece. `byte` must not be NUL.
    #[inline(always)]
    pub fn contains(self, byte: u8) -> bool {
        const ONES: u128 = u128::MAX / 0xff;
        if self.len > Self::WORD {
            return memchr::memchr(byte, self.bytes()).is_some();
        }
        let differences = self.word() ^ (ONES * u128::from(byte));
        differences.wrapping_sub(ONES) & !differences & (ONES << 7) != 0
    }

    /// Copies the piece to the start of `to`, and may overwrite up to `N` bytes there.
    #[inline(always)]
    pub fn copy_to<const N: usize>(self, to: &mut [u8]) {
        match (self.onward.first_chunk::<N>(), to.first_chunk_mut::<N>()) {
            (Some(from), Some(to)) if self.len <= N => *to = *from,
            _ => copy_exactly(self.bytes(), to),
        }
    }

    /// Removes and returns a leading segment that has its length in front.
    #[inline(always)]
    pub fn take_segment(&mut self) -> Piece<'a> {
        let (prefix, after) = self.onward.split_first_chunk().expect("a length prefix");
        let len = u32::from_le_bytes(*prefix) as usize;
        *self = Self { onward: &after[len..], len: self.len - PREFIX - len };
        Self { onward: after, len }
    }
}

#[cold]
fn word_at_buffer_end(bytes: &[u8]) -> u128 {
    let mut word = [0; Piece::WORD];
    word[..bytes.len()].copy_from_slice(bytes);
    u128::from_le_bytes(word)
}

/// A growable byte buffer that keeps initialised slack behind its content for fixed-size moves.
#[derive(Clone, Debug, Default)]
pub struct Buffer {
    /// The content, then slack.
    store: Vec<u8>,
    len: usize,
}

impl Buffer {
    /// The size of one fixed move.
    const MOVE: usize = 64;

    /// The length of the content in bytes.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there is no content.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The content, without the slack.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        &self.store[..self.len]
    }

    /// The content, for changes in place.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.store[..self.len]
    }

    /// The content and its slack, to make [`Piece`]s from.
    #[inline(always)]
    pub fn padded(&self) -> &[u8] {
        &self.store
    }

    /// The content as a piece that may overread into the slack.
    #[inline(always)]
    pub fn piece(&self) -> Piece<'_> {
        Piece { onward: &self.store, len: self.len }
    }

    /// Removes the content and keeps the memory.
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Removes the content, and frees the memory if a long row has made it large.
    pub fn reset(&mut self) {
        if self.len > LONG_BYTES { *self = Self::default() } else { self.clear() }
    }

    /// Removes the first `len` bytes of the content, and frees all memory that the rest does not need.
    pub fn discard_front(&mut self, len: usize) {
        self.store.truncate(self.len);
        self.store.drain(..len);
        self.store.shrink_to_fit();
        self.len -= len;
    }

    /// Shortens the content to at most `len` bytes.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// At least `wanted` writable bytes behind the content. Call [`Buffer::advance`] to keep them.
    #[inline(always)]
    pub fn room(&mut self, wanted: usize) -> &mut [u8] {
        if self.store.len() < self.len + wanted {
            self.grow(wanted);
        }
        &mut self.store[self.len..]
    }

    /// Adds the first `written` bytes of the last [`Buffer::room`] to the content.
    #[inline(always)]
    pub fn advance(&mut self, written: usize) {
        self.len += written;
    }

    /// Makes room for `wanted` more bytes. It zeroes little more than that, since zeroed memory is
    /// resident. `Vec` still doubles its capacity underneath.
    #[cold]
    fn grow(&mut self, wanted: usize) {
        self.store.resize(self.len + wanted + self.len / 8 + 4 * Self::MOVE, 0);
    }

    /// Appends one byte.
    #[inline(always)]
    pub fn push(&mut self, byte: u8) {
        self.room(1)[0] = byte;
        self.len += 1;
    }

    /// Appends a slice with an ordinary copy. [`Buffer::put`] is faster for short pieces.
    #[inline]
    pub fn extend(&mut self, bytes: &[u8]) {
        self.room(bytes.len())[..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    /// Appends a copy of a range of the content.
    pub fn extend_from_within(&mut self, range: std::ops::Range<usize>) {
        self.room(range.len());
        self.store.copy_within(range.clone(), self.len);
        self.len += range.len();
    }

    /// Appends a piece, with one fixed-size move if it is short.
    #[inline(always)]
    pub fn put(&mut self, piece: Piece<'_>) {
        piece.copy_to::<{ Self::MOVE }>(self.room(piece.len + Self::MOVE));
        self.len += piece.len;
    }

    /// Appends a line for each pair of pieces, with the first `gap` bytes of `between` in the middle.
    ///
    /// It stops at the first pair that fixed-size moves into the existing slack cannot handle, and
    /// returns that pair unwritten.
    #[inline(always)]
    pub fn put_short_lines<'a>(
        &mut self,
        pairs: &mut impl Iterator<Item = (Piece<'a>, Piece<'a>)>,
        (between, gap): ([u8; 8], usize),
    ) -> Option<(Piece<'a>, Piece<'a>)> {
        const MOVE: usize = Buffer::MOVE;
        let gap = gap.min(between.len());
        let capacity = self.store.len();
        let mut room = &mut self.store[self.len..];
        let stopped = loop {
            let Some((first, second)) = pairs.next() else { break None };
            let (true, Some(to), Some(first_bytes), Some(second_bytes)) = (
                first.len <= 2 * MOVE && second.len <= MOVE,
                room.first_chunk_mut::<{ 3 * MOVE + 9 }>(),
                first.onward.first_chunk::<{ 2 * MOVE }>(),
                second.onward.first_chunk::<MOVE>(),
            ) else {
                break Some((first, second));
            };
            to[..MOVE].copy_from_slice(&first_bytes[..MOVE]);
            if first.len > MOVE {
                to[MOVE..2 * MOVE].copy_from_slice(&first_bytes[MOVE..]);
            }
            to[first.len..][..between.len()].copy_from_slice(&between);
            let to = &mut to[first.len + gap..];
            to[..MOVE / 2].copy_from_slice(&second_bytes[..MOVE / 2]);
            if second.len > MOVE / 2 {
                to[MOVE / 2..MOVE].copy_from_slice(&second_bytes[MOVE / 2..]);
            }
            to[second.len] = b'\n';
            room = &mut room[first.len + gap + second.len + 1..];
        };
        self.len = capacity - room.len();
        stopped
    }

    /// Appends a piece with its length in front, for [`Piece::take_segment`] to read back.
    #[inline(always)]
    pub fn put_segment(&mut self, piece: Piece<'_>) {
        let room = self.room(PREFIX + piece.len + Self::MOVE);
        room[..PREFIX].copy_from_slice(&(piece.len as u32).to_le_bytes());
        piece.copy_to::<{ Self::MOVE }>(&mut room[PREFIX..]);
        self.len += PREFIX + piece.len;
    }

    /// Starts a segment whose length is not known yet. Returns the `start` for
    /// [`Buffer::close_segment`].
    #[inline(always)]
    pub fn open_segment(&mut self) -> usize {
        self.extend(&[0; PREFIX]);
        self.len
    }

    /// Ends the segment that was opened at `start`, by filling in its length.
    #[inline(always)]
    pub fn close_segment(&mut self, start: usize) {
        let len = (self.len - start) as u32;
        self.store[start - PREFIX..start].copy_from_slice(&len.to_le_bytes());
    }
}

/// The slow path of [`Piece::copy_to`]. If it were inlined, the compiler would fold the fixed-size
/// move into this `memcpy`.
#[inline(never)]
fn copy_exactly(from: &[u8], to: &mut [u8]) {
    to[..from.len()].copy_from_slice(from);
}
