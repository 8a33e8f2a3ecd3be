//! Tuples and lists.

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use super::{ErrorSet, FfiResult, guarded, layout, owned};

/// A tuple of `items`.
pub fn tuple<'py, const N: usize>(
    py: Python<'py>,
    items: [Bound<'py, PyAny>; N],
) -> FfiResult<Bound<'py, PyTuple>> {
    // SAFETY: the tuple is new and has `N` empty slots, each of which takes over one reference.
    unsafe {
        let tuple = owned::<PyTuple>(py, guarded!(ffi::PyTuple_New, N.cast_signed()))?;
        for (index, item) in items.into_iter().enumerate() {
            ffi::PyTuple_SET_ITEM(tuple.as_ptr(), index.cast_signed(), item.into_ptr());
        }
        Ok(tuple)
    }
}

/// A list of `items`.
pub fn list<'py>(py: Python<'py>, items: &[Py<PyAny>]) -> FfiResult<Bound<'py, PyList>> {
    // SAFETY: the list is new and has a slot for each item, which takes over a new reference.
    unsafe {
        let list = owned::<PyList>(py, guarded!(ffi::PyList_New, items.len().cast_signed()))?;
        for (index, item) in items.iter().enumerate() {
            ffi::PyList_SET_ITEM(list.as_ptr(), index.cast_signed(), item.clone_ref(py).into_ptr());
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
) -> FfiResult<Bound<'py, PyList>> {
    if layout::is_known() {
        let list = list(py, &[])?;
        return extend_from_stack(&list, stack, mark).map(|()| list);
    }
    let items = &stack[mark..];
    // SAFETY: the list is new and has a slot for each item. The references move there, and the
    // stack forgets them.
    unsafe {
        let list = owned::<PyList>(py, guarded!(ffi::PyList_New, items.len().cast_signed()))?;
        for (index, item) in items.iter().enumerate() {
            ffi::PyList_SET_ITEM(list.as_ptr(), index.cast_signed(), item.as_ptr());
        }
        stack.set_len(mark);
        Ok(list)
    }
}

/// Moves `stack[mark..]` to the end of a list.
#[inline(always)]
fn extend_from_stack(list: &Bound<'_, PyList>, stack: &mut Vec<Py<PyAny>>, mark: usize) -> FfiResult<()> {
    if layout::move_into_list(list, stack, mark) {
        return Ok(());
    }
    // SAFETY: both objects are alive, and the call takes its own reference.
    let append = |item: &Py<PyAny>| unsafe { ffi::PyList_Append(list.as_ptr(), item.as_ptr()) } == 0;
    stack[mark..].iter().all(append).then_some(()).ok_or(ErrorSet)?;
    stack.drain(mark..).for_each(|item| item.drop_ref(list.py()));
    Ok(())
}

/// A plain list with the items of a list.
pub fn list_copy<'py>(list: &Bound<'py, PyList>) -> FfiResult<Bound<'py, PyList>> {
    // SAFETY: the call clamps the bounds, and returns a new list or null.
    unsafe { owned(list.py(), guarded!(ffi::PyList_GetSlice, list.as_ptr(), 0, isize::MAX)) }
}

/// The item at `index`, if the list is that long.
pub fn list_item<'py>(list: &Bound<'py, PyList>, index: usize) -> Option<Bound<'py, PyAny>> {
    if index < list.len() { list.get_item(index).ok() } else { None }
}
