//! What a caller passes by mistake for a reply. It is a `TypeError`, so that no retry loop sends it to the model.

use fastcoerce_core::json::FailureKind;
use fastcoerce_core::response::part_of_response;
use fastcoerce_core::schema::CoercionError;
use fastcoerce_core::text::message;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict, PyFloat, PyInt, PyList};

use super::source;
use crate::cpython::calls;
use crate::cpython::interpreter::{is_mapping, is_sequence, type_name};

/// An attribute that gives a mistake away, and what to do about it.
const MARKS: [(&str, &str); 8] = [
    ("__await__", "await it first"),
    ("__next__", "feed its events to stream(), one by one"),
    ("__anext__", "feed its events to stream(), one by one"),
    ("__aiter__", "feed its events to stream(), one by one"),
    ("status_code", "pass the JSON of its body"),
    ("__enter__", "enter it, and feed its events to stream()"),
    ("__aenter__", "enter it, and feed its events to stream()"),
    ("__call__", "call it first"),
];

fn mistake(what: &str, advice: &str) -> PyErr {
    PyTypeError::new_err(format!("expected a model's reply, not {what}: {advice}"))
}

fn this(given: &Bound<'_, PyAny>) -> PyResult<String> {
    Ok(format!("this {}", message::name(&*type_name(given)?)))
}

fn is_data(given: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(given.is_instance_of::<PyDict>()
        || given.is_instance_of::<PyList>()
        || given.is_none()
        || given.is_instance_of::<PyInt>()
        || given.is_instance_of::<PyFloat>()
        || is_mapping(given)?
        || !given.is_instance_of::<PyByteArray>() && is_sequence(given)?)
}

/// Raises for a coroutine, a stream, and anything else that only stands for what is still to come.
pub fn check_is_awaited(given: &Bound<'_, PyAny>) -> PyResult<()> {
    for (attribute, advice) in if is_data(given)? { &[][..] } else { &MARKS } {
        if calls::attribute_if_any(given, attribute)?.is_some() {
            return Err(mistake(&this(given)?, advice));
        }
    }
    Ok(())
}

/// Judges what is neither text nor a known response. It raises for a mistake, and passes plain data.
/// Data may look like a part of a response, if the key that shows this `is_wanted`.
pub fn check_is_reply(
    given: &Bound<'_, PyAny>,
    is_wanted: &dyn Fn(&str) -> bool,
) -> PyResult<Option<Box<CoercionError>>> {
    check_is_awaited(given)?;
    let is_data = is_data(given)?;
    match source::read(given, |source| part_of_response(source))? {
        Some((what, "")) => Err(mistake(what, "feed them to stream(), one by one")),
        Some((what, key)) if !(is_data && is_wanted(key)) => Err(mistake(what, "pass the whole response")),
        _ if is_data => Ok(None),
        _ if calls::attribute_if_any(given, "__dict__")?.is_some() => unknown_response(given).map(Some),
        _ => Err(mistake(&this(given)?, "pass text, bytes, a response or JSON data")),
    }
}

/// The refusal of what may be the response of a provider that is not known.
#[allow(clippy::unnecessary_box_returns)] // It is the error of results that should stay small.
pub fn unknown_response(given: &Bound<'_, PyAny>) -> PyResult<Box<CoercionError>> {
    let message =
        format!("This {} is no whole response of a known provider", message::name(&*type_name(given)?));
    Ok(CoercionError::plain(FailureKind::ProviderError, message, None))
}
