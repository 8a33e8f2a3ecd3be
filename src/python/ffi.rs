//! Every direct use of Python's C API, and every difference between its versions.
//!
//! Each function is safe to call, and reports a failed allocation as an error where `PyO3`'s own
//! constructors would panic. A `Python` token or a `Bound` proves that the thread is attached.

use std::cell::RefCell;
use std::ffi::CString;
use std::{ptr, slice};

use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyList, PyString, PyTuple};
use pyo3::{Borrowed, PyTypeInfo, ffi};

use crate::json::ErrorKind;
use crate::text::{Text, Unit};
use crate::text_buffer::OutOfMemory;

/// A call failed and left its exception set. It is the size of nothing, unlike a `PyErr`.
#[derive(Clone, Copy, Debug)]
pub struct Raised;

/// The result of a call that may leave an exception set.
pub type Made<T> = Result<T, Raised>;

impl From<Raised> for PyErr {
    #[cold]
    fn from(_: Raised) -> Self {
        // Rust's own allocations fail without setting anything.
        Python::attach(PyErr::take).unwrap_or_else(|| PyMemoryError::new_err(()))
    }
}

impl From<PyErr> for Raised {
    #[cold]
    fn from(error: PyErr) -> Self {
        Python::attach(|py| error.restore(py));
        Self
    }
}

impl From<OutOfMemory> for Raised {
    fn from(_: OutOfMemory) -> Self {
        Self
    }
}

impl From<OutOfMemory> for PyErr {
    fn from(_: OutOfMemory) -> Self {
        Raised.into()
    }
}

impl From<Raised> for ErrorKind {
    fn from(_: Raised) -> Self {
        Self::OutOfMemory
    }
}

/// # Safety
/// `object` is null with an exception set, or a new reference to a `T`.
#[inline(always)]
unsafe fn owned<T>(py: Python<'_>, object: *mut ffi::PyObject) -> Made<Bound<'_, T>> {
    // SAFETY: as the caller promises.
    unsafe {
        Bound::from_owned_ptr_or_opt(py, object).map(|object| object.cast_into_unchecked()).ok_or(Raised)
    }
}

/// Type tests that cost nothing when they fail, where `cast` would prepare an error.
pub trait Peek<'py> {
    /// The object as a `T`, which may be a subclass's instance.
    fn as_a<T: PyTypeInfo>(&self) -> Option<&Bound<'py, T>>;
    /// The object as a `T` and nothing more.
    fn as_exactly<T: PyTypeInfo>(&self) -> Option<&Bound<'py, T>>;
}

impl<'py> Peek<'py> for Bound<'py, PyAny> {
    #[inline(always)]
    fn as_a<T: PyTypeInfo>(&self) -> Option<&Bound<'py, T>> {
        // SAFETY: the type has just been checked.
        T::is_type_of(self).then(|| unsafe { self.cast_unchecked() })
    }

    #[inline(always)]
    fn as_exactly<T: PyTypeInfo>(&self) -> Option<&Bound<'py, T>> {
        // SAFETY: the type has just been checked.
        T::is_exact_type_of(self).then(|| unsafe { self.cast_unchecked() })
    }
}

