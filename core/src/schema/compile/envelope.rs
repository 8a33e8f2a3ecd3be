//! Finds the schema inside a tool's definition or a response format. Taken as a schema, either would accept everything.

use serde_json::{Map, Value, json};

use super::dialect::TOOL_NAME;
use super::error::SchemaError;
use super::keywords::keyword;
use crate::text::message::{double_quoted, excerpt, list};

/// The keys under which providers put the rest of a tool's definition.
const WRAPPERS: [&str; 3] = ["function", "toolSpec", "custom"];
/// The keys under which they put a tool's schema, or a further envelope.
const OF_TOOLS: [&str; 7] = [
    "parameters",
    "parametersJsonSchema",
    "parameters_json_schema",
    "input_schema",
    "inputSchema",
    "args_schema",
    "json",
];
/// The same for a response format.
const OF_FORMATS: [&str; 17] = [
    "json_schema",
    "jsonSchema",
    "schema",
    "format",
    "text",
    "textFormat",
    "structure",
    "response_format",
    "responseFormat",
    "output_format",
    "output_config",
    "outputConfig",
    "generation_config",
    "generationConfig",
    "guided_json",
    "structured_outputs",
    "schema_definition",
];
/// Google's, under which a tool has the schema of its result and not of its arguments.
const OF_RESPONSES: [&str; 4] =
    ["response_schema", "responseSchema", "response_json_schema", "responseJsonSchema"];
/// The keys of a list of tools.
pub const TOOL_GROUPS: [&str; 3] = ["functionDeclarations", "function_declarations", "tools"];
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
pub fn without_envelope(mut value: Value) -> Result<Value, SchemaError> {
    let mut name = None;
    while let Some(envelope) = value.as_object_mut()
        && let Some(inner) = take_inner(envelope)?
    {
        name = envelope.remove("name").or(name);
        // A tool that lists no parameters is still called with an object.
        value = if inner == json!({}) { json!({"type": "object"}) } else { inner };
    }
    if let (Some(name), Some(schema)) = (name, value.as_object_mut()) {
        schema.insert(TOOL_NAME.into(), name);
    }
    Ok(value)
}

/// Providers put the tools that are in no namespace into one of these.
pub const DEFAULT_NAMESPACES: [&str; 3] = ["", "tools", "functions"];

/// What `object` holds, if it is an envelope.
fn take_inner(object: &mut Map<String, Value>) -> Result<Option<Value>, SchemaError> {
    let kind = object.get("type").and_then(Value::as_str).unwrap_or_default();
    let is_any_object = kind == "json_object";
    let is_typed = is_any_object
        || kind == "text" && object.contains_key("schema")
        || matches!(kind, "function" | "json_schema" | "custom" | "tool" | "namespace");
    if KEYWORDS.iter().any(|&keyword| object.contains_key(keyword) && !(is_typed && keyword == "type")) {
        return Ok(None);
    }
    let name = object.get("name").and_then(Value::as_str);
    // `{"name": "string"}` is an example of a value.
    let is_tool = name.is_some_and(|name| !matches!(name, "string" | "str"));
    let of_responses = if name.is_some() { &[][..] } else { &OF_RESPONSES };
    for &key in WRAPPERS.iter().chain(&OF_TOOLS).chain(&OF_FORMATS).chain(of_responses).chain(&TOOL_GROUPS) {
        match object.get_mut(key) {
            Some(Value::Array(tools)) if TOOL_GROUPS.contains(&key) && tools.len() != 1 => {
                return Err(SchemaError(format!(
                    "it defines {} tools; give one, or use a Toolbox",
                    tools.len()
                )));
            }
            Some(Value::Array(tools)) if TOOL_GROUPS.contains(&key) && tools[0].is_object() => {
                return Ok(tools.pop());
            }
            Some(inner @ Value::Object(_)) => return Ok(Some(inner.take())),
            // Bedrock's is JSON text.
            Some(Value::String(text)) if key == "schema" && text.trim_start().starts_with('{') => {
                let unreadable =
                    |error| SchemaError(format!("the text under \"schema\" is not JSON: {error}"));
                return serde_json::from_str(text).map(Some).map_err(unreadable);
            }
            _ => {}
        }
    }
    let describes = |(key, value): (&String, &Value)| {
        ["name", "description", "title", "type", "strict"].contains(&key.as_str())
            || value.is_null() && OF_TOOLS.contains(&key.as_str())
    };
    Ok((is_any_object || is_tool && object.iter().all(describes)).then(|| json!({})))
}

