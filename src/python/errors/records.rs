//! The records that describe what is wrong.

use pyo3::prelude::*;

use super::classes::Class;
use crate::json::{FailureKind, Problem};
use crate::python::cpython::into_py::IntoPy;
use crate::python::cpython::{FfiResult, calls};
use crate::schema::Fault;
use crate::value::pointer::Pointers;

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
