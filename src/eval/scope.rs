//! Python objects as a template's scope: mappings, lists, records, and the JSON text in their strings.

use std::rc::Rc;

use fastcoerce_core::json::guard::{opens_container, starts_like_json};
use fastcoerce_core::json::tape::{ROOT, TokenId};
use fastcoerce_core::json::writer::{Style, Writer};
use fastcoerce_core::json::{Limits, Problem, WriteError};
use fastcoerce_core::schema::{Coercer, CoercionError};
use fastcoerce_core::template::{
    self, Child, Comparison, DeclaredSchema, Found, Key, Number, Rules, Scope, Shape, Stop, TapeReader,
    ValueError,
};
use fastcoerce_core::text::buffer::TextBuffer;
use fastcoerce_core::text::{OwnedText, Text};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use super::parse::JsonGuard;
use super::to_text::write_value;
use super::value::{Unbuilt, Value};
use super::{filters, foreign, records};
use crate::cache::documents::PathReader;
use crate::cache::{self, with_snapshot};
use crate::convert::to_json::write_json;
use crate::cpython::interpreter::{excerpt, is_mapping, type_name};
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, ErrorSet, FfiResult, TryCast, calls};
use crate::errors::{Warning, WarningMode};

type Object<'py> = Bound<'py, PyAny>;
type Step = template::Step<Py<PyAny>>;
type Walked<'py> = FfiResult<Result<Value<'py>, Stop>>;

/// Where paths start.
#[derive(Clone, Copy)]
pub struct PyScope<'a, 'py> {
    pub context: &'a Object<'py>,
    /// Names that hide the context's.
    pub locals: &'a [(&'a Py<PyAny>, &'a Value<'py>)],
    pub parser: JsonGuard<'a>,
    pub rules: Rules,
    /// The engine's own, by name.
    pub filters: Option<&'a Py<PyDict>>,
    /// The value that a condition is testing. The context is its fields.
    pub subject: Option<&'a Object<'py>>,
}

impl<'a, 'py> PyScope<'a, 'py> {
    /// A scope of the context alone, which logs its warnings.
    pub fn new(context: &'a Object<'py>, max_size: usize, rules: Rules) -> Self {
        Self { context, locals: &[], parser: JsonGuard::new(max_size), rules, filters: None, subject: None }
    }

