//! The records that describe what is wrong.

use fastcoerce_core::json::{FailureKind, Problem};
use fastcoerce_core::schema::Fault;
use fastcoerce_core::value::pointer::Pointers;
use pyo3::prelude::*;

use super::classes::Class;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{FfiResult, calls};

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
