//! A step's parameters, compiled once and resolved many times.

mod batch;
mod declared_types;
mod items;
mod replicas;

use std::sync::Mutex;

use fastcoerce_core::template::{
    self, Cause, DECLARED_TEXT, Declared, Position, Rules, Scope, TypedParameter,
};
use fastcoerce_core::text::buffer::TextBuffer;
use fastcoerce_core::text::{OwnedText, Text};
use fastcoerce_core::value::pointer::Step;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFrozenSet, PyList, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use self::batch::Batch;
pub use self::batch::batch_items;
use self::declared_types::declared_type;
use self::items::Items;
use self::replicas::Replicas;
use crate::arguments::MaxSize;
use crate::convert::blueprint::Blueprint;
use crate::convert::to_json::Verbatim;
use crate::convert::tree::PathStack;
use crate::cpython::interpreter::{is_mapping, type_name};
use crate::cpython::interrupts::InterruptCheck;
use crate::cpython::into_py::{IntoPy, IntoTuple};
use crate::cpython::{self, ErrorSet, FfiResult, calls};
use crate::eval::filters::Filters;
use crate::eval::{PyScope, Value, template_source, tree_of};
use crate::templates::condition::Condition;
use crate::templates::paths::references;

type Hole = template::Hole<Py<PyAny>>;

/// A step's parameters, compiled once, with the types that the step declares for them.
///
/// A type is a name such as `"list[int]"`, a Python type, a JSON Schema or a `Coercer`. With `auto_parse`, a
/// whole `${...}` inside a dict or list is parsed if its text holds a dict or list. `filters` maps names
/// to functions of your own. Raises `TemplateError` for a malformed template, and `ValueError` for a misspelt type.
#[pyclass(frozen, module = "fastcoerce")]
pub struct Params {
    blueprint: Replicas<Blueprint<Hole>>,
    /// The parameters that are checked as a whole, by their keys.
    typed: Box<[(Py<PyAny>, TypedParameter)]>,
    declared: DeclaredTypes,
    /// The `types` as they were given.
    types: Option<Py<PyDict>>,
    pub auto_parse: bool,
    pub max_size: usize,
    pub filters: Filters,
}

type DeclaredTypes = foldhash::HashMap<String, Declared>;

#[pymethods]
impl Params {
    #[new]
    #[pyo3(
        signature = (params, types = None, *, filters = None, auto_parse = false, max_size = MaxSize::DEFAULT),
        text_signature = "(params, types=None, *, filters=None, auto_parse=False, max_size=10485760)"
    )]
    fn new(
        params: &Bound<'_, PyAny>,
        types: Option<&Bound<'_, PyAny>>,
        filters: Option<&Bound<'_, PyAny>>,
        auto_parse: bool,
        max_size: MaxSize,
    ) -> PyResult<Self> {
        Self::compile(params, types, Filters::new(filters)?, auto_parse, max_size.get()?, false)
    }

    /// Parameters whose text the caller may go on to read as JSON.
    #[staticmethod]
    fn _converted_later(params: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::compile(params, None, Filters::default(), false, MaxSize::DEFAULT.get()?, true)
    }

    /// A `Reference` for each path that its templates read.
    #[getter]
    fn references<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let holes = self.blueprint.original.holes();
        Ok(references(
            py,
            holes.flat_map(|hole| {
                hole.template.paths().map(|path| (Some(hole.position.location().as_str()), path))
            }),
        )?)
    }

    /// The paths that its templates read, as they are written.
    #[getter]
    fn variables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyFrozenSet>> {
        let mut paths = Vec::new();
        for Hole { template, .. } in self.blueprint.original.holes() {
            let source = cpython::text(template.source.bind(py).cast()?)?;
            for (path, _) in template.paths() {
                paths.push(source.slice(path.span()).into_py(py)?);
            }
        }
        PyFrozenSet::new(py, paths)
    }

    /// Return the parameters with every template resolved, or raise `TemplateError`.
    fn resolve<'py>(&self, context: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        Ok(self.resolve_in(&self.scope(context), None)?)
    }

    /// Resolve the parameters once for each of `batch_items(items, context)`.
    ///
    /// Templates see the item as `alias` and its position as `__index__`. `context` is not changed. `where` is a
    /// `Condition` or its text, which sees the same, and an item that fails it is left out.
    #[pyo3(signature = (items, context, *, alias = "item", lines = false, r#where = None))]
    fn resolve_batch<'py>(
        &self,
        items: &Bound<'py, PyAny>,
        context: &Bound<'py, PyAny>,
        alias: &str,
        lines: bool,
        r#where: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyList>> {
        let (scope, mut batch) = (self.scope(context), self.batch(context.py(), alias, r#where)?);
        let resolve = |scope: &PyScope<'_, 'py>, index, _: &_| self.resolve_in(scope, Some(index));
        Ok(Items::new(items, &scope, lines, &self.filters)?
            .filter_map(&scope, |item| batch.with(&scope, Ok(item), false, resolve))?)
    }

    /// Resolve the parameters for one item at a time.
    ///
    /// `items` is what `batch_items` takes, or any other iterable. An item that fails raises `TemplateError`,
    /// and the iterator can go on with the next.
    #[pyo3(signature = (items, context, *, alias = "item", lines = false, r#where = None))]
    fn iter_batch<'py>(
        this: Bound<'py, Self>,
        items: &Bound<'py, PyAny>,
        context: Bound<'py, PyAny>,
        alias: &str,
        lines: bool,
        r#where: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<BatchIterator> {
        let (params, batch) = (this.get(), this.get().batch(this.py(), alias, r#where)?);
        let items = if items.is_instance_of::<PyString>() {
            Items::new(items, &params.scope(&context), lines, &params.filters)?
        } else {
            Items::of_iterable(items, lines)?
        };
        Ok(BatchIterator {
            params: this.unbind(),
            context: context.unbind(),
            state: Mutex::new((items, batch)),
        })
    }

    fn __repr__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let format =
            if self.auto_parse { "Params(%r, types=%r, auto_parse=True)" } else { "Params(%r, types=%r)" };
        Ok(calls::format(&format.into_py(py)?, self.arguments(py)?.as_any())?)
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let keywords = cpython::dict(py)?;
        calls::set_item(&keywords, &"max_size".into_py(py)?, &self.max_size.into_py(py)?)?;
        calls::set_item(&keywords, &"auto_parse".into_py(py)?, &self.auto_parse.into_py(py)?)?;
        calls::set_item(&keywords, &"filters".into_py(py)?, &self.filters.functions.as_ref().into_py(py)?)?;
        Ok((self.arguments(py)?, keywords).tuple(py)?)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.types)?;
        visit.call(&self.filters.functions)?;
        self.blueprint.all().try_for_each(|blueprint| blueprint.traverse(visit))
    }
}

