//! Arguments as an immutable tree in an arena. Versions of a value share their unchanged parts.

use std::cell::Cell;

use bumpalo::Bump;
use serde_json::{Number, Value};

use super::decimal::Decimal;
use crate::json::writer::{write_float, write_string};
use crate::text::Text;
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::with_units;

/// The number by which whoever built a tree knows one of its own objects.
pub type Handle = u32;

/// A JSON value.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Kind<'a> {
    Null,
    Bool(bool),
    Int(i64),
    /// An integer beyond 64 bits, in decimal.
    BigInt(&'a str),
    /// A float, with its literal if it was read from text and an empty one if not.
    Float(f64, &'a str),
    Text(Text<'a>),
    Array(&'a [&'a Node<'a>]),
    Object(&'a [Member<'a>]),
}

/// A key and its value. No two members of an object have equal keys.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Member<'a> {
    pub key: Text<'a>,
    pub key_handle: Option<Handle>,
    pub value: &'a Node<'a>,
}

/// A value, and what is known about it.
pub struct Node<'a> {
    /// The value.
    pub kind: Kind<'a>,
    /// The caller's object that this mirrors.
    pub handle: Option<Handle>,
    height: u16,
    has_whole_float: bool,
    /// The first version of a container whose children were converted.
    basis: Option<&'a Node<'a>>,
    /// Why it could not be converted, once that has been tried.
    pub obstacle: Cell<Option<&'a &'a str>>,
}

impl<'a> Node<'a> {
    /// A node outside any arena.
    #[inline(always)]
    pub fn new(kind: Kind<'a>, handle: Option<Handle>) -> Self {
        let above = |(height, whole): (u16, bool), child: &Node<'_>| {
            (height.max(child.height + 1), whole | child.has_whole_float)
        };
        let (height, has_whole_float) = match kind {
            Kind::Array(items) => items.iter().copied().fold((1, false), above),
            Kind::Object(members) => members.iter().map(|member| member.value).fold((1, false), above),
            Kind::Float(value, "") => (0, value.fract() == 0.0),
            Kind::Float(_, literal) => (0, Decimal::parse(literal).is_some_and(|exact| exact.is_whole())),
            _ => (0, false),
        };
        Self { kind, handle, height, has_whole_float, basis: None, obstacle: Cell::new(None) }
    }

    /// A node that mirrors no object of the caller's.
    #[inline]
    pub fn alloc(arena: &'a Bump, kind: Kind<'a>) -> &'a Self {
        arena.alloc(Self::new(kind, None))
    }

    /// A new version of this container.
    pub fn revised(&'a self, arena: &'a Bump, kind: Kind<'a>) -> &'a Self {
        arena.alloc(Self { basis: Some(self.basis()), ..Self::new(kind, None) })
    }

    pub fn basis(&'a self) -> &'a Self {
        self.basis.unwrap_or(self)
    }

    /// How many containers deep it is.
    pub fn height(&self) -> usize {
        self.height.into()
    }

    /// Whether it is, or holds, a float without a fraction.
    pub fn has_whole_float(&self) -> bool {
        self.has_whole_float
    }

    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// The same value for `serde_json`, with the nearest finite floats and U+FFFD for surrogates.
    pub fn to_json(&self) -> Value {
        match self.kind {
            Kind::Null => Value::Null,
            Kind::Bool(flag) => flag.into(),
            Kind::Int(integer) => integer.into(),
            Kind::BigInt(digits) => digits.parse::<Number>().map_or(Value::Null, Value::Number),
            Kind::Float(value, _) => value.clamp(f64::MIN, f64::MAX).into(),
            Kind::Text(text) => text.to_utf8().into(),
            Kind::Array(items) => items.iter().map(|item| item.to_json()).collect(),
            Kind::Object(members) => {
                members.iter().map(|it| (it.key.to_utf8(), it.value.to_json())).collect()
            }
        }
    }

    /// The text that `json.dumps` would write.
    pub fn to_text(&self) -> Result<TextBuffer, OutOfMemory> {
        let mut out = TextBuffer::default();
        super::stack::with_stack_for(self.height(), || self.write(&mut out)).map(|()| out)
    }

    fn write(&self, out: &mut TextBuffer) -> Result<(), OutOfMemory> {
        let separator = |index| if index == 0 { "" } else { ", " };
        match self.kind {
            Kind::Null => out.push_ascii("null"),
            Kind::Bool(flag) => out.push_ascii(if flag { "true" } else { "false" }),
            Kind::Int(integer) => out.push_integer(integer),
            Kind::BigInt(digits) => out.push_ascii(digits),
            Kind::Float(value, _) => write_float(out, value),
            Kind::Text(text) => write_string(out, text, true),
            Kind::Array(items) => {
                out.push_ascii("[")?;
                for (index, item) in items.iter().enumerate() {
                    out.push_ascii(separator(index))?;
                    item.write(out)?;
                }
                out.push_ascii("]")
            }
            Kind::Object(members) => {
                out.push_ascii("{")?;
                for (index, member) in members.iter().enumerate() {
                    out.push_ascii(separator(index))?;
                    write_string(out, member.key, true)?;
                    out.push_ascii(": ")?;
                    member.value.write(out)?;
                }
                out.push_ascii("}")
            }
        }
    }
}

/// A copy of `text` that lives as long as the arena.
pub fn text_in<'a>(arena: &'a Bump, text: Text<'_>) -> Text<'a> {
    with_units!(text, |units| crate::text::Unit::text(arena.alloc_slice_copy(units)))
}

/// A property name or a word from a schema, in a form that compares with [`Text`].
#[derive(Clone, PartialEq, Eq)]
pub enum Name {
    #[doc(hidden)]
    Narrow(Box<[u8]>),
    #[doc(hidden)]
    Wide(Box<[u32]>),
}

impl Name {
    pub fn new(name: &str) -> Self {
        if name.is_ascii() {
            Self::Narrow(name.as_bytes().into())
        } else {
            Self::Wide(crate::text::codes_of(name).into())
        }
    }

    #[inline]
    pub fn text(&self) -> Text<'_> {
        match self {
            Self::Narrow(units) => Text::Latin1(units),
            Self::Wide(units) => Text::Ucs4(units),
        }
    }
}
