//! Formats records as text, and buffers that text on its way out.

use anyhow::Result;

use crate::format::seqfile::{Kinds, Writable};

/// How records are printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// As `hadoop fs -text` prints them.
    #[default]
    Text,
    /// With a BytesWritable as its own bytes.
    Raw,
    /// The values' bytes, without keys or line ends.
    Values,
}

impl Style {
    /// Appends one record to `out`.
    #[inline]
    pub(super) fn print(
        self,
        [key_kind, value_kind]: Kinds,
        key: &[u8],
        value: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let display = if self == Self::Text { Writable::display } else { Writable::display_raw };
        if self == Self::Values {
            return if value_kind == Writable::Other { Writable::Text } else { value_kind }
                .display_raw(value, out);
        }
        display(key_kind, key, out)?;
        out.push(b'\t');
        display(value_kind, value, out)?;
        out.push(b'\n');
        Ok(())
    }
}

/// The function that writes printed bytes, usually to stdout.
pub type Output<'a> = dyn FnMut(&[u8]) -> Result<()> + 'a;

/// Writes and clears `pending` once it is large enough to be worth a system call.
#[inline]
pub(super) fn flush_if_full(pending: &mut Vec<u8>, print: &mut Output) -> Result<()> {
    if pending.len() >= 128 << 10 {
        print(pending)?;
        pending.clear();
    }
    Ok(())
}
