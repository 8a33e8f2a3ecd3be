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
    #[inline]
    pub fn of(node: &Node<'_>) -> Self {
        match node.kind {
            Kind::Null => Self::NULL,
            Kind::Bool(_) => Self::BOOLEAN,
            Kind::Float(..) if !node.has_whole_float() => Self::FLOAT,
            Kind::Int(_) | Kind::BigInt(_) | Kind::Float(..) => Self::INTEGER,
            Kind::Text(_) => Self::STRING,
            Kind::Array(_) => Self::ARRAY,
            Kind::Object(_) => Self::OBJECT,
        }
    }
}
