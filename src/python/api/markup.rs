//! Markup as plain text, for `fastcoerce.pipelines`.

use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::html;
use crate::python::cpython;
use crate::python::cpython::into_py::IntoPy;

/// What a reader sees of a page, a line for each block.
#[pyfunction]
pub fn html_to_text<'py>(html: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyAny>> {
    Ok(html::html_to_text(&cpython::text(html)?.to_utf8()).into_py(html.py())?)
}
