//! Finds the end of a run of characters, sixteen or more at a time.
//!
//! Wide characters are narrowed to bytes with saturation as they are loaded, so one set of byte
//! comparisons serves all three widths. [`Stop::matches`] is the scalar twin of those comparisons.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg_attr(target_arch = "x86_64", path = "sse2.rs")]
#[cfg_attr(all(target_arch = "aarch64", target_endian = "little"), path = "neon.rs")]
#[cfg_attr(
    not(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little"))),
    path = "portable.rs"
)]
mod block;

pub use block::Block;

use crate::text::{Unit, chunk_at};

/// The characters in a [`Block`].
pub const LANES: usize = 16;

/// What ends a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// A quote, a backslash or a control character.
    Special,
    /// Any of those, or a character beyond ASCII.
    SpecialOrNonAscii,
}

impl Stop {
    /// Whether the character with this [`Unit::byte`] ends the run.
    #[inline(always)]
    pub fn matches(self, byte: u8) -> bool {
        match self {
            Self::Special => matches!(byte, b'"' | b'\\' | ..0x20),
            Self::SpecialOrNonAscii => matches!(byte, b'"' | b'\\' | ..0x20 | 0x80..),
        }
    }
}

/// The block that starts at `at`, if the text is long enough.
#[inline(always)]
pub fn block_at<U: Unit>(text: &[U], at: usize) -> Option<Block> {
    chunk_at(text, at).map(Block::load)
}

/// The first position from `from` that holds a `stop`, or the text's length.
#[inline(always)]
pub fn find<U: Unit>(text: &[U], from: usize, stop: Stop) -> usize {
    // Most runs are short. Only one that outlasts these blocks is worth a call and a CPU check.
    const INLINE_BLOCKS: usize = 6;
    let mut at = from;
    for _ in 0..INLINE_BLOCKS {
        let Some(block) = block_at(text, at) else { return find_in_tail(text, at, stop) };
        if let Some(lane) = block.first(stop) {
            return at + lane;
        }
        at += LANES;
    }
    find_far(text, at, stop)
}

/// Does what [`find`] does, for stops that come in crowds: one look at the text finds several.
#[derive(Default)]
pub struct Finder {
    /// A bit for each stop among the [`Finder::LANES`] characters before `end`.
    bits: u64,
    end: usize,
}

impl Finder {
    const LANES: usize = 64;

    /// The first position from `from` that holds a `stop`. Each call has the same text and stop, and a later `from`.
    #[inline(always)]
    #[allow(clippy::cast_possible_truncation)] // At most the count of lanes.
    pub fn find<U: Unit>(&mut self, text: &[U], mut from: usize, stop: Stop) -> usize {
        if from < self.end {
            let rest = self.bits >> (from + Self::LANES - self.end);
            if rest != 0 {
                return from + rest.trailing_zeros() as usize;
            }
            from = self.end;
        }
        if let Some(units) = text.get(from..from + Self::LANES) {
            let blocks = units.as_chunks().0.iter().map(|block| u64::from(Block::load(block).bits(stop)));
            (self.bits, self.end) =
                (blocks.rfold(0, |bits, block| bits << LANES | block), from + Self::LANES);
            if self.bits != 0 {
                return from + self.bits.trailing_zeros() as usize;
            }
            from = self.end;
        }
        find_far(text, from, stop)
    }
}

#[inline(never)]
fn find_far<U: Unit>(text: &[U], mut at: usize, stop: Stop) -> usize {
    #[cfg(target_arch = "x86_64")]
    if text.len() - at > 4 * LANES && std::arch::is_x86_feature_detected!("avx2") {
        // SAFETY: the CPU has AVX2, as just checked.
        at = unsafe { avx2::skip(text, at, stop) };
    }
    while let Some(block) = block_at(text, at) {
        if let Some(lane) = block.first(stop) {
            return at + lane;
        }
        at += LANES;
    }
    find_in_tail(text, at, stop)
}

#[inline(always)]
fn find_in_tail<U: Unit>(text: &[U], mut at: usize, stop: Stop) -> usize {
    if let Some(last) = text.last_chunk()
        && let Some(left @ 1..LANES) = text.len().checked_sub(at)
    {
        return at
            + ((Block::load(last).bits(stop) | 1 << LANES) >> (LANES - left)).trailing_zeros() as usize;
    }
    while text.get(at).is_some_and(|unit| !stop.matches(unit.byte())) {
        at += 1;
    }
    at
}
