//! Picks a schema's draft, and rewrites what `OpenAPI`, Google's SDKs and Python tools write as JSON Schema.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use referencing::Draft;
use serde_json::{Map, Value, json};

use super::error::SchemaError;
use super::keywords::{Holds, keyword};
use super::spellings;
use crate::text::message::double_quoted;

// What a pydantic class or a tool's definition knows, and JSON Schema has no keyword for.
/// Marks a schema whose patterns know all of Unicode.
pub const UNICODE_PATTERNS: &str = "x-unicode-patterns";
/// The further keys that an object's class reads.
pub const ALIASES: &str = "x-aliases";
/// The most digits after a decimal's point.
pub const DECIMAL_PLACES: &str = "x-decimal-places";
/// Marks a place where one of a class's own validators sees the value before pydantic does.
pub const READ_FIRST: &str = "x-read-first";
/// Marks a date or a time of a class's.
pub const TEMPORAL: &str = "x-temporal";
/// The schema of the keys of a class's dict. They are text, whatever it says.
pub const KEYS: &str = "x-keys";
/// The field of a class that a property fills, if other properties fill it too.
pub const FIELD: &str = "x-field";
/// The name of the tool whose parameters a schema describes.
pub const TOOL_NAME: &str = "x-tool-name";

/// Keywords that could refuse null and have no list to add it to.
const OPAQUE: [&str; 7] = ["$ref", "allOf", "anyOf", "const", "not", "oneOf", "if"];

/// What normalising has seen.
#[derive(Default)]
pub struct Survey {
    /// Whether there is something that 2020-12 does not allow.
    pub is_old_style: bool,
    /// Whether a reference may be more than a plain pointer from the root.
    pub needs_registry: bool,
    /// The names of the dynamic anchors. That of `$recursiveAnchor` is empty.
    pub dynamic_anchors: Vec<String>,
}

impl Survey {
    /// Makes `schema` plain JSON Schema, and returns the draft that it names.
    pub fn normalise(&mut self, schema: &mut Value) -> Result<Option<Draft>, SchemaError> {
        let declared = declared_draft(schema)?;
        let is_googles = matches!(schema["type"].as_str(), Some("OBJECT" | "ARRAY"));
        let (mut subschemas, mut has_inner_definitions) = (0, false);
        visit_subschemas(schema, false, &mut |keywords, is_extension| {
            // Nearly every subschema is well written, which is quicker to see than to make sure of.
            let is_odd = |(name, value): (&String, &Value)| match keyword(name) {
                Some(holds) => holds.expected_instead_of(value).is_some(),
                None => name == "nullable",
            };
            let is_googles = is_googles || !is_extension && spellings::has_googles_keywords(keywords);
            if is_googles || keywords.iter().any(is_odd) {
                rewrite(keywords, is_googles);
            }
            spellings::list_required(keywords);
            spellings::read_numeric_enum(keywords);
            for (name, value) in keywords {
                has_inner_definitions |= subschemas > 0 && matches!(name.as_str(), "$defs" | "definitions");
                self.note(name, value, is_extension, subschemas == 0);
            }
            subschemas += 1;
        });
        if has_inner_definitions {
            spellings::hoist_definitions(schema);
        }
        Ok(declared)
    }

    fn note(&mut self, name: &str, value: &mut Value, is_extension: bool, is_root: bool) {
        /// What a URI's fragment may not hold. Generators name definitions such as `Page[Item]`, and refer to them as they are.
        const ENCODED: &AsciiSet = &CONTROLS
            .add(b' ')
            .add(b'"')
            .add(b'#')
            .add(b'<')
            .add(b'>')
            .add(b'[')
            .add(b']')
            .add(b'\\')
            .add(b'^')
            .add(b'`')
            .add(b'{')
            .add(b'|')
            .add(b'}');
        match (name, value) {
            ("items", Value::Array(_)) => self.is_old_style |= !is_extension,
            ("$ref" | "$dynamicRef", Value::String(reference)) => {
                if let Some(pointer) = reference.strip_prefix("#/") {
                    *reference = ["#/"].into_iter().chain(utf8_percent_encode(pointer, ENCODED)).collect();
                } else if reference.contains("//json-schema.org/") {
                    self.dynamic_anchors.extend(["meta".into(), String::new()]);
                }
                self.needs_registry |=
                    reference.contains('%') || !(reference.starts_with("#/") || reference == "#");
            }
            ("$id" | "id", Value::String(id)) => {
                self.is_old_style |= name == "$id" && !is_extension && id.trim_end_matches('#').contains('#');
                self.needs_registry = true;
            }
            ("$dynamicAnchor", Value::String(anchor)) => self.dynamic_anchors.push(anchor.clone()),
            ("$recursiveAnchor", _) => self.dynamic_anchors.push(String::new()),
            ("$recursiveRef" | "$schema", _) => self.needs_registry |= !is_root || name != "$schema",
            _ => {}
        }
    }
}

/// Calls `visit` on `schema`, and then on each subschema that it has by then. A reference may lead into an extension,
/// such as `OpenAPI`'s `components`, so those are visited too, with `true` as the second argument.
fn visit_subschemas(
    schema: &mut Value,
    is_extension: bool,
    visit: &mut impl FnMut(&mut Map<String, Value>, bool),
) {
    match schema {
        Value::Array(schemas) => {
            for schema in schemas {
                visit_subschemas(schema, is_extension, visit);
            }
        }
        Value::Object(keywords) => {
            visit(keywords, is_extension);
            for (name, value) in
                keywords.iter_mut().filter(|(_, value)| value.is_object() || value.is_array())
            {
                match (
                    keyword(name).or(matches!(name.as_str(), "schemas" | "defs").then_some(Holds::SchemaMap)),
                    value,
                ) {
                    (Some(Holds::Data(..)), _) => {}
                    (Some(Holds::SchemaMap), Value::Object(map)) => {
                        map.values_mut().for_each(|schema| visit_subschemas(schema, is_extension, visit));
                    }
                    (holds, value) => visit_subschemas(
                        value,
                        is_extension || holds.is_none() && name != "components",
                        visit,
                    ),
                }
            }
        }
        _ => {}
    }
}

fn rewrite(keywords: &mut Map<String, Value>, is_googles: bool) {
    if is_googles {
        spellings::respell_googles_keywords(keywords);
    }
    spellings::respell_types(keywords);
    spellings::drop_unset(keywords);
    spellings::read_numeric_enum(keywords);
    if keywords.get("nullable") == Some(&Value::Bool(true)) {
        allow_null(keywords);
    }
}

/// Whether the keywords beside a `$ref` are ignored.
pub fn references_hide_siblings(draft: Draft) -> bool {
    matches!(draft, Draft::Draft4 | Draft::Draft6 | Draft::Draft7)
}

/// The draft that `$schema` names.
fn declared_draft(schema: &mut Value) -> Result<Option<Draft>, SchemaError> {
    let Some(root) = schema.as_object_mut() else { return Ok(None) };
    let Some(uri) = root.get("$schema").and_then(Value::as_str) else { return Ok(None) };
    match Draft::from_schema_uri(uri) {
        Draft::Unknown
            if uri.contains("//spec.openapis.org/") || uri.contains("//json-schema.org/schema") =>
        {
            root.remove("$schema");
            Ok(None)
        }
        Draft::Unknown => Err(SchemaError(format!(
            "$schema names {}, which is no known draft, and nothing is ever fetched",
            double_quoted(uri)
        ))),
        draft => Ok(Some(draft)),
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
