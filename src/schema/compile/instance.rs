//! Lets the `jsonschema` crate validate our nodes where they lie.

use std::borrow::Cow;
use std::iter::Copied;
use std::slice::Iter;

use jsonschema::JsonType;
use jsonschema::json::{self, Json, JsonNumber, NodeIdentity};
use jsonschema_value::LazyInstance;
use serde_json::{Map, Number, Value, json};

use crate::schema::step_counter;
use crate::text::{OwnedText, Text};
use crate::value::describe;
use crate::value::{Arena, Handle, Kind, Member, Node, are_distinct};

/// Marks a node whose errors get all of its value. The validator looks into that when a pattern gives up.
pub const SHOWN_WHOLE: Handle = Handle::MAX;

/// The same value for `serde_json`, with finite floats and U+FFFD for surrogates.
pub fn to_json(node: &Node<'_>) -> Value {
    match node.kind {
        Kind::Null => Value::Null,
        Kind::Bool(flag) => flag.into(),
        Kind::Int(integer) => integer.into(),
        Kind::BigInt(_) | Kind::Float(..) => {
            node.decimal().and_then(|decimal| decimal.parse().ok()).map_or(Value::Null, Value::Number)
        }
        Kind::Text(text) => text.to_utf8().into(),
        Kind::Array(items) => items.iter().map(|item| to_json(item)).collect(),
        Kind::Object(members) => {
            let mut object = Map::new();
            object.extend(
                members.iter().map(|member| (member.key.to_utf8().into_owned(), to_json(member.value))),
            );
            object.into()
        }
    }
}

/// The representation's name.
pub struct Nodes;

impl Json for Nodes {
    type Node<'a> = &'a Node<'a>;
    type PreparedKey = OwnedText;
    type StringBuffer = Arena;

    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> OwnedText {
        OwnedText::new(key)
    }

    fn with_string_node<T>(arena: &mut Arena, string: &str, work: impl FnOnce(Self::Node<'_>) -> T) -> T {
        work(Node::alloc(arena, Kind::Text(arena.text(string.into()))))
    }
}

impl<'a> json::Node<'a, Nodes> for &'a Node<'a> {
    type Object = Members<'a>;
    type Array = Items<'a>;
    type Number = Self;

    fn as_object(&self) -> Option<Members<'a>> {
        step_counter::step();
        if let Kind::Object(members) = self.kind { Some(Members(members)) } else { None }
    }

    fn as_array(&self) -> Option<Items<'a>> {
        step_counter::step();
        if let Kind::Array(items) = self.kind { Some(Items(items)) } else { None }
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        if let Kind::Text(text) = self.kind { Some(text.to_utf8()) } else { None }
    }

    fn as_number(&self) -> Option<Self> {
        matches!(self.kind, Kind::Int(_) | Kind::BigInt(_) | Kind::Float(..)).then_some(self)
    }

    fn as_boolean(&self) -> Option<bool> {
        if let Kind::Bool(flag) = self.kind { Some(flag) } else { None }
    }

    fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    fn json_type(&self) -> JsonType {
        match self.kind {
            Kind::Null => JsonType::Null,
            Kind::Bool(_) => JsonType::Boolean,
            Kind::Int(_) | Kind::BigInt(_) | Kind::Float(..) => JsonType::Number,
            Kind::Text(_) => JsonType::String,
            Kind::Array(_) => JsonType::Array,
            Kind::Object(_) => JsonType::Object,
        }
    }

    fn string_length(&self) -> Option<u64> {
        if let Kind::Text(text) = self.kind { Some(text.char_count() as u64) } else { None }
    }

    fn equals_value(&self, expected: &Value) -> bool {
        match (self.kind, expected) {
            (Kind::Text(text), Value::String(expected)) => text == Text::from(expected.as_str()),
            (Kind::Array(items), Value::Array(expected)) if items.len() != expected.len() => false,
            (Kind::Object(members), Value::Object(expected)) if members.len() != expected.len() => false,
            _ => self.json_type() == JsonType::from(expected) && json::cmp::equal(&to_json(self), expected),
        }
    }

    fn to_value(&self) -> Cow<'a, Value> {
        Cow::Owned(to_json(self))
    }

    /// An error gets a few words about its value and the value's address, instead of a copy that may be huge.
    fn lazy_value(&self) -> LazyInstance<'a> {
        let is_whole = self.handle == Some(SHOWN_WHOLE);
        LazyInstance::Ready(Cow::Owned(if is_whole {
            to_json(self)
        } else {
            json!([describe(self), self.address()])
        }))
    }

    fn identity(&self) -> Option<NodeIdentity> {
        Some(NodeIdentity::new(self.address()))
    }
}

impl JsonNumber for &Node<'_> {
    fn as_u64(&self) -> Option<u64> {
        match self.kind {
            Kind::Int(integer) => integer.try_into().ok(),
            Kind::BigInt(digits) => digits.parse().ok(),
            _ => None,
        }
    }

    fn as_i64(&self) -> Option<i64> {
        if let Kind::Int(integer) = self.kind { Some(integer) } else { None }
    }

    #[allow(clippy::cast_precision_loss)] // The crate asks for an exact form first.
    fn as_f64(&self) -> Option<f64> {
        match self.kind {
            Kind::Int(integer) => Some(integer as f64),
            Kind::Float(value, _) => Some(value).filter(|value| value.is_finite()),
            _ => self.to_number().as_f64(),
        }
    }

    fn as_str(&self) -> Cow<'_, str> {
        Cow::Owned(self.to_number().to_string())
    }

    fn to_number(&self) -> Cow<'_, Number> {
        Cow::Owned(if let Value::Number(number) = to_json(self) { number } else { 0.into() })
    }

    fn is_integer(&self) -> bool {
        self.is_written_as_integer() || self.has_whole_float()
    }

    fn is_written_as_integer(&self) -> bool {
        !matches!(self.kind, Kind::Float(..))
    }
}

pub struct Members<'a>(&'a [Member<'a>]);

impl<'a> Iterator for Members<'a> {
    type Item = (Cow<'a, str>, &'a Node<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let member = self.0.split_off_first()?;
        Some((member.key.to_utf8(), member.value))
    }
}

impl<'a> json::Object<'a, Nodes> for Members<'a> {
    type Node = &'a Node<'a>;
    type MemberName = Cow<'a, str>;
    type MembersIter = Self;

    fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    fn get(&self, key: &OwnedText) -> Option<Self::Node> {
        let key: Text<'_> = key.text();
        self.0.iter().find(|member| member.key == key).map(|member| member.value)
    }

    fn members(&self) -> Self::MembersIter {
        Self(self.0)
    }
}

pub struct Items<'a>(&'a [&'a Node<'a>]);

impl<'a> json::Array<'a, Nodes> for Items<'a> {
    type Node = &'a Node<'a>;
    type ElementsIter = Copied<Iter<'a, &'a Node<'a>>>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn elements(&self) -> Self::ElementsIter {
        self.0.iter().copied()
    }

    fn is_unique(&self) -> bool {
        are_distinct(self.0)
    }
}
