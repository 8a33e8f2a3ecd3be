//! `find_json` and `extract_json`, which look inside prose.

use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use super::max_size::MaxSize;
use super::parsing::verdict;
use crate::json::{Locator, Problem};
use crate::python::cache::{to_python, with_snapshot};
use crate::python::cpython::into_py::IntoPy;
use crate::python::cpython::{self, FfiResult, TryCast, calls};
use crate::python::errors::{Class, json_problem};
use crate::python::eval::parse::Parser;
use crate::reply::{self, Candidate};

/// Return a `Candidate` for every outermost JSON object and array in a model's reply, in order.
///
/// One that is cut off or broken is listed with its `problem`, and nothing inside it is. Reasoning is
/// skipped. With `repair`, syntax is repaired where that has exactly one reading.
#[pyfunction]
#[pyo3(signature = (text, *, repair = true, max_size = MaxSize::DEFAULT), text_signature = "(text, *, repair=True, max_size=10485760)")]
pub fn find_json<'py>(
    text: &Bound<'py, PyString>,
    repair: bool,
    max_size: MaxSize,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, text) = (text.py(), cpython::text(text)?);
    let limits = Parser::new(max_size.get()?).limits(py, text)?;
    if let Err(problem) = Problem::check_size(text.slice(text.stripped_span()), limits.size) {
        let whole = Class::Candidate
            .record(py, (py.None().bind(py), (0, text.len()), (), json_problem(py, &problem)?))?;
        return Ok(vec![whole].into_py(py)?);
    }
    Ok(with_snapshot(py, |snapshot| {
        let mut locator = Locator::new(text);
        let records =
            reply::find(snapshot.arena, text, limits, repair).candidates.into_iter().map(|candidate| {
                let Candidate { span, value, repairs, .. } = candidate;
                let problem =
                    value.err().map(|error| json_problem(py, &locator.problem(error))).transpose()?;
                let value = value.ok().map(|node| to_python(snapshot, node)).transpose()?;
                let repairs = calls::tuple(&repairs.names().collect::<Vec<_>>().into_py(py)?)?;
                Class::Candidate.record(py, (value, (span.start, span.end), repairs, problem))
            });
        records.collect::<FfiResult<Vec<_>>>()?.into_py(py)
    })?)
}

/// Return `(True, value)` for the JSON object or array in a model's reply, or `(False, text)`.
///
/// It is the first that fills a fenced block, or else the first in the prose. A value that is cut off or
/// broken is not found, nor is any piece of it, nor anything of a lesser kind.
#[pyfunction]
#[pyo3(signature = (text, *, repair = false, max_size = MaxSize::DEFAULT), text_signature = "(text, *, repair=False, max_size=10485760)")]
pub fn extract_json<'py>(
    text: &Bound<'py, PyAny>,
    repair: bool,
    max_size: MaxSize,
) -> PyResult<Bound<'py, PyTuple>> {
    let (py, parser) = (text.py(), Parser::new(max_size.get()?));
    let found = match text.as_a::<PyString>().map(cpython::text).transpose()? {
        Some(reply) if parser.admits(py, reply.slice(reply.stripped_span()))? => {
            with_snapshot(py, |snapshot| {
                let candidates =
                    reply::find(snapshot.arena, reply, parser.limits(py, reply)?, repair).candidates;
                let best = reply::first_of_best_kind(&candidates).and_then(|it| it.value.ok());
                best.map(|node| to_python(snapshot, node)).transpose()
            })?
        }
        _ => None,
    };
    Ok(verdict(found, text)?)
}
