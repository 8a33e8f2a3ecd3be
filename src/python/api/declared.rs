//! `coerce_declared` and `for_display`: conversions on a consumer's signal.

use pyo3::prelude::*;
use pyo3::types::PyString;

use super::max_size::MaxSize;
use crate::python::convert::tree::TreeCopy;
use crate::python::cpython::TryCast;
use crate::python::errors::{Class, Warning, WarningMode};
use crate::python::eval::PyScope;
use crate::python::eval::parse::Parser;
use crate::template::{Declared, Scope, Shape};

/// Convert `value` to the type that its consumer declares, where that is safe.
///
/// Text becomes a dict for `dict` or `object`, and a list for `list` or `array`, if it parses to
/// just that. A dict or list becomes JSON text for `str` or `string`. Anything else is returned
/// unchanged.
#[pyfunction]
#[pyo3(
    signature = (value, declared_type, *, max_size = MaxSize::DEFAULT),
    text_signature = "(value, declared_type, *, max_size=10485760)"
)]
pub fn coerce_declared<'py>(
    value: Bound<'py, PyAny>,
    declared_type: Option<&str>,
    max_size: MaxSize,
) -> PyResult<Bound<'py, PyAny>> {
    let scope = PyScope::new(&value, max_size.get()?);
    let converted = match (declared_type.and_then(Declared::from_name), scope.shape(&value)?) {
        (Some(Declared::Text), Shape::Dict | Shape::List) => match Declared::serialise(&scope, &value)? {
            Ok(text) => Some(text),
            Err(unwritable) => {
                WarningMode::Log.warn(value.py(), &Warning::NotMadeText(unwritable)).map(|()| None)?
            }
        },
        (Some(declared), _) => declared.parse(&scope, &value)?,
        (None, _) => None,
    };
    Ok(converted.unwrap_or(value))
}

/// Return a copy for printing, with JSON objects and arrays that are held as text unfolded.
#[pyfunction]
#[pyo3(signature = (value, *, max_size = MaxSize::DEFAULT), text_signature = "(value, *, max_size=10485760)")]
pub fn for_display<'py>(value: &Bound<'py, PyAny>, max_size: MaxSize) -> PyResult<Bound<'py, PyAny>> {
    let parser = Parser::new(max_size.get()?);
    let mut tree = TreeCopy::new(value, |py, nesting| {
        Class::Error.exception(py, &format!("the value to display {nesting}"), &[])
    });
    while let Some(leaf) = tree.next_leaf()? {
        if let Some(text) = leaf.as_a::<PyString>()
            && let Some(container) = parser.container(text)?
        {
            tree.graft(container)?;
        }
    }
    Ok(tree.root())
}
