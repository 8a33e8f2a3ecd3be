//! A string that is parsed whole is cached the second time, so strings that are used once cost nothing.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use fastcoerce_core::json::tape::ROOT;
use fastcoerce_core::with_units;
use foldhash::fast::FixedState;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::document::{Document, SHORTEST_CACHED};
use super::memo::MemoKey;
use crate::cpython::{self, FfiResult};

/// Fingerprints of strings that were parsed whole once. They hold nothing alive, and a false match
/// only admits a string early.
static SEEN_ONCE: [AtomicU32; 4096] = [const { AtomicU32::new(0) }; 4096];

/// Notes that `source` has been parsed whole, and admits it if that has happened before.
#[allow(clippy::cast_possible_truncation)] // Each half of the hash has its own use.
pub fn note_parsed(
    source: &Bound<'_, PyString>,
    span: Range<usize>,
    longest_integer: usize,
) -> FfiResult<()> {
    const SAMPLED: usize = SHORTEST_CACHED / 4;
    let hash = with_units!(cpython::text(source)?.slice(span.clone()), |units| {
        let ends = (&units[..SAMPLED], &units[units.len() - SAMPLED..]);
        FixedState::default().hash_one((source.as_ptr(), units.len(), ends))
    });
    let (seen, fingerprint) = (&SEEN_ONCE[hash as usize % SEEN_ONCE.len()], (hash >> 32) as u32);
    if seen.load(Ordering::Relaxed) != fingerprint {
        seen.store(fingerprint, Ordering::Relaxed);
        return Ok(());
    }
    let document = Document::new(source, span, longest_integer);
    document.insert(source.py())?;
    document.memo(MemoKey::container(ROOT));
    Ok(())
}

pub(super) fn clear() {
    for seen in &SEEN_ONCE {
        seen.store(0, Ordering::Relaxed);
    }
}
