//! The package's records and exceptions. They are plain Python classes, which it hands over on request.

use std::sync::OnceLock;

use pyo3::exceptions::{PyImportError, PyValueError};
use pyo3::prelude::*;

use crate::cpython::instances::named_tuple;
use crate::cpython::interpreter::Lazy;
use crate::cpython::into_py::{IntoPy, IntoTuple};
use crate::cpython::{self, FfiResult, calls};

static LOADER: OnceLock<Py<PyAny>> = OnceLock::new();

/// Give the core the function that returns a public class by its name.
#[pyfunction]
pub fn set_class_loader(loader: Py<PyAny>) {
    LOADER.get_or_init(|| loader);
}

/// A class of the package, by its public name.
#[derive(Clone, Copy, Debug)]
pub enum Class {
    CacheInfo,
    CallHead,
    Candidate,
    Change,
    /// The filter `domain_matches`.
    DomainMatches,
    Fault,
    /// The function that gives an object's fields, for a condition.
    FieldsOf,
    JsonProblem,
    /// The function that gives the schema of a pydantic class.
    PydanticSchema,
    Reference,
    Report,
    Segment,
    ToolCall,
    Turn,
    /// The function that gives the error for a name that no tool has.
    UnknownTool,
    CoercionError,
    SchemaError,
    TemplateError,
    Error,
}

/// A name and a value.
pub type Attribute<'py> = (&'static str, Bound<'py, PyAny>);

impl Class {
    pub fn get(self, py: Python<'_>) -> FfiResult<&Bound<'_, PyAny>> {
        static CLASSES: [Lazy; Class::Error as usize + 1] =
            [const { Lazy::new() }; Class::Error as usize + 1];
        CLASSES[self as usize].get(py, || {
            let loader =
                LOADER.get().ok_or_else(|| PyImportError::new_err("import fastcoerce before its core"))?;
            calls::call(loader.bind(py), (format!("{self:?}"),))
        })
    }

    /// The result of calling it.
    pub fn call<'py>(self, py: Python<'py>, arguments: impl IntoTuple<'py>) -> FfiResult<Bound<'py, PyAny>> {
        calls::call(self.get(py)?, arguments)
    }

    /// A named tuple with all these fields, in their public order. Its own `__new__` is Python code, and is skipped.
    pub fn record<'py>(self, py: Python<'py>, fields: impl IntoTuple<'py>) -> FfiResult<Bound<'py, PyAny>> {
        named_tuple(self.get(py)?, fields.tuple(py)?)
    }

    /// An exception with this message. It gets its attributes without `__init__`, so the others keep their class's defaults.
    #[cold]
    pub fn exception<'py>(
        self,
        py: Python<'py>,
        message: &dyn ToString,
        attributes: &[Attribute<'py>],
    ) -> PyErr {
        static NEW: Lazy = Lazy::new();
        let make = || -> FfiResult<_> {
            let new = NEW.get(py, || calls::attribute(&py.get_type::<PyValueError>(), "__new__"))?;
            let message = ("message", message.to_string().into_py(py)?);
            let (error, own) = (calls::call(new, (self.get(py)?, &message.1))?, cpython::dict(py)?);
            for (name, value) in attributes.iter().chain([&message]) {
                cpython::dict_set(&own, name.into_py(py)?.as_unbound(), value.as_unbound())?;
            }
            calls::set_attribute(&error, &"__dict__".into_py(py)?, &own).map(|()| error)
        };
        make().map_or_else(PyErr::from, PyErr::from_value)
    }
}
