//! Gives Python values to the JSON writer as `json.dumps` reads them, without recursion.

use fastcoerce_core::json::WriteError;
use fastcoerce_core::json::writer::{Style, Writer, write_float};
use fastcoerce_core::text::buffer::TextBuffer;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyString};

use super::tree::{Container, PathStack};
use crate::cpython::interpreter::type_name;
use crate::cpython::interrupts::InterruptCheck;
use crate::cpython::{self, FfiResult, TryCast};

/// Stands for a value inside a dict or list that is about to be written, and is its JSON text.
#[pyclass(frozen, module = "fastcoerce._core")]
pub struct Verbatim(pub TextBuffer);

/// Appends the JSON text of `value`. If it has none, some of it may have been appended.
///
/// `NaN` and `Infinity` are written only if `allows_nan`.
pub fn write_json(
    out: &mut TextBuffer,
    value: &Bound<'_, PyAny>,
    style: Style,
    allows_nan: bool,
) -> FfiResult<Result<(), WriteError>> {
    let (mut writer, mut path, mut interrupts) =
        (Writer::new(out, style), PathStack::default(), InterruptCheck::default());
    let mut value = value.clone();
    loop {
        interrupts.step(value.py())?;
        if let Some(container) = Container::of(&value)? {
            writer.open(matches!(container, Container::Dict(_)))?;
            if let Err(nesting) = path.enter(value, container) {
                return Ok(Err(nesting));
            }
        } else if !allows_nan && value.as_a::<PyFloat>().is_some_and(|float| !float.value().is_finite()) {
            return Ok(Err(WriteError::NotFinite));
        } else if !write_scalar(&mut writer, &value)? {
            return foreign(&value, |type_name| WriteError::ForeignValue { type_name });
        }
        value = loop {
            let Some(children) = path.innermost() else { return Ok(Ok(())) };
            let Some(child) = children.next() else {
                writer.close(children.are_keyed())?;
                path.leave();
                continue;
            };
            if let Some(key) = children.key()
                && !write_key(&mut writer, key)?
            {
                return foreign(key, |type_name| WriteError::ForeignKey { type_name });
            }
            break child;
        };
    }
}

/// The JSON text of `value`.
pub fn to_json(value: &Bound<'_, PyAny>, style: Style) -> FfiResult<Result<TextBuffer, WriteError>> {
    let mut out = TextBuffer::default();
    Ok(write_json(&mut out, value, style, true)?.map(|()| out))
}

fn foreign(value: &Bound<'_, PyAny>, fault: fn(String) -> WriteError) -> FfiResult<Result<(), WriteError>> {
    Ok(Err(if value.is_instance_of::<PyInt>() { WriteError::LongInteger } else { fault(type_name(value)?) }))
}

/// Writes a scalar as a key, and says whether it was one.
fn write_key(writer: &mut Writer<'_>, key: &Bound<'_, PyAny>) -> FfiResult<bool> {
    if let Some(string) = key.as_a::<PyString>() {
        writer.key(cpython::text(string)?)?;
        return Ok(true);
    }
    let mut spelling = TextBuffer::default();
    let is_scalar = write_scalar(&mut Writer::new(&mut spelling, writer.style), key)?;
    writer.key(spelling.text())?;
    Ok(is_scalar)
}

/// Writes a scalar, and says whether it was one.
fn write_scalar(writer: &mut Writer<'_>, value: &Bound<'_, PyAny>) -> FfiResult<bool> {
    if let Some(string) = value.as_a::<PyString>() {
        writer.string(cpython::text(string)?)?;
    } else if value.is_none() {
        writer.literal("null")?;
    } else if let Some(flag) = value.as_a::<PyBool>() {
        writer.boolean(flag.is_true())?;
    } else if let Some(integer) = value.as_a::<PyInt>() {
        match cpython::integer_value(integer) {
            Some(small) => writer.value()?.push_integer(small)?,
            None => match cpython::integer_digits(integer)? {
                Some(digits) => writer.value()?.push(cpython::text(&digits)?)?,
                None => return Ok(false),
            },
        }
    } else if let Some(float) = value.as_a::<PyFloat>() {
        write_float(writer.value()?, float.value())?;
    } else if let Some(verbatim) = value.as_exactly::<Verbatim>() {
        writer.value()?.push(verbatim.get().0.text())?;
    } else {
        return Ok(false);
    }
    Ok(true)
}
