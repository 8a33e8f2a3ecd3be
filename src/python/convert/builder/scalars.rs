//! Python's strings, numbers and constants, from their place in the source.

use std::sync::OnceLock;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyString};

use crate::json::Constant;
use crate::json::number::RawNumber;
use crate::json::string::{RawString, decode_into};
use crate::python::cpython::{self, FfiResult};
use crate::text::Unit;

/// The value of a constant.
#[inline(always)]
pub fn constant(py: Python<'_>, constant: Constant) -> FfiResult<Bound<'_, PyAny>> {
    // Containers compare by identity first, so only a shared NaN makes two parses of `[NaN]` equal,
    // as they are with `json.loads`.
    static NAN: OnceLock<Py<PyAny>> = OnceLock::new();
    match constant {
        Constant::Null => Ok(py.None().into_bound(py)),
        Constant::True => Ok(PyBool::new(py, true).to_owned().into_any()),
        Constant::False => Ok(PyBool::new(py, false).to_owned().into_any()),
        Constant::NaN => {
            if let Some(nan) = NAN.get() {
                return Ok(nan.bind(py).clone());
            }
            let nan = cpython::float(py, f64::NAN)?.unbind();
            Ok(NAN.get_or_init(|| nan).bind(py).clone())
        }
        Constant::Infinity => cpython::float(py, f64::INFINITY),
        Constant::NegativeInfinity => cpython::float(py, f64::NEG_INFINITY),
    }
}

/// The value of a number, unless it takes [`long_number`].
#[inline(always)]
pub fn short_number<'py, U: Unit>(
    py: Python<'py>,
    text: &[U],
    number: RawNumber,
) -> Option<FfiResult<Bound<'py, PyAny>>> {
    Some(if number.is_integer() {
        cpython::integer(py, number.to_i64(text)?)
    } else {
        cpython::float(py, number.to_f64(text)?)
    })
}

/// The value of any number, by Python's own conversions.
#[cold]
pub fn long_number<'py, U: Unit>(
    py: Python<'py>,
    text: &[U],
    number: RawNumber,
) -> FfiResult<Bound<'py, PyAny>> {
    let literal = U::text(number.literal(text));
    if number.is_integer() {
        cpython::long_integer(py, &literal.to_utf8())
    } else {
        cpython::long_float(py, literal)
    }
}

/// The value of a string.
#[inline(always)]
pub fn string<'py, U: Unit>(
    py: Python<'py>,
    text: &[U],
    string: RawString,
) -> FfiResult<Bound<'py, PyString>> {
    if string.shrinkage == 0 && (string.is_ascii() || string.decoded_len() == 1) {
        return plain_string(py, string.body(text));
    }
    // The bits of all characters together cross a width's bound only if one character does.
    let raw_bits = || string.body(text).iter().fold(U::default(), |bits, &unit| bits | unit).code();
    let is_widest = string.bits >= [0x80, 0x100, 0x1_0000][size_of::<U>() / 2];
    let bits = if string.is_ascii() || is_widest { string.bits } else { string.bits | raw_bits() };
    match bits {
        ..0x80 => decoded::<U, u8>(py, text, string, 0x7F),
        0x80..0x100 => decoded::<U, u8>(py, text, string, 0xFF),
        0x100..0x1_0000 => decoded::<U, u16>(py, text, string, 0xFFFF),
        _ => decoded::<U, u32>(py, text, string, 0x10_FFFF),
    }
}

#[inline(always)]
fn decoded<'py, U: Unit, Out: Unit>(
    py: Python<'py>,
    text: &[U],
    string: RawString,
    ceiling: u32,
) -> FfiResult<Bound<'py, PyString>> {
    cpython::filled_string(
        py,
        string.decoded_len(),
        ceiling,
        #[inline(always)]
        |out| match Out::units(U::text(string.body(text))) {
            Some(verbatim) if string.shrinkage == 0 => out.copy_from_slice(verbatim),
            _ => decode_into(text, string, out),
        },
    )
}

/// The value of a string without escapes, which is all ASCII or one character long.
#[inline(always)]
pub fn plain_string<'py, U: Unit>(py: Python<'py>, body: &[U]) -> FfiResult<Bound<'py, PyString>> {
    if body.len() <= 1 {
        // Python has these ready.
        return cpython::string(py, U::text(body));
    }
    cpython::ascii_string(py, body)
}
