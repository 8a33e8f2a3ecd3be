//! The package's records and exceptions. They are plain Python classes, which it hands over on request.

use std::sync::OnceLock;

use pyo3::exceptions::PyImportError;
use pyo3::prelude::*;

use crate::python::cpython::interpreter::Lazy;
use crate::python::cpython::into_py::{IntoPy, IntoTuple};
use crate::python::cpython::{self, FfiResult, calls};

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
    Candidate,
    Change,
    Fault,
    JsonProblem,
    /// The function that gives the schema of a pydantic class.
    PydanticSchema,
    Report,
    Segment,
    CoercionError,
    SchemaError,
    TemplateError,
    Error,
}

/// A keyword argument.
pub type Keyword<'py> = (&'static str, Bound<'py, PyAny>);

impl Class {
    fn get(self, py: Python<'_>) -> FfiResult<&Bound<'_, PyAny>> {
        static CLASSES: [Lazy; Class::Error as usize + 1] =
            [const { Lazy::new() }; Class::Error as usize + 1];
        CLASSES[self as usize].get(py, || {
            let loader =
                LOADER.get().ok_or_else(|| PyImportError::new_err("import fastcoerce before its core"))?;
            calls::call(loader.bind(py), (format!("{self:?}"),))
        })
    }

    /// A record with these fields, in their public order.
    pub fn record<'py>(self, py: Python<'py>, fields: impl IntoTuple<'py>) -> FfiResult<Bound<'py, PyAny>> {
        calls::call(self.get(py)?, fields)
    }

    /// An exception with this message and these attributes.
    #[cold]
    pub fn exception<'py>(
        self,
        py: Python<'py>,
        message: &dyn ToString,
        attributes: &[Keyword<'py>],
    ) -> PyErr {
        let make = || {
            let keywords = cpython::dict(py)?;
            for (name, value) in attributes {
                cpython::dict_set(&keywords, name.into_py(py)?.as_unbound(), value.as_unbound())?;
            }
            calls::call_with(self.get(py)?, (message.to_string(),), Some(&keywords))
        };
        make().map_or_else(PyErr::from, PyErr::from_value)
    }
}
