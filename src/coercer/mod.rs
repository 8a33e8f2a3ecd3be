//! `Coercer` and `coerce_args`.

pub mod reports;

use std::sync::Arc;

use fastcoerce_core::json::guard::opens_container;
use fastcoerce_core::json::{Limits, Problem};
use fastcoerce_core::reply::{Repairs, split_reasoning};
use fastcoerce_core::schema::{self, CoercionError, Consumer, Expected, Extra, Lenient, Options};
use fastcoerce_core::template::DeclaredSchema;
use fastcoerce_core::text::Text;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyTuple};

use self::reports::{Explanation, refusal_of_text};
use crate::arguments::{MaxSize, decoded};
use crate::cache::schemas::CompiledSchema;
use crate::cache::{coerced_text, to_python, with_snapshot};
use crate::convert::from_python::Snapshot;
use crate::cpython::interpreter::{excerpt, type_name};
use crate::cpython::into_py::{IntoPy, IntoTuple};
use crate::cpython::{self, FfiResult, TryCast, calls};
use crate::errors::{brief_error, coercion_error};

/// Far above what a tool call holds, since a text of this size takes gigabytes as nodes.
const DEFAULT_MAX_SIZE: MaxSize = MaxSize::of(128 * 1024 * 1024);

/// Makes tool arguments fit a JSON Schema, converting only what does not fit.
///
/// `schema` is a JSON Schema, a tool's definition, a pydantic class or a `TypeAdapter`. `lenient` names
/// further conversions to allow. `references` maps URIs to the schemas that `$ref` may name. With `formats`,
/// `format` is checked too. Raises `SchemaError` for a schema that cannot be used.
#[pyclass(frozen, module = "fastcoerce")]
pub struct Coercer {
    pub compiled: Arc<CompiledSchema>,
    pub options: Options,
    /// The same, for results that are written as JSON text.
    text_options: Options,
}

