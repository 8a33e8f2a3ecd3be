//! The core's wording, and HTML as plain text, for the package's Python half.

use fastcoerce_core::text::message;
use fastcoerce_core::value::pointer;
use fastcoerce_core::{html, schema};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, FfiResult, TryCast};

type Str<'py> = Bound<'py, PyString>;

/// `text` made printable, and without its middle if it has more than `limit` characters.
#[pyfunction]
#[pyo3(signature = (text, limit = 200))]
pub fn clip<'py>(text: &Str<'py>, limit: usize) -> PyResult<Bound<'py, PyAny>> {
    Ok(message::cut(message::excerpt(cpython::text(text)?, limit), message::LONGEST_MESSAGE)
        .into_py(text.py())?)
}

/// The string in `known` that `name` is most likely a slip for.
#[pyfunction]
pub fn nearest<'py>(name: &Str<'py>, known: &Bound<'py, PyList>) -> PyResult<Option<Str<'py>>> {
    let names: Vec<_> = known.iter().filter_map(|name| name.as_a::<PyString>().cloned()).collect();
    let texts = names.iter().map(cpython::text).collect::<FfiResult<Vec<_>>>()?;
    Ok(message::nearest(cpython::text(name)?, texts).map(|at| names[at].clone()))
}

/// A JSON Pointer as a message names it.
#[pyfunction]
pub fn describe_pointer<'py>(pointer: &Str<'py>) -> PyResult<Bound<'py, PyAny>> {
    Ok(pointer::describe_pointer(cpython::text(pointer)?).into_py(pointer.py())?)
}

/// A fault in one line.
#[pyfunction]
pub fn describe_fault<'py>(
    pointer: &Str<'py>,
    message: &Str<'py>,
    note: &Str<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let place = pointer::describe_pointer(cpython::text(pointer)?);
    Ok(schema::describe_fault(&place, cpython::text(message)?, cpython::text(note)?).into_py(pointer.py())?)
}

/// What a reader sees of a page, a line for each block.
#[pyfunction]
pub fn html_to_text<'py>(html: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyAny>> {
    Ok(html::html_to_text(&cpython::text(html)?.to_utf8()).into_py(html.py())?)
}
