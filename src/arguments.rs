//! Arguments that many functions take: `max_size`, and text that may be given as UTF-8.

use fastcoerce_core::json::{ErrorKind, Limits, Problem};
use fastcoerce_core::text::Text;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt, PyString};

use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, FfiResult, TryCast, calls};

/// Any real number, as a count of characters. Anything else is an error only if a text needs the limit,
/// as it is for pflow.
#[derive(Clone, Copy)]
pub struct MaxSize(Option<usize>);

impl<'a, 'py> FromPyObject<'a, 'py> for MaxSize {
    type Error = PyErr;

    #[allow(clippy::cast_possible_truncation, clippy::cast_sign_loss)] // The cast rounds down and saturates.
    fn extract(limit: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        if let Some(integer) = limit.as_a::<PyInt>() {
            return Ok(Self(Some(match cpython::integer_value(integer) {
                Some(small) => small.try_into().unwrap_or(0),
                None if calls::is_true(&calls::method(&limit, "__lt__", (0,))?)? => 0,
                None => usize::MAX,
            })));
        }
        let float =
            calls::float(&limit).map_err(PyErr::from).ok().filter(|_| !limit.is_instance_of::<PyString>());
        // Nothing is greater than NaN.
        Ok(Self(float.map(|float| if float.value().is_nan() { usize::MAX } else { float.value() as usize })))
    }
}

impl MaxSize {
    pub const DEFAULT: Self = Self::of(Limits::DEFAULT.size);

    pub const fn of(limit: usize) -> Self {
        Self(Some(limit))
    }

    /// The limit.
    pub fn get(self) -> PyResult<usize> {
        self.0.ok_or_else(|| PyTypeError::new_err("max_size must be a number"))
    }

    /// The limit for reading `string`, which needs none if it is blank.
    pub fn for_string(self, string: &Bound<'_, PyString>) -> PyResult<usize> {
        if self.0.is_none() && cpython::text(string)?.stripped_span().is_empty() { Ok(0) } else { self.get() }
    }
}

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
