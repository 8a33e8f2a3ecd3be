//! Entry points for `fastcoerce.pflow`, whose messages are pflow's own. Each raises `Deferred` where
//! there is something to say.

use fastcoerce_core::json::Limits;
use fastcoerce_core::template::{Language, Mode, Rules};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use super::paths::steps_from_python;
use super::resolve::found_or_none;
use crate::arguments::MaxSize;
use crate::errors::{Deferred, WarningMode};
use crate::eval::{PyScope, render_all};
use crate::parsing::{parsed, verdict};

fn scope<'a, 'py>(context: &'a Bound<'py, PyAny>) -> PyScope<'a, 'py> {
    let mut scope = PyScope::new(context, Limits::DEFAULT.size, Rules::Reference);
    scope.parser.warnings = WarningMode::Defer;
    scope
}

/// `try_parse_json`.
#[pyfunction]
pub fn parse_or_defer<'py>(value: &Bound<'py, PyAny>, max_size: MaxSize) -> PyResult<Bound<'py, PyTuple>> {
    Ok(verdict(parsed(value, max_size, WarningMode::Defer)?, value)?)
}

/// The value that `resolve` gives, if everything resolves.
#[pyfunction]
pub fn resolve_or_defer<'py>(
    value: &Bound<'py, PyAny>,
    context: &Bound<'py, PyAny>,
    auto_parse: bool,
) -> PyResult<Bound<'py, PyAny>> {
    let mode = if auto_parse { Mode::AutoParse } else { Mode::Raw };
    Ok(render_all(value, &scope(context), Language::Basic, &mode, &mut |_, _| {
        Err(Deferred::new_err(()).into())
    })?)
}

/// `lookup`, for a path given as keys, indexes, and lists that are paths to an index.
#[pyfunction]
pub fn walk_or_defer<'py>(
    steps: &Bound<'py, PyList>,
    context: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyTuple>> {
    found_or_none(&steps_from_python(steps).map_err(|_| Deferred::new_err(()))?, &scope(context))
}
