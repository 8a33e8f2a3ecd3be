//! The limit on the size of a text that is parsed.

use std::convert::Infallible;

use pyo3::prelude::*;
use pyo3::types::PyInt;

use crate::json::guard::DEFAULT_MAX_SIZE;
use crate::python::cpython::{self, TryCast};
use crate::python::errors::warnings::WarningMode;

/// The `max_size` argument: the default, or anything that an `int` compares with.
#[derive(Clone, Copy)]
pub struct MaxSize<'a, 'py>(Option<Borrowed<'a, 'py, PyAny>>);

impl<'a, 'py> FromPyObject<'a, 'py> for MaxSize<'a, 'py> {
    type Error = Infallible;

    fn extract(limit: Borrowed<'a, 'py, PyAny>) -> Result<Self, Infallible> {
        Ok(Self(Some(limit)))
    }
}

impl MaxSize<'_, '_> {
    pub const DEFAULT: Self = Self(None);

    /// Whether a text of `len` characters may be parsed. Warns if not.
    #[inline(always)]
    pub fn admits(self, py: Python<'_>, len: usize, warnings: WarningMode) -> PyResult<bool> {
        if self.refuses(len)? { self.warn(py, len, warnings) } else { Ok(true) }
    }

    #[cold]
    fn warn(self, py: Python<'_>, len: usize, warnings: WarningMode) -> PyResult<bool> {
        warnings.warn(py, &format!("Text was not parsed as JSON: {}", self.describe(len))).map(|()| false)
    }

    /// Whether a text of `len` characters is too long.
    #[inline(always)]
    pub fn refuses(self, len: usize) -> PyResult<bool> {
        let Some(limit) = self.0 else { return Ok(len > DEFAULT_MAX_SIZE) };
        let len = i64::try_from(len).unwrap_or(i64::MAX);
        match limit.as_exactly::<PyInt>().and_then(cpython::integer_value) {
            Some(limit) => Ok(len > limit),
            None => cpython::integer(limit.py(), len)?.gt(limit),
        }
    }

    /// Says by how much.
    #[cold]
    pub fn describe(self, len: usize) -> String {
        let limit = self.0.map_or_else(|| DEFAULT_MAX_SIZE.to_string(), |limit| limit.to_string());
        format!("too large: {len} characters exceeds the size limit of {limit}")
    }
}
