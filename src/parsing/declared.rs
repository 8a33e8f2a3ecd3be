//! `coerce_declared` and `for_display`: conversions on a consumer's signal.

use fastcoerce_core::json::writer::Style;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};

use crate::arguments::MaxSize;
use crate::convert::to_json::to_json;
use crate::convert::tree::TreeCopy;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, TryCast};
use crate::errors::{Class, Warning, WarningMode};
use crate::eval::parse::JsonGuard;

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
    let (py, parser) = (value.py(), JsonGuard::new(max_size.get()?));
    let is_dict =
        |value: &Bound<'py, PyAny>| value.is_instance_of::<PyDict>() || cpython::is_frozen_dict(value);
    let converted = match (declared_type.and_then(Wanted::from_name), value.as_a::<PyString>()) {
        (Some(Wanted::Text), None) if is_dict(&value) || value.is_instance_of::<PyList>() => {
            match to_json(&value, Style::ASCII)? {
                Ok(json) => Some(json.text().into_py(py)?),
                Err(unwritable) => {
                    WarningMode::Log.warn(py, &Warning::NotMadeText(unwritable)).map(|()| None)?
                }
            }
        }
        (Some(Wanted::Dict), Some(text)) => parser.container(text)?.filter(is_dict),
        (Some(Wanted::List), Some(text)) => parser.container(text)?.filter(|parsed| !is_dict(parsed)),
        _ => None,
    };
    Ok(converted.unwrap_or(value))
}

/// The declared types for which pflow converts.
#[derive(Clone, Copy)]
enum Wanted {
    Dict,
    List,
    Text,
}

impl Wanted {
    /// Reads a type's name in any letter case, as its outer type if it is generic.
    fn from_name(name: &str) -> Option<Self> {
        let mut depth = 0_usize;
        let outer: String = name
            .chars()
            .filter(|&character| {
                depth += usize::from(character == '[');
                let outside = depth == 0;
                depth = depth.saturating_sub(usize::from(character == ']'));
                outside
            })
            .collect();
        // `str[]` is no `str`, and a union matches no name here.
        match outer.trim().to_ascii_lowercase().as_str() {
            "dict" | "object" if !name.contains("[]") => Some(Self::Dict),
            "list" | "array" => Some(Self::List),
            "str" | "string" if !name.contains('[') => Some(Self::Text),
            _ => None,
        }
    }
}

/// Return a copy for printing, with JSON objects and arrays that are held as text unfolded.
#[pyfunction]
#[pyo3(signature = (value, *, max_size = MaxSize::DEFAULT), text_signature = "(value, *, max_size=10485760)")]
pub fn for_display<'py>(value: &Bound<'py, PyAny>, max_size: MaxSize) -> PyResult<Bound<'py, PyAny>> {
    let parser = JsonGuard::new(max_size.get()?);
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
