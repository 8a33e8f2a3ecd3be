//! Entry points for callers that word their own messages, chiefly `fastcoerce.pflow`. Each raises
//! `Deferred` where there is something to say.

use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple};

use super::resolve::{found_or_none, render_all};
use crate::python::convert::template::{Path, Step};
use crate::python::errors::warnings::{Deferred, WarningMode};
use crate::python::eval::max_size::MaxSize;
use crate::python::eval::parse;
use crate::python::eval::render::Mode;
use crate::python::eval::scope::Scope;

fn scope<'a, 'py>(context: &'a Bound<'py, PyAny>) -> Scope<'a, 'py> {
    Scope { warnings: WarningMode::Defer, ..Scope::new(context) }
}

/// `try_parse_json`.
#[pyfunction]
pub fn parse_or_defer<'py>(
    value: &Bound<'py, PyAny>,
    max_size: MaxSize<'_, 'py>,
) -> PyResult<Bound<'py, PyTuple>> {
    Ok(parse::verdict(parse::any_value(value, max_size, WarningMode::Defer)?, value)?)
}

/// The value that `resolve` gives, if everything resolves.
#[pyfunction]
pub fn resolve_or_defer<'py>(
    value: &Bound<'py, PyAny>,
    context: &Bound<'py, PyAny>,
    auto_parse: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let mode = if auto_parse { Mode::AutoParse } else { Mode::Raw };
    render_all(value, &scope(context), mode, &mut |_, _| Err(Deferred::new_err(())))
}

/// `lookup`, for a path given as keys, indexes, and lists that are paths to an index.
#[pyfunction]
pub fn walk_or_defer<'py>(
    steps: &Bound<'py, PyList>,
    context: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyTuple>> {
    found_or_none(&steps_of(steps, true)?, &scope(context))
}

fn steps_of(steps: &Bound<'_, PyList>, indirection: bool) -> PyResult<Box<[Step]>> {
    let step_of = |step: Bound<'_, PyAny>| {
        if let Ok(name) = step.cast::<PyString>() {
            return Ok(Step::Field(name.clone().unbind()));
        }
        match step.cast::<PyList>() {
            Ok(inner) if indirection => {
                Ok(Step::Indirect(Box::new(Path { steps: steps_of(inner, false)?, bounds: Box::default() })))
            }
            _ => step.extract().map(Step::Index).map_err(|_| Deferred::new_err(())),
        }
    };
    steps.iter().map(step_of).collect()
}
