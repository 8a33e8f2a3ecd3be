//! Gathers the facts for a `TemplateError`. `fastcoerce._template_errors` puts them into words.

use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use super::render::Unresolved;
use super::scope::Scope;
use crate::python::api::declared::Declared;
use crate::python::api::resolve::raw_path;
use crate::python::convert::template::{Operand, Path, Step, Template};
use crate::python::cpython::into_py::{Arguments, IntoPy};
use crate::python::cpython::{self, interpreter};
use crate::python::errors::warnings::WarningMode;
use crate::text::Text;

const WORDING: &str = "_template_errors";

/// Where a fault lies.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// The parameter, with the way into it; `None` for a batch's items.
    pub parameter: Option<&'a str>,
    /// The batch item.
    pub index: Option<usize>,
}

impl Place<'_> {
    /// The template that gives a batch its items.
    pub const ITEMS: Self = Self { parameter: None, index: None };

    /// The error for a unresolved in `template`.
    #[cold]
    pub fn unresolved(
        self,
        template: &Template,
        unresolved: Unresolved<'_>,
        scope: &Scope<'_, '_>,
    ) -> PyResult<PyErr> {
        let py = scope.context.py();
        let place = (self.parameter, self.index);
        let expression = match unresolved {
            Unresolved::Issue(span) => {
                return Ok(interpreter::error(
                    py,
                    WORDING,
                    "malformed",
                    (place, template.excerpt(py, span)?),
                ));
            }
            Unresolved::Miss(expression) => expression,
        };
        // Whatever there was to warn of, the first walk has done so.
        let scope = Scope { warnings: WarningMode::Silent, ..*scope };
        let mut misses = Vec::new();
        for operand in &expression.operands {
            if let Operand::Path(path) = operand {
                misses.extend(miss(cpython::text(template.source.bind(py))?, path, &scope)?);
            }
        }
        let written = template.excerpt(py, expression.span.clone())?;
        let locals: Vec<_> = scope.locals.iter().map(|&(name, _)| name).collect();
        Ok(interpreter::error(py, WORDING, "unresolved", (place, written, misses, locals)))
    }

    /// The error for a `value`, resolved from `source`, that is not the `declared` container.
    #[cold]
    pub fn wrong_type(
        self,
        source: &Bound<'_, PyAny>,
        declared: Declared,
        value: &Bound<'_, PyAny>,
    ) -> PyErr {
        interpreter::error(
            value.py(),
            WORDING,
            "wrong_type",
            ((self.parameter, self.index), source, declared.name(), value),
        )
    }

    /// An error that says `reason`.
    #[cold]
    pub fn error(self, py: Python<'_>, reason: &str) -> PyErr {
        interpreter::error(py, WORDING, "located", ((self.parameter, self.index), reason))
    }
}

/// Say why `lookup` finds nothing at `path`.
#[pyfunction]
pub fn why_missing<'py>(
    path: &Bound<'py, PyString>,
    context: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyAny>> {
    let miss = miss(
        cpython::text(path)?,
        &raw_path(path)?,
        &Scope { warnings: WarningMode::Silent, ..Scope::new(context) },
    )?;
    interpreter::call(path.py(), WORDING, "reason", (miss,))
}

/// The path, the part of it that worked, the segment that failed, what that asked for, and of what.
fn miss<'py>(source: Text<'_>, path: &Path, scope: &Scope<'_, 'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
    let py = scope.context.py();
    // A context that changes as it is read may no longer fail.
    let Err(failed) = scope.walk(&path.steps)? else { return Ok(None) };
    let Ok(holder) = scope.walk(&path.steps[..failed])? else { return Ok(None) };
    let key = match &path.steps[failed] {
        Step::Field(name) => name.bind(py).clone().into_any(),
        Step::Index(index) => index.into_py(py)?,
        Step::Indirect(inner) => match scope.walk(&inner.steps)? {
            Ok(index) => index,
            Err(_) => return miss(source, inner, scope),
        },
    };
    let between =
        |from: usize, to: usize| cpython::string(py, source.slice(path.bounds[from]..path.bounds[to]));
    let facts =
        (between(0, path.steps.len())?, between(0, failed)?, between(failed, failed + 1)?, key, holder);
    facts.tuple(py).map(Some)
}