impl Params {
    fn compile(
        params: &Bound<'_, PyAny>,
        types: Option<&Bound<'_, PyAny>>,
        filters: Filters,
        auto_parse: bool,
        max_size: usize,
        is_converted_later: bool,
    ) -> PyResult<Self> {
        let (py, params) = (params.py(), with_tuples_opened(dict_of("params", params)?.as_any())?);
        let (types, scope) = (
            types.map(|types| dict_of("types", types)).transpose()?,
            PyScope::new(&params, max_size, Rules::Steps),
        );
        let (mut declared, mut checked) = (DeclaredTypes::default(), Vec::new());
        for (key, given) in types.iter().flatten() {
            let name = name_of(&key)?;
            let own = declared_type(name.text(), &given)?;
            // A template that is the whole parameter converts its own value.
            if let Some(value) = cpython::dict_get(params.cast()?, key.as_unbound())?
                && template_source(&value)?.is_none()
            {
                let position = Position::of_parameter(name.text(), own.clone(), false);
                if !holds_template(&value)? {
                    position.check(&scope, Value::Object(value))?;
                }
                checked.extend(TypedParameter::at(&position).map(|typed| (key.unbind(), typed)));
            }
            declared.insert(name.text().to_utf8().into_owned(), own);
        }
        let blueprint = Blueprint::record(py, tree_of(&params), |leaf, path| {
            let position = || position_of(path, &declared, is_converted_later);
            let Some(source) = template_source(leaf)? else {
                return if checked.is_empty() {
                    Ok(None)
                } else {
                    position()?.check(&scope, Value::Object(leaf.clone())).map(|()| None)
                };
            };
            let hole = hole(source, position()?, auto_parse, &filters)?;
            hole.check_default(&scope).map(|()| Some(hole))
        })?;
        let (blueprint, types) = (Replicas::new(blueprint), types.map(Bound::unbind));
        Ok(Self { blueprint, typed: checked.into(), declared, types, auto_parse, max_size, filters })
    }

    fn scope<'a, 'py>(&'a self, context: &'a Bound<'py, PyAny>) -> PyScope<'a, 'py> {
        PyScope {
            filters: self.filters.functions.as_ref(),
            ..PyScope::new(context, self.max_size, Rules::Steps)
        }
    }

    fn batch(&self, py: Python<'_>, alias: &str, condition: Option<&Bound<'_, PyAny>>) -> PyResult<Batch> {
        Ok(Batch::new(py, alias, Condition::of_where(condition, self.filters.functions.as_ref())?)?)
    }

    /// The type that is declared for the parameter called `name`.
    pub fn declared(&self, name: Text<'_>) -> Declared {
        type_of(name, &self.declared)
    }

