//! Questions about templates that need no context.

use fastcoerce_core::template::{self, Language, Segment, SegmentKind};
use fastcoerce_core::text::buffer::TextBuffer;
use pyo3::prelude::*;
use pyo3::types::{PySet, PyString};

use crate::cpython::interpreter::ThisPython;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, ErrorSet, calls};
use crate::errors::Class;
use crate::eval::{template_source, tree_of};

/// Split a template into its `Segment`s: text, expressions and issues.
#[pyfunction]
#[pyo3(signature = (text, *, extended = false))]
pub fn scan<'py>(text: &Bound<'py, PyString>, extended: bool) -> PyResult<Bound<'py, PyAny>> {
    let py = text.py();
    let source = cpython::text(text)?;
    let mut segments = Vec::new();
    for Segment { span, kind } in template::scan(source, Language::new(extended), &ThisPython::new(py)) {
        let mut content = TextBuffer::default();
        let (kind, pushed) = match kind {
            SegmentKind::Text(pieces) => {
                ("text", pieces.into_iter().try_for_each(|piece| content.push(source.slice(piece))))
            }
            SegmentKind::Expression(..) => {
                ("expression", content.push(source.slice(span.start + 2..span.end - 1)))
            }
            SegmentKind::Issue => ("issue", content.push(source.slice(span.clone()))),
        };
        pushed.map_err(ErrorSet::from)?;
        segments.push(Class::Segment.record(py, (kind, content.text(), (span.start, span.end)))?);
    }
    Ok(calls::tuple(&segments.into_py(py)?)?)
}

/// Whether `resolve` would rewrite anything in `value`: it has an expression or a `$${` escape.
#[pyfunction]
#[pyo3(signature = (value, *, extended = false))]
pub fn has_templates(value: &Bound<'_, PyAny>, extended: bool) -> PyResult<bool> {
    let rewrites = |segment: Segment| match segment.kind {
        SegmentKind::Text(pieces) => pieces.len() > 1,
        SegmentKind::Expression(..) => true,
        SegmentKind::Issue => false,
    };
    let mut tree = tree_of(value);
    while let Some(leaf) = tree.next_leaf()? {
        if let Some(source) = template_source(&leaf)?
            && template::scan(cpython::text(source)?, Language::new(extended), &ThisPython::new(value.py()))
                .any(rewrites)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The paths that a template's expressions read, as they are written. `extended` is as for `resolve`.
#[pyfunction]
#[pyo3(signature = (text, *, extended = false))]
pub fn extract_variables<'py>(text: &Bound<'py, PyString>, extended: bool) -> PyResult<Bound<'py, PySet>> {
    let source = cpython::text(text)?;
    let variables = PySet::empty(text.py())?;
    for segment in template::scan(source, Language::new(extended), &ThisPython::new(text.py())) {
        let SegmentKind::Expression(term) = segment.kind else { continue };
        // As in pflow, a path that only gives an index is a part of the path around it.
        let mut end = 0;
        for span in term.paths().into_iter().map(|(path, _)| path.span()) {
            if span.start >= end {
                end = span.end;
                variables.add(cpython::string(text.py(), source.slice(span))?)?;
            }
        }
    }
    Ok(variables)
}

/// Whether `text` is one expression, and so resolves to a value of any type.
#[pyfunction]
#[pyo3(signature = (text, *, extended = false))]
pub fn is_simple_template(text: &Bound<'_, PyString>, extended: bool) -> PyResult<bool> {
    Ok(template::is_lone(cpython::text(text)?, Language::new(extended), &ThisPython::new(text.py())))
}
