//! The templates in the strings of nested dicts and lists.

use fastcoerce_core::template::{Language, Mode, Unresolved, find_opening};
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::scope::PyScope;
use crate::cache::templates::{Template, with_recent};
use crate::convert::tree::TreeCopy;
use crate::cpython::{self, FfiResult, TryCast};
use crate::errors::template_error;

/// A walk over a value that may hold templates.
pub fn tree_of<'py>(value: &Bound<'py, PyAny>) -> TreeCopy<'py> {
    TreeCopy::new(value, |py, nesting| template_error(py, "the value to resolve", nesting))
}

/// `value` as a string, if it is one that has `${` in it.
#[inline(always)]
pub fn template_source<'a, 'py>(value: &'a Bound<'py, PyAny>) -> FfiResult<Option<&'a Bound<'py, PyString>>> {
    let Some(string) = value.as_a::<PyString>() else { return Ok(None) };
    Ok(find_opening(cpython::text(string)?, 0).map(|_| string))
}

/// Hears of each part of a template that stays as it was written, and may end the rendering.
type OnUnresolved<'f, 'a, 'py> =
    &'f mut dyn FnMut(&Template, Unresolved<'_, PyScope<'a, 'py>>) -> FfiResult<()>;

/// A copy of `value` with every template in it rendered.
pub fn render_all<'a, 'py>(
    value: &Bound<'py, PyAny>,
    scope: &PyScope<'a, 'py>,
    language: Language,
    mode: &Mode<'_, PyScope<'a, 'py>>,
    on_unresolved: OnUnresolved<'_, 'a, 'py>,
) -> FfiResult<Bound<'py, PyAny>> {
    let mut tree = tree_of(value);
    with_recent(value.py(), |templates| {
        while let Some(leaf) = tree.next_leaf()? {
            if let Some(source) = template_source(&leaf)? {
                tree.put(templates.with(source, language, |template| {
                    template
                        .render(scope, mode, &mut |part| on_unresolved(template, part))?
                        .into_object(value.py())
                })?)?;
            }
        }
        Ok(tree.root())
    })
}
