//! `cache_info`, `cache_clear` and `cache_configure`.

use fastcoerce_core::cache::CacheStats;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyInt;

use crate::cache::{self, documents};
use crate::cpython::calls;
use crate::cpython::interpreter::excerpt;
use crate::errors::Class;

/// Return the cache's hits, misses, entries, size and budget.
#[pyfunction]
pub fn cache_info(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    let CacheStats { hits, misses, entries, bytes, max_bytes } = documents::stats();
    Ok(Class::CacheInfo.record(py, (hits, misses, entries, bytes, max_bytes))?)
}

/// Let go of every cached string, template and schema, and reset the hit and miss counts.
#[pyfunction]
pub fn cache_clear(py: Python<'_>) {
    cache::clear(py);
}

/// Set the cache's budget in bytes, evicting at once what no longer fits. 0 switches it off.
#[pyfunction]
#[pyo3(signature = (*, max_bytes))]
pub fn cache_configure(max_bytes: &Bound<'_, PyInt>) -> PyResult<()> {
    if calls::is_true(&calls::method(max_bytes, "__lt__", (0,))?)? {
        return Err(PyValueError::new_err(format!(
            "max_bytes must be 0 or more, not {}",
            excerpt(max_bytes)?
        )));
    }
    documents::set_max_bytes(max_bytes.extract().unwrap_or(usize::MAX));
    Ok(())
}
