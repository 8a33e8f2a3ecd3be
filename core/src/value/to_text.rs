//! Nodes as JSON text, in which a number keeps its digits, and as `serde_json` values.

use serde_json::{Map, Value};

use super::stack::with_stack_for;
use super::{Kind, Node};
use crate::json::writer::{Style, Writer, write_float};
use crate::text::Text;
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::message::{double_quoted, excerpt};

impl Node<'_> {
    /// Its JSON text.
    pub fn to_text(&self, style: Style) -> Result<TextBuffer, OutOfMemory> {
        let mut out = TextBuffer::default();
        self.write(&mut Writer::new(&mut out, style)).map(|()| out)
    }

    /// The same with its own digits and without spaces, in the arena.
    pub fn as_json<'a>(&self, arena: &'a super::Arena) -> Text<'a> {
        arena.text(super::Arena::expect(self.to_text(Style { compact: true, ..Style::FILE })).text())
    }

    /// Gives it to `writer` as the next value.
    #[inline(always)]
    pub fn write(&self, writer: &mut Writer<'_>) -> Result<(), OutOfMemory> {
        if self.height() <= 2 {
            return self.write_parts(writer);
        }
        with_stack_for(self.height(), || self.write_parts(writer))
    }

    fn write_parts(&self, writer: &mut Writer<'_>) -> Result<(), OutOfMemory> {
        match self.kind {
            Kind::Null => writer.literal("null"),
            Kind::Bool(flag) => writer.boolean(flag),
            Kind::Int(integer) => writer.value()?.push_integer(integer),
            Kind::Float(value, literal)
                if literal.is_empty() || !writer.style.keeps_literals && !self.has_inexact_float() =>
            {
                write_float(writer.value()?, value)
            }
            Kind::BigInt(literal) | Kind::Float(_, literal) => writer.literal(literal),
            Kind::Text(text) => writer.string(text),
            Kind::Array(items) => {
                writer.open(false)?;
                items.iter().try_for_each(|item| item.write_parts(writer))?;
                writer.close(false)
            }
            Kind::Object(members) => {
                writer.open(true)?;
                for member in members {
                    writer.key(member.key)?;
                    member.value.write_parts(writer)?;
                }
                writer.close(true)
            }
        }
    }
}

/// Describes a value for an error message.
pub fn describe(node: &Node<'_>) -> String {
    match node.kind {
        Kind::Text(text) => format!("the string {}", double_quoted(text)),
        Kind::Array(items) => format!("an array of length {}", items.len()),
        Kind::Object(_) => "an object".into(),
        _ => node.to_text(Style::FILE).map_or_else(|_| "a number".into(), |json| excerpt(json.text(), 40)),
    }
}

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
