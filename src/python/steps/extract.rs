//! The one function that looks inside prose.

use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::json::extract;
use crate::python::host::Voice;
use crate::python::parse::{self, MaxSize};
use crate::python::{build, ffi};
use crate::with_units;

/// Return `(True, value)` for the JSON object or array in a model's reply, or `(False, text)`.
///
/// It is the whole text, else a fenced block, else the first complete one in the prose. `<think>`
/// blocks are skipped. A value that is cut off or broken is not found, nor is any piece of it.
#[pyfunction]
pub fn extract_json<'py>(text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyTuple>> {
    let py = text.py();
    let Ok(string) = text.cast::<PyString>() else { return parse::verdict(None, text) };
    let prose = ffi::text(string)?;
    let prose = prose.slice(prose.stripped_span());
    if !MaxSize::DEFAULT.admits(py, prose.len(), Voice::Log)? {
        return parse::verdict(None, text);
    }
    let start = with_units!(prose, |units| extract::find(units));
    let built = start.map(|start| build::value_at(py, prose, start)).transpose()?;
    parse::verdict(built.and_then(Result::ok).map(|built| built.value), text)
}
