//! The core's wording, for the package's Python half.

use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use crate::python::cpython::into_py::IntoPy;
use crate::python::cpython::{self, FfiResult, TryCast};
use crate::schema;
use crate::text::message;
use crate::value::pointer;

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
