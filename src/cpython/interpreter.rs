//! What the core asks of the interpreter and its standard library.

use std::sync::OnceLock;

use fastcoerce_core::json::Limits;
use fastcoerce_core::template::Interpreter;
use fastcoerce_core::text::{OwnedText, Text, message};
use pyo3::exceptions::PyImportError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyInt, PyMemoryView, PyString};

use super::{ErrorSet, FfiResult, TryCast, calls, integer_value, string, text};

/// An object that is fetched on first use.
pub struct Lazy(OnceLock<Py<PyAny>>);

impl Lazy {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// The object. It is fetched outside the cell's lock, which a `fork` in the meantime would leave taken.
    pub fn get<'py>(
        &'static self,
        py: Python<'py>,
        fetch: impl FnOnce() -> FfiResult<Bound<'py, PyAny>>,
    ) -> FfiResult<&'py Bound<'py, PyAny>> {
        if let Some(object) = self.0.get() {
            return Ok(object.bind(py));
        }
        let object = fetch()?;
        Ok(self.0.get_or_init(|| object.unbind()).bind(py))
    }
}

/// Refuses a subinterpreter, since the caches hold one interpreter's objects for the whole process.
pub fn require_main_interpreter(_: Python<'_>) -> PyResult<()> {
    // SAFETY: the thread is attached, so it has an interpreter.
    if unsafe { ffi::PyInterpreterState_GetID(ffi::PyInterpreterState_Get()) } == 0 {
        return Ok(());
    }
    Err(PyImportError::new_err(
        "fastcoerce does not support subinterpreters; import it in the main interpreter",
    ))
}

/// Makes the module's functions and classes immortal. Threads that run at once would otherwise all write to the
/// reference count of the function that they call, and of the class of its result.
#[cfg(all(Py_GIL_DISABLED, unix, target_pointer_width = "64"))]
pub fn make_immortal(module: &Bound<'_, PyModule>) {
    use pyo3::types::{PyCFunction, PyType};

    unsafe extern "C" {
        /// `Py_SET_REFCNT`, in the stable ABI. Without a GIL, a count past `u32::MAX` means immortal.
        /// `PyO3` does not declare it, and so does not link it on Windows.
        fn _Py_SetRefcnt(object: *mut ffi::PyObject, count: isize);
    }
    for (_, value) in module.dict() {
        if value.is_instance_of::<PyCFunction>() || value.is_instance_of::<PyType>() {
            // SAFETY: this thread has just made the object, or it is immortal already. It is merely never freed.
            unsafe { _Py_SetRefcnt(value.as_ptr(), 1 << 40) };
        }
    }
}

/// Whether `value` is a `collections.abc.Mapping`.
pub fn is_mapping(value: &Bound<'_, PyAny>) -> FfiResult<bool> {
    static MAPPING: Lazy = Lazy::new();
    calls::is_instance(
        value,
        MAPPING.get(value.py(), || calls::import(value.py(), "collections.abc", "Mapping"))?,
    )
}

/// Whether `value` is a `collections.abc.Sequence` other than text or bytes.
pub fn is_sequence(value: &Bound<'_, PyAny>) -> FfiResult<bool> {
    static SEQUENCE: Lazy = Lazy::new();
    static USER_STRING: Lazy = Lazy::new();
    let py = value.py();
    let is_text_or_bytes = value.is_instance_of::<PyString>()
        || value.is_instance_of::<PyBytes>()
        || value.is_instance_of::<PyByteArray>()
        || value.is_instance_of::<PyMemoryView>()
        || calls::is_instance(
            value,
            USER_STRING.get(py, || calls::import(py, "collections", "UserString"))?,
        )?;
    Ok(!is_text_or_bytes
        && calls::is_instance(value, SEQUENCE.get(py, || calls::import(py, "collections.abc", "Sequence"))?)?)
}

/// Whether `value` is a `collections.abc.Collection`, as bytes, sets and arrays are.
pub fn is_collection(value: &Bound<'_, PyAny>) -> FfiResult<bool> {
    static COLLECTION: Lazy = Lazy::new();
    let py = value.py();
    calls::is_instance(value, COLLECTION.get(py, || calls::import(py, "collections.abc", "Collection"))?)
}