    pub fn py(&self) -> Python<'py> {
        self.context.py()
    }

    #[inline(always)]
    fn local(&self, root: Option<&Step>) -> FfiResult<Option<&'a Value<'py>>> {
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
    fn walk_on(&self, mut current: Value<'py>, steps: &[Step], mut at: usize) -> Walked<'py> {
        while let Some(step) = steps.get(at) {
            let next = match &current {
                Value::Float(_) => None,
                Value::List(list) => self
                    .index(step, || list.len())?
                    .and_then(|index| list.get(index))
                    .cloned()
                    .inspect(|_| at += 1),
                Value::Unbuilt(unbuilt) => self.walk_json(&unbuilt.reader, unbuilt.token, steps, &mut at)?,
                Value::Object(object) if object.is_instance_of::<PyString>() => {
                    let string = object.cast::<PyString>().map_err(PyErr::from)?;
                    let Some(reader) = self.parser.reader(string)? else {
                        // A bad index is reported wherever the walk reaches it.
                        self.index(step, || 0)?;
                        return Ok(Err(Stop { at, is_unreadable: starts_like_json(cpython::text(string)?) }));
                    };
                    self.walk_json(&reader, ROOT, steps, &mut at)?
                }
                Value::Object(object) => self.child(object, step)?.map(Value::Object).inspect(|_| at += 1),
            };
            let Some(next) = next else {
                return Ok(Err(Stop { at, is_unreadable: matches!(self.shape(&current)?, Shape::Bytes) }));
            };
            current = next;
        }
        Ok(Ok(current))
    }

    fn member(&self, parent: &Object<'py>, name: &Object<'py>) -> FfiResult<Option<Object<'py>>> {
        if let Some(dict) = parent.as_exactly::<PyDict>() {
            return cpython::dict_get(dict, name.as_unbound());
        }
        if is_mapping(parent)? {
            // Asking first leaves a `defaultdict` unchanged.
            return calls::contains(parent, name)?.then(|| calls::item(parent, name)).transpose();
        }
        if self.rules == Rules::Steps && !parent.is_none() { records::field(parent, name) } else { Ok(None) }
    }

    /// One step into anything but a string.
    fn child(&self, parent: &Object<'py>, step: &Step) -> FfiResult<Option<Object<'py>>> {
        let reads_more = self.rules == Rules::Steps;
        match step {
            Step::Field(name) => return self.member(parent, name.bind(self.py())),
            Step::Computed { may_be_key: true, .. }
                if !parent.is_instance_of::<PyList>() && !parent.is_instance_of::<PyTuple>() =>
            {
                return self
                    .with_key(step, |key, _| self.member(parent, &key.clone().into_object(self.py())?));
            }
            _ => {}
        }
        let tuple = parent.as_a::<PyTuple>().filter(|_| reads_more);
        let len = || {
            parent.as_a::<PyList>().map(PyListMethods::len).or(tuple.map(PyTupleMethods::len)).unwrap_or(0)
        };
        let Some(index) = self.index(step, len)? else { return Ok(None) };
        if let Some(list) = parent.as_exactly::<PyList>() {
            return Ok(cpython::list_item(list, index));
        }
        ((parent.is_instance_of::<PyList>() || tuple.is_some()) && index < calls::len(parent)?)
            .then(|| calls::item(parent, &index.into_py(self.py())?))
            .transpose()
    }

    fn walk_json(
        &self,
        reader: &PathReader,
        from: TokenId,
        steps: &[Step],
        at: &mut usize,
    ) -> FfiResult<Option<Value<'py>>> {
        let bound = reader.bind(self.py())?;
        let Some(token) = self.walk_tape(&bound, from, steps, at)? else { return Ok(None) };
        if self.rules == Rules::Steps && bound.may_lose_digits(token) {
            return Ok(Some(Value::unbuilt(reader.clone(), token)));
        }
        bound.value(token).map(|object| Some(Value::Object(object)))
    }
}

