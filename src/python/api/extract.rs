//! The one function that looks inside prose.

use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use super::parsing::verdict;
use crate::json::Limits;
use crate::python::eval::parse::Parser;
use crate::python::{cache, cpython};
use crate::reply::extract;
use crate::with_units;

/// Return `(True, value)` for the JSON object or array in a model's reply, or `(False, text)`.
///
/// It is the whole text, else a fenced block, else the first complete one in the prose. `<think>`
/// blocks are skipped. A value that is cut off or broken is not found, nor is any piece of it.
#[pyfunction]
pub fn extract_json<'py>(text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyTuple>> {
    let found = text.cast::<PyString>().map_or(Ok(None), embedded)?;
    Ok(verdict(found, text)?)
}

fn embedded<'py>(reply: &Bound<'py, PyString>) -> PyResult<Option<Bound<'py, PyAny>>> {
    let (py, prose) = (reply.py(), cpython::text(reply)?);
    let prose = prose.slice(prose.stripped_span());
    let parser = Parser::new(Limits::DEFAULT.size);
    if !parser.admits(py, prose)? {
        return Ok(None);
    }
    let Some(start) = with_units!(prose, |units| extract::find(units)) else { return Ok(None) };
    Ok(cache::value_at(py, prose, start, parser.limits(py, prose)?)?.ok().map(|built| built.value))
}
