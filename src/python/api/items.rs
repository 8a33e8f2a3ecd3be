//! The items of a batch.

use pyo3::prelude::*;
use pyo3::types::{PyList, PyString};

use super::max_size::MaxSize;
use crate::python::cpython::interpreter::ThisPython;
use crate::python::cpython::into_py::IntoPy;
use crate::python::cpython::{self, FfiResult, TryCast};
use crate::python::eval::{PyScope, render_all};
use crate::template::{self, Declared, Mode, Place};

/// Return the list that a template or an inline list gives, parsing text if it is a JSON array.
///
/// Raises `TemplateError`, with the reason, for anything else.
#[pyfunction]
#[pyo3(
    signature = (items, context, *, max_size = MaxSize::DEFAULT),
    text_signature = "(items, context, *, max_size=10485760)"
)]
pub fn batch_items<'py>(
    items: &Bound<'py, PyAny>,
    context: &Bound<'py, PyAny>,
    max_size: MaxSize,
) -> PyResult<Bound<'py, PyList>> {
    Ok(items_in(items, &PyScope::new(context, max_size.get()?))?)
}

/// A new list of the items.
pub(super) fn items_in<'py>(
    items: &Bound<'py, PyAny>,
    scope: &PyScope<'_, 'py>,
) -> FfiResult<Bound<'py, PyList>> {
    let py = items.py();
    // Stripped, so that a template with white space around it still stands alone.
    let template =
        items.as_a::<PyString>().map(cpython::text).transpose()?.map(|text| text.slice(text.stripped_span()));
    let (source, mode) = match template {
        Some(template) => (template.into_py(py)?, Mode::Raw),
        None => (items.clone(), Mode::AutoParse),
    };
    let value = render_all(&source, scope, &mode, &mut |template, part| {
        Err(Place::ITEMS.error(template.explain(scope, part)?).into())
    })?;
    if let Some(list) = Declared::List.parse(scope, &value)?.as_ref().unwrap_or(&value).as_a::<PyList>() {
        return cpython::list_copy(list);
    }
    let is_lone = template.is_some_and(|text| template::is_lone(text, &ThisPython(py)));
    Err(Place::ITEMS.error(Declared::List.refusal(scope, &value, template, is_lone)?).into())
}
