//! Guarded parsing: a string either is JSON, or is left alone.

use std::ops::Range;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyString, PyTuple};

use super::max_size::MaxSize;
use crate::json::guard::{DEFAULT_MAX_SIZE, Outline, outline};
use crate::json::{self, Error, ErrorKind, MAX_DEPTH};
use crate::python::cache::documents::{PathReader, store};
use crate::python::convert::builder;
use crate::python::cpython::interpreter::DIGIT_LIMIT;
use crate::python::cpython::{self, FfiResult, TryCast};
use crate::python::errors::warnings::WarningMode;
use crate::text::Text;
use crate::with_units;

/// Applies the guard. Gives the stripped span and whether it is a container, if it may parse.
#[inline(always)]
fn screen(
    py: Python<'_>,
    text: Text<'_>,
    max_size: MaxSize<'_, '_>,
    warnings: WarningMode,
) -> PyResult<Option<(Range<usize>, Outline)>> {
    let span = text.stripped_span();
    if span.is_empty() || !max_size.admits(py, span.len(), warnings)? {
        return Ok(None);
    }
    let stripped = text.slice(span.clone());
    match outline(stripped) {
        Outline::NotJson => Ok(None),
        Outline::Unclosed => refuse_unclosed(py, stripped, warnings).map(|()| None),
        outline => Ok(Some((span, outline))),
    }
}

/// It fails either way; this only finds out whether depth is why.
#[inline(never)]
fn refuse_unclosed(py: Python<'_>, stripped: Text<'_>, warnings: WarningMode) -> PyResult<()> {
    if stripped.len() > MAX_DEPTH
        && let Err(error) = with_units!(stripped, |units| json::validate(units, DIGIT_LIMIT))
    {
        warn_if_too_deep(py, error, warnings)?;
    }
    Ok(())
}

#[inline]
fn warn_if_too_deep(py: Python<'_>, error: Error, warnings: WarningMode) -> PyResult<()> {
    if error.kind != ErrorKind::TooDeep {
        return Ok(());
    }
    warnings
        .warn(py, &format!("Text was not parsed as JSON: too deep, the nesting limit is {MAX_DEPTH} levels"))
}

/// The value that `value` holds, if it is a string of JSON.
#[inline(always)]
pub fn any_value<'py>(
    value: &Bound<'py, PyAny>,
    max_size: MaxSize<'_, '_>,
    warnings: WarningMode,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let Some(string) = value.as_a::<PyString>() else { return Ok(None) };
    let text = cpython::text(string)?;
    match screen(value.py(), text, max_size, warnings)? {
        Some((span, Outline::Container)) => whole_container(string, span, warnings),
        Some((span, _)) if !is_near_miss(text.slice(span.clone())) => {
            Ok(builder::whole_value(value.py(), text.slice(span))?)
        }
        _ => Ok(None),
    }
}

/// The dict or list that `string` holds, if it does.
#[inline(always)]
pub fn container<'py>(
    string: &Bound<'py, PyString>,
    warnings: WarningMode,
) -> FfiResult<Option<Bound<'py, PyAny>>> {
    #[inline(never)]
    fn guarded<'py>(
        string: &Bound<'py, PyString>,
        warnings: WarningMode,
    ) -> FfiResult<Option<Bound<'py, PyAny>>> {
        match screen(string.py(), cpython::text(string)?, MaxSize::DEFAULT, warnings)? {
            Some((span, Outline::Container)) => Ok(whole_container(string, span, warnings)?),
            _ => Ok(None),
        }
    }
    let text = cpython::text(string)?;
    if text.byte_at(0).is_ascii_alphanumeric() && text.len() <= DEFAULT_MAX_SIZE {
        Ok(None)
    } else {
        guarded(string, warnings)
    }
}

/// Opens `string` for path reads, if it holds an object or an array.
pub fn reader(string: &Bound<'_, PyString>, warnings: WarningMode) -> PyResult<Option<PathReader>> {
    let Some((span, Outline::Container)) =
        screen(string.py(), cpython::text(string)?, MaxSize::DEFAULT, warnings)?
    else {
        return Ok(None);
    };
    match PathReader::open(string, span)? {
        Ok(reader) => Ok(Some(reader)),
        Err(error) => warn_if_too_deep(string.py(), error, warnings).map(|()| None),
    }
}

/// Whether a text that starts as a number or a keyword does is none. Most are prose or dates, and
/// are refused without building anything.
#[inline(always)]
pub fn is_near_miss(stripped: Text<'_>) -> bool {
    stripped.byte_at(0) != b'"' && with_units!(stripped, |units| !json::is_bare_scalar(units))
}

#[inline(never)]
fn whole_container<'py>(
    string: &Bound<'py, PyString>,
    span: Range<usize>,
    warnings: WarningMode,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let py = string.py();
    let cacheable = store::accepts(string, span.len());
    if cacheable && let Some(document) = store::find(string) {
        return document.whole(py).map(Some);
    }
    match builder::value_at(py, cpython::text(string)?.slice(span.clone()), 0)? {
        Ok(built) if built.end == span.len() => {
            if cacheable {
                store::note_parsed(string, span, built.longest_integer)?;
            }
            Ok(Some(built.value))
        }
        Ok(_) => Ok(None),
        Err(error) => warn_if_too_deep(py, error, warnings).map(|()| None),
    }
}

/// `(True, parsed)`, or `(False, original)` if there is nothing.
#[inline(always)]
pub fn verdict<'py>(
    parsed: Option<Bound<'py, PyAny>>,
    original: &Bound<'py, PyAny>,
) -> FfiResult<Bound<'py, PyTuple>> {
    let found = PyBool::new(original.py(), parsed.is_some()).to_owned().into_any();
    cpython::tuple(original.py(), [found, parsed.unwrap_or_else(|| original.clone())])
}

/// Return `(True, parsed)` if `value` is a string of JSON, and `(False, value)` otherwise.
///
/// `max_size` limits the characters left after stripping. Nothing that a string holds makes
/// this raise; `diagnose_json` says why one did not parse.
#[pyfunction]
#[pyo3(signature = (value, *, max_size = MaxSize::DEFAULT), text_signature = "(value, *, max_size=10485760)")]
pub fn try_parse_json<'py>(
    value: &Bound<'py, PyAny>,
    max_size: MaxSize<'_, 'py>,
) -> PyResult<Bound<'py, PyTuple>> {
    Ok(verdict(any_value(value, max_size, WarningMode::Log)?, value)?)
}

/// Return the parsed value if `value` is a string of JSON, and `value` itself otherwise.
#[pyfunction]
#[pyo3(signature = (value, *, max_size = MaxSize::DEFAULT), text_signature = "(value, *, max_size=10485760)")]
pub fn parse_json_or_original<'py>(
    value: &Bound<'py, PyAny>,
    max_size: MaxSize<'_, 'py>,
) -> PyResult<Bound<'py, PyAny>> {
    Ok(any_value(value, max_size, WarningMode::Log)?.unwrap_or_else(|| value.clone()))
}
