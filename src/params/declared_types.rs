//! The values of the `types` argument of `Params`.

use fastcoerce_core::template::Declared;
use fastcoerce_core::text::Text;
use fastcoerce_core::text::message::single_quoted;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyString, PyType};

use crate::coercer::Coercer;
use crate::cpython::interpreter::{is_mapping, type_name};
use crate::cpython::{self, TryCast, calls};

/// The type that is declared for `parameter`: by its name, as a Python type, as a schema, or as a `Coercer`.
pub fn declared_type(parameter: Text<'_>, given: &Bound<'_, PyAny>) -> PyResult<Declared> {
    if given.is_none() {
        return Ok(Declared::Any);
    }
    if let Some(coercer) = given.as_a::<Coercer>() {
        return Ok(Declared::Schema(coercer.get().as_declared()));
    }
    let has = |attribute| calls::attribute_if_any(given, attribute).map(|found| found.is_some());
    let name = if let Some(name) = given.as_a::<PyString>() {
        name.clone()
    } else if given.is_instance_of::<PyBool>()
        || is_mapping(given)?
        || has("model_json_schema")?
        || has("validate_python")?
    {
        return Ok(Declared::Schema(Coercer::plain(given)?.as_declared()));
    } else if has("__args__")? {
        calls::str(given)?
    } else if let Some(class) = given.as_a::<PyType>() {
        class.name()?
    } else {
        return Err(PyTypeError::new_err(format!(
            "the type of {} must be a name, a type, a JSON Schema or a Coercer, not {}",
            single_quoted(parameter),
            type_name(given)?
        )));
    };
    Declared::from_name(&cpython::text(&name)?.to_utf8())
        .map_err(|error| PyValueError::new_err(format!("the type of {} {error}", single_quoted(parameter))))
}
