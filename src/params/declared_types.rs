//! The values of the `types` argument of `Params`.

use std::sync::Arc;

use fastcoerce_core::template::{Declared, DeclaredSchema, TypeNameError};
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
    let refusal = |error: TypeNameError| {
        PyValueError::new_err(format!("the type of {} {error}", single_quoted(parameter)))
    };
    if let Some(name) = given.as_a::<PyString>() {
        return Declared::from_name(&cpython::text(name)?.to_utf8()).map_err(refusal);
    } else if given.is_none() {
        return Ok(Declared::Any);
    }
    match python_type(given, 0)? {
        Some(declared) => Ok(declared),
        None if given.is_instance_of::<PyType>() || calls::attribute_if_any(given, "__args__")?.is_some() => {
            Err(refusal(TypeNameError::Unchecked(cpython::text(&calls::str(given)?)?.to_utf8().into())))
        }
        None => Err(PyTypeError::new_err(format!(
            "the type of {} must be a name, a type, a JSON Schema or a Coercer, not {}",
            single_quoted(parameter),
            type_name(given)?
        ))),
    }
}

/// `None` if it is no type that can be checked.
fn python_type(given: &Bound<'_, PyAny>, depth: usize) -> PyResult<Option<Declared>> {
    const DEEPEST: usize = 32;
    let py = given.py();
    let has = |attribute| calls::attribute_if_any(given, attribute).map(|found| found.is_some());
    if let Some(coercer) = given.as_a::<Coercer>() {
        return Ok(Some(Declared::Schema(coercer.get().as_declared())));
    } else if given.is_instance_of::<PyBool>()
        || is_mapping(given)?
        || has("model_json_schema")?
        || has("validate_python")?
    {
        let class = given.is_instance_of::<PyType>().then(|| Arc::new(given.clone().unbind()) as _);
        return Ok(Some(Declared::Schema(DeclaredSchema { class, ..Coercer::plain(given)?.as_declared() })));
    }
    let typing = |name| calls::import(py, "typing", name);
    let origin = Some(calls::call(&typing("get_origin")?, (given,))?).filter(|origin| !origin.is_none());
    let arguments = calls::list(&calls::call(&typing("get_args")?, (given,))?)?;
    let arguments = arguments
        .iter()
        .map(|argument| if depth < DEEPEST { python_type(&argument, depth + 1) } else { Ok(None) });
    let Some(arguments) = arguments.collect::<PyResult<Option<Vec<_>>>>()? else { return Ok(None) };
    let class = origin.as_ref().unwrap_or(given);
    if class.is(typing("Union")?) || class.is(calls::import(py, "types", "UnionType")?) {
        return Ok(Some(Declared::union(arguments)));
    } else if class.is(typing("Any")?) || class.is(py.get_type::<PyAny>()) {
        return Ok(Some(Declared::Any));
    } else if class.is_none() {
        return Ok(Some(Declared::Null));
    }
    let Some(class) = class.as_a::<PyType>() else { return Ok(None) };
    let name = class.name()?;
    let name = cpython::text(&name)?.to_utf8();
    Ok(match (&*name, &arguments[..]) {
        _ if cpython::text(&class.module()?)? != "builtins".into() => None,
        ("list", [item]) => Some(Declared::List(Arc::new(item.clone()))),
        ("dict", [Declared::Text | Declared::Any, value]) => Some(Declared::Dict(Arc::new(value.clone()))),
        ("list" | "dict" | "str" | "int" | "float" | "bool" | "NoneType", []) => {
            Declared::from_name(&name).ok()
        }
        _ => None,
    })
}
