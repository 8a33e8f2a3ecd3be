//! Python objects as a template's scope: mappings, lists, and the JSON text in their strings.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt, PyList, PyString};

use super::parse::Parser;
use super::to_text::write_value;
use crate::json::writer::Style;
use crate::json::{Limits, Unwritable};
use crate::python::cache;
use crate::python::convert::to_json::write_json;
use crate::python::cpython::interpreter::{excerpt, is_mapping, type_name};
use crate::python::cpython::into_py::IntoPy;
use crate::python::cpython::{self, ErrorSet, FfiResult, TryCast, calls};
use crate::python::errors::{Warning, WarningMode};
use crate::template::{self, Found, Key, Scope, Shape};
use crate::text::buffer::TextBuffer;
use crate::text::message::single_quoted;
use crate::text::{OwnedText, Text};

type Object<'py> = Bound<'py, PyAny>;
type Step = template::Step<Py<PyAny>>;

/// Where paths start.
#[derive(Clone, Copy)]
pub struct PyScope<'a, 'py> {
    pub context: &'a Object<'py>,
    /// Names that hide the context's.
    pub locals: &'a [(&'a Py<PyAny>, &'a Object<'py>)],
    pub parser: Parser<'a>,
}

impl<'a, 'py> PyScope<'a, 'py> {
    /// A scope of the context alone, which logs its warnings.
    #[inline(always)]
    pub fn new(context: &'a Object<'py>, max_size: usize) -> Self {
        Self { context, locals: &[], parser: Parser::new(max_size) }
    }

    #[inline(always)]
    fn py(&self) -> Python<'py> {
        self.context.py()
    }

    #[inline(always)]
    fn local(&self, root: Option<&Step>) -> FfiResult<Option<&'a Object<'py>>> {
        let Some(Step::Field(root)) = root else { return Ok(None) };
        for &(name, value) in self.locals {
            if name.is(root) || self.text(name)? == self.text(root)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    /// The rest of a path that has left plain dicts.
    #[inline(never)]
    fn walk_on(
        &self,
        mut current: Object<'py>,
        steps: &[Step],
        mut at: usize,
    ) -> FfiResult<Result<Object<'py>, usize>> {
        while let Some(step) = steps.get(at) {
            let next = match current.as_a::<PyString>() {
                Some(string) => self.walk_text(string, steps, &mut at)?,
                None => self.child(&current, step)?.inspect(|_| at += 1),
            };
            let Some(next) = next else { return Ok(Err(at)) };
            current = next;
        }
        Ok(Ok(current))
    }

    /// One step into anything but a string.
    fn child(&self, parent: &Object<'py>, step: &Step) -> FfiResult<Option<Object<'py>>> {
        if let Step::Field(name) = step {
            if let Some(dict) = parent.as_exactly::<PyDict>() {
                return cpython::dict_get(dict, name);
            }
            // Asking first leaves a `defaultdict` unchanged.
            let has = is_mapping(parent)? && calls::contains(parent, name.bind(self.py()))?;
            return has.then(|| calls::item(parent, name.bind(self.py()))).transpose();
        }
        let len = || parent.as_a::<PyList>().map_or(0, PyListMethods::len);
        let Some(index) = self.index(step, len)? else { return Ok(None) };
        if let Some(list) = parent.as_exactly::<PyList>() {
            return Ok(cpython::list_item(list, index));
        }
        (parent.is_instance_of::<PyList>() && index < calls::len(parent)?)
            .then(|| calls::item(parent, &index.into_py(self.py())?))
            .transpose()
    }

    fn walk_text(
        &self,
        string: &Bound<'py, PyString>,
        steps: &[Step],
        at: &mut usize,
    ) -> FfiResult<Option<Object<'py>>> {
        let Some(reader) = self.parser.reader(string)? else {
            // A bad index is reported wherever the walk reaches it.
            return self.index(&steps[*at], || 0).map(|_| None);
        };
        let reader = reader.bind(self.py())?;
        self.walk_tape(&reader, steps, at)?.map(|token| reader.value(token)).transpose()
    }
}

