//! How a value reads when it is put into text.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};

use crate::json::writer::write_float;
use crate::python::convert::to_json::{Unwritable, dumps};
use crate::python::convert::tree::{Nesting, is_container};
use crate::python::cpython::{self, FfiResult, TryCast, interpreter};
use crate::text::buffer::TextBuffer;

/// Appends `value`: `None` as nothing, any zero as `0`, containers as JSON, and the rest by `str`.
#[inline(always)]
pub fn write_value(out: &mut TextBuffer, value: &Bound<'_, PyAny>) -> FfiResult<()> {
    if let Some(string) = value.as_exactly::<PyString>() {
        return Ok(out.push(cpython::text(string)?)?);
    }
    match value.as_exactly::<PyInt>().and_then(cpython::integer_value) {
        Some(integer) => Ok(out.push_integer(integer)?),
        None => Ok(write_other(out, value)?),
    }
}

#[inline(never)]
fn write_other(out: &mut TextBuffer, value: &Bound<'_, PyAny>) -> PyResult<()> {
    if value.is_none() {
        return Ok(());
    }
    if let Some(flag) = value.as_a::<PyBool>() {
        return Ok(out.push_ascii(if flag.is_true() { "True" } else { "False" })?);
    }
    if let Some(float) = value.as_exactly::<PyFloat>().map(PyFloatMethods::value).filter(|it| it.is_normal())
    {
        return Ok(write_float(out, float)?);
    }
    let plain_container = value.is_exact_instance_of::<PyDict>() || value.is_exact_instance_of::<PyList>();
    if !plain_container && let Some(spelling) = empty_spelling(value)? {
        return Ok(out.push_ascii(spelling)?);
    }
    if is_container(value) {
        match dumps(value, false)? {
            Ok(json) => return Ok(out.push(json.text())?),
            Err(deep @ Unwritable::Nesting(Nesting::TooDeep)) => {
                return Err(interpreter::template_error(
                    value.py(),
                    deep.describe("a value to put into text"),
                ));
            }
            Err(_) => {}
        }
    }
    Ok(out.push(cpython::text(&value.str()?)?)?)
}

/// The spelling of the first empty value that `value` claims to equal.
fn empty_spelling(value: &Bound<'_, PyAny>) -> PyResult<Option<&'static str>> {
    let py = value.py();
    let empties = [
        (cpython::string(py, crate::text::Text::Latin1(b""))?.into_any(), ""),
        (cpython::integer(py, 0)?, "0"),
        (cpython::list(py, &[])?.into_any(), "[]"),
        (cpython::dict(py)?.into_any(), "{}"),
    ];
    for (empty, spelling) in empties {
        let answer = value.rich_compare(empty, CompareOp::Eq)?;
        // NumPy and pandas answer with an array or NA, which is neither true nor false.
        if answer.len().is_ok_and(|len| len == 0) {
            break;
        }
        match answer.is_truthy() {
            Ok(true) => return Ok(Some(spelling)),
            Ok(false) => {}
            Err(error)
                if error.is_instance_of::<PyValueError>(py) || error.is_instance_of::<PyTypeError>(py) =>
            {
                break;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}
