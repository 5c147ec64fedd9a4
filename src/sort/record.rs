//! The record that is sorted, and its layout in buffers and run files.

/// A key with its value. It is stored as two 32-bit lengths, the sequence number, the key and the
/// value.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// The bytes that the [`Order`](super::order::Order) compares.
    pub key: &'a [u8],
    /// The bytes that travel with the key.
    pub value: &'a [u8],
    /// The sequence number, which orders records with equal keys.
    pub tie: u64,
}

impl<'a> Record<'a> {
    const HEADER: usize = 16;

    /// The bytes that the record takes in a buffer or a run.
    #[inline]
    pub fn stored_len(self) -> usize {
        Self::HEADER + self.key.len() + self.value.len()
    }

    /// Appends the stored form to `out`.
    #[inline]
    pub(super) fn store(self, out: &mut Vec<u8>) {
        let header =
            self.key.len() as u128 | (self.value.len() as u128) << 32 | u128::from(self.tie) << 64;
        out.extend_from_slice(&header.to_le_bytes());
        out.extend_from_slice(self.key);
        out.extend_from_slice(self.value);
    }

    /// Reads the record at the start of `stored`. The error says how many bytes that needs.
    #[inline(always)]
    pub(super) fn load(stored: &'a [u8]) -> Result<Self, usize> {
        let (header, rest) = stored.split_first_chunk().ok_or(Self::HEADER)?;
        let header = u128::from_le_bytes(*header);
        let (key_len, value_len) = (header as u32 as usize, (header >> 32) as u32 as usize);
        let (key, value) = rest
            .get(..key_len + value_len)
            .ok_or(Self::HEADER + key_len + value_len)?
            .split_at(key_len);
        Ok(Self { key, value, tie: (header >> 64) as u64 })
    }
}
