//! `resolve`, its result, and `lookup`.

use fastcoerce_core::template::{Language, Mode, Rules, Scope, Step, Unresolved, split_raw_path};
use fastcoerce_core::text::buffer::TextBuffer;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyFrozenSet, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use crate::arguments::MaxSize;
use crate::cpython::interpreter::{ThisPython, type_name};
use crate::cpython::into_py::{IntoPy, IntoTuple};
use crate::cpython::{self, FfiResult, TryCast, calls};
use crate::eval::{PyScope, Value, render_all};
use crate::parsing::verdict;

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
            Unresolved::Expression(expression, _) => (&mut unresolved, expression.body()),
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
    let (python, text) = (ThisPython::new(path.py()), cpython::text(path)?);
    let path = split_raw_path(text, &python).compile(text, &python)?;
    found_or_none(&path.steps, &PyScope::new(context, max_size.get()?, Rules::Reference))
}

/// `(True, value)` or `(False, None)`.
pub fn found_or_none<'py>(
    steps: &[Step<Py<PyAny>>],
    scope: &PyScope<'_, 'py>,
) -> PyResult<Bound<'py, PyTuple>> {
    let py = scope.context.py();
    Ok(verdict(scope.walk(steps)?.ok().map(|found| found.into_object(py)).transpose()?, py.None().bind(py))?)
}

/// A resolved value, with whatever had to stay as it was written.
#[pyclass(frozen, module = "fastcoerce")]
pub struct Resolution {
    /// The value, with each template replaced.
    #[pyo3(get)]
    value: Py<PyAny>,
    // An empty set is left out: most results have two.
    unresolved: Option<Py<PyFrozenSet>>,
    issues: Option<Py<PyFrozenSet>>,
}

impl Resolution {
    pub fn with_unresolved<'py>(
        value: Bound<'py, PyAny>,
        unresolved: &[Bound<'py, PyString>],
        issues: &[Bound<'py, PyString>],
    ) -> PyResult<Self> {
        let set = |texts: &[Bound<'py, PyString>]| {
            (!texts.is_empty()).then(|| PyFrozenSet::new(value.py(), texts).map(Bound::unbind)).transpose()
        };
        Ok(Self { unresolved: set(unresolved)?, issues: set(issues)?, value: value.unbind() })
    }

    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        Ok((&self.value, self.unresolved(py)?, self.issues(py)?).tuple(py)?)
    }
}

fn or_empty<'py>(py: Python<'py>, set: Option<&Py<PyFrozenSet>>) -> PyResult<Bound<'py, PyFrozenSet>> {
    set.map_or_else(|| PyFrozenSet::empty(py), |set| Ok(set.bind(py).clone()))
}

#[pymethods]
impl Resolution {
    #[new]
    #[pyo3(signature = (value, unresolved = None, issues = None))]
    fn new<'py>(
        value: Bound<'py, PyAny>,
        unresolved: Option<&Bound<'py, PyAny>>,
        issues: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Self> {
        let strings = |texts: Option<&Bound<'py, PyAny>>| -> PyResult<Vec<Bound<'py, PyString>>> {
            texts.map_or(Ok(Vec::new()), |texts| {
                calls::list(texts)?.iter().map(|text| Ok(text.cast_into()?)).collect()
            })
        };
        Self::with_unresolved(value, &strings(unresolved)?, &strings(issues)?)
    }

    /// The body of each expression that found nothing, such as `a.b`.
    #[getter]
    fn unresolved<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyFrozenSet>> {
        or_empty(py, self.unresolved.as_ref())
    }

    /// Each malformed `${...}`, as it was written.
    #[getter]
    fn issues<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyFrozenSet>> {
        or_empty(py, self.issues.as_ref())
    }

    /// Whether everything was resolved.
    #[getter]
    fn ok(&self) -> bool {
        self.unresolved.is_none() && self.issues.is_none()
    }

    fn __eq__(&self, other: &Self, py: Python<'_>) -> PyResult<bool> {
        Ok(calls::is_true(&calls::equal(self.fields(py)?.as_any(), other.fields(py)?.as_any())?)?)
    }

    fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
        Ok(calls::hash(self.fields(py)?.as_any())?)
    }

    fn __repr__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(calls::format(
            &"Resolution(value=%r, unresolved=%r, issues=%r)".into_py(py)?,
            self.fields(py)?.as_any(),
        )?)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        Ok((py.get_type::<Self>(), self.fields(py)?).tuple(py)?)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.value)
    }
}
