//! What the core asks of the interpreter and of the package's Python half.

use std::sync::OnceLock;

use pyo3::prelude::*;

use super::into_py::{self, Arguments};
use crate::json::number::DigitLimit;
use crate::python::cpython;
use crate::template::Interpreter;
use crate::text::Text;

/// Calls `name` from a module of the package, importing it on first use.
#[cold]
pub fn call<'py>(
    py: Python<'py>,
    module: &str,
    name: &str,
    arguments: impl Arguments<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    method(&import(py, &format!("fastcoerce.{module}"))?, name, arguments)
}

/// `importlib.import_module(module)`.
pub fn import<'py>(py: Python<'py>, module: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import(into_py::string(py, module)?).map(Bound::into_any)
}

/// `object.name(*arguments)`.
pub fn method<'py>(
    object: &Bound<'py, PyAny>,
    name: &str,
    arguments: impl Arguments<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    object.getattr(into_py::string(object.py(), name)?)?.call1(arguments.tuple(object.py())?)
}

/// Whether `value` is a `collections.abc.Mapping`.
pub fn is_mapping(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    static MAPPING: OnceLock<Py<PyAny>> = OnceLock::new();
    let py = value.py();
    if let Some(mapping) = MAPPING.get() {
        return value.is_instance(mapping.bind(py));
    }
    // Imported outside the cell's lock, which a `fork` in the meantime would leave taken.
    let mapping = import(py, "collections.abc")?.getattr(into_py::string(py, "Mapping")?)?;
    value.is_instance(MAPPING.get_or_init(|| mapping.unbind()).bind(py))
}

/// The exception that such a call returns, or the one that it raises.
#[cold]
pub fn error<'py>(py: Python<'py>, module: &str, name: &str, arguments: impl Arguments<'py>) -> PyErr {
    call(py, module, name, arguments).map_or_else(|raised| raised, PyErr::from_value)
}

/// A `TemplateError` that has only a message.
pub fn template_error(py: Python<'_>, message: String) -> PyErr {
    error(py, "_errors", "TemplateError", (message,))
}

/// The limit that `sys.get_int_max_str_digits` gives at the time of each check.
pub const DIGIT_LIMIT: DigitLimit<'static> = DigitLimit(&|| {
    // Releases before 3.10.7 have neither the function nor a limit.
    let limit = Python::attach(|py| method(&import(py, "sys")?, "get_int_max_str_digits", ())?.extract());
    limit.ok().filter(|&limit| limit > 0).unwrap_or(usize::MAX)
});

/// Answers questions about characters from this interpreter's own Unicode tables.
pub struct ThisPython<'py>(pub Python<'py>);

impl ThisPython<'_> {
    fn character_that(&self, test: &str, code: u32) -> Option<Bound<'_, PyAny>> {
        let character = cpython::string(self.0, Text::Ucs4(&[code])).map_err(PyErr::from).ok()?;
        method(&character, test, ()).ok()?.is_truthy().ok()?.then(|| character.into_any())
    }
}

impl Interpreter for ThisPython<'_> {
    fn is_word(&self, code: u32) -> bool {
        self.character_that("isalnum", code).is_some()
    }

    fn digit(&self, code: u32) -> Option<u32> {
        let digit = self.character_that("isdecimal", code)?;
        self.0.get_type::<pyo3::types::PyInt>().call1((digit,).tuple(self.0).ok()?).ok()?.extract().ok()
    }

    fn converts_digits(&self, count: usize) -> bool {
        DIGIT_LIMIT.check(count).is_ok()
    }
}
