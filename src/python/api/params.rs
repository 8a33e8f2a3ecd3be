//! A step's parameters, compiled once and resolved many times.

use std::sync::Mutex;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use super::items::Items;
use super::max_size::MaxSize;
use super::replicas::Replicas;
use crate::python::cache::documents::BatchTexts;
use crate::python::cache::templates::{self, Template};
use crate::python::convert::blueprint::Blueprint;
use crate::python::convert::tree::PathStack;
use crate::python::cpython::interpreter::{ThisPython, is_mapping, type_name};
use crate::python::cpython::interrupts::InterruptCheck;
use crate::python::cpython::into_py::{IntoPy, IntoTuple};
use crate::python::cpython::{self, FfiResult, calls};
use crate::python::errors::{Warning, WarningMode};
use crate::python::eval::{PyScope, template_source, tree_of};
use crate::template::{self, Compiler, Declared, Language, Location, Mode, Place, TypedParameter};
use crate::text::OwnedText;
use crate::text::message::single_quoted;

/// A template among the parameters.
struct Hole {
    template: Template,
    location: Location,
    /// Whether it is inside an inline dict or list.
    inline: bool,
}

impl Hole {
    fn replica(&self, py: Python<'_>) -> FfiResult<Self> {
        let source = self.template.source.bind(py).cast().map_err(PyErr::from)?;
        Ok(Self {
            template: templates::compile(source, Language::Extended)?,
            location: self.location.clone(),
            ..*self
        })
    }
}

/// A step's parameters, compiled once, with the types that the step declares for them.
#[pyclass(frozen, module = "fastcoerce")]
pub struct Params {
    blueprint: Replicas<Blueprint<Hole>>,
    pub(super) typed: Box<[(Py<PyAny>, TypedParameter)]>,
    types: Option<Py<PyDict>>,
    pub(super) max_size: usize,
}

#[pymethods]
impl Params {
    #[new]
    #[pyo3(
        signature = (params, types = None, *, max_size = MaxSize::DEFAULT),
        text_signature = "(params, types=None, *, max_size=10485760)"
    )]
    fn new(params: &Bound<'_, PyAny>, types: Option<&Bound<'_, PyAny>>, max_size: MaxSize) -> PyResult<Self> {
        let (py, params) = (params.py(), dict_of("params", params)?);
        let types = types.map(|types| dict_of("types", types)).transpose()?;
        let blueprint = Blueprint::record(py, tree_of(&params), |leaf, path| {
            let Some(source) = template_source(leaf)? else { return Ok(None) };
            let template = templates::compile(source, Language::Extended)?;
            Ok(Some(Hole { template, location: location(path)?, inline: path.levels().len() > 1 }))
        })?;
        let mut conversions = Vec::new();
        for (name, type_name) in types.iter().flatten() {
            let type_name = type_name.extract::<Option<&str>>()?.unwrap_or_default();
            let declared = Declared::from_name(type_name);
            if let (None, Some(meant)) = (declared, Declared::meant_by(type_name)) {
                WarningMode::Log
                    .warn(py, &Warning::UnknownType { quoted: single_quoted(type_name), meant })?;
            }
            let (Some(declared), Some(value)) = (declared, cpython::dict_get(&params, name.as_unbound())?)
            else {
                continue;
            };
            let lone = cpython::text_of(value.as_borrowed())?
                .filter(|&text| template::is_lone(text, Language::Extended, &ThisPython(py)));
            let location = Location::default().key(cpython::text(&calls::str(&name)?)?);
            conversions
                .push((name.unbind(), TypedParameter { location, declared, lone: lone.map(OwnedText::new) }));
        }
        Ok(Self {
            blueprint: Replicas::new(blueprint),
            typed: conversions.into(),
            types: types.map(Bound::unbind),
            max_size: max_size.get()?,
        })
    }

    /// Return the parameters with every template resolved, or raise `TemplateError`.
    fn resolve<'py>(&self, context: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        Ok(self.resolve_in(&PyScope::new(context, self.max_size), None)?)
    }

    /// Resolve the parameters once for each of `batch_items(items, context)`.
    ///
    /// Templates see the item as `alias` and its position as `__index__`. `context` is not changed.
    #[pyo3(signature = (items, context, *, alias = "item", lines = false))]
    fn resolve_batch<'py>(
        &self,
        items: &Bound<'py, PyAny>,
        context: &Bound<'py, PyAny>,
        alias: &str,
        lines: bool,
    ) -> PyResult<Bound<'py, PyList>> {
        let py = context.py();
        let (mut batch, mut interrupts) = (Batch::new(py, alias)?, InterruptCheck::default());
        // The list is this call's own, so each result can take its item's place.
        let results =
            Items::of_template(items, &PyScope::new(context, self.max_size), lines)?.into_list(py)?;
        for (index, item) in results.iter().enumerate() {
            interrupts.step(py)?;
            results.set_item(index, batch.resolve(self, context, &item, index)?)?;
            batch.texts.next_item(false);
        }
        Ok(results)
    }

    /// Resolve the parameters for one item at a time.
    ///
    /// `items` is a template, or any iterable of data, which is never scanned for templates. An item that
    /// fails raises `TemplateError`, and the iterator can go on with the next.
    #[pyo3(signature = (items, context, *, alias = "item", lines = false))]
    fn iter_batch<'py>(
        this: Bound<'py, Self>,
        items: &Bound<'py, PyAny>,
        context: Bound<'py, PyAny>,
        alias: &str,
        lines: bool,
    ) -> PyResult<BatchIterator> {
        let max_size = this.get().max_size;
        let items = if items.is_instance_of::<PyString>() {
            Items::of_template(items, &PyScope::new(&context, max_size), lines)?
        } else {
            Items::of_data(items, lines, max_size)?
        };
        let state = Mutex::new((items, Batch::new(this.py(), alias)?, 0));
        Ok(BatchIterator { params: this.unbind(), context: context.unbind(), state })
    }

    fn __repr__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(calls::format(&"Params(%r, types=%r)".into_py(py)?, self.arguments(py)?.as_any())?)
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let keywords = cpython::dict(py)?;
        calls::set_item(&keywords, &"max_size".into_py(py)?, &self.max_size.into_py(py)?)?;
        Ok((self.arguments(py)?, keywords).tuple(py)?)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.types)?;
        self.blueprint.all().try_for_each(|blueprint| blueprint.traverse(visit))
    }
}

