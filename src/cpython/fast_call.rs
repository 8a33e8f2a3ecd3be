//! A way into a function that skips `PyO3`'s argument parsing and its note of the thread, which
//! together cost as much as rejecting a string.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::OnceLock;

use pyo3::prelude::*;
use pyo3::types::PyCFunction;
use pyo3::{Borrowed, ffi};

use super::{FfiResult, calls, owned};

/// Answers some of a function's calls that have one positional argument and no other.
pub trait FastPath {
    /// Where the function is kept, for all other calls.
    fn general() -> &'static OnceLock<Py<PyCFunction>>;

    /// The answer, or `None` to leave it to the function.
    ///
    /// `PyO3` does not know that the thread is attached, so it would put off dropping a `Py` until
    /// its own next call. Use `drop_ref` or [`release`].
    fn call<'py>(argument: &Bound<'py, PyAny>) -> FfiResult<Option<Bound<'py, PyAny>>>;
}

/// Drops a value that holds `Py` references, even inside a [`FastPath`].
#[cold]
pub fn release<T>(value: T) {
    Python::try_attach(move |_| drop(value));
}

/// Replaces the function `name` of `module` with one that tries `S` first.
pub fn add_fast_path<S: FastPath>(module: &Bound<'_, PyModule>, name: &str) -> PyResult<()> {
    let general = calls::attribute(module, name)?.cast_into::<PyCFunction>()?;
    let general = S::general().get_or_init(|| general.unbind());
    let module_name = module.name()?;
    // SAFETY: the object is a C function, so it has a definition, whose strings last as long as it
    // does, which is for good. So does the new definition, whose flags give `enter`'s signature.
    let function = unsafe {
        let definition = Box::leak(Box::new(ffi::PyMethodDef {
            ml_meth: ffi::PyMethodDefPointer { PyCFunctionFastWithKeywords: enter::<S> },
            ml_flags: ffi::METH_FASTCALL | ffi::METH_KEYWORDS,
            ..*(*general.as_ptr().cast::<ffi::PyCFunctionObject>()).m_ml
        }));
        owned::<PyAny>(
            module.py(),
            ffi::PyCFunction_NewEx(definition, module.as_ptr(), module_name.as_ptr()),
        )?
    };
    module.setattr(name, function)
}

/// # Safety
/// Python calls it, as a `METH_FASTCALL | METH_KEYWORDS` function.
unsafe extern "C" fn enter<S: FastPath>(
    _module: *mut ffi::PyObject,
    arguments: *const *mut ffi::PyObject,
    positional: isize,
    keywords: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: the thread is attached, and `arguments` holds a live object for each that was passed.
    // The general function was stored before this one was made.
    unsafe {
        if positional == 1 && keywords.is_null() {
            let argument =
                Borrowed::from_ptr_or_opt(Python::assume_attached(), *arguments).unwrap_unchecked();
            match catch_unwind(AssertUnwindSafe(|| S::call(&argument))) {
                Ok(Ok(Some(answer))) => return answer.into_ptr(),
                Ok(Err(_)) if ffi::PyErr_Occurred().is_null() => return ffi::PyErr_NoMemory(),
                Ok(Err(_)) => return ptr::null_mut(),
                // After a panic too: should it happen again, `PyO3` makes it an exception.
                Ok(Ok(None)) | Err(_) => {}
            }
        }
        let general = S::general().get().unwrap_unchecked();
        ffi::PyObject_Vectorcall(general.as_ptr(), arguments, positional.cast_unsigned(), keywords)
    }
}
