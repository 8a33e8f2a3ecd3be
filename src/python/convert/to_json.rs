//! Writes Python values as `json.dumps` does, without recursion.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyString};

use super::tree::{Container, Nesting, PathStack};
use crate::json::writer::{write_float, write_string};
use crate::python::cpython::interrupts::InterruptCheck;
use crate::python::cpython::{self, TryCast};
use crate::text::buffer::TextBuffer;

/// Why a value has no JSON text.
pub enum Unwritable {
    Nesting(Nesting),
    /// It holds this, which JSON lacks.
    Foreign(String),
}

impl Unwritable {
    /// A sentence about `subject`.
    pub fn describe(&self, subject: &str) -> String {
        match self {
            Self::Nesting(nesting) => nesting.describe(subject),
            Self::Foreign(what) => format!("{subject} holds {what}, which JSON cannot express"),
        }
    }
}

/// `json.dumps(value, ensure_ascii=False)`, at any depth that the parser accepts.
#[pyfunction]
pub fn json_text<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyString>> {
    let json =
        dumps(value, false)?.map_err(|unwritable| PyValueError::new_err(unwritable.describe("the value")))?;
    Ok(cpython::string(value.py(), json.text())?)
}

/// The text of `json.dumps(value, ensure_ascii=ensure_ascii)`.
pub fn dumps(value: &Bound<'_, PyAny>, ensure_ascii: bool) -> PyResult<Result<TextBuffer, Unwritable>> {
    let (mut out, mut path, mut interrupts) =
        (TextBuffer::default(), PathStack::default(), InterruptCheck::default());
    let mut value = value.clone();
    loop {
        interrupts.step(value.py())?;
        if let Some(container) = Container::of(&value)? {
            out.push_ascii(if matches!(container, Container::Dict(_)) { "{" } else { "[" })?;
            if let Err(nesting) = path.enter(value, container) {
                return Ok(Err(Unwritable::Nesting(nesting)));
            }
        } else if !write_scalar(&mut out, &value, ensure_ascii)? {
            return foreign("a value", &value);
        }
        value = loop {
            let Some(children) = path.innermost() else { return Ok(Ok(out)) };
            let Some(child) = children.next() else {
                out.push_ascii(if children.are_keyed() { "}" } else { "]" })?;
                path.leave();
                continue;
            };
            if children.index() > 0 {
                out.push_ascii(", ")?;
            }
            if let Some(key) = children.key() {
                let quote = if key.is_instance_of::<PyString>() { "" } else { "\"" };
                out.push_ascii(quote)?;
                if !write_scalar(&mut out, key, ensure_ascii)? {
                    return foreign("a key", key);
                }
                out.push_ascii(quote)?;
                out.push_ascii(": ")?;
            }
            break child;
        };
    }
}

fn foreign<T>(role: &str, value: &Bound<'_, PyAny>) -> PyResult<Result<T, Unwritable>> {
    let what = if value.is_instance_of::<PyInt>() {
        "an integer with more digits than sys.get_int_max_str_digits()".to_owned()
    } else {
        format!("{role} of type {}", value.get_type().name()?)
    };
    Ok(Err(Unwritable::Foreign(what)))
}

/// Appends a scalar, and says whether it was one.
fn write_scalar(out: &mut TextBuffer, value: &Bound<'_, PyAny>, ensure_ascii: bool) -> PyResult<bool> {
    if let Some(string) = value.as_a::<PyString>() {
        write_string(out, cpython::text(string)?, ensure_ascii)?;
    } else if value.is_none() {
        out.push_ascii("null")?;
    } else if let Some(flag) = value.as_a::<PyBool>() {
        out.push_ascii(if flag.is_true() { "true" } else { "false" })?;
    } else if let Some(integer) = value.as_a::<PyInt>() {
        match cpython::integer_value(integer) {
            Some(small) => out.push_integer(small)?,
            None => match cpython::integer_digits(integer)? {
                Some(digits) => out.push(cpython::text(&digits)?)?,
                None => return Ok(false),
            },
        }
    } else if let Some(float) = value.as_a::<PyFloat>() {
        write_float(out, float.value())?;
    } else {
        return Ok(false);
    }
    Ok(true)
}
