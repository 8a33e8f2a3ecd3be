//! JSON as a template's scope, with no Python objects: a context of nodes, and an item that may be text with a tape.

use std::cell::RefCell;

use foldhash::HashMap;

use super::compile::Compiler;
use super::declared::DeclaredSchema;
use super::error::{Error, Found, Key, ValueError};
use super::number::Number;
use super::scope::{Child, Rules, Scope, Shape, Stop};
use super::syntax::{Interpreter, Step};
use crate::json::guard::{Outline, outline, starts_like_json};
use crate::json::tape::{ROOT, Tape};
use crate::json::writer::{Style, Writer};
use crate::json::{Limits, Problem, WriteError};
use crate::schema::{Coercer, CoercionError, Consumer, Options};
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::{OwnedText, Text};
use crate::value::{self, Arena, Kind, Member, Node};

/// Why an evaluation ended.
#[derive(Debug)]
#[allow(missing_docs)]
pub enum EvalError {
    Template(Error),
    OutOfMemory,
    /// One of the engine's own filters has been interrupted.
    Crash(std::io::Error),
}

/// The engine's own filters, for a scope that has only JSON.
pub trait OwnFilters: Sync {
    /// The JSON text of what a filter gives, for the JSON text of a list of its arguments.
    fn call(&self, name: Text<'_>, arguments: Text<'_>) -> std::io::Result<Result<TextBuffer, ValueError>>;
}

impl From<Error> for EvalError {
    fn from(error: Error) -> Self {
        Self::Template(error)
    }
}

impl From<OutOfMemory> for EvalError {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

/// Compiles templates for a [`JsonScope`], whose constants are their own text.
pub struct JsonCompiler<'a>(pub &'a dyn Interpreter);

impl Compiler for JsonCompiler<'_> {
    type Constant = OwnedText;
    type Error = std::convert::Infallible;

    fn interpreter(&self) -> &dyn Interpreter {
        self.0
    }

    fn name(&self, name: Text<'_>) -> Result<OwnedText, Self::Error> {
        Ok(OwnedText::new(name))
    }

    fn scalar(&self, json: Text<'_>) -> Result<OwnedText, Self::Error> {
        Ok(OwnedText::new(json))
    }
}

/// Answers, from the first time that there is one.
type Memo<'a, K> = RefCell<Option<HashMap<K, Option<&'a Node<'a>>>>>;

/// Reads strings as JSON for as long as its arena lasts, each once.
pub struct Unfolder<'a> {
    /// Where the nodes go.
    pub arena: &'a Arena,
    limits: Limits,
    /// By the address of a string's node.
    parsed: Memo<'a, usize>,
    /// By the addresses of a wide object and of a name.
    members: Memo<'a, (usize, usize)>,
    /// The members of each wide object that has been asked for a computed key, by its address.
    indexes: RefCell<Option<HashMap<usize, HashMap<OwnedText, &'a Node<'a>>>>>,
    /// Why a string that holds no container is not JSON.
    problems: RefCell<Option<HashMap<usize, Option<Problem>>>>,
}

impl<'a> Unfolder<'a> {
    /// One that has read nothing yet.
    pub fn new(arena: &'a Arena, limits: Limits) -> Self {
        Self {
            arena,
            limits,
            parsed: None.into(),
            members: None.into(),
            indexes: None.into(),
            problems: None.into(),
        }
    }

    /// The object or array that `node` holds, if it is text that does.
    fn container(&self, node: &'a Node<'a>) -> Option<&'a Node<'a>> {
        let Kind::Text(text) = node.kind else { return None };
        let parse = || {
            let stripped = text.slice(text.stripped_span());
            let may_parse = outline(stripped) == Outline::Container
                && Problem::check_size(stripped, self.limits.size).is_ok();
            may_parse.then(|| value::parse(self.arena, stripped, self.limits).ok())?
        };
        if text.byte_at(0).is_ascii_alphanumeric() {
            return None;
        }
        *self.parsed.borrow_mut().get_or_insert_default().entry(node.address()).or_insert_with(parse)
    }

    /// What [`Unfolder::container`] has said of `node`, if it has been asked.
    fn known(&self, node: &Node<'_>) -> Option<Result<&'a Node<'a>, ()>> {
        Some(self.parsed.borrow().as_ref()?.get(&node.address())?.ok_or(()))
    }

    fn member(&self, node: &'a Node<'a>, name: &OwnedText) -> Option<&'a Node<'a>> {
        if !matches!(node.kind, Kind::Object(members) if members.len() > 32) {
            return node.member(name.text());
        }
        let key = (node.address(), std::ptr::from_ref(name).addr());
        *self
            .members
            .borrow_mut()
            .get_or_insert_default()
            .entry(key)
            .or_insert_with(|| node.member(name.text()))
    }

