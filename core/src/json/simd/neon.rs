//! Blocks in NEON, which every 64-bit Arm processor has.

#[allow(clippy::wildcard_imports)]
use std::arch::aarch64::*;

use super::{LANES, Stop};
use crate::text::Unit;

/// Sixteen characters, each as its [`Unit::byte`].
#[derive(Clone, Copy)]
pub struct Block(uint8x16_t);

impl Block {
    /// Narrows sixteen characters.
    pub fn load<U: Unit>(units: &[U; LANES]) -> Self {
        let start = units.as_ptr();
        // SAFETY: NEON is part of the architecture. Each arm reads exactly the sixteen units,
        // through a pointer to their own type.
        unsafe {
            let narrow = |low, high| vcombine_u8(vqmovn_u16(low), vqmovn_u16(high));
            let halve = |at: usize| {
                let quarter = |at: usize| vqmovn_u32(vld1q_u32(start.add(at).cast()));
                vcombine_u16(quarter(at), quarter(at + 4))
            };
            Self(match size_of::<U>() {
                1 => vld1q_u8(start.cast()),
                2 => narrow(vld1q_u16(start.cast()), vld1q_u16(start.add(8).cast())),
                _ => narrow(halve(0), halve(8)),
            })
        }
    }

    /// The first lane that holds a `stop`.
    #[inline(always)]
    pub fn first(self, stop: Stop) -> Option<usize> {
        let nibbles = self.nibbles(stop);
        (nibbles != 0).then(|| nibbles.trailing_zeros() as usize / 4)
    }

    /// A bit for each lane that holds a `stop`, the first lane's lowest.
    #[inline(always)]
    #[allow(clippy::cast_possible_truncation)] // Sixteen bits are left.
    pub fn bits(self, stop: Stop) -> u32 {
        // Neighbours are joined into fours, and the multiplication brings those together at the top.
        let single = self.nibbles(stop) & 0x1111_1111_1111_1111;
        let fours = (single | single >> 3 | single >> 6 | single >> 9) & 0x000F_000F_000F_000F;
        (fours.wrapping_mul(0x0001_0010_0100_1000) >> 48) as u32
    }

    /// Four bits for each lane that holds a `stop`.
    #[inline(always)]
    fn nibbles(self, stop: Stop) -> u64 {
        // SAFETY: NEON is part of the architecture, and nothing here touches memory.
        unsafe {
            let is = |byte| vceqq_u8(self.0, vdupq_n_u8(byte));
            let special = vorrq_u8(vorrq_u8(is(b'"'), is(b'\\')), vcltq_u8(self.0, vdupq_n_u8(b' ')));
            let stops = match stop {
                Stop::Special => special,
                Stop::SpecialOrNonAscii => vorrq_u8(special, vcgtq_u8(self.0, vdupq_n_u8(0x7F))),
            };
            // NEON has no move-mask; a narrowing shift leaves four bits for each lane.
            vget_lane_u64::<0>(vreinterpret_u64_u8(vshrn_n_u16::<4>(vreinterpretq_u16_u8(stops))))
        }
    }

    /// The sixteen bytes.
    pub fn bytes(self) -> [u8; LANES] {
        // SAFETY: the two types have the same size, and every bit pattern is valid for both.
        unsafe { std::mem::transmute::<uint8x16_t, [u8; LANES]>(self.0) }
    }
}
