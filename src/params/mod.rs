//! A step's parameters, compiled once and resolved many times.

mod declared_types;
pub mod items;
mod replicas;

use std::sync::Mutex;

use fastcoerce_core::template::{
    self, Cause, Compiler, DECLARED_TEXT, Declared, Language, Position, Rules, Scope, TypedParameter,
};
use fastcoerce_core::text::buffer::TextBuffer;
use fastcoerce_core::text::{OwnedText, Text};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFrozenSet, PyList, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use self::declared_types::declared_type;
use self::items::Items;
use self::replicas::Replicas;
use crate::arguments::MaxSize;
use crate::cache::documents::BatchTexts;
use crate::cache::templates;
use crate::convert::blueprint::Blueprint;
use crate::convert::to_json::Verbatim;
use crate::convert::tree::PathStack;
use crate::cpython::interpreter::{ThisPython, is_mapping, type_name};
use crate::cpython::into_py::{IntoPy, IntoTuple};
use crate::cpython::{self, FfiResult, calls};
use crate::eval::{PyScope, Value, template_source, tree_of};

type Hole = template::Hole<Py<PyAny>>;

/// A step's parameters, compiled once, with the types that the step declares for them.
///
/// A type is a name such as `"list[int]"`, a Python type, a JSON Schema or a `Coercer`. With `auto_parse`, a
/// whole `${...}` inside a dict or list is parsed if its text holds a dict or list. Raises `TemplateError`
/// for a malformed template, and `ValueError` for a misspelt type.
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
}

type DeclaredTypes = foldhash::HashMap<String, Declared>;

#[pymethods]
impl Params {
    #[new]
    #[pyo3(
        signature = (params, types = None, *, auto_parse = false, max_size = MaxSize::DEFAULT),
        text_signature = "(params, types=None, *, auto_parse=False, max_size=10485760)"
    )]
    fn new(
        params: &Bound<'_, PyAny>,
        types: Option<&Bound<'_, PyAny>>,
        auto_parse: bool,
        max_size: MaxSize,
    ) -> PyResult<Self> {
        let (py, params) = (params.py(), dict_of("params", params)?);
        let types = types.map(|types| dict_of("types", types)).transpose()?;
        let (mut declared, mut checked) = (DeclaredTypes::default(), Vec::new());
        for (key, given) in types.iter().flatten() {
            let name = name_of(&key)?;
            let own = declared_type(name.text(), &given)?;
            // A template that is the whole parameter converts its own value.
            if let Some(value) = cpython::dict_get(&params, key.as_unbound())?
                && template_source(&value)?.is_none()
            {
                checked.extend(
                    TypedParameter::at(&Position::of_parameter(name.text(), own.clone()))
                        .map(|typed| (key.unbind(), typed)),
                );
            }
            declared.insert(name.text().to_utf8().into_owned(), own);
        }
        let blueprint = Blueprint::record(py, tree_of(&with_tuples_opened(&params)?), |leaf, path| {
            let Some(source) = template_source(leaf)? else { return Ok(None) };
            let template = templates::compile(source, Language::Extended)?;
            let position = position_of(path, &declared)?;
            Ok(Some(Hole::new(template, cpython::text(source)?, position, auto_parse, &ThisPython(py))?))
        })?;
        Ok(Self {
            blueprint: Replicas::new(blueprint),
            typed: checked.into(),
            declared,
            types: types.map(Bound::unbind),
            auto_parse,
            max_size: max_size.get()?,
        })
    }

    /// The paths that its templates read, as they are written.
    #[getter]
    fn variables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyFrozenSet>> {
        let mut paths = Vec::new();
        for Hole { template, .. } in self.blueprint.original.holes() {
            let source = cpython::text(template.source.bind(py).cast()?)?;
            for path in template.paths() {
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
    /// Templates see the item as `alias` and its position as `__index__`. `context` is not changed.
    #[pyo3(signature = (items, context, *, alias = "item", lines = false))]
    fn resolve_batch<'py>(
        &self,
        items: &Bound<'py, PyAny>,
        context: &Bound<'py, PyAny>,
        alias: &str,
        lines: bool,
    ) -> PyResult<Bound<'py, PyList>> {
        let (scope, mut batch) = (self.scope(context), Batch::new(context.py(), alias)?);
        Ok(Items::new(items, &scope, lines)?
            .map(&scope, |item| batch.resolve(self, context, Ok(item), false))?)
    }

    /// Resolve the parameters for one item at a time.
    ///
    /// `items` is what `batch_items` takes, or any other iterable. An item that fails raises `TemplateError`,
    /// and the iterator can go on with the next.
    #[pyo3(signature = (items, context, *, alias = "item", lines = false))]
    fn iter_batch<'py>(
        this: Bound<'py, Self>,
        items: &Bound<'py, PyAny>,
        context: Bound<'py, PyAny>,
        alias: &str,
        lines: bool,
    ) -> PyResult<BatchIterator> {
        let items = if items.is_instance_of::<PyString>() {
            Items::new(items, &this.get().scope(&context), lines)?
        } else {
            Items::of_iterable(items, lines)?
        };
        let state = Mutex::new((items, Batch::new(this.py(), alias)?));
        Ok(BatchIterator { params: this.unbind(), context: context.unbind(), state })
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
        Ok((self.arguments(py)?, keywords).tuple(py)?)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.types)?;
        self.blueprint.all().try_for_each(|blueprint| blueprint.traverse(visit))
    }
}

