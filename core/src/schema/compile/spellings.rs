//! Spellings of keywords and types that tools write, and that no draft since the fourth allows.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

type Keywords = Map<String, Value>;

/// Gives types their JSON Schema names, where they are in capitals or are Python's.
pub fn respell_types(schema: &mut Keywords) {
    let Some(declared) = schema.get_mut("type") else { return };
    let names = match declared {
        Value::Array(names) => names.as_mut_slice(),
        name => std::slice::from_mut(name),
    };
    for name in names {
        let lower = name.as_str().unwrap_or_default().to_ascii_lowercase();
        *name = match lower.as_str() {
            "any" | "type_unspecified" => return drop(schema.remove("type")),
            "dict" | "object" => "object",
            "list" | "tuple" | "set" | "array" => "array",
            "str" | "string" => "string",
            "int" | "integer" => "integer",
            "float" | "double" | "number" => "number",
            "bool" | "boolean" => "boolean",
            "none" | "nonetype" | "null" => "null",
            _ => continue,
        }
        .into();
    }
}

/// Moves draft 3's `"required": true` from each property to its object's list.
pub fn list_required(schema: &mut Keywords) {
    if schema.get("required").is_some_and(Value::is_boolean) {
        schema.remove("required");
    }
    let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    let names: Vec<Value> = properties
        .filter(|(_, property)| property["required"] == true)
        .map(|(name, _)| name.as_str().into())
        .collect();
    for name in names {
        if let Value::Array(required) = schema.entry("required").or_insert_with(|| Value::Array(Vec::new()))
            && !required.contains(&name)
        {
            required.push(name);
        }
    }
}

/// The keywords that Google's Python SDK writes in snake case.
const SNAKE_CASE: [(&str, &str); 8] = [
    ("any_of", "anyOf"),
    ("additional_properties", "additionalProperties"),
    ("min_items", "minItems"),
    ("max_items", "maxItems"),
    ("min_length", "minLength"),
    ("max_length", "maxLength"),
    ("min_properties", "minProperties"),
    ("max_properties", "maxProperties"),
];

fn is_googles_reference(value: &Value) -> bool {
    value.as_str().is_some_and(|reference| reference.starts_with("#/defs/"))
}

/// Whether it has a keyword that only Google spells so.
pub fn has_googles_keywords(schema: &Keywords) -> bool {
    schema.iter().any(|(name, value)| {
        name.contains('_') && SNAKE_CASE.iter().any(|(snake, _)| snake == name)
            || name == "ref" && is_googles_reference(value)
    })
}

/// Google's SDKs write unset keywords as null, counts as strings, `$ref` without its sign, and keywords in snake case.
pub fn respell_googles_keywords(schema: &mut Keywords) {
    if schema.get("ref").is_some_and(is_googles_reference)
        && let Some(reference) = schema.remove("ref")
    {
        schema.insert("$ref".into(), reference);
    }
    schema.retain(|keyword, value| !value.is_null() || keyword == "const");
    for (snake, camel) in SNAKE_CASE {
        if let Some(value) = schema.remove(snake).or_else(|| schema.remove(camel)) {
            let count = value.as_str().and_then(|digits| digits.parse::<u64>().ok());
            schema.insert(camel.into(), count.map_or(value, Value::from));
        }
    }
}

/// Removes a list or a map that is written as null, or as the other empty container, as PHP and Go do.
pub fn drop_unset(schema: &mut Keywords) {
    for (keyword, wrong_empty) in [("required", json!({})), ("properties", json!([]))] {
        if schema.get(keyword).is_some_and(|value| value.is_null() || *value == wrong_empty) {
            schema.remove(keyword);
        }
    }
}

/// Google's `enum` holds only text, even for a number. As it is written, nothing could fit.
pub fn read_numeric_enum(schema: &mut Keywords) {
    if !matches!(schema.get("type").and_then(Value::as_str), Some("integer" | "number")) {
        return;
    }
    let Some(Value::Array(members)) = schema.get_mut("enum") else { return };
    if let Some(numbers) =
        members.iter().map(|member| member.as_str()?.parse().ok().map(Value::Number)).collect()
    {
        *members = numbers;
    }
}

/// Copies to the root the `$defs` that were left inside a property when one schema was put into another, since
/// references to them still start from the root. A name with two different definitions is not copied.
pub fn hoist_definitions(root: &mut Value) {
    for keyword in ["$defs", "definitions"] {
        let mut found = BTreeMap::<&String, Option<&Value>>::new();
        let mut pending = vec![&*root];
        while let Some(schema) = pending.pop() {
            let properties = schema["properties"].as_object().into_iter().flat_map(Keywords::values);
            let branches =
                ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
            // Under an `$id`, references start from there.
            for inner in properties
                .chain(branches)
                .chain(schema.get("items"))
                .filter(|inner| inner.get("$id").is_none())
            {
                for (name, definition) in inner[keyword].as_object().into_iter().flatten() {
                    let known = found.entry(name).or_insert(Some(definition));
                    *known = known.filter(|&known| known == definition);
                }
                pending.push(inner);
            }
        }
        let is_hoistable = |definition: &Value| {
            !definition.to_string().contains("\"$anchor\"") && definition.get("$id").is_none()
        };
        let missing: Keywords = found
            .into_iter()
            .filter(|(name, _)| root[keyword].get(name).is_none())
            .filter_map(|(name, definition)| {
                Some((name.clone(), definition.filter(|definition| is_hoistable(definition))?.clone()))
            })
            .collect();
        if let Some(root) = root.as_object_mut().filter(|_| !missing.is_empty())
            && let Value::Object(own) = root.entry(keyword).or_insert_with(|| json!({}))
        {
            own.extend(missing);
        }
    }
}
