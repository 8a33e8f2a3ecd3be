//! A `Report`, its `Change`s, and the error for a reply.

use fastcoerce_core::reply::Repairs;
use fastcoerce_core::schema::{self, Coercer, CoercionError, Lenient, changes};
use fastcoerce_core::text::Text;
use fastcoerce_core::value::Node;
use pyo3::prelude::*;

use crate::cache::{to_python, to_python_once};
use crate::convert::from_python::Snapshot;
use crate::convert::to_python::Made;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{FfiResult, calls};
use crate::errors::{Class, coercion_error, faults};

type Object<'py> = Bound<'py, PyAny>;

/// What every report is made from.
pub struct Explanation<'i, 'a, 'py> {
    pub coercer: Coercer<'a>,
    pub given: &'i Object<'py>,
    /// The value with every conversion that worked, if one could be read at all.
    pub best_effort: Option<&'a Node<'a>>,
}

impl<'a, 'py> Explanation<'_, 'a, 'py> {
    /// The report that `value` has been made of `original`, which took `repairs` to read.
    pub fn of_success(
        &self,
        snapshot: Snapshot<'a, 'py>,
        value: &Object<'py>,
        original: &'a Node<'a>,
        repairs: Repairs,
    ) -> FfiResult<Object<'py>> {
        let py = snapshot.py;
        let changes =
            calls::list(&change_records(snapshot, original, self.best_effort.unwrap_or(original))?)?;
        if !repairs.is_empty() {
            let repaired = Class::Change.record(py, ("", self.given, value, false))?;
            changes.insert(0, with_rule(repaired, Lenient::REPAIR_SYNTAX)?)?;
        }
        let report = Class::Report.record(py, (true, value, calls::tuple(&changes)?, ()))?;
        let names = calls::tuple(&repairs.names().collect::<Vec<_>>().into_py(py)?)?;
        self.with_attributes(snapshot, report, [("best_effort", value.clone()), ("repairs", names)])
    }

    pub fn of_refusal(&self, snapshot: Snapshot<'a, 'py>, error: &CoercionError) -> FfiResult<Object<'py>> {
        let (py, CoercionError { errors, remaining, pointers, .. }) = (snapshot.py, error);
        let report = Class::Report.record(py, (false, self.given, (), faults(py, errors, pointers)?))?;
        let best_effort =
            self.best_effort.map_or_else(|| Ok(self.given.clone()), |node| to_python(snapshot, node))?;
        self.with_attributes(
            snapshot,
            report,
            [("best_effort", best_effort), ("remaining", faults(py, remaining, pointers)?)],
        )
    }

    fn with_attributes(
        &self,
        Snapshot { py, arena, .. }: Snapshot<'a, 'py>,
        report: Object<'py>,
        attributes: [(&str, Object<'py>); 2],
    ) -> FfiResult<Object<'py>> {
        let (places, pointers) =
            self.best_effort.map(|node| self.coercer.undeclared(arena, node)).unwrap_or_default();
        let undeclared = places.into_iter().map(|place| pointers.spell(place)).collect::<Vec<_>>();
        for (name, value) in
            attributes.into_iter().chain([("undeclared", calls::tuple(&undeclared.into_py(py)?)?)])
        {
            calls::set_attribute(&report, &name.into_py(py)?, &value)?;
        }
        Ok(report)
    }
}

/// The `CoercionError` for a reply whose answer is `text`.
#[cold]
pub fn refusal_of_text(py: Python<'_>, refusal: &CoercionError, text: Text<'_>) -> PyErr {
    let error = coercion_error(py, refusal);
    let set = || calls::set_attribute(error.value(py), &"text".into_py(py)?, &text.into_py(py)?);
    set().map_or_else(PyErr::from, |()| error)
}

fn with_rule(change: Object<'_>, rule: Lenient) -> FfiResult<Object<'_>> {
    if let Some(name) = rule.names().next() {
        calls::set_attribute(&change, &"rule".into_py(change.py())?, &name.into_py(change.py())?)?;
    }
    Ok(change)
}

/// A tuple of the `Change`s that lead from `before` to `after`.
pub fn change_records<'a, 'py>(
    snapshot: Snapshot<'a, 'py>,
    before: &'a Node<'a>,
    after: &'a Node<'a>,
) -> FfiResult<Bound<'py, PyAny>> {
    let (changes, pointers) = changes(before, after);
    // Inner changes go first, so that outer ones share their values and do not copy them at every level.
    let (mut made, mut values) = (Made::new(), Vec::new());
    for change in changes.iter().rev() {
        let mut value = |node| to_python_once(snapshot, node, &mut made);
        values.push((value(change.before)?, change.after.map(value).transpose()?));
    }
    let records = changes.into_iter().zip(values.into_iter().rev()).map(|(change, values)| {
        let schema::Change { pointer, after, rule, .. } = change;
        let record = Class::Change
            .record(snapshot.py, (pointers.spell(pointer), values.0, values.1, after.is_none()))?;
        with_rule(record, rule)
    });
    calls::tuple(&records.collect::<FfiResult<Vec<_>>>()?.into_py(snapshot.py)?)
}
