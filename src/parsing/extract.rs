//! `find_json` and `extract_json`, which look inside prose.

use fastcoerce_core::json::{ErrorKind, Locator, Problem};
use fastcoerce_core::reply::{self, AnyValue, Candidate};
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use super::verdict;
use crate::arguments::{MaxSize, decoded};
use crate::cache::{to_python, with_snapshot};
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, FfiResult, TryCast, calls};
use crate::errors::{Class, json_problem};
use crate::eval::parse::JsonGuard;

/// Return a `Candidate` for every outermost JSON object and array in a model's reply, in order.
///
/// One that is cut off or broken is listed with its `problem`, and nothing inside it is. Reasoning is
/// skipped. With `repair`, syntax is repaired where that has exactly one reading.
#[pyfunction]
#[pyo3(signature = (text, *, repair = true, max_size = MaxSize::DEFAULT), text_signature = "(text, *, repair=True, max_size=10485760)")]
pub fn find_json<'py>(
    text: &Bound<'py, PyAny>,
    repair: bool,
    max_size: MaxSize,
) -> PyResult<Bound<'py, PyAny>> {
    let py = text.py();
    let unreadable = |len: usize, problem: &Problem| {
        let whole =
            Class::Candidate.record(py, (py.None().bind(py), (0, len), (), json_problem(py, problem)?))?;
        Ok(vec![whole].into_py(py)?)
    };
    let text = match decoded(text)? {
        Ok(text) => text.cast_into::<PyString>()?,
        Err(problem) => return unreadable(calls::len(text)?, &problem),
    };
    let text = cpython::text(&text)?;
    let limits = JsonGuard::new(max_size.get()?).limits(py, text)?;
    if let Err(problem) = Problem::check_size(text.slice(text.stripped_span()), limits.size) {
        return unreadable(text.len(), &problem);
    }
    Ok(with_snapshot(py, |snapshot| {
        let (reply, mut locator) = (reply::find(snapshot.arena, text, limits, repair), Locator::new(text));
        let records = reply.values().map(|Candidate { span, value, repairs, .. }| {
            let value = value.and_then(|node| {
                if node.has_key_twice() { Err(ErrorKind::KeyTwice.at(span.start)) } else { Ok(node) }
            });
            let problem = value.err().map(|error| json_problem(py, &locator.problem(error))).transpose()?;
            let value = value.ok().map(|node| to_python(snapshot, node)).transpose()?;
            let repairs = calls::tuple(&repairs.names().collect::<Vec<_>>().into_py(py)?)?;
            Class::Candidate.record(py, (value, (span.start, span.end), repairs, problem))
        });
        records.collect::<FfiResult<Vec<_>>>()?.into_py(py)
    })?)
}

/// Return `(True, value)` for the JSON object or array in a model's reply, or `(False, text)`.
///
/// It is chosen as `Coercer.extract` chooses. Two values that differ, one that is cut off or broken, and a
/// piece of one are not found.
#[pyfunction]
#[pyo3(signature = (text, *, repair = false, max_size = MaxSize::DEFAULT), text_signature = "(text, *, repair=False, max_size=10485760)")]
pub fn extract_json<'py>(
    text: &Bound<'py, PyAny>,
    repair: bool,
    max_size: MaxSize,
) -> PyResult<Bound<'py, PyTuple>> {
    let (py, parser) = (text.py(), JsonGuard::new(max_size.get()?));
    let string = decoded(text)?.ok();
    let found =
        match string.as_ref().and_then(|string| string.as_a::<PyString>()).map(cpython::text).transpose()? {
            Some(reply) if parser.admits(py, reply.slice(reply.stripped_span()))? => {
                with_snapshot(py, |snapshot| {
                    let reply = reply::find(snapshot.arena, reply, parser.limits(py, reply)?, repair);
                    reply.answer(&AnyValue).ok().map(|(_, node)| to_python(snapshot, node)).transpose()
                })?
            }
            _ => None,
        };
    Ok(verdict(found, text)?)
}
