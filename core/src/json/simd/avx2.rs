//! Long runs inside strings, sixty-four characters at a time.

#[allow(clippy::wildcard_imports)]
use std::arch::x86_64::*;

use super::Stop;
use super::block::prefetch_after;
use crate::text::Unit;

const LANES: usize = 32;

/// Moves past whole chunks that hold no `stop`, leaving the caller to find the exact place.
#[target_feature(enable = "avx2")]
pub fn skip<U: Unit>(text: &[U], mut at: usize, stop: Stop) -> usize {
    let highest = match stop {
        Stop::Special => 0xFF,
        Stop::SpecialOrNonAscii => 0x7F,
    };
    let splat = |byte: u8| _mm256_set1_epi8(byte.cast_signed());
    let plain = |chunk: &[U; LANES]| {
        let bytes = load_shuffled(chunk);
        prefetch_after(chunk);
        let clamped = _mm256_min_epu8(_mm256_max_epu8(bytes, splat(b' ')), splat(highest));
        let delimiters =
            _mm256_or_si256(_mm256_cmpeq_epi8(bytes, splat(b'"')), _mm256_cmpeq_epi8(bytes, splat(b'\\')));
        _mm256_andnot_si256(delimiters, _mm256_cmpeq_epi8(clamped, bytes))
    };
    for [first, second] in text[at..].as_chunks().0.as_chunks().0 {
        if _mm256_movemask_epi8(_mm256_and_si256(plain(first), plain(second))) != -1 {
            break;
        }
        at += 2 * LANES;
    }
    at
}

/// The [`Unit::byte`] of each character, in no particular order.
#[target_feature(enable = "avx2")]
#[allow(clippy::cast_ptr_alignment)]
fn load_shuffled<U: Unit>(units: &[U; LANES]) -> __m256i {
    // SAFETY: `units` spans `size_of::<U>()` vectors, no more than that many are read, and the
    // load accepts any alignment.
    let vector = |index| unsafe { _mm256_loadu_si256(units.as_ptr().cast::<__m256i>().add(index)) };
    match size_of::<U>() {
        1 => vector(0),
        2 => {
            let clamp = |wide| _mm256_min_epu16(wide, _mm256_set1_epi16(0xFF));
            _mm256_packus_epi16(clamp(vector(0)), clamp(vector(1)))
        }
        _ => _mm256_packus_epi16(
            _mm256_packs_epi32(vector(0), vector(1)),
            _mm256_packs_epi32(vector(2), vector(3)),
        ),
    }
}
