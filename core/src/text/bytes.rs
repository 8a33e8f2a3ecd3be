//! Short runs of bytes, such as names, for which the general routines take too long to start.

/// Sixteen bytes or fewer as little-endian words, padded with zeros. For names, which are seldom longer, two
/// overlapping loads beat both a loop and a call.
pub fn short_words(bytes: &[u8]) -> Option<[u64; 2]> {
    let len = bytes.len();
    let word = |at: usize| bytes[at..].first_chunk().copied().map_or(0, u64::from_le_bytes);
    let half =
        |at: usize| u64::from(bytes[at..].first_chunk().copied().map_or(0, u32::from_le_bytes)) << (8 * at);
    let byte = |at: usize| u64::from(bytes[at]) << (8 * at);
    match len {
        0 => Some([0, 0]),
        1..4 => Some([byte(0) | byte(len / 2) | byte(len - 1), 0]),
        4..=8 => Some([half(0) | half(len - 4), 0]),
        9..=16 => Some([word(0), word(len - 8) >> (8 * (16 - len))]),
        _ => None,
    }
}

/// Units that are known to be ASCII.
#[derive(Clone, Copy)]
pub struct Ascii<'t, U>(&'t [U]);

impl<'t> Ascii<'t, u8> {
    /// `bytes`, if they are ASCII.
    pub fn new(bytes: &'t [u8]) -> Option<Self> {
        is_ascii(bytes).then_some(Self(bytes))
    }
}

impl<'t, U> Ascii<'t, U> {
    /// # Safety
    /// Each of `units` is below 0x80.
    pub unsafe fn new_unchecked(units: &'t [U]) -> Self {
        Self(units)
    }

    /// Its units.
    pub fn units(self) -> &'t [U] {
        self.0
    }
}

/// `left == right`, without a call for names.
#[inline(always)]
pub fn same_bytes(left: &[u8], right: &[u8]) -> bool {
    fn same_ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
        left.first_chunk::<N>() == right.first_chunk() && left.last_chunk::<N>() == right.last_chunk()
    }
    left.len() == right.len()
        && match left.len() {
            4..8 => same_ends::<4>(left, right),
            8..=16 => same_ends::<8>(left, right),
            2..4 => same_ends::<2>(left, right),
            _ => left == right,
        }
}

/// `bytes.is_ascii()`, which takes the last few bytes one by one.
pub fn is_ascii(bytes: &[u8]) -> bool {
    let [low, high] = short_words(bytes).unwrap_or_else(|| {
        let blocks = bytes.as_chunks().0.iter().chain(bytes.last_chunk());
        let all = blocks.fold(0, |all, &block| all | u128::from_le_bytes(block));
        #[allow(clippy::cast_possible_truncation)] // Halves.
        [all as u64, (all >> 64) as u64]
    });
    (low | high) & 0x8080_8080_8080_8080 == 0
}
