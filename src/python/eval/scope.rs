//! Follows a path through mappings, lists and JSON text, building only the value at its end.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt, PyList, PyString};

use super::parse;
use crate::json::tape::ROOT;
use crate::python::convert::template::{Expression, Operand, Step};
use crate::python::cpython::interpreter::is_mapping;
use crate::python::cpython::into_py::IntoPy;
use crate::python::cpython::{self, FfiResult, TryCast};
use crate::python::errors::warnings::WarningMode;

/// Where paths start.
#[derive(Clone, Copy)]
pub struct Scope<'a, 'py> {
    pub context: &'a Bound<'py, PyAny>,
    /// Names that hide the context's.
    pub locals: &'a [(&'a Bound<'py, PyString>, &'a Bound<'py, PyAny>)],
    pub warnings: WarningMode,
}

/// The value at the end of a path, or the position of the step that failed.
pub type Reach<'py> = Result<Bound<'py, PyAny>, usize>;

impl<'a, 'py> Scope<'a, 'py> {
    /// A scope of the context alone, which logs its warnings.
    pub fn new(context: &'a Bound<'py, PyAny>) -> Self {
        Self { context, locals: &[], warnings: WarningMode::Log }
    }

    /// The value of the first operand that has one.
    #[inline(always)]
    pub fn evaluate(&self, expression: &Expression) -> FfiResult<Option<Bound<'py, PyAny>>> {
        let py = self.context.py();
        for operand in &expression.operands {
            return Ok(Some(match operand {
                Operand::Path(path) => match self.walk(&path.steps)? {
                    Ok(value) => value,
                    Err(_) => continue,
                },
                Operand::Scalar(value) => value.bind(py).clone(),
                Operand::EmptyList => cpython::list(py, &[])?.into_any(),
                Operand::EmptyDict => cpython::dict(py)?.into_any(),
            }));
        }
        Ok(None)
    }

    /// Follows `steps` from the scope's root.
    #[inline(always)]
    pub fn walk(&self, steps: &[Step]) -> FfiResult<Reach<'py>> {
        let (mut current, mut at) = match self.local(steps.first())? {
            Some(local) => (local.clone(), 1),
            None => (self.context.clone(), 0),
        };
        while let (Some(Step::Field(name)), Some(dict)) = (steps.get(at), current.as_exactly::<PyDict>()) {
            let Some(next) = cpython::dict_get(dict, name)? else { return Ok(Err(at)) };
            (current, at) = (next, at + 1);
        }
        if at == steps.len() { Ok(Ok(current)) } else { Ok(self.walk_on(current, steps, at)?) }
    }

    /// The rest of a path that has left plain dicts.
    #[inline(never)]
    fn walk_on(&self, mut current: Bound<'py, PyAny>, steps: &[Step], mut at: usize) -> PyResult<Reach<'py>> {
        while let Some(step) = steps.get(at) {
            let next = match current.as_a::<PyString>() {
                Some(string) => self.walk_text(string, steps, &mut at)?,
                None => self.child(&current, step)?.inspect(|_| at += 1),
            };
            let Some(next) = next else { return Ok(Err(at)) };
            current = next;
        }
        Ok(Ok(current))
    }

    #[inline(always)]
    fn local(&self, root: Option<&Step>) -> FfiResult<Option<&'a Bound<'py, PyAny>>> {
        let Some(Step::Field(root)) = root else { return Ok(None) };
        for &(name, value) in self.locals {
            if name.is(root) || cpython::text(name)? == cpython::text(root.bind(name.py()))? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    /// One step into anything but a string.
    fn child(&self, parent: &Bound<'py, PyAny>, step: &Step) -> PyResult<Option<Bound<'py, PyAny>>> {
        if let Step::Field(name) = step {
            if let Some(dict) = parent.as_exactly::<PyDict>() {
                return Ok(cpython::dict_get(dict, name)?);
            }
            // Asking first leaves a `defaultdict` unchanged.
            let has = is_mapping(parent)? && parent.contains(name)?;
            return has.then(|| parent.get_item(name)).transpose();
        }
        let Some(index) = self.index(step)? else { return Ok(None) };
        if let Some(list) = parent.as_exactly::<PyList>() {
            return Ok(cpython::list_item(list, index));
        }
        (parent.is_instance_of::<PyList>() && index < parent.len()?)
            .then(|| parent.get_item(index.into_py(parent.py())?))
            .transpose()
    }

    /// Takes steps inside JSON text until the path ends or comes to a string, moving `at` past them.
    fn walk_text(
        &self,
        string: &Bound<'py, PyString>,
        steps: &[Step],
        at: &mut usize,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let py = string.py();
        let Some(reader) = parse::reader(string, self.warnings)? else {
            // A bad index is reported wherever the walk reaches it.
            return self.index(&steps[*at]).map(|_| None);
        };
        let text = reader.text(py)?;
        let mut node = ROOT;
        while let Some(step) = steps.get(*at).filter(|_| !reader.is_string(text, node)) {
            let child = match step {
                Step::Field(name) => reader.member(text, node, cpython::text(name.bind(py))?),
                _ => self.index(step)?.and_then(|index| reader.element(text, node, index)),
            };
            let Some(child) = child else { return Ok(None) };
            (node, *at) = (child, *at + 1);
        }
        reader.value(py, text, node).map(Some)
    }

    /// The index that a step gives, if a list could have it.
    fn index(&self, step: &Step) -> PyResult<Option<usize>> {
        let value = match step {
            Step::Field(_) => return Ok(None),
            Step::Index(index) => return Ok(Some(*index)),
            Step::Indirect(path) => match self.walk(&path.steps)? {
                Ok(value) => value,
                Err(_) => return Ok(None),
            },
        };
        match value.cast::<PyInt>() {
            Ok(index) if !value.is_instance_of::<PyBool>() => {
                Ok(cpython::integer_value(index).and_then(|index| usize::try_from(index).ok()))
            }
            // Under `??` nothing else would show the mistake.
            _ => {
                let message =
                    format!("An index in a template must be an integer, not {}", value.get_type().name()?);
                self.warnings.warn(value.py(), &message).map(|()| None)
            }
        }
    }
}
