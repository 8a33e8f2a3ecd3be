//! The core's errors as exceptions, and the records in them.

use fastcoerce_core::bulk::{JobError, RowError};
use fastcoerce_core::json::{FailureKind, Problem, WriteError};
use fastcoerce_core::schema::{CoercionError, Fault, SchemaError};
use fastcoerce_core::template::{self, EvalError};
use fastcoerce_core::value::pointer::Pointers;
use pyo3::prelude::*;

use super::classes::Class;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, ErrorSet, FfiResult, calls};

/// A `TemplateError` about a value as a whole.
pub fn template_error(py: Python<'_>, subject: &str, fault: &WriteError) -> PyErr {
    Class::TemplateError.exception(py, &format!("{subject} {fault}"), &[])
}

/// A `CoercionError` that lists the faults.
#[cold]
pub fn coercion_error(py: Python<'_>, refusal: &CoercionError) -> PyErr {
    coercion_error_saying(py, refusal, refusal)
}

/// A `CoercionError` that finds its faults from what was `given`, a coercer and a text, if it is asked for them.
#[cold]
pub fn brief_error(refusal: &CoercionError, given: Bound<'_, PyAny>) -> PyErr {
    let py = given.py();
    let error = |kind| Class::CoercionError.exception(py, refusal, &[("kind", kind), ("_given", given)]);
    refusal.kind().name().into_py(py).map_or_else(PyErr::from, error)
}

fn coercion_error_saying(py: Python<'_>, message: &dyn ToString, refusal: &CoercionError) -> PyErr {
    let attributes = || -> FfiResult<_> {
        let code = match refusal.code.as_deref().map(|code| code.parse::<i64>().map_err(|_| code)) {
            Some(Ok(status)) => cpython::integer(py, status)?,
            word => word.and_then(Result::err).into_py(py)?,
        };
        Ok([
            ("code", code),
            ("errors", faults(py, &refusal.errors, &refusal.pointers)?),
            ("remaining", faults(py, &refusal.remaining, &refusal.pointers)?),
            ("kind", refusal.kind().name().into_py(py)?),
            ("note", refusal.summary().into_py(py)?),
        ])
    };
    attributes()
        .map_or_else(PyErr::from, |attributes| Class::CoercionError.exception(py, message, &attributes))
}

impl From<SchemaError> for ErrorSet {
    fn from(error: SchemaError) -> Self {
        Python::attach(|py| Class::SchemaError.exception(py, &error, &[])).into()
    }
}

fn template_error_saying(py: Python<'_>, message: &dyn ToString, error: &template::Error) -> PyErr {
    let attributes = || -> FfiResult<_> {
        Ok([
            ("parameter", error.parameter.as_deref().into_py(py)?),
            ("index", error.index.into_py(py)?),
            ("path", error.path().into_py(py)?),
            ("segment", error.segment().into_py(py)?),
            ("suggestion", error.suggestion().into_py(py)?),
            ("problem", error.problem().map(|problem| json_problem(py, problem)).transpose()?.into_py(py)?),
        ])
    };
    let raised = attributes()
        .map_or_else(PyErr::from, |attributes| Class::TemplateError.exception(py, message, &attributes));
    if let Some(cause) = error.exception().and_then(|cause| cause.downcast_ref::<PyErr>()) {
        raised.set_cause(py, Some(cause.clone_ref(py)));
    }
    raised
}

/// What stopped a bulk job. A rejected line is a `for_rows`.
pub fn job_error(py: Python<'_>, error: JobError, for_rows: Class) -> PyErr {
    match error {
        JobError::Io(error) => error.into(),
        JobError::Input(error) => Class::Error.exception(py, &error, &[]),
        JobError::Row(line, error) => {
            let message = format!("line {line}: {error}");
            match &error {
                RowError::Refused(refusal) => coercion_error_saying(py, &message, refusal),
                RowError::Template(error) => template_error_saying(py, &message, error),
                _ if matches!(for_rows, Class::CoercionError) => match error.kind().name().into_py(py) {
                    Ok(kind) => for_rows.exception(py, &message, &[("kind", kind)]),
                    Err(failed) => failed.into(),
                },
                _ => for_rows.exception(py, &message, &[]),
            }
        }
    }
}

impl From<template::Error> for ErrorSet {
    #[cold]
    fn from(error: template::Error) -> Self {
        Python::attach(|py| template_error_saying(py, &error, &error)).into()
    }
}

impl From<EvalError> for ErrorSet {
    fn from(error: EvalError) -> Self {
        match error {
            EvalError::Template(error) => error.into(),
            EvalError::OutOfMemory => Self,
            EvalError::Crash(error) => PyErr::from(error).into(),
        }
    }
}

/// A `JsonProblem`.
pub fn json_problem<'py>(py: Python<'py>, problem: &Problem) -> FfiResult<Bound<'py, PyAny>> {
    let (line, column) = problem.position().unzip();
    Class::JsonProblem.record(py, (problem.kind_name(), problem.to_string(), line, column))
}

/// A tuple of `Fault`s.
pub fn faults<'py>(py: Python<'py>, faults: &[Fault], pointers: &Pointers) -> FfiResult<Bound<'py, PyAny>> {
    pointers.start_list();
    let records = faults.iter().map(|Fault { pointer, keyword, message, note, kind }| {
        let record =
            Class::Fault.record(py, (pointers.spell(*pointer), &**keyword, &**message, note.as_str()))?;
        if *kind != FailureKind::Invalid {
            calls::set_attribute(&record, &"kind".into_py(py)?, &kind.name().into_py(py)?)?;
        }
        Ok(record)
    });
    calls::tuple(&records.collect::<FfiResult<Vec<_>>>()?.into_py(py)?)
}