/// A string's characters, where they lie.
#[inline(always)]
pub fn text<'a>(string: &'a Bound<'_, PyString>) -> Made<Text<'a>> {
    let object = string.as_ptr();
    // SAFETY: a ready string has `len` units of `kind` bytes at `data`, and they do not change while
    // a reference to it is held. Before 3.14 `kind` comes from a C bit field, whose layout the tests
    // check on each platform by reading all three widths.
    unsafe {
        // Only strings from an API that 3.12 removed can be unready.
        #[cfg(not(Py_3_12))]
        if ffi::PyUnicode_READY(object) != 0 {
            return Err(Raised);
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
#[inline]
pub fn string<'py>(py: Python<'py>, text: Text<'_>) -> Made<Bound<'py, PyString>> {
    let (kind, data) = match text {
        Text::Latin1(units) => (1, units.as_ptr().cast()),
        Text::Ucs2(units) => (2, units.as_ptr().cast()),
        Text::Ucs4(units) => (4, units.as_ptr().cast()),
    };
    // SAFETY: `data` points at `len` units of `kind` bytes each, and the call returns a new string.
    unsafe { owned(py, ffi::PyUnicode_FromKindAndData(kind, data, text.len().cast_signed())) }
}

/// A string of `len` characters that `fill` writes, all of them.
///
/// Python compares strings by width first, so `ceiling` is the least of 0x7F, 0xFF, 0xFFFF and
/// 0x10FFFF that covers the characters, and `Out` is the unit of that width.
#[inline(always)]
pub fn filled_string<Out: Unit>(
    py: Python<'_>,
    len: usize,
    ceiling: u32,
    fill: impl FnOnce(&mut [Out]),
) -> Made<Bound<'_, PyString>> {
    assert_eq!(size_of::<Out>(), 1 + usize::from(ceiling > 0xFF) + 2 * usize::from(ceiling > 0xFFFF));
    // SAFETY: `PyUnicode_New` returns a compact string with room for `len` units of the width just
    // checked, straight after its header. Until it is returned nobody else sees it, except for the
    // shared empty string, whose slice is empty. The units are integers that `fill` only writes.
    unsafe {
        let string = owned::<PyString>(py, ffi::PyUnicode_New(len.cast_signed(), ceiling))?;
        let data: *mut Out = if ceiling < 0x80 {
            string.as_ptr().cast::<ffi::PyASCIIObject>().add(1).cast()
        } else {
            ffi::PyUnicode_DATA(string.as_ptr()).cast()
        };
        debug_assert_eq!(data.cast(), ffi::PyUnicode_DATA(string.as_ptr()));
        fill(slice::from_raw_parts_mut(data, len));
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

/// An `int`.
#[inline(always)]
pub fn integer(py: Python<'_>, value: i64) -> Made<Bound<'_, PyAny>> {
    // SAFETY: the call returns a new reference or null.
    unsafe { owned(py, ffi::PyLong_FromLongLong(value)) }
}

/// The `int` that ASCII `digits` spell, with an optional sign.
pub fn long_integer<'py>(py: Python<'py>, digits: &str) -> Made<Bound<'py, PyAny>> {
    let digits = CString::new(digits).map_err(|_| Raised)?;
    // SAFETY: `digits` ends in a NUL, and the call returns a new reference or null.
    unsafe { owned(py, ffi::PyLong_FromString(digits.as_ptr(), ptr::null_mut(), 10)) }
}

/// The value of an `int` or of a subclass's instance, if it fits. Runs no Python code.
#[inline(always)]
pub fn integer_value(integer: &Bound<'_, PyInt>) -> Option<i64> {
    let mut overflow = 0;
    // SAFETY: given an `int`, the call can only fail by overflow, which it reports without raising.
    let value = unsafe { ffi::PyLong_AsLongLongAndOverflow(integer.as_ptr(), &raw mut overflow) };
    (overflow == 0).then_some(value)
}

/// The decimal digits of an `int`, whatever its class does with `__repr__`, unless it has more than
/// Python will write.
pub fn integer_digits<'py>(integer: &Bound<'py, PyInt>) -> PyResult<Option<Bound<'py, PyString>>> {
    // SAFETY: the call returns a new string or null.
    match unsafe { owned(integer.py(), ffi::PyNumber_ToBase(integer.as_ptr(), 10)) }.map_err(PyErr::from) {
        Err(error) if error.is_instance_of::<PyValueError>(integer.py()) => Ok(None),
        digits => digits.map(Some),
    }
}

/// A `float`.
#[inline(always)]
pub fn float(py: Python<'_>, value: f64) -> Made<Bound<'_, PyAny>> {
    // SAFETY: the call returns a new reference or null.
    unsafe { owned(py, ffi::PyFloat_FromDouble(value)) }
}

/// The `float` that `literal` spells, however long it is.
pub fn long_float<'py>(py: Python<'py>, literal: Text<'_>) -> Made<Bound<'py, PyAny>> {
    let literal = string(py, literal)?;
    // SAFETY: the argument is a live object, and the call returns a new reference or null.
    unsafe { owned(py, ffi::PyFloat_FromString(literal.as_ptr())) }
}

/// A tuple of `items`.
#[inline(always)]
pub fn tuple<'py, const N: usize>(
    py: Python<'py>,
    items: [Bound<'py, PyAny>; N],
) -> Made<Bound<'py, PyTuple>> {
    // SAFETY: the tuple is new and has `N` empty slots, each of which takes over one reference.
    unsafe {
        let tuple = owned::<PyTuple>(py, ffi::PyTuple_New(N.cast_signed()))?;
        for (index, item) in items.into_iter().enumerate() {
            ffi::PyTuple_SET_ITEM(tuple.as_ptr(), index.cast_signed(), item.into_ptr());
        }
        Ok(tuple)
    }
}

/// A list of `len` items. `item` runs no Python code, which could meet the list half filled.
#[inline(always)]
pub fn list(py: Python<'_>, len: usize, mut item: impl FnMut() -> Py<PyAny>) -> Made<Bound<'_, PyList>> {
    // SAFETY: the list is new and has `len` empty slots, each of which takes over one reference.
    // Should `item` panic, a list with empty slots is still safe to free.
    unsafe {
        let list = owned::<PyList>(py, ffi::PyList_New(len.cast_signed()))?;
        for index in 0..len.cast_signed() {
            ffi::PyList_SET_ITEM(list.as_ptr(), index, item().into_ptr());
        }
        Ok(list)
    }
}

/// A list that takes over `stack[mark..]`.
#[inline(always)]
pub fn list_from_stack<'py>(
    py: Python<'py>,
    stack: &mut Vec<Py<PyAny>>,
    mark: usize,
) -> Made<Bound<'py, PyList>> {
    let items = &stack[mark..];
    // SAFETY: the list is new and has a slot for each item. The references move there, and the
    // stack forgets them.
    unsafe {
        let list = owned::<PyList>(py, ffi::PyList_New(items.len().cast_signed()))?;
        for (index, item) in items.iter().enumerate() {
            ffi::PyList_SET_ITEM(list.as_ptr(), index.cast_signed(), item.as_ptr());
        }
        stack.set_len(mark);
        Ok(list)
    }
}

