//! `resolve` and `lookup`.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use super::max_size::MaxSize;
use super::parsing::verdict;
use super::resolution::Resolution;
use crate::python::cpython::interpreter::{ThisPython, type_name};
use crate::python::cpython::{self, FfiResult, TryCast, calls};
use crate::python::eval::{PyScope, Value, render_all};
use crate::template::{Language, Mode, Rules, Scope, Step, Unresolved, split_raw_path};
use crate::text::buffer::TextBuffer;

/// Resolve every `${...}` in a string, or in the strings of nested dicts and lists.
///
/// A string that is one expression keeps its value's type; with `auto_parse`, such a value is
/// parsed if it is a JSON object or array as text. With `escape`, every string resolves to text
/// and each substituted piece passes through that function. Whatever cannot be resolved stays as
/// written, and is listed in the result. `extended` allows `["any key"]`, `[-1]` and filters.
#[pyfunction]
#[pyo3(
    signature = (value, context, *, auto_parse = false, escape = None, extended = false, max_size = MaxSize::DEFAULT),
    text_signature = "(value, context, *, auto_parse=False, escape=None, extended=False, max_size=10485760)"
)]
pub fn resolve<'py>(
    value: &Bound<'py, PyAny>,
    context: &Bound<'py, PyAny>,
    #[pyo3(from_py_with = truth)] auto_parse: bool,
    escape: Option<&Bound<'py, PyAny>>,
    extended: bool,
    max_size: MaxSize,
) -> PyResult<Resolution> {
    let (py, scope) = (value.py(), PyScope::new(context, max_size.get()?, Rules::Reference));
    let write_escaped;
    let mode = match escape {
        Some(escape) if escape.is_callable() => {
            write_escaped = |out: &mut TextBuffer, value: &Value<'py>| {
                let piece =
                    scope.string(|piece| scope.write_text(piece, value).map(drop))?.into_object(py)?;
                push_str(out, &calls::call(escape, (piece,))?)
            };
            Mode::Text(&write_escaped)
        }
        Some(other) => {
            return Err(PyTypeError::new_err(format!("escape must be callable, not {}", type_name(other)?)));
        }
        None if auto_parse => Mode::AutoParse,
        None => Mode::Raw,
    };
    let (mut unresolved, mut issues) = (Vec::new(), Vec::new());
    let value = render_all(value, &scope, Language::new(extended), &mode, &mut |template, part| {
        let (list, span) = match part {
            Unresolved::Miss(expression) | Unresolved::Unusable(expression, _) => {
                (&mut unresolved, expression.body())
            }
            Unresolved::Issue(span) => (&mut issues, span),
        };
        list.push(cpython::string(py, scope.text(&template.source)?.slice(span))?);
        Ok(())
    })?;
    Resolution::with_unresolved(value, &unresolved, &issues)
}

fn truth(flag: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(calls::is_true(flag)?)
}

fn push_str(out: &mut TextBuffer, escaped: &Bound<'_, PyAny>) -> FfiResult<()> {
    match escaped.as_a::<PyString>() {
        Some(string) => Ok(out.push(cpython::text(string)?)?),
        None => {
            Err(PyTypeError::new_err(format!("escape must return a str, not {}", type_name(escaped)?)).into())
        }
    }
}

/// Return `(True, value)` for the value at a path such as `a[0][1].@type`, or `(False, None)`.
///
/// A path that goes on past a string reads it as JSON.
#[pyfunction]
#[pyo3(signature = (path, context, *, max_size = MaxSize::DEFAULT), text_signature = "(path, context, *, max_size=10485760)")]
pub fn lookup<'py>(
    path: &Bound<'py, PyString>,
    context: &Bound<'py, PyAny>,
    max_size: MaxSize,
) -> PyResult<Bound<'py, PyTuple>> {
    let (python, text) = (ThisPython(path.py()), cpython::text(path)?);
    let path = split_raw_path(text, &python).compile(text, &python)?;
    found_or_none(&path.steps, &PyScope::new(context, max_size.get()?, Rules::Reference))
}

/// `(True, value)` or `(False, None)`.
pub(super) fn found_or_none<'py>(
    steps: &[Step<Py<PyAny>>],
    scope: &PyScope<'_, 'py>,
) -> PyResult<Bound<'py, PyTuple>> {
    let py = scope.context.py();
    Ok(verdict(scope.walk(steps)?.ok().map(|found| found.into_object(py)).transpose()?, py.None().bind(py))?)
}