#[pymethods]
impl Coercer {
    #[new]
    #[pyo3(
        signature = (schema, *, lenient = None, references = None, formats = false, max_size = DEFAULT_MAX_SIZE),
        text_signature = "(schema, *, lenient=(), references=None, formats=False, max_size=134217728)"
    )]
    fn new<'py>(
        schema: &Bound<'py, PyAny>,
        lenient: Option<&Bound<'py, PyAny>>,
        references: Option<&Bound<'py, PyAny>>,
        formats: bool,
        max_size: MaxSize,
    ) -> PyResult<Self> {
        let options = Options {
            lenient: lenient.map(lenient_options).transpose()?.unwrap_or_default(),
            limits: Limits { size: max_size.get()?, ..Limits::DEFAULT },
            consumer: Consumer::Python,
            extra: Extra::Tolerate,
        };
        let text_options = Options { consumer: Consumer::Text, ..options };
        Ok(Self { compiled: CompiledSchema::cached(schema, references, formats)?, options, text_options })
    }

    /// Return arguments that fit the schema, or raise `CoercionError`. The input is never changed.
    fn coerce<'py>(this: &Bound<'py, Self>, arguments: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let py = arguments.py();
        let arguments =
            &this.get().decoded(arguments)?.map_err(|problem| coercion_error(py, &undecodable(&problem)))?;
        Ok(with_snapshot(py, |snapshot| {
            let (core, arena) = (this.get().core(), snapshot.arena);
            if let Some(text) = cpython::text_of(arguments.as_borrowed())?
                && let Some(outcome) = coerced_text(snapshot, core, text, Expected::Arguments)?
            {
                // Text does not change, so its faults can be listed when they are asked for.
                let given = || (this.as_any(), arguments).into_py(py);
                return outcome.or_else(|attempt| {
                    Err(brief_error(&core.remaining_faults(arena, &attempt), given()?).into())
                });
            }
            let before =
                snapshot.take(arguments, true)?.map_err(|not_json| coercion_error(py, &not_json.into()))?;
            let refused = |attempt| coercion_error(py, &core.refusal(arena, &attempt));
            to_python(snapshot, core.coerce(arena, before).map_err(refused)?)
        })?)
    }

    /// Return the whole error for `text`, of which `coerce` has raised a brief one.
    fn _refusal<'py>(&self, text: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyAny>> {
        let py = text.py();
        Ok(with_snapshot(py, |snapshot| {
            let attempt = coerced_text(snapshot, self.core(), cpython::text(text)?, Expected::Arguments)?
                .and_then(Result::err);
            let error =
                attempt.map(|attempt| coercion_error(py, &self.core().refusal(snapshot.arena, &attempt)));
            error.map(|error| error.into_value(py).into_bound(py).into_any()).into_py(py)
        })?)
    }

    /// Return a `Report` of what `coerce` changes, or of why it refuses.
    fn explain<'py>(&self, arguments: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        Ok(with_snapshot(arguments.py(), |snapshot| self.report(snapshot, arguments))?)
    }

    /// Return the one value in a model's reply that fits the schema, or raise `CoercionError`.
    ///
    /// Syntax is repaired where that has one reading. A reply that is cut off, or gives two answers, is refused.
    fn extract<'py>(&self, text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let text = &reply(text)?;
        Ok(with_snapshot(text.py(), |snapshot| {
            if let Some(Ok(value)) =
                coerced_text(snapshot, self.core(), cpython::text(text)?, Expected::Reply)?
            {
                return Ok(value);
            }
            match schema::Parser::from(self.core()).extract(snapshot.arena, cpython::text(text)?) {
                Ok(found) => to_python(snapshot, found.value),
                Err(refusal) => Err(refusal_of_reply(text, &refusal)?.into()),
            }
        })?)
    }

    /// Return a list of every value in a model's reply that fits the schema.
    ///
    /// Raises `CoercionError` if any value is broken or cut off, or is of the wanted kind and does not fit.
    fn extract_all<'py>(&self, text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let text = &reply(text)?;
        Ok(with_snapshot(text.py(), |snapshot| {
            if let Some(Ok(value)) =
                coerced_text(snapshot, self.core(), cpython::text(text)?, Expected::Reply)?
            {
                return vec![value].into_py(text.py());
            }
            match schema::Parser::from(self.core()).extract_all(snapshot.arena, cpython::text(text)?) {
                Ok(values) => to_python(snapshot, values),
                Err(refusal) => Err(refusal_of_reply(text, &refusal)?.into()),
            }
        })?)
    }

    /// Return a copy of the schema as it was given.
    fn _schema<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(self.compiled.source(py)?)
    }

    fn __repr__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let names: Vec<_> = self.options.lenient.names().map(|name| format!("'{name}'")).collect();
        let lenient =
            if names.is_empty() { String::new() } else { format!(", lenient=[{}]", names.join(", ")) };
        let formats = if self.compiled.schema.checks_formats { ", formats=True" } else { "" };
        Ok(format!("Coercer({}{lenient}{formats})", excerpt(&self.compiled.source(py)?)?).into_py(py)?)
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let keywords = cpython::dict(py)?;
        let lenient = self.options.lenient.names().collect::<Vec<_>>().into_py(py)?;
        let (references, max_size) = (self.compiled.references(py)?, self.options.limits.size.into_py(py)?);
        let formats = self.compiled.schema.checks_formats.into_py(py)?;
        for (name, value) in
            [("formats", formats), ("lenient", lenient), ("references", references), ("max_size", max_size)]
        {
            calls::set_item(&keywords, &name.into_py(py)?, &value)?;
        }
        Ok(((self.compiled.source(py)?,), keywords).tuple(py)?)
    }
}

impl Coercer {
    /// One without options.
    pub fn plain(schema: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::new(schema, None, None, false, DEFAULT_MAX_SIZE)
    }

