//! `Coercer` and `coerce_args`.

use std::sync::Arc;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use super::max_size::MaxSize;
use crate::json::Limits;
use crate::python::cache::schemas::CompiledSchema;
use crate::python::cache::{to_python, with_snapshot};
use crate::python::convert::from_python::Snapshot;
use crate::python::cpython::interpreter::excerpt;
use crate::python::cpython::into_py::{IntoPy, IntoTuple};
use crate::python::cpython::{self, FfiResult, calls};
use crate::python::errors::{Class, coercion_error, faults};
use crate::schema::{self, Consumer, Lenient, Options, Refusal, changes};
use crate::value::Node;

/// Far above what a tool call holds, since a text of this size takes gigabytes as nodes.
const DEFAULT_MAX_SIZE: MaxSize = MaxSize::of(128 * 1024 * 1024);

/// Makes tool arguments fit a JSON Schema, converting only what does not fit.
///
/// `schema` is a JSON Schema, or a class with `model_json_schema()`. `lenient` names further
/// conversions to allow. Raises `SchemaError` for a schema that cannot be used.
#[pyclass(frozen, module = "fastcoerce")]
pub struct Coercer {
    pub(super) compiled: Arc<CompiledSchema>,
    pub(super) options: Options,
}

#[pymethods]
impl Coercer {
    #[new]
    #[pyo3(
        signature = (schema, *, lenient = None, max_size = DEFAULT_MAX_SIZE),
        text_signature = "(schema, *, lenient=(), max_size=134217728)"
    )]
    fn new(
        schema: &Bound<'_, PyAny>,
        lenient: Option<&Bound<'_, PyAny>>,
        max_size: MaxSize,
    ) -> PyResult<Self> {
        let options = Options {
            lenient: lenient.map(lenient_options).transpose()?.unwrap_or_default(),
            limits: Limits { size: max_size.get()?, ..Limits::DEFAULT },
            consumer: Consumer::Python,
        };
        Ok(Self { compiled: CompiledSchema::cached(schema)?, options })
    }

    /// Return arguments that fit the schema, or raise `CoercionError`. The input is never changed.
    fn coerce<'py>(&self, arguments: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = arguments.py();
        Ok(with_snapshot(py, |snapshot| {
            let refusal = match snapshot
                .take(arguments, true)?
                .map(|before| self.core().coerce(snapshot.arena, before))
            {
                Ok(Ok(after)) => return to_python(snapshot, after),
                Ok(Err(misfit)) => self.core().refusal(snapshot.arena, &misfit),
                Err(not_json) => not_json.into(),
            };
            Err(coercion_error(py, &refusal).into())
        })?)
    }

    /// Return a `Report` of what `coerce` changes, or of why it refuses.
    fn explain<'py>(&self, arguments: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = arguments.py();
        let refused = |refusal: &Refusal| {
            Class::Report.record(py, (false, arguments, (), faults(py, &refusal.errors, &refusal.pointers)?))
        };
        Ok(with_snapshot(py, |snapshot| {
            let before = match snapshot.take(arguments, true)? {
                Ok(before) => before,
                Err(not_json) => return refused(&not_json.into()),
            };
            match self.core().coerce(snapshot.arena, before) {
                Ok(after) => {
                    let changes = change_records(snapshot, before, after)?;
                    Class::Report.record(py, (true, to_python(snapshot, after)?, changes, ()))
                }
                Err(misfit) => refused(&self.core().refusal(snapshot.arena, &misfit)),
            }
        })?)
    }

    fn __repr__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let names: Vec<_> = self.options.lenient.names().map(|name| format!("'{name}'")).collect();
        let lenient =
            if names.is_empty() { String::new() } else { format!(", lenient=[{}]", names.join(", ")) };
        Ok(format!("Coercer({}{lenient})", excerpt(&self.compiled.source(py)?)?).into_py(py)?)
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let keywords = cpython::dict(py)?;
        let lenient = self.options.lenient.names().collect::<Vec<_>>().into_py(py)?;
        for (name, value) in [("lenient", lenient), ("max_size", self.options.limits.size.into_py(py)?)] {
            calls::set_item(&keywords, &name.into_py(py)?, &value)?;
        }
        Ok(((self.compiled.source(py)?,), keywords).tuple(py)?)
    }
}

impl Coercer {
    #[inline(always)]
    pub(super) fn core(&self) -> schema::Coercer<'_> {
        schema::Coercer { schema: &self.compiled.schema, options: &self.options }
    }
}

/// A tuple of the `Change`s that lead from `before` to `after`.
pub(super) fn change_records<'a, 'py>(
    snapshot: Snapshot<'a, 'py>,
    before: &'a Node<'a>,
    after: &'a Node<'a>,
) -> FfiResult<Bound<'py, PyAny>> {
    let (changes, pointers) = changes(before, after);
    let records = changes.into_iter().map(|schema::Change { pointer, before, after }| {
        let values =
            (to_python(snapshot, before)?, after.map(|after| to_python(snapshot, after)).transpose()?);
        Class::Change.record(snapshot.py, (pointers.spell(pointer), values.0, values.1, after.is_none()))
    });
    calls::tuple(&records.collect::<FfiResult<Vec<_>>>()?.into_py(snapshot.py)?)
}

fn lenient_options(names: &Bound<'_, PyAny>) -> PyResult<Lenient> {
    if names.is_instance_of::<PyString>() {
        return Err(PyTypeError::new_err(format!(
            "lenient must be a collection of names, such as [{}]",
            excerpt(names)?
        )));
    }
    calls::list(names)?.iter().try_fold(Lenient::default(), |lenient, name| {
        match lenient.with(name.extract()?) {
            Some(lenient) => Ok(lenient),
            None => Err(PyValueError::new_err(format!(
                "unknown lenient option {}; choose from {}",
                excerpt(&name)?,
                Lenient::NAMES.join(", ")
            ))),
        }
    })
}

/// `Coercer(schema).coerce(arguments)`. Recent schemas are kept compiled.
#[pyfunction]
pub fn coerce_args<'py>(
    arguments: &Bound<'py, PyAny>,
    schema: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    Coercer::new(schema, None, DEFAULT_MAX_SIZE)?.coerce(arguments)
}
