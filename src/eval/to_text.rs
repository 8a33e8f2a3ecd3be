//! How a value reads when it is put into text.

use fastcoerce_core::json::WriteError;
use fastcoerce_core::json::writer::{Style, write_float};
use fastcoerce_core::template::Rules;
use fastcoerce_core::text::buffer::TextBuffer;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};

use super::{foreign, records};
use crate::convert::to_json::{to_json, write_json};
use crate::convert::tree::{Container, is_container};
use crate::cpython::interpreter::{is_collection, type_name};
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, FfiResult, TryCast, calls};
use crate::errors::template_error;

/// Appends `value`, unless it has no text by these `rules`.
#[inline(always)]
pub fn write_value(
    out: &mut TextBuffer,
    value: &Bound<'_, PyAny>,
    rules: Rules,
) -> FfiResult<Result<(), WriteError>> {
    if let Some(string) = value.as_exactly::<PyString>() {
        return Ok(Ok(out.push(cpython::text(string)?)?));
    }
    match (value.as_exactly::<PyInt>().and_then(cpython::integer_value), rules) {
        (Some(integer), _) => Ok(Ok(out.push_integer(integer)?)),
        (None, Rules::Reference) => write_as_reference(out, value).map(Ok),
        (None, Rules::Steps) => write_for_step(out, value),
    }
}

/// Appends a JSON value as JSON has it, and by `str` an object that has a text of its own, such as a date or a path.
#[inline(never)]
fn write_for_step(out: &mut TextBuffer, value: &Bound<'_, PyAny>) -> FfiResult<Result<(), WriteError>> {
    if let Some(string) = value.as_a::<PyString>() {
        return Ok(Ok(out.push(cpython::text(string)?)?));
    }
    if value.is_instance_of::<PyInt>() || value.is_instance_of::<PyFloat>() || Container::of(value)?.is_some()
    {
        return write_json(out, value, Style::UNICODE, false);
    }
    let (py, type_name) = (value.py(), type_name(value)?);
    // NumPy's booleans and short floats are no instances of Python's.
    match type_name.as_str() {
        "bool" | "bool_" => return write_for_step(out, &calls::is_true(value)?.into_py(py)?),
        "float16" | "float32" if !calls::float(value)?.value().is_finite() => {
            return Ok(Err(WriteError::NotFinite));
        }
        _ => {}
    }
    if foreign::is_secret(value)? {
        return Ok(Err(WriteError::Masked));
    }
    let has_only_repr = calls::attribute(&value.get_type(), "__str__")?
        .is(calls::attribute(&py.get_type::<PyAny>(), "__str__")?);
    if has_only_repr || is_collection(value)? || records::field_names(value)?.is_some() {
        return Ok(Err(WriteError::NoText { type_name }));
    }
    Ok(Ok(out.push(cpython::text(&calls::str(value)?)?)?))
}

/// Appends `None` as nothing, any zero as `0`, containers as JSON, and the rest by `str`.
#[inline(never)]
fn write_as_reference(out: &mut TextBuffer, value: &Bound<'_, PyAny>) -> FfiResult<()> {
    if value.is_none() {
        return Ok(());
    }
    if let Some(flag) = value.as_a::<PyBool>() {
        return Ok(out.push_ascii(if flag.is_true() { "True" } else { "False" })?);
    }
    if let Some(float) =
        value.as_exactly::<PyFloat>().map(PyFloatMethods::value).filter(|float| float.is_normal())
    {
        return Ok(write_float(out, float)?);
    }
    let plain_container = value.is_exact_instance_of::<PyDict>() || value.is_exact_instance_of::<PyList>();
    if !plain_container && let Some(spelling) = empty_spelling(value)? {
        return Ok(out.push_ascii(spelling)?);
    }
    if is_container(value) {
        match to_json(value, Style::UNICODE)? {
            Ok(json) => return Ok(out.push(json.text())?),
            Err(deep @ WriteError::TooDeep) => {
                return Err(template_error(value.py(), "a value to put into text", &deep).into());
            }
            Err(_) => {}
        }
    }
    Ok(out.push(cpython::text(&calls::str(value)?)?)?)
}

/// The spelling of the first empty value that `value` claims to equal.
fn empty_spelling(value: &Bound<'_, PyAny>) -> FfiResult<Option<&'static str>> {
    let py = value.py();
    let empties = [
        (cpython::string(py, "".into())?.into_any(), ""),
        (cpython::integer(py, 0)?, "0"),
        (cpython::list(py, &[])?.into_any(), "[]"),
        (cpython::dict(py)?.into_any(), "{}"),
    ];
    for (empty, spelling) in empties {
        let answer = calls::equal(value, &empty)?;
        // NumPy and pandas answer with an array or NA, which is neither true nor false.
        if calls::len(&answer).map_err(PyErr::from).is_ok_and(|len| len == 0) {
            break;
        }
        match calls::is_true(&answer).map_err(PyErr::from) {
            Ok(true) => return Ok(Some(spelling)),
            Ok(false) => {}
            Err(error)
                if error.is_instance_of::<PyValueError>(py) || error.is_instance_of::<PyTypeError>(py) =>
            {
                break;
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(None)
}
