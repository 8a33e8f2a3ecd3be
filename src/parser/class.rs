//! A pydantic type, as the core asks it for its verdicts.

#![expect(
    clippy::disallowed_methods,
    reason = "`FromPyObject` reads our own records, which runs no Python code"
)]

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use fastcoerce_core::schema::{Became, Class, Complaint, Instance, Judgement, Sort};
use fastcoerce_core::text::Text;
use fastcoerce_core::value::pointer::Step;
use fastcoerce_core::value::{Arena, Node};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};
use smallvec::SmallVec;

use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, FfiResult, calls};

/// The methods of a `_pydantic.Validator`, which explains them.
#[derive(FromPyObject)]
pub struct Validator {
    validate: Py<PyAny>,
    complaints: Py<PyAny>,
    find: Py<PyAny>,
    dump: Py<PyAny>,
}

impl Validator {
    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        [&self.validate, &self.complaints, &self.find, &self.dump]
            .into_iter()
            .try_for_each(|part| visit.call(part))
    }
}

/// A validator's work during one call or one job. It takes the GIL whenever it needs it.
pub struct PyClass<'v> {
    validator: &'v Validator,
    context: Option<&'v Py<PyAny>>,
    /// One thread uses it at a time, and no Python code runs under the lock.
    made: Mutex<Made>,
}

#[derive(Default)]
struct Made {
    instances: SmallVec<[Py<PyAny>; 1]>,
    /// The addresses of the values that may be the answer, with their instances.
    kept: SmallVec<[(usize, Instance); 1]>,
    last_crash: Option<PyErr>,
    /// The exception that the call must raise.
    failure: Option<PyErr>,
}

impl<'v> PyClass<'v> {
    pub fn new(validator: &'v Validator, context: Option<&'v Py<PyAny>>) -> Self {
        Self { validator, context, made: Mutex::default() }
    }

    /// The instance that was kept for `value`, or the exception that is the result. Forgets all else.
    pub fn take(&self, value: Option<&Node<'_>>) -> PyResult<Option<Py<PyAny>>> {
        let Made { mut instances, kept, failure, .. } = std::mem::take(&mut *self.made());
        let own = value.and_then(|value| kept.iter().rfind(|(address, _)| *address == value.address()));
        failure.map_or(Ok(own.map(|&(_, instance)| instances.swap_remove(instance))), Err)
    }

    fn made(&self) -> MutexGuard<'_, Made> {
        self.made.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What `work` gives, unless it fails or earlier work has.
    fn attempt<T>(&self, work: impl FnOnce(Python<'_>) -> FfiResult<T>) -> Option<T> {
        if self.made().failure.is_some() {
            return None;
        }
        let outcome = Python::attach(|py| work(py).map_err(PyErr::from));
        outcome.map_err(|failure| self.made().failure = Some(failure)).ok()
    }

    fn validate<'a>(&self, py: Python<'_>, arena: &'a Arena, json: Text<'_>) -> FfiResult<Judgement<'a>> {
        let text = cpython::string(py, json)?.into_any();
        let keywords = self.context.map(|context| {
            let keywords = cpython::dict(py)?;
            calls::set_item(&keywords, &"context".into_py(py)?, context.bind(py)).map(|()| keywords)
        });
        let error = match calls::call_with(
            self.validator.validate.bind(py),
            (&text,),
            keywords.transpose()?.as_ref(),
        ) {
            Ok(instance) => {
                let instances = &mut self.made().instances;
                instances.push(instance.unbind());
                return Ok(Judgement::Accepted(instances.len() - 1));
            }
            Err(raised) => PyErr::from(raised),
        };
        if !error.is_instance_of::<PyException>(py) {
            return Err(error.into());
        }
        let complaints = calls::call(self.validator.complaints.bind(py), (error.value(py), &text))?;
        let Ok(complaints) = complaints.cast_into::<PyList>() else {
            let earlier = self.made().last_crash.replace(error);
            drop(earlier);
            return Ok(Judgement::Crashed);
        };
        let complaints =
            complaints.iter().map(|record| complaint(arena, &record)).collect::<PyResult<Vec<_>>>()?;
        Ok(Judgement::Refused(arena.copy(&complaints)))
    }
}

/// A `_pydantic.Complaint`.
fn complaint<'a>(arena: &'a Arena, record: &Bound<'_, PyAny>) -> PyResult<Complaint<'a>> {
    let (path, keyword, message, is_as_written): (
        Bound<'_, PyTuple>,
        Bound<'_, PyString>,
        Bound<'_, PyString>,
        bool,
    ) = record.extract()?;
    let step = |step: Bound<'_, PyAny>| match cpython::text_of(step.as_borrowed())? {
        Some(key) => Ok(Step::Key(arena.text(key))),
        None => step.extract().map(Step::Index),
    };
    let copied = |string| FfiResult::Ok(arena.str(&cpython::text(string)?.to_utf8()));
    let path = arena.copy(&path.iter().map(step).collect::<PyResult<Vec<_>>>()?);
    Ok(Complaint { path, keyword: copied(&keyword)?, message: copied(&message)?, is_as_written })
}

impl Class for PyClass<'_> {
    fn judge<'a>(&self, arena: &'a Arena, json: Text<'_>) -> Judgement<'a> {
        self.attempt(|py| self.validate(py, arena, json)).unwrap_or(Judgement::Crashed)
    }

    fn find(&self, instance: Instance, path: &[Step<'_>]) -> Became {
        let found = self.attempt(|py| {
            let step = |step: &Step<'_>| match *step {
                Step::Key(key) => key.into_py(py),
                Step::Index(at) => at.into_py(py),
            };
            let instance = self.made().instances[instance].bind(py).clone();
            let path = path.iter().map(step).collect::<FfiResult<Vec<_>>>()?;
            Ok(calls::call(self.validator.find.bind(py), (instance, path))?.extract::<(String, String)>()?)
        });
        let (sort, trail) = found.unwrap_or_default();
        let sort = match &*sort {
            "absent" => Sort::Absent,
            "integer" => Sort::Integer,
            "float" => Sort::Float,
            "decimal" => Sort::Decimal,
            "temporal" => Sort::Temporal,
            "other" => Sort::Other,
            _ => Sort::Unknown,
        };
        Became { sort, trail }
    }

    fn keep(&self, instance: Instance, value: &Node<'_>) {
        self.made().kept.push((value.address(), instance));
    }

    fn fail(&self) {
        let made = &mut *self.made();
        if made.failure.is_none() {
            made.failure = made.last_crash.take();
        }
    }

    fn finish<'a>(&self, arena: &'a Arena, value: Option<&Node<'_>>) -> io::Result<Option<Text<'a>>> {
        let dumped = Python::attach(|py| {
            let Some(instance) = self.take(value)? else { return PyResult::Ok(None) };
            let json = calls::call(self.validator.dump.bind(py), (&instance,))?;
            Ok(Some(arena.text(Text::from_utf8(json.cast::<PyBytes>()?.as_bytes()))))
        });
        dumped.map_err(io::Error::other)
    }
}
