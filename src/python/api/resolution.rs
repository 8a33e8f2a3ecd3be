//! The result of `resolve`.

use pyo3::prelude::*;
use pyo3::types::{PyFrozenSet, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use crate::python::cpython::calls;
use crate::python::cpython::into_py::{IntoPy, IntoTuple};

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
