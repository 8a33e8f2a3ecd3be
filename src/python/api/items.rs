//! The items of a batch.

use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use super::declared::Declared;
use super::resolve::render_all;
use crate::python::cpython;
use crate::python::eval::explain::Place;
use crate::python::eval::render::Mode;
use crate::python::eval::scope::Scope;

/// Return the list that a template or an inline list gives, parsing text if it is a JSON array.
///
/// Raises `TemplateError`, with the reason, for anything else.
#[pyfunction]
pub fn batch_items<'py>(
    items: &Bound<'py, PyAny>,
    context: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyList>> {
    let scope = Scope::new(context);
    let (source, mode) = match items.cast::<PyString>() {
        // Stripped, so that a template with white space around it still stands alone.
        Ok(template) => {
            let text = cpython::text(template)?;
            (cpython::string(items.py(), text.slice(text.stripped_span()))?.into_any(), Mode::Raw)
        }
        Err(_) => (items.clone(), Mode::AutoParse),
    };
    let value = render_all(&source, &scope, mode, &mut |template, unresolved| {
        Err(Place::ITEMS.unresolved(template, unresolved, &scope)?)
    })?;
    match Declared::List.parse(&value)?.as_ref().unwrap_or(&value).cast::<PyList>() {
        Ok(list) => Ok(cpython::list_copy(list)?),
        Err(_) => Err(Place::ITEMS.wrong_type(&source, Declared::List, &value)),
    }
}
