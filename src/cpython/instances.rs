//! Instances that get their state without their class's own code, as pickle and pydantic make them.

use pyo3::exceptions::PyTypeError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};

use super::into_py::IntoTuple;
use super::{ErrorSet, FfiResult, guarded, owned};

type Object<'py> = Bound<'py, PyAny>;

fn status(code: std::ffi::c_int) -> FfiResult<()> {
    if code < 0 { Err(ErrorSet) } else { Ok(()) }
}

/// A class whose `__new__` is `object`'s, so that an instance is only zeroed memory.
pub struct BareClass(Py<PyType>);

impl BareClass {
    /// `None` if `class` is none such, or is abstract, or has a finalizer.
    pub fn new(class: &Object<'_>) -> Option<Self> {
        let class = class.cast::<PyType>().ok()?;
        // SAFETY: both are live types.
        let is_bare = unsafe {
            let slot = |class, slot| ffi::PyType_GetSlot(class, slot);
            slot(class.as_type_ptr(), ffi::Py_tp_new) == slot(&raw mut ffi::PyBaseObject_Type, ffi::Py_tp_new)
                && slot(class.as_type_ptr(), ffi::Py_tp_finalize).is_null()
                && ffi::PyType_HasFeature(class.as_type_ptr(), ffi::Py_TPFLAGS_IS_ABSTRACT) == 0
        };
        is_bare.then(|| Self(class.clone().unbind()))
    }

    pub fn as_unbound(&self) -> &Py<PyType> {
        &self.0
    }

    /// An instance without attributes.
    pub fn instance<'py>(&self, py: Python<'py>) -> FfiResult<Object<'py>> {
        // SAFETY: the class needs nothing but this, and the call returns a new reference or null.
        unsafe { owned(py, guarded!(ffi::PyType_GenericAlloc, self.0.as_ptr().cast(), 0)) }
    }
}

/// `tuple.__new__(class, fields)`, for a named tuple's class.
pub fn named_tuple<'py>(class: &Object<'py>, fields: Bound<'py, PyTuple>) -> FfiResult<Object<'py>> {
    let (py, class) = (class.py(), class.cast::<PyType>().map_err(PyErr::from)?);
    let arguments = (fields.into_any(),).tuple(py)?;
    // SAFETY: the class is checked to be a kind of tuple, as that slot requires. It returns a new reference or null.
    unsafe {
        let is_tuple = ffi::PyType_HasFeature(class.as_type_ptr(), ffi::Py_TPFLAGS_TUPLE_SUBCLASS) != 0;
        let new = ffi::PyTuple_Type
            .tp_new
            .filter(|_| is_tuple)
            .ok_or_else(|| PyTypeError::new_err("expected a named tuple"))?;
        owned(py, guarded!(new, class.as_type_ptr(), arguments.as_ptr(), std::ptr::null_mut()))
    }
}

/// Makes `dict` the instance's own.
pub fn set_dict(instance: &Object<'_>, dict: &Bound<'_, PyDict>) -> FfiResult<()> {
    // SAFETY: both are alive, and the call checks that the instance can have a dict.
    status(unsafe {
        guarded!(ffi::PyObject_GenericSetDict, instance.as_ptr(), dict.as_ptr(), std::ptr::null_mut())
    })
}

/// `descriptor.__set__(instance, value)`, for the descriptor of a slot.
#[inline(always)]
pub fn set_slot(descriptor: &Py<PyAny>, instance: &Object<'_>, value: &Object<'_>) -> FfiResult<()> {
    // SAFETY: all three are alive, and a descriptor checks the instance's type itself.
    unsafe {
        let set = (*ffi::Py_TYPE(descriptor.as_ptr())).tp_descr_set.ok_or(ErrorSet)?;
        status(set(descriptor.as_ptr(), instance.as_ptr(), value.as_ptr()))
    }
}

/// A `set`, with the `items` of another or empty.
pub fn set<'py>(py: Python<'py>, items: Option<&Py<PyAny>>) -> FfiResult<Object<'py>> {
    // SAFETY: the argument is alive or null, and the call returns a new reference or null.
    unsafe { owned(py, guarded!(ffi::PySet_New, items.map_or(std::ptr::null_mut(), Py::as_ptr))) }
}

/// `set.add(item)`.
pub fn set_add(set: &Object<'_>, item: &Py<PyAny>) -> FfiResult<()> {
    // SAFETY: both are alive, and the call checks that the first is a set.
    status(unsafe { guarded!(ffi::PySet_Add, set.as_ptr(), item.as_ptr()) })
}
