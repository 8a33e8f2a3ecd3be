//! Finds the schema inside a tool's definition or a response format. Taken as a schema, either would accept everything.

use serde_json::{Map, Value, json};

use super::dialect::TOOL_NAME;

/// The keys under which providers put a schema, or a further envelope.
const INNER: [&str; 12] = [
    "function",
    "toolSpec",
    "json_schema",
    "format",
    "parameters",
    "parametersJsonSchema",
    "parameters_json_schema",
    "input_schema",
    "inputSchema",
    "args_schema",
    "schema",
    "json",
];
/// An envelope has none of these, unless `type` says what kind of envelope it is.
const KEYWORDS: [&str; 12] = [
    "type",
    "properties",
    "required",
    "items",
    "enum",
    "const",
    "$ref",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
];

/// The schema that `value` is or holds. It remembers its tool's name.
pub fn without_envelope(mut value: Value) -> Value {
    let mut name = None;
    while let Some(envelope) = value.as_object_mut().filter(|object| is_envelope(object)) {
        name = envelope.remove("name").or(name);
        let inner = INNER.iter().find_map(|&key| envelope.remove(key).filter(Value::is_object));
        // A tool that lists no parameters is still called with an object.
        value = inner.filter(|inner| *inner != json!({})).unwrap_or_else(|| json!({"type": "object"}));
    }
    if let (Some(name), Some(schema)) = (name, value.as_object_mut()) {
        schema.insert(TOOL_NAME.into(), name);
    }
    value
}

fn is_envelope(object: &Map<String, Value>) -> bool {
    let is_typed = matches!(
        object.get("type").and_then(Value::as_str),
        Some("function" | "json_schema" | "custom" | "tool")
    );
    let has_keyword =
        KEYWORDS.iter().any(|&keyword| object.contains_key(keyword) && !(is_typed && keyword == "type"));
    let has_inner = INNER.iter().any(|&key| object.get(key).is_some_and(Value::is_object));
    let only_describes = || {
        object.keys().all(|key| {
            ["name", "description", "title", "type", "strict"].contains(&key.as_str())
                || INNER.contains(&key.as_str())
        })
    };
    !has_keyword && (has_inner || object.get("name").is_some_and(Value::is_string) && only_describes())
}