/// A plain list with the items of a list.
#[inline]
pub fn list_copy<'py>(list: &Bound<'py, PyList>) -> Made<Bound<'py, PyList>> {
    // SAFETY: the call clamps the bounds, and returns a new list or null.
    unsafe { owned(list.py(), ffi::PyList_GetSlice(list.as_ptr(), 0, isize::MAX)) }
}

/// The item at `index`, if the list is that long.
#[inline]
pub fn list_item<'py>(list: &Bound<'py, PyList>, index: usize) -> Option<Bound<'py, PyAny>> {
    if index < list.len() { list.get_item(index).ok() } else { None }
}

/// An empty dict.
#[inline(always)]
pub fn dict(py: Python<'_>) -> Made<Bound<'_, PyDict>> {
    // SAFETY: the call returns a new dict or null.
    unsafe { owned(py, ffi::PyDict_New()) }
}

/// A plain dict with the items of a dict. Its table is copied whole, with no hashing.
#[inline(always)]
pub fn dict_copy<'py>(dict: &Bound<'py, PyDict>) -> Made<Bound<'py, PyDict>> {
    // SAFETY: the argument is a dict, and the call returns a new dict or null.
    unsafe { owned(dict.py(), ffi::PyDict_Copy(dict.as_ptr())) }
}

/// `dict[key] = value`.
#[inline(always)]
pub fn dict_set(dict: &Bound<'_, PyDict>, key: &Py<PyAny>, value: &Py<PyAny>) -> Made<()> {
    // SAFETY: all three objects are alive, and the call takes its own references.
    let status = unsafe { ffi::PyDict_SetItem(dict.as_ptr(), key.as_ptr(), value.as_ptr()) };
    if status == 0 { Ok(()) } else { Err(Raised) }
}

