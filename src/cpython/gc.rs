//! What keeps objects alive: the garbage collector, and references that last for one call.

use std::cell::RefCell;

use fastcoerce_core::text::Text;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use pyo3::{Borrowed, ffi};

use super::{ErrorSet, FfiResult, text};

/// Keeps the collector from running until it is dropped.
///
/// Before 3.12 every few hundred new containers start a collection, which finds nothing in a value
/// that is still being built. No Python code may run meanwhile, or it would see `gc.isenabled()`
/// change. Later versions collect between bytecodes only, and need no pause.
pub struct CollectorPause<'py>(Option<Python<'py>>);

impl<'py> CollectorPause<'py> {
    /// Pauses the collector, if it is running.
    pub fn new(py: Python<'py>) -> Self {
        // SAFETY: the thread is attached.
        Self((cfg!(not(Py_3_12)) && unsafe { ffi::PyGC_Disable() } != 0).then_some(py))
    }
}

impl Drop for CollectorPause<'_> {
    fn drop(&mut self) {
        if self.0.is_some() {
            // SAFETY: the token shows that the thread is still attached.
            unsafe { ffi::PyGC_Enable() };
        }
    }
}

/// Has the collector watch `dict`. Before 3.14 it ignores one until a container is put into it.
pub fn track(dict: &Bound<'_, PyDict>) {
    // SAFETY: the dict is alive and whole, and is tracked only if it was not.
    unsafe {
        if cfg!(not(Py_3_14)) && ffi::PyObject_GC_IsTracked(dict.as_ptr()) == 0 {
            ffi::PyObject_GC_Track(dict.as_ptr().cast());
        }
    }
}

/// Whether a dict that is given `value` behind Python's back must be [`track`]ed.
pub(super) fn needs_tracking(value: &Bound<'_, PyAny>) -> bool {
    // SAFETY: a live object has a live type.
    cfg!(not(Py_3_14)) && unsafe { ffi::PyType_IS_GC(value.get_type_ptr()) } != 0
}

/// Keeps objects alive, by number. Only [`KeepAlive::clear`] lets go of them.
#[derive(Default)]
pub struct KeepAlive(RefCell<Vec<Py<PyAny>>>);

impl KeepAlive {
    /// Takes over at most `most` of the `objects`, which run no Python code as they come. Returns
    /// their numbers.
    pub fn keep<'py, const N: usize>(
        &self,
        most: usize,
        mut objects: impl FnMut() -> Option<[Bound<'py, PyAny>; N]>,
    ) -> FfiResult<std::ops::Range<u32>> {
        let mut kept = self.0.borrow_mut();
        let first = u32::try_from(kept.len()).map_err(|_| ErrorSet)?;
        kept.try_reserve(N * most).map_err(|_| ErrorSet)?;
        for _ in 0..most {
            let Some(next) = objects() else { break };
            kept.extend(next.map(Bound::unbind));
        }
        Ok(first..u32::try_from(kept.len()).map_err(|_| ErrorSet)?)
    }

    /// The object that was given this number.
    pub fn get<'a, 'py>(&'a self, py: Python<'py>, number: u32) -> Borrowed<'a, 'py, PyAny> {
        let object = self.0.borrow()[number as usize].as_ptr();
        // SAFETY: it is an object, and is held for as long as `self` is borrowed.
        unsafe { Borrowed::from_ptr_or_opt(py, object).unwrap_unchecked() }
    }

    /// Lets go of everything. Keeps room for `room` objects at most.
    pub fn clear(&mut self, py: Python<'_>, room: usize) {
        let kept = self.0.get_mut();
        kept.drain(..).for_each(|object| object.drop_ref(py));
        kept.shrink_to(room);
    }
}

/// The characters of `object`, if it is a string, for as long as it is borrowed.
pub fn text_of<'a>(object: Borrowed<'a, '_, PyAny>) -> FfiResult<Option<Text<'a>>> {
    let Some(string) = super::TryCast::as_a::<PyString>(&*object) else { return Ok(None) };
    // SAFETY: the characters are in the string object, which never moves and is alive for `'a`.
    Ok(Some(unsafe { std::mem::transmute::<Text<'_>, Text<'a>>(text(string)?) }))
}