impl Params {
    #[inline]
    fn resolve_in<'py>(
        &self,
        scope: &PyScope<'_, 'py>,
        index: Option<usize>,
    ) -> FfiResult<Bound<'py, PyAny>> {
        let py = scope.context.py();
        let blueprint = self.blueprint.own(|original| original.replica(py, |hole| hole.replica(py)))?;
        let resolved = blueprint.make(py, |Hole { template, location, inline }| {
            let mode = if *inline { Mode::AutoParse } else { Mode::Raw };
            template.resolve(scope, &mode, Place { parameter: Some(location), index })
        })?;
        for (name, typed) in &self.typed {
            if let Some(converted) = typed.convert(scope, &calls::item(&resolved, name.bind(py))?, index)? {
                calls::set_item(&resolved, name.bind(py), &converted)?;
            }
        }
        Ok(resolved)
    }

    /// A fresh copy of the parameters as they were given.
    pub(super) fn source<'py>(&self, py: Python<'py>) -> FfiResult<Bound<'py, PyAny>> {
        self.blueprint.original.make(py, |hole| Ok(hole.template.source.bind(py).clone()))
    }

    fn arguments<'py>(&self, py: Python<'py>) -> FfiResult<Bound<'py, PyTuple>> {
        (self.source(py)?, self.types.as_ref()).tuple(py)
    }
}

/// What `Params.iter_batch` returns.
#[pyclass(frozen, module = "fastcoerce._core")]
pub struct BatchIterator {
    params: Py<Params>,
    context: Py<PyAny>,
    /// With the index of the next item. It is never waited for.
    state: Mutex<(Items, Batch, usize)>,
}

#[pymethods]
impl BatchIterator {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let mut state =
            self.state.try_lock().map_err(|_| PyValueError::new_err("the iterator is already running"))?;
        let (items, batch, next) = &mut *state;
        let Some(item) = items.next(py).transpose() else { return Ok(None) };
        *next += 1;
        batch.texts.next_item(true);
        Ok(Some(batch.resolve(self.params.get(), self.context.bind(py), &item?, *next - 1)?))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.params)?;
        visit.call(&self.context)?;
        self.state.try_lock().map_or(Ok(()), |state| state.0.traverse(visit))
    }
}

/// What the items of one batch share.
struct Batch {
    alias: Py<PyAny>,
    index_name: Py<PyAny>,
    texts: BatchTexts,
}

impl Batch {
    fn new(py: Python<'_>, alias: &str) -> FfiResult<Self> {
        let name = |name: &str| ThisPython(py).name(name.into());
        Ok(Self { alias: name(alias)?, index_name: name("__index__")?, texts: BatchTexts::default() })
    }

    /// The parameters for one item.
    fn resolve<'py>(
        &self,
        params: &Params,
        context: &Bound<'py, PyAny>,
        item: &Bound<'py, PyAny>,
        index: usize,
    ) -> FfiResult<Bound<'py, PyAny>> {
        let position = index.into_py(context.py())?;
        let locals = [(&self.alias, item), (&self.index_name, &position)];
        let mut scope = PyScope { locals: &locals, ..PyScope::new(context, params.max_size) };
        scope.parser.batch = Some(&self.texts);
        params.resolve_in(&scope, Some(index))
    }
}

fn dict_of<'py>(argument: &str, mapping: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyDict>> {
    if is_mapping(mapping)? {
        return Ok(calls::plain_dict(mapping)?);
    }
    Err(PyTypeError::new_err(format!("{argument} must be a mapping, not {}", type_name(mapping)?)))
}

fn location(path: &PathStack<'_>) -> FfiResult<Location> {
    path.levels().try_fold(Location::default(), |location, level| match level.key() {
        Some(key) => Ok(location.key(cpython::text(&calls::str(key)?)?)),
        None => Ok(location.index(level.index())),
    })
}