/// Whether `value` is a `numbers.Number`.
pub fn is_number(value: &Bound<'_, PyAny>) -> FfiResult<bool> {
    static NUMBER: Lazy = Lazy::new();
    calls::is_instance(value, NUMBER.get(value.py(), || calls::import(value.py(), "numbers", "Number"))?)
}

/// The name of the type of `value`, for a message.
pub fn type_name(value: &Bound<'_, PyAny>) -> FfiResult<String> {
    Ok(message::name(text(&value.get_type().name()?)?))
}

/// `repr(value)`, for a message.
pub fn excerpt(value: &Bound<'_, PyAny>) -> FfiResult<String> {
    let shown = calls::call(&calls::import(value.py(), "reprlib", "repr")?, (value,)).map_err(PyErr::from);
    match shown {
        Ok(shown) => Ok(message::excerpt(text(&calls::str(&shown)?)?, 60)),
        // An integer with more digits than Python will print.
        Err(error) if error.is_instance_of::<pyo3::exceptions::PyValueError>(value.py()) => Ok("...".into()),
        Err(error) => Err(error.into()),
    }
}

/// Python allows no lower limit on digits, so a shorter text needs no look-up.
pub const FEWEST_DIGITS: usize = 640;

/// The limits for reading a text of `len` characters, of at most `size`, with this interpreter's limit on digits.
pub fn limits_for(py: Python<'_>, len: usize, size: usize) -> FfiResult<Limits> {
    #[inline(never)]
    fn digit_limit(py: Python<'_>) -> FfiResult<usize> {
        static GETTER: Lazy = Lazy::new();
        // Releases before 3.10.7 have neither the function nor a limit.
        let getter = GETTER.get(py, || {
            let sys = calls::item(&calls::import(py, "sys", "modules")?, string(py, "sys".into())?.as_any())?;
            Ok(calls::attribute_if_any(&sys, "get_int_max_str_digits")?
                .unwrap_or_else(|| py.None().into_bound(py)))
        })?;
        let limit = if getter.is_none() {
            None
        } else {
            calls::call(getter, ())?.as_a::<PyInt>().and_then(integer_value)
        };
        Ok(limit.and_then(|limit| limit.try_into().ok()).filter(|&limit| limit > 0).unwrap_or(usize::MAX))
    }
    Ok(Limits { size, digits: if len <= FEWEST_DIGITS { FEWEST_DIGITS } else { digit_limit(py)? } })
}

/// Answers questions about characters from this interpreter's own Unicode tables.
#[derive(Clone, Copy)]
pub struct ThisPython<'py> {
    pub py: Python<'py>,
    pub own_filters: &'py [OwnedText],
}

/// The value of a call, with its exception cleared if it has none.
fn or_none<T>(result: Result<T, ErrorSet>) -> Option<T> {
    result.map_err(PyErr::from).ok()
}

impl<'py> ThisPython<'py> {
    pub fn new(py: Python<'py>) -> Self {
        Self { py, own_filters: &[] }
    }

    fn character_that(self, test: &str, code: u32) -> Option<Bound<'py, PyAny>> {
        let character = or_none(string(self.py, Text::Ucs4(&[code])))?.into_any();
        or_none(calls::is_true(&or_none(calls::method(&character, test, ()))?))?.then_some(character)
    }
}

impl Interpreter for ThisPython<'_> {
    fn own_filters(&self) -> &[OwnedText] {
        self.own_filters
    }

    fn is_word(&self, code: u32) -> bool {
        self.character_that("isalnum", code).is_some()
    }

    fn digit(&self, code: u32) -> Option<u32> {
        let digit = self.character_that("isdecimal", code)?;
        or_none(calls::call(&self.py.get_type::<PyInt>(), (digit,)))?.extract().ok()
    }

    fn character_named(&self, name: &str) -> Option<u32> {
        let found =
            or_none(calls::call(&or_none(calls::import(self.py, "unicodedata", "lookup"))?, (name,)))?;
        or_none(text(found.as_a()?))?.code_at(0)
    }

    fn converts_digits(&self, count: usize) -> bool {
        or_none(limits_for(self.py, count, usize::MAX)).is_none_or(|limits| count <= limits.digits)
    }
}
