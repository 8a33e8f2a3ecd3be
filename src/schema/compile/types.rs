//! Sets of JSON types.

use std::ops::{BitAnd, BitOr};

use serde_json::Value;

use crate::value::{Kind, Node};

/// A set of types. JSON Schema's `number` is `INTEGER` and `FLOAT` together.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Types(u8);

#[allow(missing_docs)]
impl Types {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const BOOLEAN: Self = Self(2);
    pub const INTEGER: Self = Self(4);
    pub const FLOAT: Self = Self(8);
    pub const NUMBER: Self = Self(12);
    pub const STRING: Self = Self(16);
    pub const ARRAY: Self = Self(32);
    pub const OBJECT: Self = Self(64);
    pub const CONTAINER: Self = Self(96);
    pub const SCALAR: Self = Self(31);
    pub const NOT_NULL: Self = Self(127 - 1);
    pub const NOT_STRING: Self = Self(127 - 16);
    pub const ALL: Self = Self(127);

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
            _ => Self::NONE,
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

    /// This set, less the other's types.
    #[inline]
    #[must_use]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether the two sets share a type.
    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitAnd for Types {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Types {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromIterator<Types> for Types {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().fold(Self::NONE, Self::bitor)
    }
}
