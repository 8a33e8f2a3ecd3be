//! What a condition asks of an object that is no JSON value, such as a decimal, a date or a set.

use fastcoerce_core::template::{Comparison, Number};
use pyo3::exceptions::{PyArithmeticError, PyTypeError, PyValueError};
use pyo3::prelude::*;

use super::records;
use crate::cpython::interpreter::is_number;
use crate::cpython::{self, FfiResult, calls};

type Object<'py> = Bound<'py, PyAny>;

/// `None` in place of the exceptions by which an object says that it has no answer.
pub fn if_answered<T>(py: Python<'_>, answer: FfiResult<T>) -> FfiResult<Option<T>> {
    match answer.map_err(PyErr::from) {
        Err(error)
            if error.is_instance_of::<PyTypeError>(py)
                || error.is_instance_of::<PyValueError>(py)
                || error.is_instance_of::<PyArithmeticError>(py) =>
        {
            Ok(None)
        }
        answer => Ok(Some(answer?)),
    }
}

/// The number that it is, by its own spelling where that is decimal.
#[inline(never)]
pub fn number(object: &Object<'_>) -> FfiResult<Option<Number>> {
    if !is_number(object)? {
        return Ok(None);
    }
    let Some(spelling) = if_answered(object.py(), calls::str(object))? else { return Ok(None) };
    match Number::parse(&cpython::text(&spelling)?.to_utf8()) {
        None => Ok(if_answered(object.py(), calls::float(object))?.map(|float| Number::Float(float.value()))),
        number => Ok(number),
    }
}

/// Whether `value` is one of pydantic's secrets, whose text is only a mask.
pub fn is_secret(value: &Object<'_>) -> FfiResult<bool> {
    Ok(calls::attribute_if_any(&value.get_type(), "get_secret_value")?.is_some())
}

/// See `Scope::ask`.
pub fn ask<'py>(left: &Object<'py>, other: Option<(Comparison, Object<'py>)>) -> FfiResult<Option<bool>> {
    let py = left.py();
    let Some((comparison, right)) = other else { return if_answered(py, calls::is_true(left)) };
    let name = match comparison {
        // It would be unequal to its own text.
        _ if is_secret(left)? != is_secret(&right)? => return Ok(None),
        Comparison::In => {
            let holder = records::field_names(&right)?.map_or(right, Bound::into_any);
            return if_answered(py, calls::contains(&holder, left));
        }
        Comparison::Less => "lt",
        Comparison::Greater => "gt",
        _ => "eq",
    };
    let operator = calls::import(py, "operator", name)?;
    if_answered(py, calls::call(&operator, (left, right)).and_then(|verdict| calls::is_true(&verdict)))
}
