//! Dicts.

use std::ptr;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{Borrowed, ffi};

use super::gc::{needs_tracking, track};
use super::{ErrorSet, FfiResult, guarded, layout, owned};

/// An empty dict.
pub fn dict(py: Python<'_>) -> FfiResult<Bound<'_, PyDict>> {
    // SAFETY: the call returns a new dict or null.
    unsafe { owned(py, guarded!(ffi::PyDict_New)) }
}

/// A plain dict with the items of a dict. Its table is copied whole, with no hashing.
pub fn dict_copy<'py>(dict: &Bound<'py, PyDict>) -> FfiResult<Bound<'py, PyDict>> {
    // SAFETY: the argument is a dict, and the call returns a new dict or null.
    unsafe { owned(dict.py(), guarded!(ffi::PyDict_Copy, dict.as_ptr())) }
}

/// `dict[key] = value`.
pub fn dict_set(dict: &Bound<'_, PyDict>, key: &Py<PyAny>, value: &Py<PyAny>) -> FfiResult<()> {
    // SAFETY: all three objects are alive, and the call takes its own references.
    let status = unsafe { guarded!(ffi::PyDict_SetItem, dict.as_ptr(), key.as_ptr(), value.as_ptr()) };
    if status == 0 { Ok(()) } else { Err(ErrorSet) }
}

/// Moves `stack[mark..]`, which are keys and values in turn, into a dict.
#[inline(never)]
pub fn insert_from_stack(dict: &Bound<'_, PyDict>, stack: &mut Vec<Py<PyAny>>, mark: usize) -> FfiResult<()> {
    stack[mark..].as_chunks().0.iter().try_for_each(|[key, value]| dict_set(dict, key, value))?;
    stack.drain(mark..).for_each(|part| part.drop_ref(dict.py()));
    Ok(())
}

/// A dict that takes over `stack[mark..]`. A `prototype` saves hashing the keys and growing the table.
///
/// # Safety
/// `prototype` has just the stack's keys, in that order.
#[inline(always)]
pub unsafe fn dict_like<'py>(
    prototype: &Bound<'py, PyDict>,
    stack: &mut Vec<Py<PyAny>>,
    mark: usize,
) -> FfiResult<Bound<'py, PyDict>> {
    let py = prototype.py();
    if layout::is_known() {
        let dict = dict(py)?;
        // From the end, where records tend to have their containers.
        if stack[mark..].as_chunks().0.iter().rev().any(|[_, value]| needs_tracking(value.bind(py))) {
            track(&dict);
        }
        // SAFETY: the dict is new, and the caller promises the rest.
        if unsafe { layout::move_into_dict(&dict, prototype, stack, mark) } {
            return Ok(dict);
        }
    }
    let dict = dict_copy(prototype)?;
    insert_from_stack(&dict, stack, mark).map(|()| dict)
}

/// `copy[key] = value`, for a dict that was just made and only the caller has. If `key` is at
/// `place` in its table, there is no look-up.
#[inline(always)]
pub fn dict_replace<'py>(
    copy: &Bound<'py, PyDict>,
    place: usize,
    key: &Py<PyAny>,
    value: Bound<'py, PyAny>,
) -> FfiResult<()> {
    if layout::is_known() && needs_tracking(&value) {
        track(copy);
    }
    // SAFETY: an entry that has a key owns a value, and takes over the new one instead. It is not
    // used after the old one is let go, which may run Python code.
    unsafe {
        let entry = (&mut *layout::entries(copy)).get_mut(place).filter(|entry| entry.key == key.as_ptr());
        let Some(entry) = entry else { return dict_set(copy, key, value.as_unbound()) };
        ffi::Py_DECREF(std::mem::replace(&mut entry.value, value.into_ptr()));
    }
    Ok(())
}

/// `dict.get(key)`, for a dict that is no subclass's instance.
#[inline(always)]
pub fn dict_get<'py>(dict: &Bound<'py, PyDict>, key: &Py<PyAny>) -> FfiResult<Option<Bound<'py, PyAny>>> {
    match layout::scan_for(dict, key.bind(dict.py())) {
        layout::Scan::Found(value) => return Ok(Some(value)),
        layout::Scan::Absent => return Ok(None),
        layout::Scan::Unsure => {}
    }
    #[cfg(not(Py_3_13))]
    // SAFETY: both objects are alive. The borrowed result is owned before any other code can run.
    unsafe {
        let value = guarded!(ffi::PyDict_GetItemWithError, dict.as_ptr(), key.as_ptr());
        if value.is_null() && !ffi::PyErr_Occurred().is_null() {
            return Err(ErrorSet);
        }
        Ok(Bound::from_borrowed_ptr_or_opt(dict.py(), value))
    }
    #[cfg(Py_3_13)]
    // SAFETY: both objects are alive. Unless the call fails, `value` is a new reference or null.
    unsafe {
        let mut value = ptr::null_mut();
        if guarded!(ffi::PyDict_GetItemRef, dict.as_ptr(), key.as_ptr(), &raw mut value) < 0 {
            return Err(ErrorSet);
        }
        Ok(Bound::from_owned_ptr_or_opt(dict.py(), value))
    }
}

/// Whether `value` is a `frozendict`, which Python has from 3.15 on.
#[cfg_attr(not(Py_3_15), expect(unused_variables))]
pub fn is_frozen_dict(value: &Bound<'_, PyAny>) -> bool {
    #[cfg(Py_3_15)]
    // SAFETY: the object is alive.
    return unsafe { ffi::PyFrozenDict_Check(value.as_ptr()) } != 0;
    #[cfg(not(Py_3_15))]
    false
}

/// The key and value at or after `position`, which moves on. A dict that changes meanwhile may
/// skip or repeat items, but does not panic as `PyO3`'s iterator does.
#[inline(always)]
pub fn dict_next<'py>(
    dict: &Bound<'py, PyDict>,
    position: &mut isize,
) -> Option<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
    // SAFETY: an entry that has a value has a key, and both are owned before any other code can run.
    unsafe {
        if let Some(entry) = (&*layout::entries(dict)).get(position.cast_unsigned())
            && let Some(value) = Borrowed::from_ptr_or_opt(dict.py(), entry.value)
        {
            *position += 1;
            return Some((Borrowed::from_ptr(dict.py(), entry.key).to_owned(), value.to_owned()));
        }
    }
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
