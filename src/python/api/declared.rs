//! Conversion to the type that a consumer declares.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};

use crate::python::convert::to_json::{Unwritable, dumps};
use crate::python::convert::tree::is_container;
use crate::python::cpython;
use crate::python::errors::warnings::WarningMode;
use crate::python::eval::parse;

/// The declared types that call for a conversion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Declared {
    Dict,
    List,
    Text,
}

impl Declared {
    /// Reads a type's name in any letter case, as its outer type if it is generic.
    pub fn from_name(name: &str) -> Option<Self> {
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

    /// Its name in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dict => "dict",
            Self::List => "list",
            Self::Text => "str",
        }
    }

    /// Whether `value` has this type.
    pub fn admits(self, value: &Bound<'_, PyAny>) -> bool {
        match self {
            Self::Dict => value.is_instance_of::<PyDict>(),
            Self::List => value.is_instance_of::<PyList>(),
            Self::Text => value.is_instance_of::<PyString>(),
        }
    }

    /// The container of this type that `value` holds, if it is text that does.
    pub fn parse<'py>(self, value: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
        match value.cast::<PyString>() {
            Ok(text) if self != Self::Text => {
                Ok(parse::container(text, WarningMode::Log)?.filter(|it| self.admits(it)))
            }
            _ => Ok(None),
        }
    }
}

/// A container as `json.dumps` writes it.
pub fn serialise<'py>(container: &Bound<'py, PyAny>) -> PyResult<Result<Bound<'py, PyAny>, Unwritable>> {
    Ok(match dumps(container, true)? {
        Ok(json) => Ok(cpython::string(container.py(), json.text())?.into_any()),
        Err(unwritable) => Err(unwritable),
    })
}

/// Convert `value` to the type that its consumer declares, where that is safe.
///
/// Text becomes a dict for `dict` or `object`, and a list for `list` or `array`, if it parses to
/// just that. A dict or list becomes JSON text for `str` or `string`. Anything else is returned
/// unchanged.
#[pyfunction]
#[pyo3(signature = (value, declared_type))]
pub fn coerce_declared<'py>(
    value: Bound<'py, PyAny>,
    declared_type: Option<&str>,
) -> PyResult<Bound<'py, PyAny>> {
    match declared_type.and_then(Declared::from_name) {
        Some(Declared::Text) if is_container(&value) => match serialise(&value)? {
            Ok(text) => Ok(text),
            Err(unwritable) => {
                let message = unwritable.describe("A value was not made into text: it");
                WarningMode::Log.warn(value.py(), &message).map(|()| value)
            }
        },
        Some(declared) => Ok(declared.parse(&value)?.unwrap_or(value)),
        None => Ok(value),
    }
}
