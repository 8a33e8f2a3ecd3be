//! The Python value of JSON text that is still coming. Each part is made once, however often it is shown.

use std::ops::Range;

use fastcoerce_core::json::stream::{Frame, Stream};
use fastcoerce_core::json::string::RawString;
use fastcoerce_core::json::{Limits, Problem};
use fastcoerce_core::schema::{Coercer, OpenRules};
use fastcoerce_core::text::{Text, Utf8};
use fastcoerce_core::value::pointer::Step;
use fastcoerce_core::value::{self};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};
use pyo3::{PyTraverseError, PyVisit};

use crate::cache::{to_python, value_at, with_snapshot};
use crate::convert::builder::unescaped_utf8;
use crate::cpython::{self, FfiResult};
use crate::errors::Class;

type Object<'py> = Bound<'py, PyAny>;

/// The value of a span of the text: the settled part of a container, or the start of a string.
struct Part<T> {
    span: Range<usize>,
    value: Py<T>,
}

/// What earlier snapshots of one stream have made.
#[derive(Default)]
pub struct Snapshots {
    /// For the containers that were open at the last snapshot. Callers only ever get copies of these.
    containers: Vec<(Part<PyAny>, OpenRules)>,
    string: Option<Part<PyString>>,
    /// What snapshots give once the value is whole.
    whole: Option<Py<PyAny>>,
}

impl Snapshots {
    /// The value so far, if it has started. With a `coercer`, its finished parts are converted.
    pub fn take<'py>(
        &mut self,
        py: Python<'py>,
        stream: &Stream,
        coercer: Option<Coercer<'_>>,
    ) -> PyResult<Option<Object<'py>>> {
        let (reader, frames) = (Parts { py, text: stream.text(), coercer }, stream.frames());
        if stream.has_value() {
            (self.containers, self.string) = (Vec::new(), None);
            let whole = self.whole.take().map_or_else(
                || reader.value(0, &OpenRules::default()).map(|(value, _)| value.unbind()),
                Ok,
            )?;
            return Ok(Some(self.whole.insert(whole).bind(py).clone()));
        }
        let still_open = self
            .containers
            .iter()
            .zip(frames)
            .take_while(|((part, _), frame)| part.span.start == frame.start);
        self.containers.truncate(still_open.count());
        for (depth, frame) in frames.iter().enumerate().skip(self.containers.len()) {
            let value = if frame.key.is_some() {
                cpython::dict(py)?.into_any()
            } else {
                cpython::list(py, &[])?.into_any()
            };
            let outer = self.containers.last().map(|(_, outer)| reader.last_place(outer, &frames[depth - 1]));
            let part = Part { span: frame.start..frame.start + 1, value: value.unbind() };
            self.containers.push((part, outer.transpose()?.unwrap_or_default()));
        }
        let mut inner = None;
        if let Some(body) = stream.open_string() {
            let place = self
                .containers
                .last()
                .zip(frames.last())
                .map(|((_, outer), frame)| reader.last_place(outer, frame));
            if coercer.zip(place.transpose()?).is_none_or(|(coercer, place)| coercer.keeps_text(&place)) {
                inner = Some(grown(py, &mut self.string, reader.text, body)?.into_any());
            }
        }
        for ((part, place), frame) in self.containers.iter_mut().zip(frames).rev() {
            reader.catch_up(part, place, frame)?;
            let copy = match part.value.bind(py).cast::<PyDict>() {
                Ok(dict) => cpython::dict_copy(dict)?.into_any(),
                Err(_) => cpython::list_copy(part.value.bind(py).cast()?)?.into_any(),
            };
            if let Some(inner) = inner {
                add(&copy, reader.last_key(frame)?, &inner)?;
            }
            inner = Some(copy);
        }
        Ok(inner)
    }

    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.containers.iter().try_for_each(|(part, _)| visit.call(&part.value))?;
        visit.call(&self.whole)
    }
}

/// Reads the parts of a text that a stream has checked.
#[derive(Clone, Copy)]
struct Parts<'a, 'py> {
    py: Python<'py>,
    text: Text<'a>,
    coercer: Option<Coercer<'a>>,
}

