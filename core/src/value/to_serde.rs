//! Nodes as `serde_json` values, which is how the crate that resolves references takes a schema.

use serde_json::{Map, Value};

use super::{Kind, Node};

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
