//! Values that come again and again. Sharing one object saves making and freeing the others.

use arrayvec::ArrayVec;
use fastcoerce_core::json::simd::LANES;
use fastcoerce_core::json::string::ScannedString;
use fastcoerce_core::text::Unit;
use pyo3::prelude::*;

use super::keys::{padded, table};
use super::scalars;
use crate::cpython::{self, FfiResult};

/// Counts, positions, years and status codes are mostly below this. Python itself shares those up to 256.
const SMALL_INTEGERS: usize = 4096;

/// The small integers that have been met.
pub struct Integers(Box<[Option<Py<PyAny>>; SMALL_INTEGERS]>);

impl Default for Integers {
    fn default() -> Self {
        Self(table())
    }
}

impl Integers {
    /// An `int`.
    #[inline(always)]
    pub fn get<'py>(&mut self, py: Python<'py>, value: i64) -> FfiResult<Bound<'py, PyAny>> {
        match usize::try_from(value).ok().and_then(|at| self.0.get_mut(at)) {
            Some(Some(known)) => Ok(known.bind(py).clone()),
            Some(slot) => Ok(slot.insert(cpython::integer(py, value)?.unbind()).bind(py).clone()),
            None => cpython::integer(py, value),
        }
    }
}

const WORDS: usize = 256;

#[derive(Default)]
struct Slot {
    spelling: [u64; 2],
    word: Option<Py<PyAny>>,
}

/// The short strings of the document that is being read, such as the names of states and types.
pub struct Words {
    slots: Box<[Slot; WORDS]>,
    filled: ArrayVec<u8, WORDS>,
    /// How many more misses are allowed. Each hit pays for some, so where nothing repeats it soon stops looking.
    credit: usize,
}

impl Default for Words {
    fn default() -> Self {
        Self { slots: table(), filled: ArrayVec::new(), credit: 0 }
    }
}

impl Words {
    /// Starts on a text of `len` characters. In a short one too little repeats.
    pub fn start(&mut self, len: usize) {
        self.credit = if len > 4096 { WORDS / 2 } else { 0 };
    }

    /// The value of a string, unless it is not worth looking for.
    #[inline(always)]
    #[allow(clippy::cast_possible_truncation)] // Only the top bits are left.
    pub fn get<'py, U: Unit>(
        &mut self,
        py: Python<'py>,
        scanned: ScannedString<'_, U>,
    ) -> Option<FfiResult<Bound<'py, PyAny>>> {
        let (text, string) = scanned.parts();
        let len = string.end - string.start;
        if self.credit == 0 || len > LANES {
            return None;
        }
        let ascii = scanned.as_ascii()?;
        let spelling = padded(text, string.start, len);
        let hash = (spelling[0] ^ spelling[1].rotate_left(13)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let at = (hash >> (64 - WORDS.ilog2())) as u8;
        let slot = &mut self.slots[usize::from(at)];
        if let Some(known) =
            slot.word.as_ref().filter(|_| (0..2).all(|half| slot.spelling[half] == spelling[half]))
        {
            self.credit += 1;
            return Some(Ok(known.bind(py).clone()));
        }
        self.credit -= 1;
        Some(scalars::plain_string(py, ascii).map(|word| {
            slot.spelling = spelling;
            match slot.word.replace(word.clone().into_any().unbind()) {
                Some(old) => old.drop_ref(py),
                None => self.filled.push(at),
            }
            word.into_any()
        }))
    }

    /// Lets go of every string.
    pub fn clear(&mut self, py: Python<'_>) {
        self.credit = 0;
        while let Some(at) = self.filled.pop() {
            drop(self.slots[usize::from(at)].word.take().map(|word| word.into_bound(py)));
        }
    }
}