/// `dict.get(key)`, for a dict that is no subclass's instance.
#[inline(always)]
pub fn dict_get<'py>(dict: &Bound<'py, PyDict>, key: &Py<PyString>) -> Made<Option<Bound<'py, PyAny>>> {
    let mut value = ptr::null_mut();
    // SAFETY: both objects are alive. Unless the call fails, `value` is a new reference or null.
    unsafe {
        if ffi::compat::PyDict_GetItemRef(dict.as_ptr(), key.as_ptr(), &raw mut value) < 0 {
            return Err(Raised);
        }
        Ok(Bound::from_owned_ptr_or_opt(dict.py(), value))
    }
}

/// The key and value at or after `position`, which moves on. A dict that changes meanwhile may
/// skip or repeat items, but does not panic as `PyO3`'s iterator does.
#[inline(always)]
pub fn dict_next<'py>(
    dict: &Bound<'py, PyDict>,
    position: &mut isize,
) -> Option<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
    pyo3::sync::critical_section::with_critical_section(dict, || {
        let (mut key, mut value) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the call checks `position` against the table as it now is. Its borrowed results
        // become owned before any other code can run, and before the critical section ends.
        unsafe {
            let own = |object| Borrowed::from_ptr(dict.py(), object).to_owned();
            (ffi::PyDict_Next(dict.as_ptr(), position, &raw mut key, &raw mut value) != 0)
                .then(|| (own(key), own(value)))
        }
    })
}

/// Whether this is the last reference to the object.
pub fn is_last_reference(object: &Py<PyString>) -> bool {
    // SAFETY: the object is alive. Without the GIL the count may be stale, which callers allow for.
    unsafe { ffi::Py_REFCNT(object.as_ptr()) == 1 }
}

/// Keeps objects alive, by number, for as long as it lives.
pub struct Held<'py>(RefCell<Vec<Bound<'py, PyAny>>>);

impl<'py> Held<'py> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self(RefCell::new(Vec::with_capacity(capacity)))
    }

    /// Takes over `object`, and returns its number.
    #[inline(always)]
    pub fn keep(&self, object: Bound<'py, PyAny>) -> Made<u32> {
        let mut objects = self.0.borrow_mut();
        if objects.len() == objects.capacity() {
            objects.try_reserve(1).map_err(|_| Raised)?;
        }
        objects.push(object);
        u32::try_from(objects.len() - 1).map_err(|_| Raised)
    }

    /// Takes over `string`, and returns its characters and its number.
    #[inline(always)]
    pub fn keep_text<'a>(&'a self, string: Bound<'py, PyString>) -> Made<(Text<'a>, u32)> {
        // SAFETY: the characters are in the string object, which never moves. No method releases an
        // object, so it outlives every borrow of `self`; if it is not kept, the text is not returned.
        let characters = unsafe { std::mem::transmute::<Text<'_>, Text<'a>>(text(&string)?) };
        Ok((characters, self.keep(string.into_any())?))
    }

    /// The object that was given this number.
    #[inline(always)]
    pub fn get(&self, number: u32) -> Bound<'py, PyAny> {
        self.0.borrow()[number as usize].clone()
    }
}

/// Keeps the collector from running until it is dropped.
///
/// Before 3.12 every few hundred new containers start a collection, which finds nothing in a value
/// that is still being built. No Python code may run meanwhile, or it would see `gc.isenabled()`
/// change. Later versions collect between bytecodes only, and need no pause.
pub struct CollectorPause<'py>(Option<Python<'py>>);

impl<'py> CollectorPause<'py> {
    /// Pauses the collector, if it is running.
    #[inline(always)]
    pub fn new(py: Python<'py>) -> Self {
        // SAFETY: the thread is attached.
        Self((cfg!(not(Py_3_12)) && unsafe { ffi::PyGC_Disable() } != 0).then_some(py))
    }
}

impl Drop for CollectorPause<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.0.is_some() {
            // SAFETY: the token shows that the thread is still attached.
            unsafe { ffi::PyGC_Enable() };
        }
    }
}
