//! A step's parameters, compiled once and resolved many times.

use std::fmt::Write;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use super::declared::{Declared, serialise};
use super::items::batch_items;
use crate::python::convert::blueprint::Blueprint;
use crate::python::convert::template::{Template, template_source};
use crate::python::convert::tree::{PathStack, is_container, plain_dict};
use crate::python::cpython::interpreter::is_mapping;
use crate::python::cpython::interrupts::InterruptCheck;
use crate::python::cpython::into_py::{self, Arguments, IntoPy};
use crate::python::cpython::{self, TryCast};
use crate::python::eval::explain::Place;
use crate::python::eval::render::Mode;
use crate::python::eval::scope::Scope;
use crate::python::eval::tree_of;
use crate::text::{BYTE_ORDER_MARK, is_space};

/// A template among the parameters.
struct Hole {
    template: Template,
    /// The way to it, such as `body.labels[0]`.
    location: String,
    /// Whether it is inside an inline dict or list.
    inline: bool,
}

/// A parameter whose declared type calls for a conversion.
struct Typed {
    name: Py<PyAny>,
    location: String,
    declared: Declared,
    /// Its template, if that is a lone expression.
    lone: Option<Py<PyAny>>,
}

/// A step's parameters, compiled once, with the types that the step declares for them.
#[pyclass(frozen, module = "fastcoerce")]
pub struct Params {
    blueprint: Blueprint<Hole>,
    typed: Box<[Typed]>,
    types: Option<Py<PyDict>>,
    /// The name that most paths start from, which is then looked up once.
    usual_root: Option<Py<PyString>>,
}

#[pymethods]
impl Params {
    #[new]
    #[pyo3(signature = (params, types = None))]
    fn new(params: &Bound<'_, PyAny>, types: Option<&Bound<'_, PyAny>>) -> PyResult<Self> {
        let params = dict_of("params", params)?;
        let types = types.map(|types| dict_of("types", types)).transpose()?;
        let mut roots = Vec::new();
        let blueprint = Blueprint::record(params.py(), tree_of(&params), |leaf, path| {
            let Some(source) = template_source(leaf)? else { return Ok(None) };
            let inline = path.levels().len() > 1;
            let template = Template::new(source)?;
            roots.extend(template.roots().map(|root| root.bind(leaf.py()).clone()));
            Ok(Some(Hole { template, location: location(path), inline }))
        })?;
        let mut conversions = Vec::new();
        for (name, type_name) in types.iter().flatten() {
            let declared = type_name.extract::<Option<&str>>()?.and_then(Declared::from_name);
            let (Some(declared), Some(value)) = (declared, params.get_item(&name)?) else { continue };
            let lone = template_source(&value)?.map(Template::new).transpose()?.is_some_and(|it| it.lone);
            let location = name.to_string();
            conversions.push(Typed {
                name: name.unbind(),
                location,
                declared,
                lone: lone.then(|| value.unbind()),
            });
        }
        Ok(Self {
            blueprint,
            typed: conversions.into(),
            types: types.map(Bound::unbind),
            usual_root: most_frequent(&roots)?,
        })
    }

    /// Return the parameters with every template resolved, or raise `TemplateError`.
    fn resolve<'py>(&self, context: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        if let (Some(root), Some(dict)) = (&self.usual_root, context.as_exactly::<PyDict>())
            && let Some(value) = cpython::dict_get(dict, root)?
        {
            return self.resolve_in(
                &Scope { locals: &[(root.bind(context.py()), &value)], ..Scope::new(context) },
                None,
            );
        }
        self.resolve_in(&Scope::new(context), None)
    }

    /// Resolve the parameters once for each of `batch_items(items, context)`.
    ///
    /// Templates see the item as `alias` and its position as `__index__`. `context` is not changed.
    #[pyo3(signature = (items, context, *, alias = "item"))]
    fn resolve_batch<'py>(
        &self,
        items: &Bound<'py, PyAny>,
        context: &Bound<'py, PyAny>,
        alias: &str,
    ) -> PyResult<Bound<'py, PyList>> {
        let py = context.py();
        let name = |name| into_py::string(py, name).map(cpython::interned);
        let (alias, index_name) = (name(alias)?, name("__index__")?);
        let mut interrupts = InterruptCheck::default();
        // The list is this call's own, so each result can take its item's place.
        let batch = batch_items(items, context)?;
        for (index, item) in batch.iter().enumerate() {
            interrupts.step(py)?;
            let position = index.into_py(py)?;
            let locals = [(&alias, &item), (&index_name, &position)];
            batch.set_item(
                index,
                self.resolve_in(&Scope { locals: &locals, ..Scope::new(context) }, Some(index))?,
            )?;
        }
        Ok(batch)
    }

    fn __repr__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        into_py::string(py, "Params(%r, types=%r)")?.rem(self.arguments(py)?)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (py.get_type::<Self>(), self.arguments(py)?).tuple(py)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.types)?;
        self.blueprint.traverse(visit)
    }
}

