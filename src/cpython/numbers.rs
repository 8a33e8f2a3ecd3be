//! Integers and floats.

use std::ffi::CString;
use std::ptr;

use fastcoerce_core::text::Text;
use pyo3::exceptions::PyValueError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyString};

use super::{ErrorSet, FfiResult, owned, string};

/// An `int`.
pub fn integer(py: Python<'_>, value: i64) -> FfiResult<Bound<'_, PyAny>> {
    // SAFETY: the call returns a new reference or null.
    unsafe { owned(py, ffi::PyLong_FromLongLong(value)) }
}

/// The `int` that ASCII `digits` spell, with an optional sign.
pub fn long_integer<'py>(py: Python<'py>, digits: &str) -> FfiResult<Bound<'py, PyAny>> {
    let digits = CString::new(digits).map_err(|_| ErrorSet)?;
    // SAFETY: `digits` ends in a NUL, and the call returns a new reference or null.
    unsafe { owned(py, ffi::PyLong_FromString(digits.as_ptr(), ptr::null_mut(), 10)) }
}

/// The value of an `int` or of a subclass's instance, if it fits. Runs no Python code.
pub fn integer_value(integer: &Bound<'_, PyInt>) -> Option<i64> {
    let mut overflow = 0;
    // SAFETY: given an `int`, the call can only fail by overflow, which it reports without raising.
    let value = unsafe { ffi::PyLong_AsLongLongAndOverflow(integer.as_ptr(), &raw mut overflow) };
    (overflow == 0).then_some(value)
}

/// The decimal digits of an `int`, whatever its class does with `__repr__`, unless it has more than
/// Python will write.
pub fn integer_digits<'py>(integer: &Bound<'py, PyInt>) -> PyResult<Option<Bound<'py, PyString>>> {
    // SAFETY: the call returns a new string or null.
    match unsafe { owned(integer.py(), ffi::PyNumber_ToBase(integer.as_ptr(), 10)) }.map_err(PyErr::from) {
        Err(error) if error.is_instance_of::<PyValueError>(integer.py()) => Ok(None),
        digits => digits.map(Some),
    }
}

/// A `float`.
pub fn float(py: Python<'_>, value: f64) -> FfiResult<Bound<'_, PyAny>> {
    // SAFETY: the call returns a new reference or null.
    unsafe { owned(py, ffi::PyFloat_FromDouble(value)) }
}

/// The `float` that `literal` spells, however long it is.
pub fn long_float<'py>(py: Python<'py>, literal: Text<'_>) -> FfiResult<Bound<'py, PyAny>> {
    let literal = string(py, literal)?;
    // SAFETY: the argument is a live object, and the call returns a new reference or null.
    unsafe { owned(py, ffi::PyFloat_FromString(literal.as_ptr())) }
}
