//! The items of a batch. They are data: none is ever read as a template.

use fastcoerce_core::json::tape::TokenId;
use fastcoerce_core::json::writer::Style;
use fastcoerce_core::json::{ErrorKind, Problem};
use fastcoerce_core::template::{self, Cause, Language, Mode, Place, Purpose, Scope, TapeReader, Template};
use fastcoerce_core::text::Text;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString};
use pyo3::{PyTraverseError, PyVisit};

use crate::cache::documents::PathReader;
use crate::cpython::interpreter::ThisPython;
use crate::cpython::interrupts::InterruptCheck;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, FfiResult, TryCast, calls};
use crate::eval::filters::Filters;
use crate::eval::{PyScope, Value};

enum Source<'py> {
    List(Value<'py>),
    Lines(Bound<'py, PyString>),
}

fn find<'py>(
    items: &Bound<'py, PyAny>,
    scope: &PyScope<'_, 'py>,
    lines: bool,
    filters: &Filters,
) -> FfiResult<Source<'py>> {
    let python = ThisPython::new(items.py());
    let stripped = cpython::text_of(items.as_borrowed())?.map(|text| text.slice(text.stripped_span()));
    let (mut value, mut template) = (Value::Object(items.clone()), None);
    if let Some(source) = stripped.filter(|&text| template::is_items_template(text, &python)) {
        let (own, compiler) = (source.into_py(items.py())?.unbind(), filters.compiler(items.py()));
        let resolver =
            template.insert(Template::new(own, source, (Language::Extended, Purpose::Text), &compiler)?);
        resolver.check(source, &compiler).map_err(|reason| Place::ITEMS.error(*reason))?;
        value = resolver.resolve(scope, &Mode::Raw, Place::ITEMS)?;
    }
    match value.as_string().filter(|_| lines) {
        Some(text) => Ok(Source::Lines(text.clone())),
        None => template::item_list(scope, value, template.as_ref()).map(Source::List),
    }
}

/// The items of a batch, one at a time.
pub enum Items {
    Iterator(Py<PyAny>),
    /// Each is let go once it is used, so that the collector does not walk it beside its result.
    Objects(std::vec::IntoIter<Py<PyAny>>),
    /// The elements of an array in JSON text, of which only what paths lead to is built.
    Elements(PathReader, std::vec::IntoIter<TokenId>),
    Lines(Lines),
}

/// JSON Lines, as one text or as an iterator of lines.
pub struct Lines {
    text: Py<PyString>,
    at: usize,
    more: Option<Py<PyAny>>,
    number: usize,
}

impl Items {
    /// Those of any iterable, which with `lines` gives lines of JSON.
    pub fn of_iterable(items: &Bound<'_, PyAny>, lines: bool) -> FfiResult<Self> {
        let iterator = calls::iter(items)?.unbind();
        if !lines {
            return Ok(Self::Iterator(iterator));
        }
        let text = cpython::string(items.py(), "".into())?.unbind();
        Ok(Self::Lines(Lines { text, at: 1, more: Some(iterator), number: 0 }))
    }

    fn of_text(text: Bound<'_, PyString>) -> Self {
        Self::Lines(Lines { text: text.unbind(), at: 0, more: None, number: 0 })
    }

