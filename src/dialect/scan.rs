//! Finds every field of a block, 64 bytes at a time.
//!
//! Each kind of byte becomes a bit mask. Backslashes turn into a mask of what they escape, and
//! quotes into a mask of what they enclose. The separators that remain are written out as offsets.
//! Only the comparing and the writing out differ between processors.

mod portable;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod x86;

use super::syntax::Dialect;
pub use portable::{MAX_FIELDS, Marks, ScanSummary};
use portable::{equal_bytes, scan_with, spread_bits};

/// An implementation of the scan that this processor can run. The default is the fastest.
#[derive(Clone, Copy, Debug)]
pub struct Scanner(Instructions);

#[derive(Clone, Copy, Debug)]
enum Instructions {
    Portable,
    #[cfg(target_arch = "x86_64")]
    X86(x86::Level),
}

impl Scanner {
    /// Every scanner that runs here, the portable one first and the fastest last.
    pub fn available() -> impl Iterator<Item = Self> {
        let all = std::iter::once(Instructions::Portable);
        #[cfg(target_arch = "x86_64")]
        let all = all.chain(x86::Level::available().map(Instructions::X86));
        all.map(Self)
    }

    /// Fills `marks` with the field boundaries of `text`, which must start at the start of a row
    /// and be shorter than 4 GiB.
    pub fn scan(self, text: &[u8], dialect: Dialect, marks: &mut Marks) -> ScanSummary {
        match self.0 {
            Instructions::Portable => scan_with(text, dialect, marks, equal_bytes, spread_bits),
            #[cfg(target_arch = "x86_64")]
            Instructions::X86(level) => level.scan(text, dialect, marks),
        }
    }
}

impl Default for Scanner {
    fn default() -> Self {
        Self::available().last().unwrap_or(Self(Instructions::Portable))
    }
}
