//! Blocks in SSE2, which every x86-64 processor has.

#[allow(clippy::wildcard_imports)]
use std::arch::x86_64::*;

use super::{LANES, Stop};
use crate::text::Unit;

/// Asks for the text that will be read soon. The processor does so by itself only within a page.
#[inline(always)]
pub fn prefetch_after<U>(units: &[U]) {
    // SAFETY: SSE is part of x86-64, and a prefetch of any address is harmless.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(units.as_ptr().cast::<i8>().wrapping_add(2048)) };
}

/// Sixteen characters, each as its [`Unit::byte`].
#[derive(Clone, Copy)]
pub struct Block(__m128i);

impl Block {
    /// Narrows sixteen characters.
    #[allow(clippy::cast_ptr_alignment)]
    pub fn load<U: Unit>(units: &[U; LANES]) -> Self {
        // SAFETY: SSE2 is part of x86-64. `units` spans `size_of::<U>()` vectors, no more than that
        // many are read, and the loads accept any alignment.
        unsafe {
            prefetch_after(units);
            let vector = |index| _mm_loadu_si128(units.as_ptr().cast::<__m128i>().add(index));
            Self(match size_of::<U>() {
                1 => vector(0),
                2 => {
                    // Packing reads its input as signed, so clamp to 255 first.
                    let clamp = |wide| _mm_sub_epi16(wide, _mm_subs_epu16(wide, _mm_set1_epi16(0xFF)));
                    _mm_packus_epi16(clamp(vector(0)), clamp(vector(1)))
                }
                _ => _mm_packus_epi16(
                    _mm_packs_epi32(vector(0), vector(1)),
                    _mm_packs_epi32(vector(2), vector(3)),
                ),
            })
        }
    }

    /// The first lane that holds a `stop`.
    #[inline(always)]
    pub fn first(self, stop: Stop) -> Option<usize> {
        let bits = self.bits(stop);
        (bits != 0).then(|| bits.trailing_zeros() as usize)
    }

    /// A bit for each lane that holds a `stop`, the first lane's lowest.
    #[inline(always)]
    pub fn bits(self, stop: Stop) -> u32 {
        // SAFETY: SSE2 is part of x86-64, and nothing here touches memory.
        let mask = unsafe {
            let splat = |byte: u8| _mm_set1_epi8(byte.cast_signed());
            let is = |byte| _mm_cmpeq_epi8(self.0, splat(byte));
            // Flipping one bit puts the quote just after the control characters, where the space was.
            let flipped = _mm_xor_si128(self.0, splat(b'"' ^ b' '));
            match stop {
                Stop::Special => {
                    let is_low = _mm_cmpeq_epi8(_mm_min_epu8(flipped, splat(b' ')), flipped);
                    _mm_movemask_epi8(_mm_or_si128(is(b'\\'), is_low))
                }
                // As signed bytes, everything beyond ASCII is low too.
                Stop::SpecialOrNonAscii => {
                    _mm_movemask_epi8(_mm_or_si128(is(b'\\'), _mm_cmplt_epi8(flipped, splat(b'!'))))
                }
            }
        };
        mask.cast_unsigned()
    }

    /// The sixteen bytes.
    pub fn bytes(self) -> [u8; LANES] {
        // SAFETY: the two types have the same size, and every bit pattern is valid for both.
        unsafe { std::mem::transmute::<__m128i, [u8; LANES]>(self.0) }
    }
}
