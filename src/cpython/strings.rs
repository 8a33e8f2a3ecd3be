//! Strings, read and made in their own width.

use std::mem::MaybeUninit;
use std::slice;

use fastcoerce_core::text::{Ascii, Text, Unit, Utf8, copy_narrowing};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::{FfiResult, TryCast, layout, owned};

/// A string's characters, where they lie.
#[cfg_attr(Py_3_12, expect(clippy::unnecessary_wraps, reason = "it can fail before 3.12"))]
pub fn text<'a>(string: &'a Bound<'_, PyString>) -> FfiResult<Text<'a>> {
    if let Some(bytes) = layout::compact_ascii(string) {
        return Ok(Text::Latin1(bytes));
    }
    let object = string.as_ptr();
    // SAFETY: a ready string has `len` units of `kind` bytes at `data`, and they do not change while
    // a reference to it is held. Before 3.14 `kind` comes from a C bit field, whose layout the tests
    // check on each platform by reading all three widths.
    unsafe {
        // Only strings from an API that 3.12 removed can be unready.
        #[cfg(not(Py_3_12))]
        if ffi::PyUnicode_READY(object) != 0 {
            return Err(super::ErrorSet);
        }
        let (data, len) = (ffi::PyUnicode_DATA(object), ffi::PyUnicode_GET_LENGTH(object).cast_unsigned());
        Ok(match ffi::PyUnicode_KIND(object) {
            ffi::PyUnicode_1BYTE_KIND => Text::Latin1(slice::from_raw_parts(data.cast(), len)),
            ffi::PyUnicode_2BYTE_KIND => Text::Ucs2(slice::from_raw_parts(data.cast(), len)),
            _ => Text::Ucs4(slice::from_raw_parts(data.cast(), len)),
        })
    }
}

/// A string with the characters of `text`.
pub fn string<'py>(py: Python<'py>, text: Text<'_>) -> FfiResult<Bound<'py, PyString>> {
    // Python has the shorter ones ready.
    if let Text::Latin1(bytes @ [_, _, ..]) = text
        && let Some(ascii) = Ascii::new(bytes)
    {
        return ascii_string(py, ascii);
    }
    let (kind, data) = match text {
        Text::Latin1(units) => (1, units.as_ptr().cast()),
        Text::Ucs2(units) => (2, units.as_ptr().cast()),
        Text::Ucs4(units) => (4, units.as_ptr().cast()),
        Text::Utf8(units) => return from_utf8(py, Utf8::bytes(units)),
    };
    // SAFETY: `data` points at `len` units of `kind` bytes each, and the call returns a new string.
    unsafe { owned(py, ffi::PyUnicode_FromKindAndData(kind, data, text.len().cast_signed())) }
}

/// A new, equal string if `object` is a short one, and otherwise the object itself.
pub fn own_copy<'py>(object: &Bound<'py, PyAny>) -> FfiResult<Bound<'py, PyAny>> {
    match object.as_exactly::<PyString>().map(text).transpose()? {
        Some(text) if text.len() <= 256 => Ok(string(object.py(), text)?.into_any()),
        _ => Ok(object.clone()),
    }
}

/// `left + right`.
pub fn concatenate<'py>(
    left: &Bound<'py, PyString>,
    right: &Bound<'py, PyString>,
) -> FfiResult<Bound<'py, PyString>> {
    // SAFETY: both are live strings, and the call returns a new string or null.
    unsafe { owned(left.py(), ffi::PyUnicode_Concat(left.as_ptr(), right.as_ptr())) }
}

/// A `bytes` with a copy of `data`.
pub fn bytes<'py>(py: Python<'py>, data: &[u8]) -> FfiResult<Bound<'py, PyAny>> {
    // SAFETY: the pointer and the length are a slice's, and the call returns a new reference or null.
    unsafe { owned(py, ffi::PyBytes_FromStringAndSize(data.as_ptr().cast(), data.len().cast_signed())) }
}

fn from_utf8<'py>(py: Python<'py>, bytes: &[u8]) -> FfiResult<Bound<'py, PyString>> {
    let (data, len) = (bytes.as_ptr().cast(), bytes.len().cast_signed());
    // SAFETY: `data` points at `len` bytes, and the call returns a new string or null.
    unsafe { owned(py, ffi::PyUnicode_DecodeUTF8(data, len, c"surrogatepass".as_ptr())) }
}

/// A new string of `ascii`.
pub fn ascii_string<'py, U: Unit>(py: Python<'py>, ascii: Ascii<'_, U>) -> FfiResult<Bound<'py, PyString>> {
    let units = ascii.units();
    // SAFETY: every character is written, and is ASCII.
    unsafe {
        filled_string::<u8>(
            py,
            units.len(),
            0x7F,
            #[inline(always)]
            |out| copy_narrowing(units, out),
        )
    }
}

/// A string of `len` characters that `fill` writes.
///
/// # Safety
/// `fill` writes all of them. Python compares strings by width first, so `ceiling` is the least of 0x7F, 0xFF, 0xFFFF and
/// 0x10FFFF that covers the characters, and `Out` is the unit of that width.
#[inline(always)]
pub unsafe fn filled_string<Out: Unit>(
    py: Python<'_>,
    len: usize,
    ceiling: u32,
    fill: impl FnOnce(&mut [MaybeUninit<Out>]),
) -> FfiResult<Bound<'_, PyString>> {
    assert_eq!(size_of::<Out>(), 1 + usize::from(ceiling > 0xFF) + 2 * usize::from(ceiling > 0xFFFF));
    // SAFETY: `PyUnicode_New` returns a compact string with room for `len` units of the width just
    // checked. Until it is returned nobody else sees it, except for the shared empty string, whose
    // slice is empty.
    unsafe {
        let string = owned::<PyString>(py, ffi::PyUnicode_New(len.cast_signed(), ceiling))?;
        let data = layout::compact_data(&string, ceiling < 0x80)
            .unwrap_or_else(|| ffi::PyUnicode_DATA(string.as_ptr()));
        debug_assert_eq!(data, ffi::PyUnicode_DATA(string.as_ptr()));
        fill(slice::from_raw_parts_mut(data.cast(), len));
        Ok(string)
    }
}

/// The interned twin of a name, which dict look-ups then match by address.
pub fn interned(name: Bound<'_, PyString>) -> Bound<'_, PyString> {
    // There an interned string is never freed, so users' names would pile up.
    if cfg!(any(all(Py_3_12, not(Py_3_13)), Py_GIL_DISABLED)) {
        return name;
    }
    let (py, mut name) = (name.py(), name.into_ptr());
    // SAFETY: the call swaps one owned reference to a string for another, and cannot fail.
    unsafe {
        ffi::PyUnicode_InternInPlace(&raw mut name);
        Bound::from_owned_ptr(py, name).cast_into_unchecked()
    }
}
