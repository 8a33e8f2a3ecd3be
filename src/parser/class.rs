//! A pydantic type, as the core asks it for its verdicts.

#![expect(
    clippy::disallowed_methods,
    reason = "`FromPyObject` reads our own records, which runs no Python code"
)]

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use fastcoerce_core::schema::plain::Plain;
use fastcoerce_core::schema::{Became, Class, Complaint, Instance, Judgement, Sort};
use fastcoerce_core::text::Text;
use fastcoerce_core::value::pointer::Step;
use fastcoerce_core::value::{Arena, Node};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};
use smallvec::SmallVec;

use super::instances::PlainClass;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, FfiResult, calls};

/// The methods of a `_pydantic.Validator`, which explains them.
#[derive(FromPyObject)]
pub struct Validator {
    validate: Py<PyAny>,
    complaints: Py<PyAny>,
    find: Py<PyAny>,
    dump: Py<PyAny>,
    is_same: Py<PyAny>,
    #[pyo3(attribute("plan"), from_py_with = plain_class)]
    pub plain: Option<PlainClass>,
}

fn plain_class(plan: &Bound<'_, PyAny>) -> PyResult<Option<PlainClass>> {
    plan.extract::<Option<_>>()?.map(|own| PlainClass::new(plan.py(), own)).transpose()
}

impl Validator {
    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.plain.iter().try_for_each(|plain| plain.traverse(visit))?;
        [&self.validate, &self.complaints, &self.find, &self.dump, &self.is_same]
            .into_iter()
            .try_for_each(|part| visit.call(part))
    }

    /// Whether a bulk job can do without Python, but for values that need mending.
    pub fn has_rows(&self) -> bool {
        self.plain.as_ref().is_some_and(|class| class.plain.has_rows)
    }

    /// Stops a build with debug assertions if an instance that we have made is not just like pydantic's.
    pub fn compare(&self, ours: &Bound<'_, PyAny>, theirs: &Bound<'_, PyAny>) -> FfiResult<()> {
        let is_same = calls::is_true(&calls::call(self.is_same.bind(ours.py()), (ours, theirs))?)?;
        assert!(is_same, "the plain rules make {ours:?}, and pydantic {theirs:?}");
        Ok(())
    }
}

/// A validator's work during one call or one job. It takes the GIL whenever it needs it.
pub struct PyClass<'v> {
    validator: &'v Validator,
    context: Option<&'v Py<PyAny>>,
    /// Whether its instances are only wanted as rows.
    is_for_rows: bool,
    /// One thread uses it at a time, and no Python code runs under the lock.
    made: Mutex<Made>,
}

#[derive(Default)]
struct Made {
    instances: SmallVec<[Py<PyAny>; 1]>,
    /// The addresses of the values that may be the answer, with their instances.
    kept: SmallVec<[(usize, Instance); 1]>,
    /// Those of them that the plain rules accept too.
    plain: Vec<usize>,
    /// A text that has been tried as it was written, and what that raised.
    refusal: Option<(Py<PyAny>, PyErr)>,
    last_crash: Option<PyErr>,
    /// The exception that the call must raise.
    failure: Option<PyErr>,
}

impl<'v> PyClass<'v> {
    pub fn new(validator: &'v Validator, context: Option<&'v Py<PyAny>>) -> Self {
        Self { validator, context, is_for_rows: false, made: Mutex::default() }
    }

    pub fn for_rows(validator: &'v Validator) -> Self {
        Self { is_for_rows: true, ..Self::new(validator, None) }
    }

    /// The instance for an `answer` that needs no search and no mending. `given` is the caller's own string, if it has one.
    pub fn instance_as_written<'py>(
        &self,
        py: Python<'py>,
        arena: &Arena,
        json: Text<'_>,
        given: Option<&Bound<'py, PyAny>>,
    ) -> FfiResult<Option<Bound<'py, PyAny>>> {
        let Some(class) = &self.validator.plain else { return Ok(None) };
        if class.plain.is_exact || !class.plain.accepts(arena, json) {
            return class.instance(py, arena, json);
        }
        let text = given.cloned().map_or_else(|| json.into_py(py), Ok)?;
        match self.call_validator(&text) {
            Ok(instance) => Ok(Some(instance)),
            Err(raised) => {
                // The same text is judged again, and validators are not to run twice for it.
                self.made().refusal = Some((text.unbind(), raised.into()));
                Ok(None)
            }
        }
    }

    /// The instance for the `value` that has been chosen, or the exception that is the result.
    pub fn instance<'py>(
        &self,
        py: Python<'py>,
        arena: &Arena,
        value: Option<&Node<'_>>,
    ) -> FfiResult<Option<Bound<'py, PyAny>>> {
        let is_plain = value.is_some_and(|value| self.made().plain.contains(&value.address()));
        let kept = self.take(value)?.map(|kept| kept.into_bound(py));
        let (Some(class), Some(value)) =
            (&self.validator.plain, value.filter(|_| kept.is_none() || is_plain))
        else {
            return Ok(kept);
        };
        let own = class.instance(py, arena, value.as_json(arena))?;
        own.iter().zip(&kept).try_for_each(|(own, kept)| self.validator.compare(own, kept))?;
        Ok(own.or(kept))
    }

    fn call_validator<'py>(&self, text: &Bound<'py, PyAny>) -> FfiResult<Bound<'py, PyAny>> {
        let (py, refusal) = (text.py(), self.made().refusal.take());
        if let Some((refused, error)) = refusal
            && (!error.is_instance_of::<PyException>(py)
                || cpython::text_of(refused.bind_borrowed(py))?.map(Text::content)
                    == cpython::text_of(text.as_borrowed())?)
        {
            return Err(error.into());
        }
        let keywords = self.context.map(|context| {
            let keywords = cpython::dict(py)?;
            calls::set_item(&keywords, &"context".into_py(py)?, context.bind(py)).map(|()| keywords)
        });
        calls::call_with(self.validator.validate.bind(py), (text,), keywords.transpose()?.as_ref())
    }

    /// The instance that was kept for `value`, or the exception that is the result. Forgets all else.
    fn take(&self, value: Option<&Node<'_>>) -> PyResult<Option<Py<PyAny>>> {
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
        let error = match self.call_validator(&text) {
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
    fn fork(&self) -> Box<dyn Class + '_> {
        Box::new(Self { made: Mutex::default(), ..*self })
    }

    fn plain(&self) -> Option<&Plain> {
        self.validator
            .plain
            .as_ref()
            .map(|class| &class.plain)
            .filter(|plain| plain.has_rows || !self.is_for_rows)
    }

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

    fn keep(&self, instance: Instance, value: &Node<'_>, is_plain: bool) {
        let made = &mut *self.made();
        made.kept.push((value.address(), instance));
        made.plain.extend(is_plain.then(|| value.address()));
    }

    fn fail(&self) {
        let made = &mut *self.made();
        if made.failure.is_none() {
            made.failure = made.last_crash.take();
        }
    }

    fn finish<'a>(&self, arena: &'a Arena, value: Option<&Node<'_>>) -> io::Result<Option<Text<'a>>> {
        if matches!(&*self.made(), Made { instances, last_crash: None, failure: None, .. } if instances.is_empty())
        {
            return Ok(None);
        }
        let dumped = Python::attach(|py| {
            let Some(instance) = self.take(value)? else { return PyResult::Ok(None) };
            let json = calls::call(self.validator.dump.bind(py), (&instance,))?;
            Ok(Some(arena.text(Text::from_utf8(json.cast::<PyBytes>()?.as_bytes()))))
        });
        dumped.map_err(io::Error::other)
    }
}