impl Params {
    fn scope<'a, 'py>(&self, context: &'a Bound<'py, PyAny>) -> PyScope<'a, 'py> {
        PyScope::new(context, self.max_size, Rules::Steps)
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
        let blueprint = self.blueprint.own(|original| original.replica(py, |hole| replica(py, hole)))?;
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
        let Some(item) = items.next(&params.scope(context)).transpose() else { return Ok(None) };
        Ok(Some(batch.resolve(params, context, item, true)?))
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
    next_index: usize,
    texts: BatchTexts,
}

impl Batch {
    fn new(py: Python<'_>, alias: &str) -> FfiResult<Self> {
        let name = |name: &str| ThisPython(py).name(name.into());
        Ok(Self {
            alias: name(alias)?,
            index_name: name("__index__")?,
            next_index: 0,
            texts: BatchTexts::default(),
        })
    }

    /// The parameters for the next item. One that could not be read has a position all the same.
    fn resolve<'py>(
        &mut self,
        params: &Params,
        context: &Bound<'py, PyAny>,
        item: FfiResult<Value<'py>>,
        is_stream: bool,
    ) -> FfiResult<Bound<'py, PyAny>> {
        let index = self.next_index;
        self.next_index += 1;
        let item = item?;
        self.texts.next_item(is_stream);
        let position = Value::Object(index.into_py(context.py())?);
        let locals = [(&self.alias, &item), (&self.index_name, &position)];
        let mut scope = PyScope { locals: &locals, ..params.scope(context) };
        scope.parser.batch = Some(&self.texts);
        params.resolve_in(&scope, Some(index))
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

fn replica(py: Python<'_>, hole: &Hole) -> FfiResult<Hole> {
    let source = hole.template.source.bind(py).cast().map_err(PyErr::from)?;
    Ok(hole.with_template(templates::compile(source, Language::Extended)?))
}

/// A copy of `params` with a list in place of each tuple that holds a template.
fn with_tuples_opened<'py>(params: &Bound<'py, PyAny>) -> FfiResult<Bound<'py, PyAny>> {
    let holds_template = |tuple| {
        let mut tree = tree_of(&tuple);
        while let Some(leaf) = tree.next_leaf()? {
            if template_source(&leaf)?.is_some() {
                return Ok(true);
            } else if leaf.is_instance_of::<PyTuple>() {
                tree.enter_tuple(leaf)?;
            }
        }
        FfiResult::Ok(false)
    };
    let mut tree = tree_of(params);
    while let Some(leaf) = tree.next_leaf()? {
        if leaf.is_instance_of::<PyTuple>() && holds_template(leaf.clone())? {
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

fn position_of(path: &PathStack<'_>, declared: &DeclaredTypes) -> FfiResult<Position> {
    let mut levels = path.levels();
    let name = levels.next().and_then(|level| level.key()).map_or(Ok(OwnedText::new("")), name_of)?;
    levels.try_fold(Position::of_parameter(name.text(), type_of(name.text(), declared)), |position, level| {
        Ok(match level.key() {
            Some(key) => position.key(name_of(key)?.text()),
            None => position.index(level.index()),
        })
    })
}

/// Follows a path that found nothing once more, for its error. Any warning has been logged.
#[cold]
fn missed<'py>(hole: &Hole, scope: &PyScope<'_, 'py>, index: Option<usize>) -> FfiResult<Value<'py>> {
    hole.value(&scope.silenced(), index)
}