    fn computed_member(&self, node: &'a Node<'a>, key: Text<'_>) -> Option<&'a Node<'a>> {
        if node.members().len() <= 32 {
            return node.member(key);
        }
        let index =
            || node.members().iter().map(|member| (OwnedText::new(member.key), member.value)).collect();
        self.indexes
            .borrow_mut()
            .get_or_insert_default()
            .entry(node.address())
            .or_insert_with(index)
            .get(&OwnedText::new(key))
            .copied()
    }

    /// Follows `steps[at..]` from `node`.
    fn walk(
        &self,
        scope: &impl Scope<Constant = OwnedText, Error = EvalError>,
        mut node: &'a Node<'a>,
        steps: &[Step<OwnedText>],
        at: usize,
    ) -> Result<Result<&'a Node<'a>, Stop>, EvalError> {
        for (at, step) in steps.iter().enumerate().skip(at) {
            let parent = self.container(node).unwrap_or(node);
            let child = match (step, parent.kind) {
                (Step::Field(name), _) => self.member(parent, name),
                (_, Kind::Object(_)) => {
                    scope.with_key(step, |_, key| Ok(self.computed_member(parent, key)))?
                }
                (_, Kind::Array(items)) => {
                    scope.index(step, || items.len())?.and_then(|index| items.get(index).copied())
                }
                _ => None,
            };
            let Some(child) = child else {
                let is_unreadable = matches!(parent.kind, Kind::Text(text) if starts_like_json(text));
                return Ok(Err(Stop { at, is_unreadable }));
            };
            node = child;
        }
        Ok(Ok(node))
    }
}

/// The value that one row of a batch is resolved for.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    /// It has been parsed.
    Node(&'a Node<'a>),
    /// It is a checked text, of which only what paths lead to is parsed.
    Text(Text<'a>, &'a Tape),
}

/// Where paths start. The context, `'c`, may outlast many rows, `'a`.
#[derive(Clone, Copy)]
pub struct JsonScope<'s, 'a, 'c: 'a> {
    /// The context.
    pub context: &'c Node<'c>,
    /// What reads the context's strings.
    pub shared: &'s Unfolder<'c>,
    /// What reads the item's strings, and holds the results.
    pub row: &'s Unfolder<'a>,
    /// The name of the item, the item, and its position.
    pub item: Option<(Text<'s>, Item<'a>, usize)>,
    /// Where text is put together.
    pub buffer: &'s RefCell<TextBuffer>,
    /// What calls the filters that are not ours.
    pub filters: Option<&'s dyn OwnFilters>,
}

impl<'a> JsonScope<'_, 'a, '_> {
    /// Follows `steps[at..]` from `item`.
    pub fn walk_item(
        &self,
        item: Item<'a>,
        steps: &[Step<OwnedText>],
        mut at: usize,
    ) -> Result<Result<&'a Node<'a>, Stop>, EvalError> {
        let node = match item {
            Item::Node(node) => node,
            Item::Text(text, tape) => {
                let Some(token) = self.walk_tape(&(text, tape), ROOT, steps, &mut at)? else {
                    return Ok(Err(Stop::absent(at)));
                };
                value::parse_token(self.row.arena, text, tape, token).map_err(|_| OutOfMemory)?
            }
        };
        self.row.walk(self, node, steps, at)
    }
}

impl<'a> Scope for JsonScope<'_, 'a, '_> {
    type Constant = OwnedText;
    type Value = &'a Node<'a>;
    type Error = EvalError;

    fn rules(&self) -> Rules {
        Rules::Steps
    }

    fn text<'t>(&'t self, constant: &'t OwnedText) -> Result<Text<'t>, EvalError> {
        Ok(constant.text())
    }

    fn scalar(&self, constant: &OwnedText) -> Result<Self::Value, EvalError> {
        let (arena, text) = (self.row.arena, self.row.arena.text(constant.text()));
        // A template's own source is no JSON, and stands for itself.
        Ok(value::parse(arena, text, Limits::NONE).unwrap_or_else(|_| Node::alloc(arena, Kind::Text(text))))
    }

    fn container(&self, is_dict: bool, children: Vec<Child<Self::Value>>) -> Result<Self::Value, EvalError> {
        let arena = self.row.arena;
        let member = |(key, value): Child<Self::Value>| match key.map(|key| key.kind) {
            Some(Kind::Text(key)) => Member { key, key_handle: None, value },
            _ => Member { key: "".into(), key_handle: None, value },
        };
        let kind = if is_dict {
            Kind::Object(arena.collect(children.into_iter().map(member)))
        } else {
            Kind::Array(arena.collect(children.into_iter().map(|(_, element)| element)))
        };
        Ok(Node::alloc(arena, kind))
    }