impl<'py> Scope for PyScope<'_, 'py> {
    type Constant = Py<PyAny>;
    type Value = Object<'py>;
    type Error = ErrorSet;

    #[inline(always)]
    fn text<'a>(&'a self, constant: &'a Py<PyAny>) -> FfiResult<Text<'a>> {
        Ok(cpython::text_of(constant.bind_borrowed(self.py()))?.unwrap_or(Text::Latin1(&[])))
    }

    #[inline(always)]
    fn scalar(&self, constant: &Py<PyAny>) -> FfiResult<Object<'py>> {
        Ok(constant.bind(self.py()).clone())
    }

    fn empty(&self, is_object: bool) -> FfiResult<Object<'py>> {
        Ok(if is_object {
            cpython::dict(self.py())?.into_any()
        } else {
            cpython::list(self.py(), &[])?.into_any()
        })
    }

    #[inline(always)]
    fn string(&self, write: impl FnOnce(&mut TextBuffer) -> FfiResult<()>) -> FfiResult<Object<'py>> {
        cache::with_buffer(
            self.py(),
            #[inline(always)]
            |out| write(out).and_then(|()| out.text().into_py(self.py())),
        )
    }

    #[inline(always)]
    fn walk(&self, steps: &[Step]) -> FfiResult<Result<Object<'py>, usize>> {
        // The start is only borrowed, since many threads may have it.
        let (start, at) = self.local(steps.first())?.map_or((self.context, 0), |local| (local, 1));
        let (Some(Step::Field(name)), Some(dict)) = (steps.get(at), start.as_exactly::<PyDict>()) else {
            return self.walk_on(start.clone(), steps, at);
        };
        let Some(mut current) = cpython::dict_get(dict, name)? else { return Ok(Err(at)) };
        let mut at = at + 1;
        while let (Some(Step::Field(name)), Some(dict)) = (steps.get(at), current.as_exactly::<PyDict>()) {
            let Some(next) = cpython::dict_get(dict, name)? else { return Ok(Err(at)) };
            (current, at) = (next, at + 1);
        }
        if at == steps.len() { Ok(Ok(current)) } else { self.walk_on(current, steps, at) }
    }

    fn as_index(&self, value: &Object<'py>) -> FfiResult<Option<usize>> {
        match value.as_a::<PyInt>().filter(|_| !value.is_instance_of::<PyBool>()) {
            Some(index) => Ok(cpython::integer_value(index).and_then(|index| index.try_into().ok())),
            // Under `??` nothing else would show the mistake.
            None => self
                .parser
                .warnings
                .warn(self.py(), &Warning::BadIndex { type_name: type_name(value)? })
                .map(|()| None),
        }
    }

    #[inline]
    fn shape<'a>(&self, value: &'a Object<'py>) -> FfiResult<Shape<'a>> {
        Ok(match value.as_a::<PyString>() {
            Some(string) => Shape::Text(cpython::text(string)?),
            None if value.is_instance_of::<PyDict>() || cpython::is_frozen_dict(value) => Shape::Dict,
            None if value.is_instance_of::<PyList>() => Shape::List,
            None => Shape::Other,
        })
    }

    #[inline(always)]
    fn parse_container(&self, value: &Object<'py>) -> FfiResult<Option<Object<'py>>> {
        value.as_a::<PyString>().map_or(Ok(None), |string| self.parser.container(string))
    }

    #[inline(always)]
    fn write_text(&self, out: &mut TextBuffer, value: &Object<'py>) -> FfiResult<()> {
        write_value(out, value)
    }

    fn write_json(
        &self,
        out: &mut TextBuffer,
        value: &Object<'py>,
        style: Style,
    ) -> FfiResult<Result<(), Unwritable>> {
        write_json(out, value, style)
    }

    fn describe(&self, value: &Object<'py>) -> FfiResult<Found> {
        let key = |key: Object<'py>| {
            Ok(match self.shape(&key)? {
                Shape::Text(text) => Key::Text(OwnedText::new(text)),
                _ => Key::Other(excerpt(&key)?),
            })
        };
        Ok(match self.shape(value)? {
            Shape::Text(text) => Found::Text(single_quoted(text)),
            Shape::List => Found::List(calls::len(value)?),
            _ if value.is_none() => Found::Null,
            _ if is_mapping(value)? => {
                Found::Dict(calls::list(value)?.iter().map(key).collect::<FfiResult<_>>()?)
            }
            _ if value.is_instance_of::<PyInt>() && !value.is_instance_of::<PyBool>() => {
                Found::Integer(excerpt(value)?)
            }
            _ => Found::Other { type_name: type_name(value)?, excerpt: excerpt(value)? },
        })
    }

    fn local_names(&self) -> FfiResult<Vec<OwnedText>> {
        self.locals.iter().map(|(name, _)| self.text(name).map(OwnedText::new)).collect()
    }

    fn limits(&self, text: Text<'_>) -> FfiResult<Limits> {
        self.parser.limits(self.py(), text)
    }

    fn silenced(&self) -> Self {
        Self { parser: Parser { warnings: WarningMode::Silent, ..self.parser }, ..*self }
    }
}
