//! A reply or a tool's arguments, given as `str` or as UTF-8.

use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::json::{ErrorKind, Problem};
use crate::python::cpython::into_py::IntoPy;
use crate::python::cpython::{FfiResult, TryCast};
use crate::text::Text;

/// `given`, as a `str` if it is bytes. Those that are not UTF-8, or stop in the middle of a character, have a problem.
pub fn decoded<'py>(given: &Bound<'py, PyAny>) -> FfiResult<Result<Bound<'py, PyAny>, Problem>> {
    if let Some(bytes) = given.as_a::<PyBytes>() {
        return decode(given.py(), bytes.as_bytes());
    }
    Ok(Ok(given.clone()))
}

#[inline(never)]
fn decode<'py>(py: Python<'py>, bytes: &[u8]) -> FfiResult<Result<Bound<'py, PyAny>, Problem>> {
    match std::str::from_utf8(bytes) {
        Ok(text) => text.into_py(py).map(Ok),
        Err(error) => {
            let valid = Text::from_utf8(&bytes[..error.valid_up_to()]);
            let kind = if error.error_len().is_some() { ErrorKind::NotUtf8 } else { ErrorKind::Truncated };
            Ok(Err(Problem::at(valid, kind.at(valid.len()))))
        }
    }
}
