//! Calls that may run Python code. `clippy.toml` forbids `PyO3`'s own.
//!
//! Before Python 3.14, a daemon thread that wants the GIL back while the interpreter exits is ended
//! with `pthread_exit`. That unwinds its stack, and unwinding into Rust from a plain C call aborts the
//! process. So these calls park the thread for good instead, as `PyO3` does in the two places where it
//! takes the GIL, and as Python 3.14 does itself.

use std::ptr;

use pyo3::exceptions::PyAttributeError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};

use super::into_py::{self, IntoTuple};
use super::{ErrorSet, FfiResult, dict, guarded, owned};

type Object<'py> = Bound<'py, PyAny>;

/// Defines safe functions whose arguments are all live objects, and that return a new reference or a status.
macro_rules! wrap {
    ($($(#[$doc:meta])* $name:ident($first:ident $(, $other:ident)*) = $function:ident -> $kind:ident $type:ty;)*) => {$(
        $(#[$doc])*
        #[allow(clippy::elidable_lifetime_names)] // Only some of them return an object.
        pub fn $name<'py>($first: &Object<'py> $(, $other: &Object<'py>)*) -> FfiResult<$type> {
            // SAFETY: the arguments are alive, and the result is what the function is documented to return.
            unsafe { wrap!(@$kind $first, guarded!(ffi::$function, $first.as_ptr() $(, $other.as_ptr())*)) }
        }
    )*};
    (@object $first:ident, $call:expr) => { owned($first.py(), $call) };
    (@flag $first:ident, $call:expr) => { usize::try_from($call).map(|flag| flag > 0).map_err(|_| ErrorSet) };
    (@count $first:ident, $call:expr) => { usize::try_from($call).map_err(|_| ErrorSet) };
    (@status $first:ident, $call:expr) => { usize::try_from($call).map(drop).map_err(|_| ErrorSet) };
}

wrap! {
    /// `str(object)`.
    str(object) = PyObject_Str -> object Bound<'py, PyString>;
    /// `float(object)`.
    float(object) = PyNumber_Float -> object Bound<'py, pyo3::types::PyFloat>;
    /// `list(object)`.
    list(object) = PySequence_List -> object Bound<'py, PyList>;
    /// `tuple(object)`.
    tuple(object) = PySequence_Tuple -> object Object<'py>;
    /// `iter(object)`.
    iter(object) = PyObject_GetIter -> object Object<'py>;
    /// `object[key]`.
    item(object, key) = PyObject_GetItem -> object Object<'py>;
    /// `format % arguments`.
    format(format, arguments) = PyNumber_Remainder -> object Object<'py>;
    /// `bool(object)`.
    is_true(object) = PyObject_IsTrue -> flag bool;
    /// `item in container`.
    contains(container, item) = PySequence_Contains -> flag bool;
    /// `isinstance(object, class)`.
    is_instance(object, class) = PyObject_IsInstance -> flag bool;
    /// `len(object)`.
    len(object) = PyObject_Size -> count usize;
    /// `setattr(object, name, value)`.
    set_attribute(object, name, value) = PyObject_SetAttr -> status ();
    /// `object[key] = value`.
    set_item(object, key, value) = PyObject_SetItem -> status ();
}

/// `left == right`, which may be any object.
pub fn equal<'py>(left: &Object<'py>, right: &Object<'py>) -> FfiResult<Object<'py>> {
    // SAFETY: both are alive, and the call returns a new reference or null.
    unsafe {
        owned(left.py(), guarded!(ffi::PyObject_RichCompare, left.as_ptr(), right.as_ptr(), ffi::Py_EQ))
    }
}

/// The next item of what [`iter`] gave.
pub fn next<'py>(iterator: &Object<'py>) -> FfiResult<Option<Object<'py>>> {
    // SAFETY: the object is checked to be an iterator. The call returns a new reference, or null at
    // the end or with an exception set.
    unsafe {
        if ffi::PyIter_Check(iterator.as_ptr()) == 0 {
            return Ok(None);
        }
        let item = Bound::from_owned_ptr_or_opt(iterator.py(), guarded!(ffi::PyIter_Next, iterator.as_ptr()));
        if item.is_none() && !ffi::PyErr_Occurred().is_null() { Err(ErrorSet) } else { Ok(item) }
    }
}

/// `hash(object)`.
pub fn hash(object: &Object<'_>) -> FfiResult<isize> {
    // SAFETY: the object is alive.
    Some(unsafe { guarded!(ffi::PyObject_Hash, object.as_ptr()) }).filter(|&hash| hash != -1).ok_or(ErrorSet)
}

/// `function(*arguments, **keywords)`.
pub fn call_with<'py>(
    function: &Object<'py>,
    arguments: impl IntoTuple<'py>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> FfiResult<Object<'py>> {
    let (py, keywords) = (function.py(), keywords.map_or(ptr::null_mut(), Bound::as_ptr));
    let arguments = arguments.tuple(py)?;
    // SAFETY: the arguments are a tuple, the keywords a dict or null, and the result a new reference or null.
    unsafe { owned(py, guarded!(ffi::PyObject_Call, function.as_ptr(), arguments.as_ptr(), keywords)) }
}

/// `function(*arguments)`.
pub fn call<'py>(function: &Object<'py>, arguments: impl IntoTuple<'py>) -> FfiResult<Object<'py>> {
    call_with(function, arguments, None)
}

/// `object.name`.
pub fn attribute<'py>(object: &Object<'py>, name: &str) -> FfiResult<Object<'py>> {
    let name = into_py::string(object.py(), name)?;
    // SAFETY: both are alive, and the call returns a new reference or null.
    unsafe { owned(object.py(), guarded!(ffi::PyObject_GetAttr, object.as_ptr(), name.as_ptr())) }
}

/// `getattr(object, name, None)`.
pub fn attribute_if_any<'py>(object: &Object<'py>, name: &str) -> PyResult<Option<Object<'py>>> {
    match attribute(object, name).map_err(PyErr::from) {
        Err(error) if error.is_instance_of::<PyAttributeError>(object.py()) => Ok(None),
        found => found.map(Some),
    }
}

/// `object.name(*arguments)`.
pub fn method<'py>(
    object: &Object<'py>,
    name: &str,
    arguments: impl IntoTuple<'py>,
) -> FfiResult<Object<'py>> {
    call(&attribute(object, name)?, arguments)
}

/// `from module import name`, whatever the caller's builtins are.
pub fn import<'py>(py: Python<'py>, module: &str, name: &str) -> FfiResult<Object<'py>> {
    let (module, names, null) = (into_py::string(py, module)?, (name,).tuple(py)?, ptr::null_mut());
    // SAFETY: an absolute import needs no globals or locals, and returns a new reference or null.
    let module = unsafe {
        owned(
            py,
            guarded!(ffi::PyImport_ImportModuleLevelObject, module.as_ptr(), null, null, names.as_ptr(), 0),
        )
    };
    attribute(&module?, name)
}

/// A new dict of whatever a mapping's `items()` gives.
pub fn plain_dict<'py>(mapping: &Object<'py>) -> FfiResult<Bound<'py, PyDict>> {
    let (items, dict) = (method(mapping, "items", ())?, dict(mapping.py())?);
    // SAFETY: the first is a dict, and both are alive.
    let status = unsafe { guarded!(ffi::PyDict_MergeFromSeq2, dict.as_ptr(), items.as_ptr(), 1) };
    if status == 0 { Ok(dict) } else { Err(ErrorSet) }
}
