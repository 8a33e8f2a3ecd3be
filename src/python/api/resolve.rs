//! `resolve` and `lookup`.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use super::resolution::Resolution;
use crate::python::cache::templates::with_recent;
use crate::python::convert::template::{Path, Step, Template, template_source};
use crate::python::cpython;
use crate::python::cpython::interpreter::ThisPython;
use crate::python::eval::render::{Mode, Unresolved};
use crate::python::eval::scope::Scope;
use crate::python::eval::{parse, tree_of};
use crate::template::split_raw_path;

/// A copy of `value` with every template in it rendered.
pub fn render_all<'py>(
    value: &Bound<'py, PyAny>,
    scope: &Scope<'_, 'py>,
    mode: Mode<'_, 'py>,
    on_unresolved: &mut dyn FnMut(&Template, Unresolved<'_>) -> PyResult<()>,
) -> PyResult<Bound<'py, PyAny>> {
    let mut tree = tree_of(value);
    with_recent(value.py(), |templates| {
        while let Some(leaf) = tree.next_leaf()? {
            if let Some(source) = template_source(&leaf)? {
                tree.put(templates.with(source, |template| {
                    template.render(scope, mode, &mut |unresolved| on_unresolved(template, unresolved))
                })?)?;
            }
        }
        cpython::FfiResult::Ok(())
    })?;
    Ok(tree.root())
}

/// Resolve every `${...}` in a string, or in the strings of nested dicts and lists.
///
/// A string that is one expression keeps its value's type; with `auto_parse`, such a value is
/// parsed if it is a JSON object or array as text. With `escape`, every string resolves to text
/// and each substituted piece passes through that function. Whatever cannot be resolved stays as
/// written, and is listed in the result.
#[pyfunction]
#[pyo3(signature = (value, context, *, auto_parse = false, escape = None))]
pub fn resolve<'py>(
    value: &Bound<'py, PyAny>,
    context: &Bound<'py, PyAny>,
    #[pyo3(from_py_with = PyAnyMethods::is_truthy)] auto_parse: bool,
    escape: Option<&Bound<'py, PyAny>>,
) -> PyResult<Resolution> {
    let py = value.py();
    let mode = match escape {
        Some(escape) if escape.is_callable() => Mode::Escape(escape),
        Some(other) => {
            return Err(PyTypeError::new_err(format!(
                "escape must be callable, not {}",
                other.get_type().name()?
            )));
        }
        None if auto_parse => Mode::AutoParse,
        None => Mode::Raw,
    };
    let (mut unresolved, mut issues) = (Vec::new(), Vec::new());
    let value = render_all(value, &Scope::new(context), mode, &mut |template, part| {
        match part {
            Unresolved::Miss(expression) => unresolved.push(template.excerpt(py, expression.body())?),
            Unresolved::Issue(span) => issues.push(template.excerpt(py, span)?),
        }
        Ok(())
    })?;
    Resolution::with_unresolved(value, &unresolved, &issues)
}

/// Return `(True, value)` for the value at a path such as `a[0][1].@type`, or `(False, None)`.
///
/// A path that goes on past a string reads it as JSON.
#[pyfunction]
pub fn lookup<'py>(
    path: &Bound<'py, PyString>,
    context: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyTuple>> {
    found_or_none(&raw_path(path)?.steps, &Scope::new(context))
}

/// Compiles a path as `lookup` reads it.
pub fn raw_path(path: &Bound<'_, PyString>) -> PyResult<Path> {
    let (py, text) = (path.py(), cpython::text(path)?);
    Path::new(py, text, &split_raw_path(text, &ThisPython(py)))
}

/// `(True, value)` or `(False, None)`.
pub fn found_or_none<'py>(steps: &[Step], scope: &Scope<'_, 'py>) -> PyResult<Bound<'py, PyTuple>> {
    let py = scope.context.py();
    Ok(parse::verdict(scope.walk(steps)?.ok(), py.None().bind(py))?)
}