    fn string(
        &self,
        write: impl FnOnce(&mut TextBuffer) -> Result<(), EvalError>,
    ) -> Result<Self::Value, EvalError> {
        // `write` may make strings too, and those find the buffer in use.
        let (mut shared, mut own) = (self.buffer.try_borrow_mut(), TextBuffer::default());
        let buffer = shared.as_deref_mut().unwrap_or(&mut own);
        let written = write(buffer)
            .map(|()| Node::alloc(self.row.arena, Kind::Text(self.row.arena.text(buffer.text()))));
        buffer.clear();
        written
    }

    fn walk(&self, steps: &[Step<OwnedText>]) -> Result<Result<Self::Value, Stop>, EvalError> {
        if let (Some((alias, item, index)), Some(Step::Field(root))) = (self.item, steps.first()) {
            if root.text() == alias {
                return self.walk_item(item, steps, 1);
            }
            if root.text() == Text::Latin1(b"__index__") {
                let position = Node::alloc(self.row.arena, Kind::Int(index.try_into().unwrap_or(i64::MAX)));
                return self.row.walk(self, position, steps, 1);
            }
        }
        self.shared.walk(self, self.context, steps, 0)
    }

    fn walk_from(
        &self,
        start: Self::Value,
        steps: &[Step<OwnedText>],
        at: usize,
    ) -> Result<Result<Self::Value, Stop>, EvalError> {
        self.row.walk(self, start, steps, at)
    }

    fn list(&self, elements: Vec<Self::Value>) -> Result<Self::Value, EvalError> {
        Ok(Node::alloc(self.row.arena, Kind::Array(self.row.arena.copy(&elements))))
    }

    fn boolean(&self, flag: bool) -> Result<Self::Value, EvalError> {
        Ok(Node::alloc(self.row.arena, Kind::Bool(flag)))
    }

    fn integer(&self, count: usize) -> Result<Self::Value, EvalError> {
        Ok(Node::alloc(self.row.arena, Kind::Int(count.try_into().unwrap_or(i64::MAX))))
    }

    fn length(&self, value: &Self::Value) -> Result<Option<usize>, EvalError> {
        Ok(matches!(value.kind, Kind::Array(_) | Kind::Object(_))
            .then(|| value.items().len() + value.members().len()))
    }

    fn has_key(&self, dict: &Self::Value, key: &Self::Value) -> Result<bool, EvalError> {
        Ok(matches!(key.kind, Kind::Text(key) if dict.member(key).is_some()))
    }

    fn number(&self, value: &Self::Value) -> Result<Option<Number>, EvalError> {
        Ok(match value.kind {
            Kind::Bool(flag) => Some(Number::Integer(flag.into())),
            Kind::Int(integer) => Some(Number::Integer(integer)),
            Kind::BigInt(digits) => Number::parse(digits),
            Kind::Float(float, literal) => Number::parse(literal).or(Some(Number::Float(float))),
            _ => None,
        })
    }

    fn is_same(&self, left: &Self::Value, right: &Self::Value) -> bool {
        std::ptr::eq(*left, *right)
    }

    fn call(
        &self,
        name: Text<'_>,
        arguments: Vec<Self::Value>,
    ) -> Result<Result<Self::Value, ValueError>, EvalError> {
        let Some(filters) = self.filters else {
            return Ok(Err(ValueError::Unfit("meets a filter that is not known here".into())));
        };
        Ok(
            match filters
                .call(name, self.list(arguments)?.to_text(Style::FILE)?.text())
                .map_err(EvalError::Crash)?
            {
                Ok(json) => Ok(value::parse(self.row.arena, self.row.arena.text(json.text()), Limits::NONE)
                    .map_err(|_| OutOfMemory)?),
                Err(fault) => Err(fault),
            },
        )
    }

    fn as_index(&self, value: &Self::Value) -> Result<Option<usize>, EvalError> {
        Ok(if let Kind::Int(index) = value.kind { index.try_into().ok() } else { None })
    }

