//! Picks a schema's draft, and rewrites `OpenAPI`'s keywords as JSON Schema.

use std::fmt::Write;

use jsonschema::Draft;
use serde_json::{Map, Value, json};

/// Keywords whose values are data, whatever they look like.
const DATA: [&str; 5] = ["const", "default", "enum", "example", "examples"];
/// Keywords whose keys are names, whatever they look like.
const NAMED: [&str; 7] = [
    "$defs",
    "definitions",
    "dependencies",
    "dependentSchemas",
    "patternProperties",
    "properties",
    "schemas",
];
/// Keywords that could refuse null and have no list to add it to.
const OPAQUE: [&str; 7] = ["$ref", "allOf", "anyOf", "const", "not", "oneOf", "if"];

/// Makes `schema` plain JSON Schema of the draft that is returned, or says why it is none.
pub fn normalise(schema: &mut Value) -> Result<Draft, String> {
    let declared = declared_draft(schema)?;
    let mut old_style = false;
    rewrite(schema, declared == Some(Draft::Draft4), &mut old_style);
    Ok(declared.unwrap_or(if old_style { Draft::Draft7 } else { Draft::Draft202012 }))
}

/// Whether the keywords beside a `$ref` are ignored.
pub fn references_hide_siblings(draft: Draft) -> bool {
    matches!(draft, Draft::Draft4 | Draft::Draft6 | Draft::Draft7)
}

fn declared_draft(schema: &mut Value) -> Result<Option<Draft>, String> {
    let Some(root) = schema.as_object_mut() else { return Ok(None) };
    let Some(uri) = root.get("$schema").and_then(Value::as_str) else { return Ok(None) };
    match Draft::from_schema_uri(uri) {
        Draft::Unknown
            if uri.contains("//spec.openapis.org/") || uri.contains("//json-schema.org/schema") =>
        {
            root.remove("$schema");
            Ok(None)
        }
        Draft::Unknown => {
            Err(format!("$schema names {uri:?}, which is no known draft, and nothing is ever fetched"))
        }
        draft => Ok(Some(draft)),
    }
}

fn rewrite(value: &mut Value, is_draft_4: bool, old_style: &mut bool) {
    let schema = match value {
        Value::Object(schema) => schema,
        Value::Array(schemas) => return schemas.iter_mut().for_each(|it| rewrite(it, is_draft_4, old_style)),
        _ => return,
    };
    for (keyword, value) in schema.iter_mut().filter(|(keyword, _)| !DATA.contains(&keyword.as_str())) {
        match value {
            Value::Object(named) if NAMED.contains(&keyword.as_str()) => {
                named.values_mut().for_each(|it| rewrite(it, is_draft_4, old_style));
            }
            _ => rewrite(value, is_draft_4, old_style),
        }
    }
    // Neither is allowed in 2020-12.
    *old_style |= schema.get("items").is_some_and(Value::is_array)
        || schema.get("$id").and_then(Value::as_str).is_some_and(|id| id.trim_end_matches('#').contains('#'));
    if let Some(Value::String(reference)) = schema.get_mut("$ref")
        && let Some(pointer) = reference.strip_prefix("#/")
    {
        // Generators name definitions such as `Page[Item]`, and refer to them as they are.
        *reference = format!("#/{}", percent_encoded(pointer));
    }
    if schema.get("examples").is_some_and(Value::is_object) {
        schema.remove("examples");
    }
    if !is_draft_4 {
        make_bound_numeric(schema, "exclusiveMinimum", "minimum");
        make_bound_numeric(schema, "exclusiveMaximum", "maximum");
    }
    if schema.get("nullable") == Some(&Value::Bool(true)) {
        allow_null(schema);
    }
}

/// A JSON Pointer as a URI's fragment. What is encoded already stays as it is.
pub fn percent_encoded(pointer: &str) -> String {
    pointer.bytes().fold(String::new(), |mut encoded, byte| {
        let plain = byte.is_ascii_alphanumeric() || b"/~$_-.%".contains(&byte);
        // Writing to a `String` cannot fail.
        let _ = if plain { encoded.write_char(byte.into()) } else { write!(encoded, "%{byte:02X}") };
        encoded
    })
}

fn make_bound_numeric(schema: &mut Map<String, Value>, exclusive: &str, inclusive: &str) {
    if let Some(&Value::Bool(is_exclusive)) = schema.get(exclusive) {
        schema.remove(exclusive);
        if is_exclusive && let Some(bound) = schema.remove(inclusive) {
            schema.insert(exclusive.into(), bound);
        }
    }
}

fn allow_null(schema: &mut Map<String, Value>) {
    for (keyword, null) in [("type", json!("null")), ("enum", Value::Null)] {
        match schema.get_mut(keyword) {
            Some(Value::Array(choices)) if !choices.contains(&null) => choices.push(null),
            Some(name @ Value::String(_)) if *name != null => *name = Value::Array(vec![name.take(), null]),
            _ => {}
        }
    }
    if OPAQUE.iter().any(|&keyword| schema.contains_key(keyword)) {
        let inner =
            OPAQUE.iter().chain(&["then", "else"]).filter_map(|&keyword| schema.remove_entry(keyword));
        let branches = vec![Value::Object(inner.collect()), json!({"type": "null"})];
        schema.insert("anyOf".into(), Value::Array(branches));
    }
}
