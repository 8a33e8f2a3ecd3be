//! Sets of JSON types.
#![allow(missing_docs)] // The names are JSON Schema's.

use serde_json::Value;

use crate::value::{Kind, Node};

bitflags::bitflags! {
    /// A set of types.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Types: u8 {
        const NULL = 1 << 0;
        const BOOLEAN = 1 << 1;
        const INTEGER = 1 << 2;
        const FLOAT = 1 << 3;
        const STRING = 1 << 4;
        const ARRAY = 1 << 5;
        const OBJECT = 1 << 6;
    }
}

impl Types {
    /// JSON Schema's `number`.
    pub const NUMBER: Self = Self::INTEGER.union(Self::FLOAT);
    pub const CONTAINER: Self = Self::ARRAY.union(Self::OBJECT);
    pub const SCALAR: Self = Self::CONTAINER.complement();

    /// The sets whose types the same keywords apply to.
    pub const SORTS: [Self; 6] =
        [Self::NULL, Self::BOOLEAN, Self::NUMBER, Self::STRING, Self::ARRAY, Self::OBJECT];

    /// The position in [`Types::SORTS`] of the set that this is, or is a part of.
    pub fn sort_index(self) -> usize {
        [0, 1, 2, 2, 3, 4, 5, 5, 5][self.bits().trailing_zeros() as usize]
    }

    /// Each type as a message names it.
    pub fn descriptions(self) -> impl Iterator<Item = &'static str> {
        let own = if self.contains(Self::FLOAT) { self - Self::INTEGER } else { self };
        let names = ["null", "a boolean", "an integer", "a number", "a string", "an array", "an object"];
        Self::all().iter().zip(names).filter(move |&(one, _)| own.contains(one)).map(|(_, name)| name)
    }

    /// What a name in `type` stands for.
    pub fn named(name: &Value) -> Self {
        match name.as_str() {
            Some("null") => Self::NULL,
            Some("boolean") => Self::BOOLEAN,
            Some("integer") => Self::INTEGER,
            Some("number") => Self::NUMBER,
            Some("string") => Self::STRING,
            Some("array") => Self::ARRAY,
            Some("object") => Self::OBJECT,
            _ => Self::empty(),
        }
    }

    /// What a member of `enum`, or a `const`, implies.
    pub fn implied_by(constant: &Value) -> Self {
        match constant {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.as_str().contains(['.', 'e', 'E']) => Self::NUMBER,
            Value::Number(_) => Self::INTEGER,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    /// The type of a value. A whole float counts as an integer, as it does in JSON Schema.
    pub fn of(node: &Node<'_>) -> Self {
        match Self::as_written(node) {
            Self::FLOAT if node.has_whole_float() => Self::INTEGER,
            own => own,
        }
    }

    /// The same, except that every float is a float.
    pub fn as_written(node: &Node<'_>) -> Self {
        match node.kind {
            Kind::Null => Self::NULL,
            Kind::Bool(_) => Self::BOOLEAN,
            Kind::Int(_) | Kind::BigInt(_) => Self::INTEGER,
            Kind::Float(..) => Self::FLOAT,
            Kind::Text(_) => Self::STRING,
            Kind::Array(_) => Self::ARRAY,
            Kind::Object(_) => Self::OBJECT,
        }
    }
}
