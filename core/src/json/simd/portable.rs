//! Blocks without vector instructions, for every other processor.

use super::{LANES, Stop};
use crate::text::Unit;

/// Sixteen characters, each as its [`Unit::byte`].
#[derive(Clone, Copy)]
pub struct Block([u8; LANES]);

impl Block {
    /// Narrows sixteen characters.
    pub fn load<U: Unit>(units: &[U; LANES]) -> Self {
        Self(units.map(Unit::byte))
    }

    /// The first lane that holds a `stop`.
    pub fn first(self, stop: Stop) -> Option<usize> {
        self.0.iter().position(|&byte| stop.matches(byte))
    }

    /// A bit for each lane that holds a `stop`, the first lane's lowest.
    pub fn bits(self, stop: Stop) -> u32 {
        self.0.iter().rfold(0, |bits, &byte| bits << 1 | u32::from(stop.matches(byte)))
    }

    /// The sixteen bytes.
    pub fn bytes(self) -> [u8; LANES] {
        self.0
    }
}
