//! Spellings of keywords and types that tools write, and that no draft since the fourth allows.

use serde_json::{Map, Value};

type Keywords = Map<String, Value>;

/// Gives types their JSON Schema names, where they are in capitals or are Python's.
pub fn respell_types(schema: &mut Keywords) {
    let Some(declared) = schema.get_mut("type") else { return };
    let names = match &mut *declared {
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
    if let Value::Array(names) = declared {
        let mut seen = Vec::new();
        // There are seven, so a longer list is refused anyway.
        names.retain(|name| {
            seen.len() > 7
                || !seen.contains(name) && {
                    seen.push(name.clone());
                    true
                }
        });
    }
}

/// Moves draft 3's `"required": true` from each property to its object's list.
pub fn list_required(schema: &mut Keywords) {
    if schema.get("required").is_some_and(Value::is_boolean) {
        schema.remove("required");
    }
    let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    let names: Vec<Value> =
        properties.filter(|(_, it)| it["required"] == true).map(|(name, _)| name.as_str().into()).collect();
    for name in names {
        if let Value::Array(required) = schema.entry("required").or_insert_with(|| Value::Array(Vec::new()))
            && !required.contains(&name)
        {
            required.push(name);
        }
    }
}

/// Google's SDKs write unset keywords as null, counts as strings, and in Python, keywords in snake case.
pub fn respell_googles_keywords(schema: &mut Keywords) {
    const KEYWORDS: [(&str, &str); 8] = [
        ("any_of", "anyOf"),
        ("additional_properties", "additionalProperties"),
        ("min_items", "minItems"),
        ("max_items", "maxItems"),
        ("min_length", "minLength"),
        ("max_length", "maxLength"),
        ("min_properties", "minProperties"),
        ("max_properties", "maxProperties"),
    ];
    schema.retain(|keyword, value| !value.is_null() || keyword == "const");
    for (snake, camel) in KEYWORDS {
        if let Some(value) = schema.remove(snake).or_else(|| schema.remove(camel)) {
            let count = value.as_str().and_then(|digits| digits.parse::<u64>().ok());
            schema.insert(camel.into(), count.map_or(value, Value::from));
        }
    }
}
