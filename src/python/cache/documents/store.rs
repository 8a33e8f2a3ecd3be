//! The one cache of documents, keyed by the address of their source.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use foldhash::fast::FixedState;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyString};

use super::memo::MemoKey;
use super::{Document, SHORTEST_CACHED};
use crate::cache::{Cacheable, SharedCache};
use crate::json::tape::ROOT;
use crate::python::cpython;
use crate::python::cpython::interpreter::DIGIT_LIMIT;
use crate::python::cpython::into_py::IntoPy;
use crate::with_units;

static DOCUMENTS: SharedCache<Document> = SharedCache::new(128 * 1024 * 1024);

/// Fingerprints of strings that were parsed whole once. They hold nothing alive, and a false match
/// only admits a string early.
static SEEN_ONCE: [AtomicU32; 4096] = [const { AtomicU32::new(0) }; 4096];

/// A `Document`, its slot, and its source's header.
const ENTRY_SIZE: usize = 320;

impl Cacheable for Document {
    fn is_abandoned(&self) -> bool {
        cpython::is_last_reference(&self.source)
    }
}

/// Whether a string whose stripped text is `len` long may be cached.
#[inline]
pub fn accepts(source: &Bound<'_, PyString>, len: usize) -> bool {
    len >= SHORTEST_CACHED && source.is_exact_instance_of::<PyString>()
}

/// The document of this very string, if it is cached and would still parse.
#[inline]
pub fn find(source: &Bound<'_, PyString>) -> Option<Arc<Document>> {
    DOCUMENTS
        .find(source.as_ptr().addr())
        .filter(|document| DIGIT_LIMIT.check(document.longest_integer).is_ok())
}

/// Adds a document that holds `extra` bytes besides its source.
pub(super) fn insert(source: &Bound<'_, PyString>, document: &Arc<Document>, extra: usize) -> PyResult<()> {
    DOCUMENTS.insert(source.as_ptr().addr(), document, ENTRY_SIZE + cpython::text(source)?.size() + extra);
    Ok(())
}

/// Counts more bytes against a document, and says whether it may store them.
pub(super) fn charge(document: &Document, bytes: usize) -> bool {
    DOCUMENTS.charge(document.source.as_ptr().addr(), document, bytes)
}

/// Notes that `source` has been parsed whole, and admits it if that has happened before.
#[allow(clippy::cast_possible_truncation)] // Each half of the hash has its own use.
pub fn note_parsed(source: &Bound<'_, PyString>, span: Range<usize>, longest_integer: usize) -> PyResult<()> {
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
    let document = Arc::new(Document::new(source, span, longest_integer));
    insert(source, &document, 0)?;
    document.memo(MemoKey::Value(ROOT));
    Ok(())
}

/// The cache's hits, misses, entries, bytes and budget.
#[pyfunction]
pub fn cache_figures(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    let figures = DOCUMENTS.stats();
    (figures.hits, figures.misses, figures.entries, figures.bytes, figures.max_bytes).into_py(py)
}

/// Let go of every cached string, template and schema, and reset the hit and miss counts.
#[pyfunction]
pub fn cache_clear(py: Python<'_>) {
    DOCUMENTS.clear();
    for seen in &SEEN_ONCE {
        seen.store(0, Ordering::Relaxed);
    }
    crate::python::cache::templates::forget_all(py);
    crate::python::cache::schemas::forget_all();
}

/// Set the cache's budget in bytes, evicting at once what no longer fits. 0 switches it off.
#[pyfunction]
#[pyo3(signature = (*, max_bytes))]
pub fn cache_configure(max_bytes: &Bound<'_, PyInt>) -> PyResult<()> {
    if max_bytes.lt(0)? {
        return Err(PyValueError::new_err(format!("max_bytes must be 0 or more, not {max_bytes}")));
    }
    DOCUMENTS.set_max_bytes(max_bytes.extract().unwrap_or(usize::MAX));
    Ok(())
}
