//! `Coercer` and `coerce_args`. `fastcoerce._coercion_reports` words their results.

use std::sync::Arc;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::python::cache::schemas::Compiled;
use crate::python::convert::from_python::{NotJson, Snapshot, with_snapshot};
use crate::python::cpython::into_py::IntoPy;
use crate::python::cpython::{self, interpreter};
use crate::schema::{Fault, Lenient, Refusal, changes};
use crate::value::node::Node;

const WORDING: &str = "_coercion_reports";

/// Makes tool arguments fit a JSON Schema, converting only what does not fit.
///
/// `schema` is a JSON Schema, or a class with `model_json_schema()`. `lenient` names further
/// conversions to allow. Raises `SchemaError` for a schema that cannot be used.
#[pyclass(frozen, module = "fastcoerce")]
pub struct Coercer {
    compiled: Arc<Compiled>,
    lenient: Lenient,
}

/// A fault's pointer, keyword, message and obstacle.
type Facts = (String, String, String, Option<String>);

/// The faults before and after conversion.
struct Refused(Vec<Facts>, Vec<Facts>);

#[pymethods]
impl Coercer {
    #[new]
    #[pyo3(signature = (schema, *, lenient = None), text_signature = "(schema, *, lenient=())")]
    fn new(schema: &Bound<'_, PyAny>, lenient: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        let lenient = lenient.map(options).transpose()?.unwrap_or_default();
        Ok(Self { compiled: Compiled::cached(schema)?, lenient })
    }

    /// Return arguments that fit the schema, or raise `CoercionError`. The input is never changed.
    fn coerce<'py>(&self, arguments: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = arguments.py();
        with_snapshot(py, |snapshot| match self.run(snapshot, arguments)? {
            Ok((_, after)) => snapshot.restore(after),
            Err(Refused(original, remaining)) => {
                Err(interpreter::error(py, WORDING, "error", (original, remaining)))
            }
        })
    }

    /// Return a `Report` of what `coerce` changes, or of why it refuses.
    fn explain<'py>(&self, arguments: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = arguments.py();
        with_snapshot(py, |snapshot| {
            let (before, after) = match self.run(snapshot, arguments)? {
                Ok(versions) => versions,
                Err(Refused(original, remaining)) => {
                    return interpreter::call(py, WORDING, "refusal", (arguments, original, remaining));
                }
            };
            let changes = changes(before, after).into_iter().map(|change| {
                let after = change.after.map(|after| snapshot.restore(after)).transpose()?;
                Ok((change.pointer, snapshot.restore(change.before)?, after, change.after.is_none()))
            });
            let changes = changes.collect::<PyResult<Vec<_>>>()?;
            interpreter::call(py, WORDING, "success", (snapshot.restore(after)?, changes))
        })
    }

    fn __repr__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        interpreter::call(
            py,
            WORDING,
            "coercer_repr",
            (self.compiled.source(py)?, self.lenient.names().collect::<Vec<_>>()),
        )
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let keywords = cpython::dict(py)?;
        keywords.set_item("lenient".into_py(py)?, self.lenient.names().collect::<Vec<_>>().into_py(py)?)?;
        ((self.compiled.source(py)?,), keywords).into_py(py)
    }
}

impl Coercer {
    /// The arguments before and after coercion.
    #[inline]
    fn run<'a, 'py>(
        &'a self,
        snapshot: Snapshot<'a, 'py>,
        arguments: &Bound<'py, PyAny>,
    ) -> PyResult<Result<(&'a Node<'a>, &'a Node<'a>), Refused>> {
        let before = match snapshot.take(arguments, true)? {
            Ok(before) => before,
            Err(NotJson { pointer, message }) => {
                let faults = vec![(pointer, "type".to_owned(), message, None)];
                return Ok(Err(Refused(faults.clone(), faults)));
            }
        };
        let facts = |faults: Vec<Fault>| {
            faults.into_iter().map(|it| (it.pointer, it.keyword, it.message, it.obstacle)).collect()
        };
        Ok(match self.compiled.schema.coerce(snapshot.arena, before, self.lenient) {
            Ok(after) => Ok((before, after)),
            Err(Refusal { original, remaining }) => Err(Refused(facts(original), facts(remaining))),
        })
    }
}

fn options(names: &Bound<'_, PyAny>) -> PyResult<Lenient> {
    if names.is_instance_of::<PyString>() {
        return Err(PyTypeError::new_err(format!(
            "lenient must be a collection of names, such as [{}]",
            names.repr()?
        )));
    }
    names.try_iter()?.try_fold(Lenient::default(), |lenient, name| {
        let name = name?;
        lenient.with(name.extract()?).ok_or_else(|| {
            PyValueError::new_err(format!(
                "unknown lenient option {name:?}; choose from {}",
                Lenient::NAMES.join(", ")
            ))
        })
    })
}

/// `Coercer(schema).coerce(arguments)`. Recent schemas are kept compiled.
#[pyfunction]
pub fn coerce_args<'py>(
    arguments: &Bound<'py, PyAny>,
    schema: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    Coercer::new(schema, None)?.coerce(arguments)
}