impl<'py> Scope for PyScope<'_, 'py> {
    type Constant = Py<PyAny>;
    type Value = Value<'py>;
    type Error = ErrorSet;

    fn rules(&self) -> Rules {
        self.rules
    }

    fn text<'a>(&'a self, constant: &'a Py<PyAny>) -> FfiResult<Text<'a>> {
        Ok(cpython::text_of(constant.bind_borrowed(self.py()))?.unwrap_or(Text::Latin1(&[])))
    }

    fn scalar(&self, constant: &Py<PyAny>) -> FfiResult<Value<'py>> {
        let constant = constant.bind(self.py());
        let Some(pair) = constant.as_exactly::<PyTuple>() else { return Ok(Value::Object(constant.clone())) };
        Ok(match self.rules {
            Rules::Reference => Value::Object(pair.get_item(0)?),
            Rules::Steps => Value::Float(calls::str(&pair.get_item(1)?)?),
        })
    }

    fn container(&self, is_dict: bool, children: Vec<Child<Value<'py>>>) -> FfiResult<Value<'py>> {
        let py = self.py();
        if !is_dict {
            let elements = children.into_iter().map(|(_, element)| element.into_object(py));
            return elements.collect::<FfiResult<Vec<_>>>()?.into_py(py).map(Value::Object);
        }
        let dict = cpython::dict(py)?;
        for (key, value) in children {
            let key = key.map(|key| key.into_object(py)).transpose()?.into_py(py)?;
            calls::set_item(&dict, &key, &value.into_object(py)?)?;
        }
        Ok(Value::Object(dict.into_any()))
    }

    fn string(&self, write: impl FnOnce(&mut TextBuffer) -> FfiResult<()>) -> FfiResult<Value<'py>> {
        let string = cache::with_buffer(
            self.py(),
            #[inline(always)]
            |out| write(out).and_then(|()| out.text().into_py(self.py())),
        );
        string.map(Value::Object)
    }

    #[inline(always)]
    fn walk(&self, steps: &[Step]) -> Walked<'py> {
        // The start is only borrowed, since many threads may have it.
        let (start, at) = match self.local(steps.first())? {
            None => (self.context, 0),
            Some(Value::Object(local)) => (local, 1),
            Some(local) => return self.walk_on(local.clone(), steps, 1),
        };
        let (Some(Step::Field(name)), Some(dict)) = (steps.get(at), start.as_exactly::<PyDict>()) else {
            return self.walk_on(Value::Object(start.clone()), steps, at);
        };
        let Some(mut current) = cpython::dict_get(dict, name)? else { return Ok(Err(Stop::absent(at))) };
        let mut at = at + 1;
        while let (Some(Step::Field(name)), Some(dict)) = (steps.get(at), current.as_exactly::<PyDict>()) {
            let Some(next) = cpython::dict_get(dict, name)? else { return Ok(Err(Stop::absent(at))) };
            (current, at) = (next, at + 1);
        }
        if at == steps.len() {
            Ok(Ok(Value::Object(current)))
        } else {
            self.walk_on(Value::Object(current), steps, at)
        }
    }

    fn walk_from(&self, start: Value<'py>, steps: &[Step], at: usize) -> Walked<'py> {
        self.walk_on(start, steps, at)
    }

    fn list(&self, elements: Vec<Value<'py>>) -> FfiResult<Value<'py>> {
        Ok(Value::List(Rc::new(elements)))
    }

    fn boolean(&self, flag: bool) -> FfiResult<Value<'py>> {
        flag.into_py(self.py()).map(Value::Object)
    }

    fn integer(&self, count: usize) -> FfiResult<Value<'py>> {
        count.into_py(self.py()).map(Value::Object)
    }

    fn length(&self, value: &Value<'py>) -> FfiResult<Option<usize>> {
        match (value, self.shape(value)?) {
            (Value::Object(object), _) => foreign::if_answered(self.py(), calls::len(object)),
            (Value::List(list), _) => Ok(Some(list.len())),
            (Value::Unbuilt(list), Shape::List) => {
                Ok(Some(list.reader.bind(self.py())?.element_count(list.token)))
            }
            // Its text may have a key twice.
            (_, Shape::Dict) => calls::len(&value.clone().into_object(self.py())?).map(Some),
            _ => Ok(None),
        }
    }

    fn has_key(&self, dict: &Value<'py>, key: &Value<'py>) -> FfiResult<bool> {
        match (dict, self.shape(key)?) {
            (Value::Object(dict), _) => calls::contains(dict, &key.clone().into_object(self.py())?),
            (Value::Unbuilt(dict), Shape::Text(key)) => {
                Ok(dict.reader.bind(self.py())?.member(dict.token, key).is_some())
            }
            _ => Ok(false),
        }
    }

    #[inline(always)]
    fn number(&self, value: &Value<'py>) -> FfiResult<Option<Number>> {
        let literal = match value {
            Value::Object(object) => {
                return match (
                    object.as_a::<PyInt>().and_then(cpython::integer_value),
                    object.as_a::<PyFloat>(),
                ) {
                    (Some(integer), _) => Ok(Some(Number::Integer(integer))),
                    (_, Some(float)) => Ok(Some(Number::Float(float.value()))),
                    _ => foreign::number(object),
                };
            }
            Value::List(_) => return Ok(None),
            Value::Float(literal) => cpython::text(literal)?.content(),
            Value::Unbuilt(unbuilt) => {
                let rest = unbuilt.reader.bind(self.py())?.text_from(unbuilt.token);
                rest.slice(
                    0..(0..rest.len())
                        .take_while(|&at| b"0123456789+-.eE".contains(&rest.byte_at(at)))
                        .count(),
                )
            }
        };
        Ok(Number::parse(&literal.to_utf8()))
    }

    fn is_same(&self, left: &Value<'py>, right: &Value<'py>) -> bool {
        matches!((left, right), (Value::Object(left), Value::Object(right)) if left.is(right))
    }

    fn call(&self, name: Text<'_>, arguments: Vec<Value<'py>>) -> FfiResult<Result<Value<'py>, ValueError>> {
        Ok(filters::call(self.filters, name, &self.list(arguments)?.into_object(self.py())?)?
            .map(Value::Object))
    }

    fn subject(&self) -> Option<(Value<'py>, Value<'py>)> {
        self.subject.map(|subject| (Value::Object(subject.clone()), Value::Object(self.context.clone())))
    }

    fn ask(&self, left: &Value<'py>, other: Option<(Comparison, &Value<'py>)>) -> FfiResult<Option<bool>> {
        let object = |value: &Value<'py>| value.clone().into_object(self.py());
        foreign::ask(
            &object(left)?,
            other.map(|(comparison, right)| object(right).map(|right| (comparison, right))).transpose()?,
        )
    }

    fn as_index(&self, value: &Value<'py>) -> FfiResult<Option<usize>> {
        let Value::Object(value) = value else { return Ok(None) };
        match value.as_a::<PyInt>().filter(|_| !value.is_instance_of::<PyBool>()) {
            Some(index) => Ok(cpython::integer_value(index).and_then(|index| index.try_into().ok())),
            None if self.rules == Rules::Steps => Ok(None),
            // Under `??` nothing else would show the mistake.
            None => self
                .parser
                .warnings
                .warn(self.py(), &Warning::BadIndex { type_name: type_name(value)? })
                .map(|()| None),
        }
    }

    fn shape<'a>(&self, value: &'a Value<'py>) -> FfiResult<Shape<'a>> {
        let value = match value {
            Value::Object(object) => object,
            Value::Float(_) => return Ok(Shape::Float),
            Value::List(_) => return Ok(Shape::List),
            Value::Unbuilt(unbuilt) => {
                return Ok(match unbuilt.reader.bind(self.py())?.text_from(unbuilt.token).byte_at(0) {
                    b'{' => Shape::Dict,
                    b'[' => Shape::List,
                    _ => Shape::Float,
                });
            }
        };
        Ok(match value.as_a::<PyString>() {
            Some(string) => Shape::Text(cpython::text(string)?),
            None if value.is_none() => Shape::Null,
            None if value.is_instance_of::<PyBool>() => Shape::Boolean,
            None if value.is_instance_of::<PyInt>() => Shape::Integer,
            None if value.is_instance_of::<PyDict>() || cpython::is_frozen_dict(value) => Shape::Dict,
            None if value.is_instance_of::<PyList>() => Shape::List,
            None if value.is_instance_of::<PyFloat>() => Shape::Float,
            None if value.is_instance_of::<PyTuple>() => Shape::Tuple,
            None if value.is_instance_of::<PyBytes>() || value.is_instance_of::<PyByteArray>() => {
                Shape::Bytes
            }
            None if self.rules == Rules::Steps && is_mapping(value)? => Shape::Mapping,
            None => Shape::Other,
        })
    }

    fn children(&self, container: &Value<'py>) -> FfiResult<Vec<Child<Value<'py>>>> {
        let is_dict = matches!(self.shape(container)?, Shape::Dict | Shape::Mapping);
        match container {
            Value::Float(_) => Ok(Vec::new()),
            Value::List(list) => Ok(list.iter().map(|element| (None, element.clone())).collect()),
            Value::Unbuilt(unbuilt) => {
                let Unbuilt { reader, token: parent } = &**unbuilt;
                let (bound, value) =
                    (reader.bind(self.py())?, |token| Value::of_token(self.py(), reader, token));
                let (_, tape) = bound.parts();
                if is_dict {
                    tape.keys(*parent).map(|key| Ok((Some(value(key)?), value(key + 1)?))).collect()
                } else {
                    tape.elements(*parent).map(|element| Ok((None, value(element)?))).collect()
                }
            }
            Value::Object(object) if is_dict => {
                let members = calls::plain_dict(object)?.iter();
                Ok(members.map(|(key, value)| (Some(Value::Object(key)), Value::Object(value))).collect())
            }
            Value::Object(object) => {
                Ok(calls::list(object)?.iter().map(|element| (None, Value::Object(element))).collect())
            }
        }
    }

    fn parse(&self, value: &Value<'py>) -> FfiResult<Option<Value<'py>>> {
        let Some(string) = value.as_string() else { return Ok(None) };
        let keeps_digits = self.rules == Rules::Steps;
        if keeps_digits && opens_container(cpython::text(string)?) {
            return Ok(self.parser.reader(string)?.map(|reader| Value::unbuilt(reader, ROOT)));
        }
        Ok(self.parser.any_value(string)?.map(|parsed| {
            if keeps_digits && parsed.is_instance_of::<PyFloat>() {
                Value::Float(string.clone())
            } else {
                Value::Object(parsed)
            }
        }))
    }

    #[inline(always)]
    fn parse_container(&self, value: &Value<'py>) -> FfiResult<Option<Value<'py>>> {
        value.as_string().map_or(Ok(None), |string| Ok(self.parser.container(string)?.map(Value::Object)))
    }

    fn coerce(
        &self,
        value: &Value<'py>,
        declared: &DeclaredSchema,
    ) -> FfiResult<Result<Value<'py>, Box<CoercionError>>> {
        let class = declared.class.as_ref().and_then(|class| class.downcast_ref::<Py<PyAny>>());
        match (value, class) {
            (Value::Object(object), Some(class)) if calls::is_instance(object, class.bind(self.py()))? => {
                return Ok(Ok(value.clone()));
            }
            (Value::List(_), _) => {
                let exact = self
                    .to_json(value, Style::FILE)?
                    .ok()
                    .map(|json| self.parse(&json))
                    .transpose()?
                    .flatten();
                return self.coerce(
                    &exact.map_or_else(|| value.clone().into_object(self.py()).map(Value::Object), Ok)?,
                    declared,
                );
            }
            _ => {}
        }
        with_snapshot(self.py(), |snapshot| {
            let node = match value.exact(self.py(), snapshot.arena)? {
                Ok(node) => Ok(node),
                Err(object) => snapshot.take(object, true)?,
            };
            let coercer = Coercer { schema: &declared.schema, options: &declared.options };
            match node
                .map_err(|not_json| Box::new(not_json.into()))
                .and_then(|node| coercer.coerce_parsed(snapshot.arena, node))
            {
                Ok(fitting) => cache::to_python(snapshot, fitting).map(|object| Ok(Value::Object(object))),
                Err(refusal) => Ok(Err(refusal)),
            }
        })
    }

    #[inline(always)]
    fn write_text(&self, out: &mut TextBuffer, value: &Value<'py>) -> FfiResult<Result<(), WriteError>> {
        match value {
            Value::Object(object) => write_value(out, object, self.rules),
            _ => self.write_json(out, value, self.text_style()),
        }
    }

    fn write_json(
        &self,
        out: &mut TextBuffer,
        value: &Value<'py>,
        style: Style,
    ) -> FfiResult<Result<(), WriteError>> {
        if let Value::List(list) = value {
            let mut writer = Writer::new(out, style);
            writer.open(false)?;
            for element in list.iter() {
                if let Err(unwritable) = self.write_json(writer.value()?, element, style)? {
                    return Ok(Err(unwritable));
                }
            }
            return Ok(Ok(writer.close(false)?));
        }
        with_snapshot(self.py(), |snapshot| match value.exact(self.py(), snapshot.arena)? {
            Ok(node) if node.check_finite().is_err() => Ok(Err(WriteError::NotFinite)),
            Ok(node) => Ok(Ok(node.write(&mut Writer::new(out, style))?)),
            Err(object) => write_json(out, object, style, self.rules == Rules::Reference),
        })
    }

    fn describe(&self, value: &Value<'py>, wanted: Option<Text<'_>>) -> FfiResult<Found> {
        let (py, shape) = (self.py(), self.shape(value)?);
        let object = match (value, shape) {
            (Value::Unbuilt(list), Shape::List) => {
                return Ok(Found::List(list.reader.bind(py)?.element_count(list.token)));
            }
            (Value::Unbuilt(dict), Shape::Dict) => {
                let bound = dict.reader.bind(py)?;
                let (text, tape) = bound.parts();
                // Each item of a batch may fail here, so the keys that will not be shown are not built.
                let keys = tape.keys(dict.token).enumerate().map(|(at, key)| match tape.string(text, key) {
                    Some((body, false)) if !Key::is_of_interest(at, text.slice(body.clone()), wanted) => {
                        Ok(None)
                    }
                    _ => bound.value(key).map(Some),
                });
                return describe_keys(keys, wanted);
            }
            _ => value.clone().into_object(py)?,
        };
        let mapping = match shape {
            Shape::Null => return Ok(Found::Null),
            Shape::Integer => return Ok(Found::Integer),
            Shape::Text(_) => return Ok(Found::Text),
            Shape::List | Shape::Tuple => return Ok(Found::List(calls::len(&object)?)),
            Shape::Dict | Shape::Mapping => object,
            _ => match records::field_names(&object)? {
                Some(names) => names.into_any(),
                None => return Ok(Found::Other { type_name: type_name(&object)? }),
            },
        };
        let keys = calls::iter(&mapping)?;
        describe_keys(
            std::iter::from_fn(|| calls::next(&keys).transpose())
                .take(calls::len(&mapping)?)
                .map(|key| key.map(Some)),
            wanted,
        )
    }

    fn shared_problem(&self, value: &Value<'py>) -> FfiResult<Option<Problem>> {
        let (Some(batch), Some(string)) = (self.parser.batch, value.as_string()) else { return Ok(None) };
        let text = cpython::text(string)?;
        let limits = self.limits(text)?;
        Ok(batch.problem(string, || Problem::of(text, limits)))
    }

    fn local_names(&self) -> FfiResult<Vec<OwnedText>> {
        self.locals.iter().map(|(name, _)| self.text(name).map(OwnedText::new)).collect()
    }

    fn limits(&self, text: Text<'_>) -> FfiResult<Limits> {
        self.parser.limits(self.py(), text)
    }

    fn silenced(&self) -> Self {
        Self { parser: JsonGuard { warnings: WarningMode::Silent, ..self.parser }, ..*self }
    }
}

/// A key that is `None` is only counted.
fn describe_keys<'py>(
    keys: impl Iterator<Item = FfiResult<Option<Object<'py>>>>,
    wanted: Option<Text<'_>>,
) -> FfiResult<Found> {
    let (mut first_keys, mut len) = (Vec::new(), 0);
    for key in keys {
        len += 1;
        let Some(key) = key? else { continue };
        let text = cpython::text_of(key.as_borrowed())?;
        if Key::is_of_interest(len - 1, text.unwrap_or("".into()), wanted) {
            first_keys.push(match text {
                Some(text) => Key::Text(OwnedText::new(text)),
                None => Key::Other(excerpt(&key)?),
            });
        }
    }
    Ok(Found::Dict { first_keys, len })
}