impl Params {
    #[inline]
    fn resolve_in<'py>(&self, scope: &Scope<'_, 'py>, index: Option<usize>) -> PyResult<Bound<'py, PyAny>> {
        let resolved = self.blueprint.make(scope.context.py(), |Hole { template, location, inline }| {
            let mode = if *inline { Mode::AutoParse } else { Mode::Raw };
            template.render(scope, mode, &mut |unresolved| {
                Err(Place { parameter: Some(location), index }.unresolved(template, unresolved, scope)?)
            })
        })?;
        for typed in &self.typed {
            if let Some(converted) = typed.convert(&resolved.get_item(&typed.name)?, index)? {
                resolved.set_item(&typed.name, converted)?;
            }
        }
        Ok(resolved)
    }

    /// Arguments that would build it again.
    fn arguments<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let params = self.blueprint.make(py, |hole| Ok(hole.template.source.bind(py).clone().into_any()))?;
        (params, self.types.as_ref()).tuple(py)
    }
}

impl Typed {
    /// What takes the place of `value`, if anything does.
    fn convert<'py>(
        &self,
        value: &Bound<'py, PyAny>,
        index: Option<usize>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let (py, place) = (value.py(), Place { parameter: Some(&self.location), index });
        if self.declared.admits(value) {
            return Ok(None);
        }
        if self.declared == Declared::Text && is_container(value) {
            let refuse = |unwritable: crate::python::convert::to_json::Unwritable| {
                place.error(py, &unwritable.describe("it is declared as text, but its value"))
            };
            return serialise(value)?.map(Some).map_err(refuse);
        }
        if self.lone.is_some()
            && let Some(parsed) = self.declared.parse(value)?
        {
            return Ok(Some(parsed));
        }
        if is_container(value) || self.lone.is_some() && opens_like_a_container(value)? {
            let source = self.lone.as_ref().map_or(value, |source| source.bind(py));
            return Err(place.wrong_type(source, self.declared, value));
        }
        Ok(None)
    }
}

fn most_frequent(names: &[Bound<'_, PyString>]) -> PyResult<Option<Py<PyString>>> {
    let mut counts = foldhash::HashMap::<_, (usize, _)>::default();
    for name in names {
        counts.entry(cpython::text(name)?).or_insert((0, name)).0 += 1;
    }
    let most = counts.into_values().max_by_key(|&(count, _)| count).filter(|&(count, _)| count > 1);
    Ok(most.map(|(_, name)| name.clone().unbind()))
}

/// Whether `value` is text that its producer evidently meant as an object or an array.
fn opens_like_a_container(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    let Ok(string) = value.cast::<PyString>() else { return Ok(false) };
    let first = cpython::text(string)?.codes().find(|&code| !is_space(code) && code != BYTE_ORDER_MARK);
    Ok(matches!(first.and_then(char::from_u32), Some('{' | '[')))
}

fn dict_of<'py>(argument: &str, mapping: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyDict>> {
    if is_mapping(mapping)? {
        return plain_dict(mapping);
    }
    Err(PyTypeError::new_err(format!("{argument} must be a mapping, not {}", mapping.get_type().name()?)))
}

fn location(path: &PathStack<'_>) -> String {
    let mut location = String::new();
    for (depth, level) in path.levels().enumerate() {
        // Writing to a `String` cannot fail.
        let _ = match level.key() {
            Some(key) => write!(location, "{}{key}", if depth == 0 { "" } else { "." }),
            None => write!(location, "[{}]", level.index()),
        };
    }
    location
}