    fn shape<'v>(&self, value: &'v Self::Value) -> Result<Shape<'v>, EvalError> {
        Ok(match value.kind {
            Kind::Null => Shape::Null,
            Kind::Bool(_) => Shape::Boolean,
            Kind::Int(_) | Kind::BigInt(_) => Shape::Integer,
            Kind::Float(..) => Shape::Float,
            Kind::Text(text) => Shape::Text(text),
            Kind::Array(_) => Shape::List,
            Kind::Object(_) => Shape::Dict,
        })
    }

    fn children(&self, container: &Self::Value) -> Result<Vec<Child<Self::Value>>, EvalError> {
        let key = |member: &Member<'a>| Node::alloc(self.row.arena, Kind::Text(member.key));
        let members = container.members().iter().map(|member| (Some(key(member)), member.value));
        Ok(container.items().iter().map(|&element| (None, element)).chain(members).collect())
    }

    fn parse(&self, value: &Self::Value) -> Result<Option<Self::Value>, EvalError> {
        let Kind::Text(text) = value.kind else { return Ok(None) };
        let (stripped, limits) = (text.slice(text.stripped_span()), self.row.limits);
        if outline(stripped) != Outline::Scalar {
            return self.parse_container(value);
        }
        Ok(Problem::check_size(stripped, limits.size)
            .ok()
            .and_then(|()| value::parse(self.row.arena, stripped, limits).ok()))
    }

    fn parse_container(&self, value: &Self::Value) -> Result<Option<Self::Value>, EvalError> {
        Ok(self.shared.known(value).map_or_else(|| self.row.container(value), Result::ok))
    }

    fn coerce(
        &self,
        value: &Self::Value,
        declared: &DeclaredSchema,
    ) -> Result<Result<Self::Value, Box<CoercionError>>, EvalError> {
        let (arena, options) = (self.row.arena, &Options { consumer: Consumer::Text, ..declared.options });
        let coerced = match (Coercer { schema: &declared.schema, options }).coerce_parsed(arena, value) {
            Ok(coerced) if std::ptr::eq(coerced, *value) => return Ok(Ok(value)),
            Ok(coerced) => coerced,
            Err(refusal) => return Ok(Err(refusal)),
        };
        // It may borrow from the schema, so the row gets a copy.
        let json = arena.text(coerced.to_text(Style::FILE)?.text());
        Ok(Ok(value::parse(arena, json, Limits::NONE).map_err(|_| OutOfMemory)?))
    }

    fn write_text(
        &self,
        out: &mut TextBuffer,
        value: &Self::Value,
    ) -> Result<Result<(), WriteError>, EvalError> {
        match value.kind {
            Kind::Text(text) => Ok(Ok(out.push(text)?)),
            Kind::Null => Ok(Err(WriteError::NoText { type_name: "NoneType".into() })),
            _ => self.write_json(out, value, self.text_style()),
        }
    }

    fn write_json(
        &self,
        out: &mut TextBuffer,
        value: &Self::Value,
        style: Style,
    ) -> Result<Result<(), WriteError>, EvalError> {
        if value.has_inexact_float() && value.check_finite().is_err() {
            return Ok(Err(WriteError::NotFinite));
        }
        Ok(Ok(value.write(&mut Writer::new(out, style))?))
    }

    fn describe(&self, value: &Self::Value, wanted: Option<Text<'_>>) -> Result<Found, EvalError> {
        Ok(match value.kind {
            Kind::Null => Found::Null,
            Kind::Bool(_) => Found::Other { type_name: "bool".into() },
            Kind::Float(..) => Found::Other { type_name: "float".into() },
            Kind::Int(_) | Kind::BigInt(_) => Found::Integer,
            Kind::Text(_) => Found::Text,
            Kind::Array(items) => Found::List(items.len()),
            Kind::Object(members) => Found::Dict {
                first_keys: members
                    .iter()
                    .enumerate()
                    .filter(|(position, member)| Key::is_of_interest(*position, member.key, wanted))
                    .map(|(_, member)| Key::Text(OwnedText::new(member.key)))
                    .collect(),
                len: members.len(),
            },
        })
    }

    fn shared_problem(&self, value: &Self::Value) -> Result<Option<Problem>, EvalError> {
        let (Kind::Text(text), Some(Err(()))) = (value.kind, self.shared.known(value)) else {
            return Ok(None);
        };
        let mut problems = self.shared.problems.borrow_mut();
        let problem = problems.get_or_insert_default().entry(value.address());
        Ok(problem.or_insert_with(|| Problem::of(text, self.shared.limits)).clone())
    }

    fn local_names(&self) -> Result<Vec<OwnedText>, EvalError> {
        Ok(self
            .item
            .iter()
            .flat_map(|&(alias, ..)| [alias, "__index__".into()])
            .map(OwnedText::new)
            .collect())
    }

    fn limits(&self, _: Text<'_>) -> Result<Limits, EvalError> {
        Ok(self.row.limits)
    }

    fn silenced(&self) -> Self {
        *self
    }
}
