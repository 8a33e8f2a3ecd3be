//! Recently seen keys, so that each is created and hashed once and shared by every dict that has it.
//!
//! Both tables have a fixed size and two ways a set. A match compares the characters, never only
//! a hash.

use fastcoerce_core::json::simd::{LANES, block_at};
use fastcoerce_core::json::string::{RawString, ScannedString};
use fastcoerce_core::text::{Ascii, Unit, short_words};
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::scalars;
use crate::cpython::{self, FfiResult, calls};

/// The longest key that is kept.
pub const LONGEST_KEY: usize = 128;

const PLAIN_SETS: usize = 1024;
const OTHER_SETS: usize = 256;

/// Up to 32 ASCII characters, the last of them no NUL, padded with zeros.
type Spelling = [u64; 4];

#[derive(Default)]
struct Plain {
    spelling: Spelling,
    key: Option<Py<PyString>>,
}

/// The keys of recent objects.
pub struct KeyCache {
    /// Short ASCII keys without escapes, found without creating anything.
    plain: Box<[[Plain; 2]; PLAIN_SETS]>,
    /// All others, which are created first and then swapped for their twin.
    others: Box<[[Option<Py<PyString>>; 2]; OTHER_SETS]>,
    /// How many plain keys of the current document were not found.
    pub misses: usize,
}

impl Default for KeyCache {
    fn default() -> Self {
        Self { plain: table(), others: table(), misses: 0 }
    }
}

/// A table that is never on the stack, which may be small.
#[allow(clippy::unnecessary_box_returns)]
pub fn table<T: Default, const N: usize>() -> Box<[T; N]> {
    let slots: Box<[T]> = std::iter::repeat_with(T::default).take(N).collect();
    slots.try_into().unwrap_or_else(|_| unreachable!("there are N slots"))
}

impl KeyCache {
    /// The string for `key`.
    #[inline(always)]
    pub fn get<'py, U: Unit>(
        &mut self,
        py: Python<'py>,
        key: ScannedString<'_, U>,
    ) -> FfiResult<Bound<'py, PyString>> {
        let (text, RawString { start, end, .. }) = key.parts();
        let len = end - start;
        let Some(ascii) = key.as_ascii().filter(|_| len <= 2 * LANES) else {
            return self.get_other(scalars::string(py, key)?);
        };
        // Twice over, so that the usual short key is compiled with half its spelling known.
        if len <= LANES {
            let [a, b] = padded(text, start, len);
            return self.get_plain(py, [a, b, 0, 0], ascii);
        }
        let ([a, b], [c, d]) = (padded(text, start, LANES), padded(text, start + LANES, len - LANES));
        self.get_plain(py, [a, b, c, d], ascii)
    }

    #[inline(always)]
    fn get_plain<'py, U: Unit>(
        &mut self,
        py: Python<'py>,
        spelling: Spelling,
        key: Ascii<'_, U>,
    ) -> FfiResult<Bound<'py, PyString>> {
        let set = &mut self.plain[set_of(spelling)];
        for way in &*set {
            // Word by word: a vector comparison would wait for the spelling to be stored first.
            if (0..4).all(|word| way.spelling[word] == spelling[word])
                && let Some(known) = &way.key
            {
                return Ok(known.bind(py).clone());
            }
        }
        self.misses += 1;
        // Keys that keep missing are data, not field names. Keeping all would only push the names out.
        let set = (self.misses < PLAIN_SETS || self.misses.is_multiple_of(16)).then_some(set);
        Self::add_plain(py, set, spelling, key)
    }

    #[inline(never)]
    fn add_plain<'py, U: Unit>(
        py: Python<'py>,
        set: Option<&mut [Plain; 2]>,
        spelling: Spelling,
        body: Ascii<'_, U>,
    ) -> FfiResult<Bound<'py, PyString>> {
        let key = scalars::plain_string(py, body)?;
        let Some(set) = set else { return Ok(key) };
        set.swap(0, 1);
        let old = std::mem::replace(&mut set[0], Plain { spelling, key: Some(key.clone().unbind()) });
        drop(old.key.map(|old| old.into_bound(py)));
        Ok(key)
    }

    #[inline(never)]
    fn get_other<'py>(&mut self, key: Bound<'py, PyString>) -> FfiResult<Bound<'py, PyString>> {
        let text = cpython::text(&key)?;
        if text.len() > LONGEST_KEY {
            return Ok(key);
        }
        let set = &mut self.others[calls::hash(&key)?.cast_unsigned() % OTHER_SETS];
        for known in set.iter().flatten().map(|known| known.bind(key.py())) {
            if cpython::text(known)? == text {
                return Ok(known.clone());
            }
        }
        set.swap(0, 1);
        drop(set[0].replace(key.clone().unbind()).map(|old| old.into_bound(key.py())));
        Ok(key)
    }
}

/// The `len` characters at `start`, at most sixteen, as little-endian bytes.
#[inline(always)]
#[allow(clippy::cast_possible_truncation)] // Halves, on purpose.
pub fn padded<U: Unit>(text: &[U], start: usize, len: usize) -> [u64; 2] {
    static MASKS: [[u64; 2]; LANES + 1] = {
        let mut masks = [[0; 2]; LANES + 1];
        let mut len = 1;
        while len <= LANES {
            let mask = u128::MAX >> (8 * (LANES - len));
            masks[len] = [mask as u64, (mask >> 64) as u64];
            len += 1;
        }
        masks
    };
    let Some(block) = block_at(text, start) else {
        if let Some(words) = u8::units(U::text(&text[start..start + len])).and_then(short_words) {
            return words;
        }
        let word = |units: &[U]| units.iter().rfold(0, |word, unit| word << 8 | u64::from(unit.byte()));
        let (low, high) = text[start..start + len].split_at(len.min(8));
        return [word(low), word(high)];
    };
    let bytes = u128::from_le_bytes(block.bytes());
    [bytes as u64 & MASKS[len][0], (bytes >> 64) as u64 & MASKS[len][1]]
}

#[allow(clippy::cast_possible_truncation)] // Only the top bits are left.
fn set_of(words: Spelling) -> usize {
    let word = words[0] ^ words[1].rotate_left(13) ^ words[2].rotate_left(29) ^ words[3].rotate_left(43);
    (word.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - PLAIN_SETS.ilog2())) as usize
}
