//! The scan with AVX2 and AVX-512.
//!
//! Invariant: a [`Level`] exists only where the processor has its instructions.
//! The portable scanner is the safe twin that the property tests compare these with.

use std::arch::x86_64::*;

use super::portable::{Marks, ScanSummary, WORD, scan_with, spread_bits};
use crate::dialect::syntax::Dialect;

/// The instruction set to scan with: AVX2, or AVX-512.
#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    avx512: bool,
}

impl Level {
    /// The levels that this processor supports, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let avx2 = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("popcnt");
        let avx512 = avx2
            && is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vbmi2");
        [avx2.then_some(Self { avx512: false }), avx512.then_some(Self { avx512: true })]
            .into_iter()
            .flatten()
    }

    /// Runs [`scan_with`] with this level's instructions.
    pub fn scan(self, text: &[u8], dialect: Dialect, marks: &mut Marks) -> ScanSummary {
        let scan = if self.avx512 { scan_avx512 } else { scan_avx2 };
        // SAFETY: `available` detected every feature that this level's function enables.
        unsafe { scan(text, dialect, marks) }
    }
}

#[target_feature(enable = "avx2,bmi1,popcnt")]
fn scan_avx2(text: &[u8], dialect: Dialect, marks: &mut Marks) -> ScanSummary {
    let equal = |word: &[u8; WORD], byte: u8| {
        // SAFETY: both types are 64 plain bytes.
        let [low, high]: [__m256i; 2] = unsafe { std::mem::transmute(*word) };
        let wanted = _mm256_set1_epi8(byte as i8);
        let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted)) as u32;
        let high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted)) as u32;
        u64::from(low) | u64::from(high) << 32
    };
    scan_with(text, dialect, marks, equal, spread_bits)
}

#[target_feature(enable = "avx512f,avx512bw,avx512vbmi2,bmi1,popcnt")]
fn scan_avx512(text: &[u8], dialect: Dialect, marks: &mut Marks) -> ScanSummary {
    let load = |word: &[u8; WORD]| -> __m512i {
        // SAFETY: both types are 64 plain bytes.
        unsafe { std::mem::transmute(*word) }
    };
    let places = load(&std::array::from_fn(|place| place as u8));
    let equal = |word: &[u8; WORD], byte: u8| {
        _mm512_cmpeq_epi8_mask(load(word), _mm512_set1_epi8(byte as i8))
    };
    let spread = |bits: u64, base: u32, out: &mut [u32; WORD]| {
        let mut packed = _mm512_maskz_compress_epi8(bits, places);
        for (index, sixteen) in out.as_chunks_mut::<16>().0.iter_mut().enumerate() {
            let widened = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed));
            let offsets = _mm512_add_epi32(widened, _mm512_set1_epi32(base as i32));
            // SAFETY: both types are 64 plain bytes.
            *sixteen = unsafe { std::mem::transmute::<__m512i, [u32; 16]>(offsets) };
            if bits.count_ones() as usize <= 16 * (index + 1) {
                break;
            }
            packed = _mm512_alignr_epi32::<4>(packed, packed);
        }
    };
    scan_with(text, dialect, marks, equal, spread)
}
