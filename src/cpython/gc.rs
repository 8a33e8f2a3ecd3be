//! Dealings with the garbage collector.

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyDict;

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
