//! Python's strings, numbers and constants, from their place in the source.

use fastcoerce_core::json::Constant;
use fastcoerce_core::json::string::{RawString, ScannedString};
use fastcoerce_core::json::unescape::{SLACK, decode_into, decode_utf8_into};
use fastcoerce_core::text::buffer::OutOfMemory;
use fastcoerce_core::text::{Ascii, Text, Unit, Utf8};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyString};

use crate::cpython::interpreter::Lazy;
use crate::cpython::{self, FfiResult};

/// The value of a constant.
#[inline(always)]
pub fn constant(py: Python<'_>, constant: Constant) -> FfiResult<Bound<'_, PyAny>> {
    // Containers compare by identity first, so only a shared NaN makes two parses of `[NaN]` equal,
    // as they are with `json.loads`.
    static NAN: Lazy = Lazy::new();
    match constant {
        Constant::Null => Ok(py.None().into_bound(py)),
        Constant::True => Ok(PyBool::new(py, true).to_owned().into_any()),
        Constant::False => Ok(PyBool::new(py, false).to_owned().into_any()),
        Constant::NaN => NAN.get(py, || cpython::float(py, f64::NAN)).cloned(),
        Constant::Infinity => cpython::float(py, f64::INFINITY),
        Constant::NegativeInfinity => cpython::float(py, f64::NEG_INFINITY),
    }
}

/// The value of any number, by Python's own conversions.
#[cold]
pub fn long_number<'py>(
    py: Python<'py>,
    literal: Text<'_>,
    is_integer: bool,
) -> FfiResult<Bound<'py, PyAny>> {
    if is_integer { cpython::long_integer(py, &literal.to_utf8()) } else { cpython::long_float(py, literal) }
}

/// The value of a string.
#[inline(always)]
pub fn string<'py, U: Unit>(
    py: Python<'py>,
    scanned: ScannedString<'_, U>,
) -> FfiResult<Bound<'py, PyString>> {
    if let Some(ascii) = scanned.as_ascii() {
        return plain_string(py, ascii);
    }
    let (text, string) = scanned.parts();
    if let Some(units) = Utf8::units(U::text(text)).filter(|_| !string.is_ascii()) {
        return from_utf8(py, units, string);
    }
    if string.end - string.start == 1 {
        return cpython::string(py, U::text(string.body(text)));
    }
    // The bits of all characters together cross a width's bound only if one character does.
    let raw_bits = || string.body(text).iter().fold(U::default(), |bits, &unit| bits | unit).code();
    let is_widest = string.bits >= [0x80, 0x100, 0x1_0000][size_of::<U>() / 2];
    let bits = if string.is_ascii() || is_widest { string.bits } else { string.bits | raw_bits() };
    // SAFETY: each arm has the least ceiling that covers its bits, and the unit of that width.
    unsafe {
        match bits {
            ..0x80 => decoded::<U, u8>(py, text, string, 0x7F),
            0x80..0x100 => decoded::<U, u8>(py, text, string, 0xFF),
            0x100..0x1_0000 => decoded::<U, u16>(py, text, string, 0xFFFF),
            _ => decoded::<U, u32>(py, text, string, 0x10_FFFF),
        }
    }
}

fn from_utf8<'py>(py: Python<'py>, text: &[Utf8], string: RawString) -> FfiResult<Bound<'py, PyString>> {
    if string.shrinkage == 0 {
        return cpython::string(py, Text::Utf8(string.body(text)));
    }
    unescaped_utf8(py, text, string)
}

/// The value of a well-formed string's body in UTF-8, which may have escapes.
pub fn unescaped_utf8<'py>(
    py: Python<'py>,
    text: &[Utf8],
    string: RawString,
) -> FfiResult<Bound<'py, PyString>> {
    let (mut bytes, room) = (Vec::new(), string.end - string.start + SLACK);
    bytes.try_reserve_exact(room).map_err(|_| OutOfMemory)?;
    bytes.resize(room, 0);
    let (_, len) = decode_utf8_into(&text[..string.end], string.start, &mut bytes, true).unwrap_or_default();
    cpython::string(py, Text::from_utf8(&bytes[..len]))
}

/// # Safety
/// `string` is what scanning `text` gave, and `ceiling` and `Out` are as [`cpython::filled_string`] requires.
#[inline(always)]
unsafe fn decoded<'py, U: Unit, Out: Unit>(
    py: Python<'py>,
    text: &[U],
    string: RawString,
    ceiling: u32,
) -> FfiResult<Bound<'py, PyString>> {
    // SAFETY: decoding writes just as many characters as the scan counted.
    unsafe {
        cpython::filled_string::<Out>(py, string.decoded_len(), ceiling, |out| decode_into(text, string, out))
    }
}

/// The value of a string that is ASCII and has no escapes.
#[inline(always)]
pub fn plain_string<'py, U: Unit>(py: Python<'py>, ascii: Ascii<'_, U>) -> FfiResult<Bound<'py, PyString>> {
    match ascii.units() {
        // Python has these ready.
        short @ ([] | [_]) => cpython::string(py, U::text(short)),
        _ => cpython::ascii_string(py, ascii),
    }
}