impl<'py> Parts<'_, 'py> {
    /// The value after `start`, converted for its `place`, and its end.
    fn value(self, start: usize, place: &OpenRules) -> PyResult<(Object<'py>, usize)> {
        let Some(coercer) = self.coercer else { return read(self.py, self.text, start) };
        Ok(with_snapshot(self.py, |snapshot| {
            let parsed = value::parse_at(snapshot.arena, self.text, start, Limits::NONE);
            let (node, end) = parsed.map_err(|error| refusal(self.py, &Problem::at(self.text, error)))?;
            let is_plain = !node.has_inexact_float();
            Ok((
                to_python(
                    snapshot,
                    if is_plain { coercer.converted(snapshot.arena, place, node) } else { node },
                )?,
                end,
            ))
        })?)
    }

    fn last_key(self, frame: &Frame) -> PyResult<Option<Object<'py>>> {
        frame
            .key
            .as_ref()
            .map(|body| read(self.py, self.text, body.start - 1).map(|(key, _)| key))
            .transpose()
    }

    /// The place of the child that `frame` has come to.
    fn last_place(self, outer: &OpenRules, frame: &Frame) -> PyResult<OpenRules> {
        let key = self.coercer.map(|_| self.last_key(frame)).transpose()?.flatten();
        self.place(outer, key.as_ref(), frame.count)
    }

    fn place(self, outer: &OpenRules, key: Option<&Object<'py>>, index: usize) -> PyResult<OpenRules> {
        let Some(coercer) = self.coercer else { return Ok(OpenRules::ANYWHERE) };
        let key = key.map(|key| cpython::text_of(key.as_borrowed())).transpose()?.flatten();
        Ok(coercer.below(outer, key.map_or(Step::Index(index), Step::Key)))
    }

    /// Adds the members or elements that have settled since the last time.
    fn catch_up(self, part: &mut Part<PyAny>, place: &OpenRules, frame: &Frame) -> PyResult<()> {
        let (Self { py, text, .. }, container) = (self, part.value.bind(self.py));
        let after = |byte, from: usize| {
            (from..text.len()).find(|&at| text.byte_at(at) == byte).map_or(from, |at| at + 1)
        };
        while part.span.end < frame.settled {
            let start = if part.span.len() == 1 { part.span.end } else { after(b',', part.span.end) };
            let (key, key_end) = frame.key.as_ref().map(|_| read(py, text, start)).transpose()?.unzip();
            let index = container.cast::<PyList>().map_or(0, PyListMethods::len);
            let (value, end) = self.value(
                key_end.map_or(start, |end| after(b':', end)),
                &self.place(place, key.as_ref(), index)?,
            )?;
            add(container, key, &value)?;
            part.span.end = end;
        }
        Ok(())
    }
}

pub fn refusal(py: Python<'_>, problem: &Problem) -> PyErr {
    Class::Error.exception(py, &format!("not JSON: {problem}"), &[])
}

/// The value after `start`, which the stream has checked, and its end.
pub fn read<'py>(py: Python<'py>, text: Text<'_>, start: usize) -> PyResult<(Object<'py>, usize)> {
    let built =
        value_at(py, text, start, Limits::NONE)?.map_err(|error| refusal(py, &Problem::at(text, error)))?;
    Ok((built.value, built.end))
}

fn add<'py>(container: &Object<'py>, key: Option<Object<'py>>, value: &Object<'py>) -> PyResult<()> {
    match key {
        Some(key) => Ok(cpython::dict_set(container.cast()?, key.as_unbound(), value.as_unbound())?),
        None => container.cast::<PyList>()?.append(value),
    }
}

/// The string whose `body` so far is this. Only what is new since `known` is decoded.
fn grown<'py>(
    py: Python<'py>,
    known: &mut Option<Part<PyString>>,
    text: Text<'_>,
    body: Range<usize>,
) -> FfiResult<Bound<'py, PyString>> {
    let earlier = known.take().filter(|part| part.span.start == body.start);
    let piece = text.slice(earlier.as_ref().map_or(body.start, |part| part.span.end)..body.end);
    let units: &[Utf8] = if let Text::Utf8(units) = piece { units } else { &[] };
    let mut string = unescaped_utf8(py, units, RawString::plain(0, units.len()))?;
    if let Some(earlier) = earlier {
        string = cpython::concatenate(earlier.value.bind(py), &string)?;
    }
    *known = Some(Part { span: body, value: string.clone().unbind() });
    Ok(string)
}