    fn resolve_in<'py>(
        &self,
        scope: &PyScope<'_, 'py>,
        index: Option<usize>,
    ) -> FfiResult<Bound<'py, PyAny>> {
        let py = scope.py();
        let replica = |own: &Hole| {
            hole(
                own.template.source.bind(py).cast().map_err(PyErr::from)?,
                own.position.clone(),
                self.auto_parse,
                &self.filters,
            )
        };
        let blueprint = self.blueprint.own(|original| original.replica(py, replica))?;
        let resolved = blueprint.make(py, |hole| {
            let value = match hole.plain_path().map(|path| scope.walk(&path.steps)).transpose()? {
                Some(Ok(found)) => found,
                Some(Err(_)) => missed(hole, scope, index)?,
                None => hole.value(scope, index)?,
            };
            match value {
                Value::Object(object) => Ok(object),
                exact => built(hole, exact, scope, index),
            }
        })?;
        for (key, typed) in &self.typed {
            let value = Value::Object(calls::item(&resolved, key.bind(py))?);
            calls::set_item(&resolved, key.bind(py), &typed.conform(scope, value, index)?.into_object(py)?)?;
        }
        Ok(resolved)
    }

    /// A fresh copy of the parameters as they were given.
    pub fn source<'py>(&self, py: Python<'py>) -> FfiResult<Bound<'py, PyAny>> {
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
    /// It is never waited for.
    state: Mutex<(Items, Batch)>,
}

#[pymethods]
impl BatchIterator {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let mut state =
            self.state.try_lock().map_err(|_| PyValueError::new_err("the iterator is already running"))?;
        let ((items, batch), params, context) = (&mut *state, self.params.get(), self.context.bind(py));
        let (scope, mut interrupts) = (params.scope(context), InterruptCheck::default());
        while let Some(item) = items.next(&scope).transpose() {
            if let Some(resolved) =
                batch.with(&scope, item, true, |scope, index, _| params.resolve_in(scope, Some(index)))?
            {
                return Ok(Some(resolved));
            }
            interrupts.step(py)?;
        }
        Ok(None)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.params)?;
        visit.call(&self.context)?;
        self.state
            .try_lock()
            .map_or(Ok(()), |state| state.1.traverse(&visit).and_then(|()| state.0.traverse(visit)))
    }
}

/// The object for a hole's `value`, which still has its digits. On its way to becoming text, it keeps them.
#[inline(never)]
fn built<'py>(
    hole: &Hole,
    value: Value<'py>,
    scope: &PyScope<'_, 'py>,
    index: Option<usize>,
) -> FfiResult<Bound<'py, PyAny>> {
    if !hole.is_part_of_text() {
        return value.into_object(scope.py());
    }
    let mut json = TextBuffer::default();
    let written = scope.write_json(&mut json, &value, DECLARED_TEXT)?;
    written.map_err(|unwritable| hole.position.error(index, Cause::Unwritable(unwritable)))?;
    Ok(Bound::new(scope.py(), Verbatim(json))?.into_any())
}

fn hole(
    source: &Bound<'_, PyString>,
    position: Position,
    auto_parse: bool,
    filters: &Filters,
) -> FfiResult<Hole> {
    let (own, compiler) = (source.clone().into_any().unbind(), filters.compiler(source.py()));
    Hole::new(own, cpython::text(source)?, position, auto_parse, &compiler)?.map_err(ErrorSet::from)
}

fn holds_template(value: &Bound<'_, PyAny>) -> FfiResult<bool> {
    let mut tree = tree_of(value);
    while let Some(leaf) = tree.next_leaf()? {
        if template_source(&leaf)?.is_some() {
            return Ok(true);
        } else if leaf.is_instance_of::<PyTuple>() {
            tree.enter_tuple(leaf)?;
        }
    }
    Ok(false)
}

/// A copy of `params` with a list in place of each tuple that holds a template.
fn with_tuples_opened<'py>(params: &Bound<'py, PyAny>) -> FfiResult<Bound<'py, PyAny>> {
    let mut tree = tree_of(params);
    while let Some(leaf) = tree.next_leaf()? {
        if leaf.is_instance_of::<PyTuple>() && holds_template(&leaf)? {
            tree.enter_tuple(leaf)?;
        }
    }
    Ok(tree.root())
}

fn dict_of<'py>(argument: &str, mapping: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyDict>> {
    if is_mapping(mapping)? {
        return Ok(calls::plain_dict(mapping)?);
    }
    Err(PyTypeError::new_err(format!("{argument} must be a mapping, not {}", type_name(mapping)?)))
}

fn name_of(key: &Bound<'_, PyAny>) -> FfiResult<OwnedText> {
    Ok(OwnedText::new(cpython::text(&calls::str(key)?)?))
}

fn type_of(name: Text<'_>, declared: &DeclaredTypes) -> Declared {
    declared.get(&*name.to_utf8()).cloned().unwrap_or(Declared::Any)
}

fn position_of(
    path: &PathStack<'_>,
    declared: &DeclaredTypes,
    is_converted_later: bool,
) -> FfiResult<Position> {
    let mut levels = path.levels();
    let name = levels.next().and_then(|level| level.key()).map_or(Ok(OwnedText::new("")), name_of)?;
    levels.try_fold(
        Position::of_parameter(name.text(), type_of(name.text(), declared), is_converted_later),
        |position, level| {
            Ok(match level.key() {
                Some(key) => position.child(Step::Key(name_of(key)?.text())),
                None => position.child(Step::Index(level.index())),
            })
        },
    )
}

/// Follows a path that found nothing once more, for its error. Any warning has been logged.
#[cold]
fn missed<'py>(hole: &Hole, scope: &PyScope<'_, 'py>, index: Option<usize>) -> FfiResult<Value<'py>> {
    hole.value(&scope.silenced(), index)
}