/// A tool that a request offers.
pub struct Tool {
    /// What a call names it by.
    pub name: String,
    /// The JSON Pointer of its schema in the definition, if it has one.
    pub schema: Option<String>,
    /// What the model is told about it.
    pub description: String,
}

/// The tools in one entry of a request's `tools`, without those that the provider runs itself.
pub fn tools_in(definition: &Value) -> Result<Vec<Tool>, SchemaError> {
    let mut tools = Vec::new();
    add_tools(definition, "", "", &mut tools).map(|()| tools)
}

fn add_tools(
    definition: &Value,
    pointer: &str,
    prefix: &str,
    tools: &mut Vec<Tool>,
) -> Result<(), SchemaError> {
    let refusal = |why: &str| Err(SchemaError(format!("{} {why}", excerpt(&*definition.to_string(), 200))));
    let Some(object) = definition.as_object() else { return refusal("is no tool's definition") };
    let first = |keys: &[&'static str]| keys.iter().copied().find(|&key| !definition[key].is_null());
    if let Some(key) = first(&TOOL_GROUPS).or(first(&WRAPPERS)) {
        let Value::Array(members) = &definition[key] else {
            return add_tools(&definition[key], &format!("{pointer}/{key}"), prefix, tools);
        };
        let namespace = definition["name"]
            .as_str()
            .filter(|name| definition["type"] == "namespace" && !DEFAULT_NAMESPACES.contains(name));
        let prefix = &namespace.map_or(prefix.into(), |namespace| format!("{prefix}{namespace}."));
        let mut members = members.iter().enumerate();
        return members
            .try_for_each(|(at, member)| add_tools(member, &format!("{pointer}/{key}/{at}"), prefix, tools));
    }
    let schema = first(&OF_TOOLS).filter(|_| object.contains_key("name")).map(|key| {
        let is_bedrocks = key == "inputSchema" && definition[key]["json"].is_object();
        format!("{pointer}/{key}{}", if is_bedrocks { "/json" } else { "" })
    });
    // A tool whose schema was missed would accept any arguments.
    let is_missed = |(key, value): (&String, &Value)| {
        let is_of_result = key.starts_with("output") || key.starts_with("response");
        key == "properties"
            || key == "parameter_definitions"
            || value.get("properties").is_some() && !is_of_result
    };
    let is_providers = !object.contains_key("name")
        && definition["type"].as_str().is_some_and(|kind| !matches!(kind, "function" | "custom" | "object"));
    if !is_providers && schema.is_none() && object.iter().any(is_missed) {
        return refusal(&format!("needs a `name`, and its schema under one of {}", OF_TOOLS.join(", ")));
    }
    match object.get("name") {
        Some(Value::String(name)) => {
            let description = definition["description"].as_str().unwrap_or_default().into();
            tools.push(Tool { name: format!("{prefix}{name}"), schema, description });
        }
        Some(_) => return refusal("has a name that must be text"),
        None => {}
    }
    Ok(())
}

/// Refuses a root that is an example of a value, or an envelope that is not known.
pub fn check_is_schema(schema: &Value) -> Result<(), SchemaError> {
    const ANNOTATIONS: [&str; 6] =
        ["deprecated", "readOnly", "writeOnly", "nullable", "contentEncoding", "contentMediaType"];
    // An example may well have a field of one of these names.
    let keys = || {
        let all = schema.as_object().into_iter().flat_map(Map::keys).map(String::as_str);
        let only_describes = |key| matches!(key, "title" | "description") && !schema[key].is_object();
        all.filter(move |&key| key != TOOL_NAME && !only_describes(key))
    };
    let is_keyword = |key: &str| {
        keyword(key).is_some() || ANNOTATIONS.contains(&key) || key.starts_with('$') || key.starts_with("x-")
    };
    if keys().next().is_none() || keys().any(is_keyword) {
        return Ok(());
    }
    Err(SchemaError(format!(
        "none of its keys ({}) is a keyword of JSON Schema, so it would accept everything; fields go under \"properties\"",
        list(keys().map(double_quoted), keys().count(), ", ", 200)
    )))
}
