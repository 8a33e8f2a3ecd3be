//! `Condition`, and the argument `where`.

use fastcoerce_core::json::Limits;
use fastcoerce_core::template::{self, Rules};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyFrozenSet, PyList, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use super::paths::references;
use crate::cpython::interpreter::{excerpt, is_mapping, type_name};
use crate::cpython::interrupts::InterruptCheck;
use crate::cpython::into_py::{IntoPy, IntoTuple};
use crate::cpython::{self, ErrorSet, FfiResult, TryCast, calls};
use crate::errors::Class;
use crate::eval::filters::Filters;
use crate::eval::{PyScope, Value};

type Object<'py> = Bound<'py, PyAny>;

/// A test of some fields, such as `route == 'planning' and len(items) > 0`.
///
/// `filters` maps names to functions of your own. Raises `TemplateError` for bad syntax or an unknown
/// function at once, and for an unknown field when it is evaluated.
#[pyclass(frozen, subclass, weakref, module = "fastcoerce")]
pub struct Condition {
    /// It as it was written.
    #[pyo3(get)]
    pub expression: Py<PyString>,
    compiled: template::Condition<Py<PyAny>>,
    pub filters: Filters,
}

#[pymethods]
impl Condition {
    #[new]
    #[pyo3(signature = (expression, *, filters = None))]
    fn new(expression: &Object<'_>, filters: Option<&Object<'_>>) -> PyResult<Self> {
        let Some(expression) = expression.as_a::<PyString>() else {
            return Err(PyTypeError::new_err(format!(
                "a condition is written as a str, not {}",
                excerpt(expression)?
            )));
        };
        let filters = Filters::new(filters)?;
        let compiled =
            template::Condition::new(cpython::text(expression)?, &filters.compiler(expression.py()))?;
        Ok(Self {
            expression: expression.clone().unbind(),
            compiled: compiled.map_err(ErrorSet::from)?,
            filters,
        })
    }

    /// Whether it holds for a mapping, an object with attributes, or a plain value.
    fn __call__(&self, fields: &Object<'_>) -> PyResult<bool> {
        Ok(self.testing(fields, |scope| self.compiled.holds(scope, None))?)
    }

    /// The items for which it holds. They may be JSON text that holds a list.
    fn filter<'py>(&self, items: &Object<'py>) -> PyResult<Bound<'py, PyList>> {
        let (py, mut interrupts) = (items.py(), InterruptCheck::default());
        if items.is_instance_of::<PyBytes>() || items.is_instance_of::<PyDict>() {
            return Err(PyTypeError::new_err(format!("expected a list of items, not {}", type_name(items)?)));
        }
        let scope = PyScope::new(items, Limits::DEFAULT.size, Rules::Steps);
        let listed = items
            .as_a::<PyString>()
            .map(|_| template::item_list(&scope, Value::Object(items.clone()), None)?.into_object(py))
            .transpose()?;
        let (iterator, kept, mut index) =
            (calls::iter(listed.as_ref().unwrap_or(items))?, cpython::list(py, &[])?, 0);
        while let Some(item) = calls::next(&iterator)? {
            interrupts.step(py)?;
            if self.testing(&item, |scope| self.compiled.holds(scope, Some(index)))? {
                kept.append(item)?;
            }
            index += 1;
        }
        Ok(kept)
    }

    /// The paths that it reads, as a template would write them.
    #[getter]
    fn variables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyFrozenSet>> {
        PyFrozenSet::new(
            py,
            self.compiled
                .variables
                .iter()
                .map(|path| path.as_str().into_py(py))
                .collect::<FfiResult<Vec<_>>>()?,
        )
    }

    /// A `Reference` for each path that it reads.
    #[getter]
    fn references<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        Ok(references(py, self.compiled.term.paths().into_iter().map(|path| (None, path)))?)
    }

    /// Those of its references that it treats as text.
    fn _texts<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let paths = self.compiled.term.paths();
        Ok(references(py, self.compiled.text_paths.iter().map(|&at| (None, paths[at])))?)
    }

    /// The references of the comparison that cannot be made for `fields`.
    fn _failing<'py>(&self, fields: &Object<'py>) -> PyResult<Object<'py>> {
        let test = self.testing(fields, |scope| self.compiled.failing_test(scope))?;
        Ok(references(
            fields.py(),
            test.into_iter().flat_map(template::Term::paths).map(|path| (None, path)),
        )?)
    }

    fn __repr__<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        Ok(calls::format(&"Condition(%r)".into_py(py)?, &(&self.expression,).into_py(py)?)?)
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let keywords = cpython::dict(py)?;
        calls::set_item(&keywords, &"filters".into_py(py)?, &self.filters.functions.as_ref().into_py(py)?)?;
        Ok(((&self.expression,), keywords).tuple(py)?)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.filters.functions)
    }
}

impl Condition {
    /// The condition that `where` is, or spells with these `filters`.
    pub fn of_where(given: Option<&Object<'_>>, filters: Option<&Py<PyDict>>) -> PyResult<Option<Py<Self>>> {
        let Some(given) = given else { return Ok(None) };
        match given.as_a::<Self>() {
            Some(condition) => Ok(Some(condition.clone().unbind())),
            None => Py::new(
                given.py(),
                Self::new(given, filters.map(|filters| filters.bind(given.py()).as_any()))?,
            )
            .map(Some),
        }
    }

    /// Whether it holds for the item at `index`, which `scope` has among its names.
    pub fn admits(&self, scope: &PyScope<'_, '_>, index: usize) -> FfiResult<bool> {
        self.compiled.holds(&PyScope { filters: self.filters.functions.as_ref(), ..*scope }, Some(index))
    }

    /// Lends `work` the scope in which `subject` is tested.
    #[inline(always)]
    fn testing<'py, T>(
        &self,
        subject: &Object<'py>,
        work: impl FnOnce(&PyScope<'_, 'py>) -> FfiResult<T>,
    ) -> FfiResult<T> {
        let has_own_fields = subject.is_instance_of::<PyDict>()
            || subject.is_instance_of::<PyString>()
            || is_mapping(subject)?;
        let fields = (!has_own_fields).then(|| Class::FieldsOf.call(subject.py(), (subject,))).transpose()?;
        let scope = PyScope::new(fields.as_ref().unwrap_or(subject), Limits::DEFAULT.size, Rules::Steps);
        work(&PyScope { filters: self.filters.functions.as_ref(), subject: Some(subject), ..scope })
    }
}