    /// Those of `batch_items`, all at once.
    pub fn list<'py>(
        items: &Bound<'py, PyAny>,
        scope: &PyScope<'_, 'py>,
        lines: bool,
    ) -> FfiResult<Bound<'py, PyAny>> {
        Ok(match find(items, scope, lines, &Filters::default())? {
            Source::List(list) => calls::list(&list.into_object(items.py())?)?,
            Source::Lines(text) => {
                Self::of_text(text).filter_map(scope, |item| item.into_object(items.py()).map(Some))?
            }
        }
        .into_any())
    }

    /// The same, one at a time.
    pub fn new<'py>(
        items: &Bound<'py, PyAny>,
        scope: &PyScope<'_, 'py>,
        lines: bool,
        filters: &Filters,
    ) -> FfiResult<Self> {
        let py = items.py();
        Ok(match find(items, scope, lines, filters)? {
            Source::Lines(text) => Self::of_text(text),
            // Building the whole list is quicker than reading each path from its text.
            Source::List(Value::Unbuilt(list)) if list.reader.bind(py)?.would_lose_digits(list.token) => {
                let elements: Vec<_> = list.reader.bind(py)?.parts().1.elements(list.token).collect();
                Self::Elements(list.reader, elements.into_iter())
            }
            // As text again, its numbers keep their digits.
            Source::List(list @ Value::List(_))
                if scope.children(&list)?.iter().any(|(_, item)| !matches!(item, Value::Object(_))) =>
            {
                let json = scope.to_json(&list, Style::FILE)?.unwrap_or(list);
                return Self::new(&json.into_object(py)?, scope, false, filters);
            }
            // A copy, so that no later change to the list shows.
            Source::List(list) => Self::Objects(
                calls::list(&list.into_object(py)?)?
                    .iter()
                    .map(Bound::unbind)
                    .collect::<Vec<_>>()
                    .into_iter(),
            ),
        })
    }

    /// The next item. After a line that is not JSON, it goes on with the line after.
    pub fn next<'py>(&mut self, scope: &PyScope<'_, 'py>) -> FfiResult<Option<Value<'py>>> {
        match self {
            Self::Iterator(iterator) => Ok(calls::next(iterator.bind(scope.py()))?.map(Value::Object)),
            Self::Elements(reader, elements) => {
                elements.next().map(|element| Value::of_token(scope.py(), reader, element)).transpose()
            }
            Self::Objects(objects) => {
                Ok(objects.next().map(|object| Value::Object(object.into_bound(scope.py()))))
            }
            Self::Lines(lines) => lines.next(scope),
        }
    }

    /// A list of what `work` makes of each, where that is anything.
    pub fn filter_map<'py>(
        mut self,
        scope: &PyScope<'_, 'py>,
        mut work: impl FnMut(Value<'py>) -> FfiResult<Option<Bound<'py, PyAny>>>,
    ) -> FfiResult<Bound<'py, PyList>> {
        let (list, mut interrupts) = (cpython::list(scope.py(), &[])?, InterruptCheck::default());
        while let Some(item) = self.next(scope)? {
            interrupts.step(scope.py())?;
            work(item)?.map(|made| list.append(made)).transpose()?;
        }
        Ok(list)
    }

    /// Shows the collector what it holds.
    pub fn traverse(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        match self {
            Self::Iterator(iterator) => visit.call(iterator),
            Self::Objects(objects) => objects.as_slice().iter().try_for_each(|object| visit.call(object)),
            Self::Elements(..) => Ok(()),
            Self::Lines(lines) => visit.call(&lines.more),
        }
    }
}

impl Lines {
    fn next<'py>(&mut self, scope: &PyScope<'_, 'py>) -> FfiResult<Option<Value<'py>>> {
        let (py, mut interrupts) = (scope.py(), InterruptCheck::default());
        loop {
            interrupts.step(py)?;
            if self.at >= cpython::text(self.text.bind(py))?.len() {
                let Some(next) =
                    self.more.as_ref().map(|more| calls::next(more.bind(py))).transpose()?.flatten()
                else {
                    return Ok(None);
                };
                (self.text, self.at) = (self.decoded(&next)?.unbind(), 0);
            }
            let rest = cpython::text(self.text.bind(py)).map(|all| all.slice(self.at..all.len()))?;
            let line = rest.slice(0..rest.line_end(0));
            (self.at, self.number) = (self.at + line.len() + 1, self.number + 1);
            if !line.content().is_empty() {
                return self.parse(scope, line.content()).map(Some);
            }
        }
    }

    /// A line that a file object gave, as text.
    fn decoded<'py>(&mut self, line: &Bound<'py, PyAny>) -> FfiResult<Bound<'py, PyString>> {
        let Some(bytes) = line.as_a::<PyBytes>().map(PyBytesMethods::as_bytes) else {
            let refusal =
                |_| PyTypeError::new_err("with lines=True, each item must be a line of text").into();
            return line.clone().cast_into().map_err(refusal);
        };
        match std::str::from_utf8(bytes) {
            Ok(text) => cpython::string(line.py(), text.into()),
            Err(error) => {
                self.number += 1;
                let valid = Text::from_utf8(&bytes[..error.valid_up_to()]);
                Err(self.refusal(Problem::at(valid, ErrorKind::NotUtf8.at(valid.len()))).into())
            }
        }
    }

    fn parse<'py>(&self, scope: &PyScope<'_, 'py>, line: Text<'_>) -> FfiResult<Value<'py>> {
        if let Some(item) = scope.silenced().parse(&Value::Object(line.into_py(scope.py())?))? {
            return Ok(item);
        }
        Err(self.refusal(Problem::of(line, scope.limits(line)?).unwrap_or(Problem::Blank)).into())
    }

    fn refusal(&self, problem: Problem) -> template::Error {
        Place::ITEMS.error(Cause::BadLine { line: self.number, problem: problem.without_excerpt() })
    }
}