    /// Bytes are the text of arguments, unless they could as well be a string's own value.
    fn decoded<'py>(&self, arguments: &Bound<'py, PyAny>) -> FfiResult<Result<Bound<'py, PyAny>, Problem>> {
        let is_binary = |bytes: &Bound<'py, PyBytes>| {
            self.compiled.schema.admits_text() && !opens_container(Text::Latin1(bytes.as_bytes()))
        };
        if arguments.as_a::<PyBytes>().is_some_and(is_binary) {
            Ok(Ok(arguments.clone()))
        } else {
            decoded(arguments)
        }
    }

    pub fn as_declared(&self) -> DeclaredSchema {
        DeclaredSchema { schema: Arc::clone(&self.compiled.schema), options: self.options, class: None }
    }

    pub fn core(&self) -> schema::Coercer<'_> {
        schema::Coercer { schema: &self.compiled.schema, options: &self.options }
    }

    /// The coercer for results that are written as JSON text, in which a number keeps its digits.
    pub fn core_for_text(&self) -> schema::Coercer<'_> {
        schema::Coercer { options: &self.text_options, ..self.core() }
    }

    fn report<'a, 'py>(
        &'a self,
        snapshot: Snapshot<'a, 'py>,
        arguments: &Bound<'py, PyAny>,
    ) -> FfiResult<Bound<'py, PyAny>> {
        let coercer = self.core();
        let explanation = |best_effort| Explanation { coercer, given: arguments, best_effort };
        let taken = match self.decoded(arguments)? {
            Ok(arguments) => snapshot.take(&arguments, true)?.map_err(CoercionError::from),
            Err(problem) => Err(undecodable(&problem)),
        };
        match taken.map(|before| (before, coercer.coerce(snapshot.arena, before))) {
            Ok((before, Ok(after))) => explanation(Some(after)).of_success(
                snapshot,
                &to_python(snapshot, after)?,
                before,
                Repairs::empty(),
            ),
            Ok((_, Err(misfit))) => explanation(Some(misfit.best_effort))
                .of_refusal(snapshot, &coercer.refusal(snapshot.arena, &misfit)),
            Err(refusal) => explanation(None).of_refusal(snapshot, &refusal),
        }
    }
}

pub fn undecodable(problem: &Problem) -> CoercionError {
    CoercionError::single(problem.into(), Vec::new(), format!("it is not UTF-8 text: {problem}"))
}

#[cold]
fn refusal_of_reply(reply: &Bound<'_, PyString>, refusal: &CoercionError) -> FfiResult<PyErr> {
    Ok(refusal_of_text(reply.py(), refusal, split_reasoning(cpython::text(reply)?, false).1))
}

fn reply<'py>(given: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyString>> {
    let text = decoded(given)?.map_err(|problem| coercion_error(given.py(), &undecodable(&problem)))?;
    if let Ok(text) = text.cast_into() {
        return Ok(text);
    }
    Err(PyTypeError::new_err(format!("a reply must be str or bytes, not {}", type_name(given)?)))
}

fn lenient_options(names: &Bound<'_, PyAny>) -> PyResult<Lenient> {
    if names.is_instance_of::<PyString>() {
        return Err(PyTypeError::new_err(format!(
            "lenient must be a collection of names, such as [{}]",
            excerpt(names)?
        )));
    }
    calls::list(names)?.iter().try_fold(Lenient::default(), |lenient, name| {
        match Lenient::named(name.extract()?) {
            Some(option) => Ok(lenient | option),
            None => Err(PyValueError::new_err(format!(
                "unknown lenient option {}; choose from recommended, {}",
                excerpt(&name)?,
                Lenient::all().names().collect::<Vec<_>>().join(", ")
            ))),
        }
    })
}

/// `Coercer(schema, lenient=lenient).coerce(arguments)`. Recent schemas are kept compiled.
#[pyfunction]
#[pyo3(
    signature = (arguments, schema, *, lenient = None, max_size = DEFAULT_MAX_SIZE),
    text_signature = "(arguments, schema, *, lenient=(), max_size=134217728)"
)]
pub fn coerce_args<'py>(
    arguments: &Bound<'py, PyAny>,
    schema: &Bound<'py, PyAny>,
    lenient: Option<&Bound<'py, PyAny>>,
    max_size: MaxSize,
) -> PyResult<Bound<'py, PyAny>> {
    Coercer::coerce(
        &Bound::new(schema.py(), Coercer::new(schema, lenient, None, false, max_size)?)?,
        arguments,
    )
}

/// Whether no valid value needs the full walk. The benchmarks count the schemas for which that holds.
#[pyfunction]
pub fn is_wholly_quick(coercer: &Coercer) -> bool {
    coercer.compiled.schema.is_wholly_quick()
}
