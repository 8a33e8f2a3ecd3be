//! Picks a schema's draft, and rewrites what `OpenAPI`, Google's SDKs and Python tools write as JSON Schema.

use jsonschema::Draft;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Map, Value, json};

use super::error::SchemaError;
use super::pattern::Patterns;
use super::spellings;
use crate::value::pointer::Step;

// What a pydantic class or a tool's definition knows, and JSON Schema has no keyword for.
/// Marks a schema whose patterns know all of Unicode.
const UNICODE_PATTERNS: &str = "x-unicode-patterns";
/// The further keys that an object's class reads.
pub const ALIASES: &str = "x-aliases";
/// The most digits after a decimal's point.
pub const DECIMAL_PLACES: &str = "x-decimal-places";
/// The name of the tool whose parameters a schema describes.
pub const TOOL_NAME: &str = "x-tool-name";

/// Keywords whose values are data, whatever they look like.
const DATA: [&str; 6] = ["const", "default", "dependentRequired", "enum", "example", "examples"];
/// Keywords whose values are schemas, or lists of them. `components` is where `OpenAPI` keeps its definitions.
const APPLICATORS: [&str; 17] = [
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "components",
    "contains",
    "contentSchema",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];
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

/// Makes `schema` plain JSON Schema of the draft that is returned, with its patterns spelled for the engine.
pub fn normalise(schema: &mut Value, patterns: &mut Patterns) -> Result<Option<Draft>, SchemaError> {
    let declared = declared_draft(schema)?;
    patterns.is_unicode = schema.get(UNICODE_PATTERNS) == Some(&Value::Bool(true));
    let is_googles = matches!(schema["type"].as_str(), Some("OBJECT" | "ARRAY"));
    let mut rewriter =
        Rewriter { patterns, is_draft_4: declared == Some(Draft::Draft4), is_googles, is_old_style: false };
    spellings::hoist_definitions(schema);
    rewriter.rewrite(schema)?;
    Ok(declared.or(rewriter.is_old_style.then_some(Draft::Draft7)))
}

/// Checks a normalised schema against its meta-schema, all but its patterns.
pub fn check_without_patterns(schema: &Value, draft: Draft) -> Result<(), SchemaError> {
    let mut blanked = schema.clone();
    normalise(&mut blanked, &mut Patterns::blanking())?;
    Ok(match draft {
        Draft::Draft4 => jsonschema::draft4::meta::validate(&blanked),
        Draft::Draft6 => jsonschema::draft6::meta::validate(&blanked),
        Draft::Draft7 => jsonschema::draft7::meta::validate(&blanked),
        Draft::Draft201909 => jsonschema::draft201909::meta::validate(&blanked),
        _ => jsonschema::draft202012::meta::validate(&blanked),
    }?)
}

/// Whether the keywords beside a `$ref` are ignored.
pub fn references_hide_siblings(draft: Draft) -> bool {
    matches!(draft, Draft::Draft4 | Draft::Draft6 | Draft::Draft7)
}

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
        Draft::Unknown => Err(SchemaError::UnknownDraft { uri: uri.to_owned() }),
        draft => Ok(Some(draft)),
    }
}

struct Rewriter<'a> {
    patterns: &'a mut Patterns,
    is_draft_4: bool,
    is_googles: bool,
    /// Whether something was seen that 2020-12 does not allow.
    is_old_style: bool,
}

impl Rewriter<'_> {
    fn rewrite(&mut self, value: &mut Value) -> Result<(), SchemaError> {
        let schema = match value {
            Value::Object(schema) => schema,
            Value::Array(schemas) => return schemas.iter_mut().try_for_each(|it| self.rewrite(it)),
            _ => return Ok(()),
        };
        if self.is_googles {
            spellings::respell_googles_keywords(schema);
        }
        spellings::respell_types(schema);
        spellings::drop_unset(schema);
        spellings::list_required(schema);
        spellings::read_numeric_enum(schema);
        for (keyword, value) in schema.iter_mut().filter(|(keyword, _)| !DATA.contains(&keyword.as_str())) {
            match value {
                Value::Object(named) if NAMED.contains(&keyword.as_str()) => {
                    named.values_mut().try_for_each(|it| self.rewrite(it))?;
                }
                _ if APPLICATORS.contains(&keyword.as_str()) => self.rewrite(value)?,
                // A reference may lead into an extension, but what that holds says nothing of the draft.
                _ => {
                    let is_old_style = self.is_old_style;
                    self.rewrite(value)?;
                    self.is_old_style = is_old_style;
                }
            }
        }
        self.is_old_style |= schema.get("items").is_some_and(Value::is_array)
            || schema
                .get("$id")
                .and_then(Value::as_str)
                .is_some_and(|id| id.trim_end_matches('#').contains('#'));
        self.respell_patterns(schema)?;
        if let Some(Value::String(reference)) = schema.get_mut("$ref")
            && let Some(pointer) = reference.strip_prefix("#/")
        {
            *reference = format!("#/{}", self.respell_pointer(pointer)?);
        }
        if schema.get("examples").is_some_and(Value::is_object) {
            schema.remove("examples");
        }
        if !self.is_draft_4 {
            make_bound_numeric(schema, "exclusiveMinimum", "minimum");
            make_bound_numeric(schema, "exclusiveMaximum", "maximum");
        }
        if schema.get("nullable") == Some(&Value::Bool(true)) {
            allow_null(schema);
        }
        Ok(())
    }

    fn respell_patterns(&mut self, schema: &mut Map<String, Value>) -> Result<(), SchemaError> {
        if let Some(Value::String(pattern)) = schema.get_mut("pattern") {
            *pattern = self.patterns.add(pattern)?;
        }
        if let Some(Value::Object(by_pattern)) = schema.get_mut("patternProperties") {
            for (pattern, subschema) in std::mem::take(by_pattern) {
                let mut spelling = self.patterns.add(&pattern)?;
                // Two patterns may have one spelling, and both their subschemas apply.
                while by_pattern.contains_key(&spelling) {
                    spelling = format!("(?:{spelling})");
                }
                by_pattern.insert(spelling, subschema);
            }
        }
        Ok(())
    }

    /// Generators name definitions such as `Page[Item]`, and refer to them as they are.
    fn respell_pointer(&mut self, pointer: &str) -> Result<String, SchemaError> {
        let mut segments: Vec<String> = pointer.split('/').map(str::to_owned).collect();
        for at in 1..segments.len() {
            if segments[at - 1] == "patternProperties" {
                let pattern = percent_decode_str(&segments[at])
                    .decode_utf8_lossy()
                    .replace("~1", "/")
                    .replace("~0", "~");
                segments[at] = Step::Key(self.patterns.add(&pattern)?.as_str().into()).segment()[1..]
                    .replace('%', "%25");
            }
        }
        Ok(percent_encoded(&segments.join("/")))
    }
}

/// A JSON Pointer as a URI's fragment. What is encoded already stays as it is.
pub fn percent_encoded(pointer: &str) -> String {
    const ENCODED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'~')
        .remove(b'$')
        .remove(b'_')
        .remove(b'-')
        .remove(b'.')
        .remove(b'%');
    utf8_percent_encode(pointer, ENCODED).to_string()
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
