//! Gives one template its value.

use std::ops::Range;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::parse;
use super::scope::Scope;
use super::to_text::write_value;
use crate::python::convert::template::{Expression, Part, Template};
use crate::python::cpython::into_py::Arguments;
use crate::python::cpython::{self, FfiResult, Pool, TryCast};
use crate::text::buffer::TextBuffer;

/// What becomes of the values that are found.
#[derive(Clone, Copy)]
pub enum Mode<'a, 'py> {
    /// A lone expression gives its value as it is.
    Raw,
    /// A lone expression whose value is an object or array as text gives it parsed.
    AutoParse,
    /// The result is always text, and each value passes through this function.
    Escape(&'a Bound<'py, PyAny>),
}

/// A part of a template that stays as it was written.
pub enum Unresolved<'a> {
    Miss(&'a Expression),
    Issue(Range<usize>),
}

impl Template {
    /// The template's value in `scope`. `on_unresolved` hears of each unresolved, and may end the rendering.
    #[inline(always)]
    pub fn render<'py>(
        &self,
        scope: &Scope<'_, 'py>,
        mode: Mode<'_, 'py>,
        on_unresolved: &mut dyn FnMut(Unresolved<'_>) -> PyResult<()>,
    ) -> FfiResult<Bound<'py, PyAny>> {
        let expression = match (self.parts.first(), mode) {
            (Some(Part::Expression(expression)), Mode::Raw | Mode::AutoParse) if self.lone => expression,
            _ => return self.interpolate(scope, mode, on_unresolved),
        };
        let Some(value) = scope.evaluate(expression)? else {
            on_unresolved(Unresolved::Miss(expression))?;
            return Ok(self.source.bind(scope.context.py()).clone().into_any());
        };
        if let (Mode::AutoParse, Some(string)) = (mode, value.as_a::<PyString>())
            && let Some(container) = parse::container(string, scope.warnings)?
        {
            return Ok(container);
        }
        Ok(value)
    }

    #[inline(never)]
    fn interpolate<'py>(
        &self,
        scope: &Scope<'_, 'py>,
        mode: Mode<'_, 'py>,
        on_unresolved: &mut dyn FnMut(Unresolved<'_>) -> PyResult<()>,
    ) -> FfiResult<Bound<'py, PyAny>> {
        static BUFFERS: Pool<TextBuffer> = Pool::new();
        let py = scope.context.py();
        BUFFERS.lend(py, |out| {
            let text =
                self.write(out, scope, mode, on_unresolved).and_then(|()| cpython::string(py, out.text()));
            out.clear();
            text.map(Bound::into_any)
        })
    }

    #[inline(always)]
    fn write<'py>(
        &self,
        out: &mut TextBuffer,
        scope: &Scope<'_, 'py>,
        mode: Mode<'_, 'py>,
        on_unresolved: &mut dyn FnMut(Unresolved<'_>) -> PyResult<()>,
    ) -> FfiResult<()> {
        let source = cpython::text(self.source.bind(scope.context.py()))?;
        for part in &self.parts {
            let verbatim = match part {
                Part::Text(span) => span,
                Part::Issue(span) => on_unresolved(Unresolved::Issue(span.clone())).map(|()| span)?,
                Part::Expression(expression) => match (scope.evaluate(expression)?, mode) {
                    (None, _) => on_unresolved(Unresolved::Miss(expression)).map(|()| &expression.span)?,
                    (Some(value), Mode::Escape(escape)) => {
                        out.push(cpython::text(&escaped(&value, escape)?)?)?;
                        continue;
                    }
                    (Some(value), _) => {
                        write_value(out, &value)?;
                        continue;
                    }
                },
            };
            out.push(source.slice(verbatim.clone()))?;
        }
        Ok(())
    }

    /// A part of the source as a string.
    pub fn excerpt<'py>(&self, py: Python<'py>, span: Range<usize>) -> PyResult<Bound<'py, PyString>> {
        Ok(cpython::string(py, cpython::text(self.source.bind(py))?.slice(span))?)
    }
}

fn escaped<'py>(value: &Bound<'py, PyAny>, escape: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyString>> {
    let mut piece = TextBuffer::default();
    write_value(&mut piece, value)?;
    let result = escape.call1((cpython::string(value.py(), piece.text())?,).tuple(value.py())?)?;
    match result.cast() {
        Ok(string) => Ok(string.clone()),
        Err(_) => {
            Err(PyTypeError::new_err(format!("escape must return a str, not {}", result.get_type().name()?)))
        }
    }
}
