//! Digits joined in ordinary registers, eight at a time, where that is not done with vectors.

use super::LANES;

/// The number that the last `count` of the `bytes` spell, which are digits.
#[inline(always)]
#[allow(clippy::cast_possible_truncation)] // Halves, and at most sixteen.
pub fn last_digits(bytes: [u8; LANES], count: usize) -> u64 {
    // Each multiplication joins neighbours: into pairs, fours, and the eight.
    let eight = |digits: u64| {
        let pairs = (digits & 0x0F0F_0F0F_0F0F_0F0F).wrapping_mul(10 << 8 | 1) >> 8;
        let fours = (pairs & 0x00FF_00FF_00FF_00FF).wrapping_mul(100 << 16 | 1) >> 16;
        (fours & 0xFFFF_0000_FFFF).wrapping_mul(10_000 << 32 | 1) >> 32
    };
    let digits = u128::from_le_bytes(bytes) & !u128::MAX.unbounded_shr(8 * count as u32);
    eight(digits as u64) * 100_000_000 + eight((digits >> 64) as u64)
}
