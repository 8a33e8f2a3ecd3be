//! `try_parse_json`, `parse_json_or_original` and `diagnose_json`.

pub mod declared;
pub mod extract;
pub mod fast_path;

use fastcoerce_core::json::{Problem, guard};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyString, PyTuple};

use crate::arguments::MaxSize;
use crate::cpython::interpreter::{limits_for, type_name};
use crate::cpython::{self, FfiResult, TryCast};
use crate::errors::{WarningMode, json_problem};
use crate::eval::parse::JsonGuard;

/// `(True, parsed)`, or `(False, original)` if there is nothing.
#[inline(always)]
pub fn verdict<'py>(
    parsed: Option<Bound<'py, PyAny>>,
    original: &Bound<'py, PyAny>,
) -> FfiResult<Bound<'py, PyTuple>> {
    let found = PyBool::new(original.py(), parsed.is_some()).to_owned().into_any();
    cpython::tuple(original.py(), [found, parsed.unwrap_or_else(|| original.clone())])
}

/// The value that `value` holds, if it is a string of JSON.
pub fn parsed<'py>(
    value: &Bound<'py, PyAny>,
    max_size: MaxSize,
    warnings: WarningMode,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let Some(string) = value.as_a::<PyString>() else { return Ok(None) };
    Ok(JsonGuard { warnings, ..JsonGuard::new(max_size.for_string(string)?) }.any_value(string)?)
}

/// Return `(True, parsed)` if `value` is a string of JSON, and `(False, value)` otherwise.
///
/// `max_size` limits the characters left after stripping. Nothing that a string holds makes
/// this raise; `diagnose_json` says why one did not parse.
#[pyfunction]
#[pyo3(signature = (value, *, max_size = MaxSize::DEFAULT), text_signature = "(value, *, max_size=10485760)")]
pub fn try_parse_json<'py>(value: &Bound<'py, PyAny>, max_size: MaxSize) -> PyResult<Bound<'py, PyTuple>> {
    Ok(verdict(parsed(value, max_size, WarningMode::Log)?, value)?)
}

/// Return the parsed value if `value` is a string of JSON, and `value` itself otherwise.
#[pyfunction]
#[pyo3(signature = (value, *, max_size = MaxSize::DEFAULT), text_signature = "(value, *, max_size=10485760)")]
pub fn parse_json_or_original<'py>(
    value: &Bound<'py, PyAny>,
    max_size: MaxSize,
) -> PyResult<Bound<'py, PyAny>> {
    Ok(parsed(value, max_size, WarningMode::Log)?.unwrap_or_else(|| value.clone()))
}

/// Return why `try_parse_json` refuses `value`, as a `JsonProblem`, or `None` if it parses.
#[pyfunction]
#[pyo3(signature = (value, *, max_size = MaxSize::DEFAULT), text_signature = "(value, *, max_size=10485760)")]
pub fn diagnose_json<'py>(
    value: &Bound<'py, PyAny>,
    max_size: MaxSize,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let problem = match value.as_a::<PyString>() {
        Some(string) => {
            let text = cpython::text(string)?;
            Problem::of(text, limits_for(value.py(), text.len(), max_size.for_string(string)?)?)
        }
        None => Some(Problem::NotText { type_name: type_name(value)? }),
    };
    Ok(problem.map(|problem| json_problem(value.py(), &problem)).transpose()?)
}

/// Whether `value` is text that its producer evidently meant as an object or an array.
#[pyfunction]
pub fn opens_container(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(cpython::text_of(value.as_borrowed())?.is_some_and(guard::opens_container))
}
