//! The engine's own filters, which are Python functions.

use std::io;

use fastcoerce_core::json::writer::Style;
use fastcoerce_core::template::{DOMAIN_MATCHES, OwnFilters, ValueError};
use fastcoerce_core::text::buffer::TextBuffer;
use fastcoerce_core::text::message::single_quoted;
use fastcoerce_core::text::{OwnedText, Text};
use pyo3::exceptions::{PyException, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::cache::whole_value;
use crate::convert::to_json::write_json;
use crate::cpython::interpreter::{ThisPython, is_mapping, type_name};
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, FfiResult, calls};
use crate::errors::Class;

type Object<'py> = Bound<'py, PyAny>;

/// The argument `filters`.
#[derive(Default)]
pub struct Filters {
    names: Box<[OwnedText]>,
    /// By name, unless there are none.
    pub functions: Option<Py<PyDict>>,
}

impl Filters {
    pub fn new(given: Option<&Object<'_>>) -> PyResult<Self> {
        let Some(given) = given else { return Ok(Self::default()) };
        let refusal = || PyTypeError::new_err("filters must be a mapping from names to functions");
        let functions = if is_mapping(given)? { calls::plain_dict(given)? } else { return Err(refusal()) };
        let names = functions.iter().map(|(name, function)| {
            let name = cpython::text_of(name.as_borrowed())?
                .filter(|_| function.is_callable())
                .ok_or_else(refusal)?;
            let why = match &*name.to_utf8() {
                "shell" | "words" => "it must know its place in a command",
                own if !own.starts_with(|first: char| first.is_alphabetic() || first == '_') => {
                    "it is no name"
                }
                own if own.contains(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter)) => {
                    "it is no name"
                }
                _ => return Ok(OwnedText::new(name)),
            };
            Err(PyValueError::new_err(format!(
                "no filter of your own can be called {}: {why}",
                single_quoted(name)
            )))
        });
        Ok(Self { names: names.collect::<PyResult<_>>()?, functions: Some(functions.unbind()) })
    }

    /// What compiles templates that may name these filters.
    pub fn compiler<'a>(&'a self, py: Python<'a>) -> ThisPython<'a> {
        ThisPython { py, own_filters: &self.names }
    }
}

/// What the filter called `name` gives for a list of `arguments`. Only an interruption is raised.
pub fn call<'py>(
    functions: Option<&Py<PyDict>>,
    name: Text<'_>,
    arguments: &Object<'py>,
) -> FfiResult<Result<Object<'py>, ValueError>> {
    let py = arguments.py();
    let own = functions
        .map(|functions| cpython::dict_get(functions.bind(py), name.into_py(py)?.as_unbound()))
        .transpose()?
        .flatten();
    let function = match own {
        Some(own) => own,
        None if name == DOMAIN_MATCHES.into() => Class::DomainMatches.get(py)?.clone(),
        None => return Ok(Err(ValueError::Unfit("meets a filter that is not known here".into()))),
    };
    match calls::call_with(
        &function,
        calls::tuple(arguments)?.cast_into::<PyTuple>().map_err(PyErr::from)?,
        None,
    )
    .map_err(PyErr::from)
    {
        Ok(result) => Ok(Ok(result)),
        Err(error) if error.is_instance_of::<PyException>(py) => Ok(Err(ValueError::Raised {
            filter: OwnedText::new(name),
            type_name: type_name(error.value(py))?,
            exception: Box::new(error),
        })),
        Err(error) => Err(error.into()),
    }
}

/// Those of some parameters or of their condition, for a job that has let go of the GIL.
pub struct Detached<'a>(pub Option<&'a Py<PyDict>>);

impl OwnFilters for Detached<'_> {
    fn call(&self, name: Text<'_>, arguments: Text<'_>) -> io::Result<Result<TextBuffer, ValueError>> {
        let work = |py: Python<'_>| -> PyResult<_> {
            let arguments = whole_value(py, arguments, fastcoerce_core::json::Limits::NONE)?.into_py(py)?;
            let mut json = TextBuffer::default();
            Ok(match call(self.0, name, &arguments)? {
                Ok(result) => write_json(&mut json, &result, Style::UNICODE, false)?
                    .map(|()| json)
                    .map_err(ValueError::Unwritable),
                Err(fault) => Err(fault),
            })
        };
        Python::attach(work).map_err(io::Error::other)
    }
}
