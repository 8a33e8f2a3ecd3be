//! The items of a batch.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString};
use pyo3::{PyTraverseError, PyVisit};

use super::max_size::MaxSize;
use crate::json::Problem;
use crate::json::guard::{Outline, outline};
use crate::python::cache::whole_value;
use crate::python::cpython::interpreter::{ThisPython, limits_for};
use crate::python::cpython::interrupts::InterruptCheck;
use crate::python::cpython::into_py::IntoPy;
use crate::python::cpython::{self, FfiResult, TryCast, calls};
use crate::python::eval::{PyScope, render_all};
use crate::template::{self, Declared, Language, Mode, Place, Reason};
use crate::text::{Text, skip_while};
use crate::with_units;

/// Return the list that a template or an inline list gives, parsing text if it is a JSON array.
///
/// With `lines`, text is read as JSON Lines instead. Raises `TemplateError`, with the reason, for anything else.
#[pyfunction]
#[pyo3(
    signature = (items, context, *, lines = false, max_size = MaxSize::DEFAULT),
    text_signature = "(items, context, *, lines=False, max_size=10485760)"
)]
pub fn batch_items<'py>(
    items: &Bound<'py, PyAny>,
    context: &Bound<'py, PyAny>,
    lines: bool,
    max_size: MaxSize,
) -> PyResult<Bound<'py, PyList>> {
    Ok(Items::of_template(items, &PyScope::new(context, max_size.get()?), lines)?.into_list(items.py())?)
}

/// The items of a batch, one at a time.
pub(super) enum Items {
    List {
        list: Py<PyList>,
        next: usize,
    },
    Iterator(Py<PyAny>),
    /// JSON Lines, as one text or as an iterator of lines.
    Lines {
        text: Py<PyString>,
        at: usize,
        more: Option<Py<PyAny>>,
        line: usize,
        max_size: usize,
    },
}

impl Items {
    /// Those of any iterable, which with `lines` gives lines of JSON.
    pub fn of_data(items: &Bound<'_, PyAny>, lines: bool, max_size: usize) -> FfiResult<Self> {
        let iterator = calls::iter(items)?.unbind();
        if !lines {
            return Ok(Self::Iterator(iterator));
        }
        let text = cpython::string(items.py(), "".into())?.unbind();
        Ok(Self::Lines { text, at: 1, more: Some(iterator), line: 0, max_size })
    }

    /// Those that a template or an inline list gives.
    pub fn of_template<'py>(
        items: &Bound<'py, PyAny>,
        scope: &PyScope<'_, 'py>,
        lines: bool,
    ) -> FfiResult<Self> {
        let py = items.py();
        // Stripped, so that a template with white space around it still stands alone.
        let template = items
            .as_a::<PyString>()
            .map(cpython::text)
            .transpose()?
            .map(|text| text.slice(text.stripped_span()));
        let (source, mode) = match template {
            Some(template) => (template.into_py(py)?, Mode::Raw),
            None => (items.clone(), Mode::AutoParse),
        };
        let value = render_all(&source, scope, Language::Extended, &mode, &mut |template, part| {
            Err(Place::ITEMS.error(template.explain(scope, part)?).into())
        })?;
        if let Some(text) = value.as_a::<PyString>().filter(|_| lines) {
            return Ok(Self::Lines {
                text: text.clone().unbind(),
                at: 0,
                more: None,
                line: 0,
                max_size: scope.parser.max_size,
            });
        }
        if let Some(list) = Declared::List.parse(scope, &value)?.as_ref().unwrap_or(&value).as_a::<PyList>() {
            return Ok(Self::List { list: cpython::list_copy(list)?.unbind(), next: 0 });
        }
        let is_lone =
            template.is_some_and(|text| template::is_lone(text, Language::Extended, &ThisPython(py)));
        Err(Place::ITEMS.error(Declared::List.refusal(scope, &value, template, is_lone)?).into())
    }

    /// The next item. After a line that is not JSON, it goes on with the line after.
    pub fn next<'py>(&mut self, py: Python<'py>) -> FfiResult<Option<Bound<'py, PyAny>>> {
        let (text, at, more, line, max_size) = match self {
            Self::List { list, next } => {
                return Ok(cpython::list_item(list.bind(py), *next).inspect(|_| *next += 1));
            }
            Self::Iterator(iterator) => return calls::next(iterator.bind(py)),
            Self::Lines { text, at, more, line, max_size } => (text, at, more, line, *max_size),
        };
        let mut interrupts = InterruptCheck::default();
        loop {
            interrupts.step(py)?;
            if *at >= cpython::text(text.bind(py))?.len() {
                let Some(next) = more.as_ref().map(|it| calls::next(it.bind(py))).transpose()?.flatten()
                else {
                    return Ok(None);
                };
                (*text, *at) = (decoded(&next)?.unbind(), 0);
            }
            let rest = cpython::text(text.bind(py)).map(|all| all.slice(*at..all.len()))?;
            let own = rest.slice(0..with_units!(rest, |units| skip_while(units, 0, |code| code != 0x0A)));
            (*at, *line) = (*at + own.len() + 1, *line + 1);
            if !own.content().is_empty() {
                return parse_line(py, own.content(), *line, max_size).map(Some);
            }
        }
    }

    /// A new list of all of them.
    pub fn into_list(mut self, py: Python<'_>) -> FfiResult<Bound<'_, PyList>> {
        if let Self::List { list, .. } = self {
            return Ok(list.into_bound(py));
        }
        let (list, mut interrupts) = (cpython::list(py, &[])?, InterruptCheck::default());
        while let Some(item) = self.next(py)? {
            interrupts.step(py)?;
            list.append(item)?;
        }
        Ok(list)
    }

    /// Shows the collector what it holds.
    pub fn traverse(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        match self {
            Self::List { list, .. } => visit.call(list),
            Self::Iterator(iterator) => visit.call(iterator),
            Self::Lines { more, .. } => visit.call(more),
        }
    }
}

/// A line that a file object gave, as text.
fn decoded<'py>(line: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyString>> {
    let line =
        if line.is_instance_of::<PyBytes>() { calls::method(line, "decode", ())? } else { line.clone() };
    line.cast_into().map_err(|_| PyTypeError::new_err("with lines=True, each item must be a line of text"))
}

fn parse_line<'py>(
    py: Python<'py>,
    text: Text<'_>,
    line: usize,
    max_size: usize,
) -> FfiResult<Bound<'py, PyAny>> {
    let limits = limits_for(py, text.len(), max_size)?;
    let may_parse = text.len() <= max_size && outline(text) != Outline::NotJson;
    may_parse.then(|| whole_value(py, text, limits)).transpose()?.flatten().ok_or_else(|| {
        let problem = Problem::of(text, limits).unwrap_or(Problem::Blank);
        Place::ITEMS.error(Reason::BadLine { line, problem }).into()
    })
}
