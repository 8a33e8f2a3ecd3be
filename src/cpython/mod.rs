//! Every direct use of Python's C API, and every difference between its versions.
//!
//! Each function is safe to call, and reports a failed allocation as an error where `PyO3`'s own
//! constructors would panic. A `Python` token or a `Bound` proves that the thread is attached.

pub mod calls;
pub mod capsules;
mod dicts;
mod fast_call;
mod gc;
pub mod instances;
pub mod interpreter;
pub mod interrupts;
pub mod into_py;
mod layout;
mod numbers;
mod pool;
mod sequences;
mod strings;
mod unwind_guard;

use fastcoerce_core::json::ErrorKind;
use fastcoerce_core::text::buffer::OutOfMemory;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::{PyTypeInfo, ffi};

pub use self::dicts::*;
pub use self::fast_call::*;
pub use self::gc::*;
pub use self::layout::verify_layout;
pub use self::numbers::*;
pub use self::pool::*;
pub use self::sequences::*;
pub use self::strings::*;
use self::unwind_guard::guarded;

/// A call failed and left its exception set. It is the size of nothing, unlike a `PyErr`.
#[derive(Clone, Copy, Debug)]
pub struct ErrorSet;

/// The result of a call that may leave an exception set.
pub type FfiResult<T> = Result<T, ErrorSet>;

impl From<ErrorSet> for PyErr {
    #[cold]
    fn from(_: ErrorSet) -> Self {
        // Rust's own allocations fail without setting anything.
        Python::attach(PyErr::take).unwrap_or_else(|| PyMemoryError::new_err(()))
    }
}

impl From<PyErr> for ErrorSet {
    #[cold]
    fn from(error: PyErr) -> Self {
        Python::attach(|py| error.restore(py));
        Self
    }
}

impl From<OutOfMemory> for ErrorSet {
    fn from(_: OutOfMemory) -> Self {
        Self
    }
}

impl From<ErrorSet> for ErrorKind {
    fn from(_: ErrorSet) -> Self {
        Self::OutOfMemory
    }
}

/// # Safety
/// `object` is null with an exception set, or a new reference to a `T`.
unsafe fn owned<T>(py: Python<'_>, object: *mut ffi::PyObject) -> FfiResult<Bound<'_, T>> {
    // SAFETY: as the caller promises.
    unsafe {
        Bound::from_owned_ptr_or_opt(py, object).map(|object| object.cast_into_unchecked()).ok_or(ErrorSet)
    }
}

/// Type tests that cost nothing when they fail, where `cast` would prepare an error.
pub trait TryCast<'py> {
    /// The object as a `T`, which may be a subclass's instance.
    fn as_a<T: PyTypeInfo>(&self) -> Option<&Bound<'py, T>>;
    /// The object as a `T` and nothing more.
    fn as_exactly<T: PyTypeInfo>(&self) -> Option<&Bound<'py, T>>;
}

impl<'py> TryCast<'py> for Bound<'py, PyAny> {
    fn as_a<T: PyTypeInfo>(&self) -> Option<&Bound<'py, T>> {
        // SAFETY: the type has just been checked.
        T::is_type_of(self).then(|| unsafe { self.cast_unchecked() })
    }

    fn as_exactly<T: PyTypeInfo>(&self) -> Option<&Bound<'py, T>> {
        // SAFETY: the type has just been checked.
        T::is_exact_type_of(self).then(|| unsafe { self.cast_unchecked() })
    }
}

/// Whether this is the last reference to the object.
pub fn is_last_reference<T>(object: &Py<T>) -> bool {
    // SAFETY: the object is alive. Without the GIL the count may be stale, which callers allow for.
    unsafe { ffi::Py_REFCNT(object.as_ptr()) == 1 }
}

/// Has the C library give the system what has been freed. glibc keeps most of a heap that ran out.
#[cold]
pub fn return_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        unsafe extern "C" {
            safe fn malloc_trim(padding: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}
