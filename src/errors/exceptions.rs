//! The core's errors as exceptions.

use fastcoerce_core::bulk::{JobError, RowError};
use fastcoerce_core::json::WriteError;
use fastcoerce_core::schema::{CoercionError, SchemaError};
use fastcoerce_core::template::{self, EvalError};
use pyo3::prelude::*;

use super::classes::Class;
use super::records::{faults, json_problem};
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, ErrorSet, FfiResult};

/// A `TemplateError` about a value as a whole.
pub fn template_error(py: Python<'_>, subject: &str, fault: &WriteError) -> PyErr {
    Class::TemplateError.exception(py, &format!("{subject} {fault}"), &[])
}

/// A `CoercionError` that lists the faults.
#[cold]
pub fn coercion_error(py: Python<'_>, refusal: &CoercionError) -> PyErr {
    coercion_error_saying(py, refusal, refusal)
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
    attributes()
        .map_or_else(PyErr::from, |attributes| Class::TemplateError.exception(py, message, &attributes))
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
        }
    }
}
