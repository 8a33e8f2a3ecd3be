//! Picks a schema's draft, and rewrites what `OpenAPI`, Google's SDKs and Python tools write as JSON Schema.

use std::convert::Infallible;

use foldhash::HashSet;
use jsonschema::Draft;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Map, Value, json};

use super::error::SchemaError;
use super::keywords::{Checker, Subschema, keyword, visit_subschemas};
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

/// Keywords that could refuse null and have no list to add it to.
const OPAQUE: [&str; 7] = ["$ref", "allOf", "anyOf", "const", "not", "oneOf", "if"];

/// Whether the patterns of `schema` know all of Unicode.
pub fn has_unicode_patterns(schema: &Value) -> bool {
    schema.get(UNICODE_PATTERNS) == Some(&Value::Bool(true))
}

/// Whether `schema` is ordinary: well written, with only the keywords that our rules check, and only
/// references that are plain pointers to its own subschemas. Nearly all are, and need no `jsonschema` crate.
pub fn is_ordinary(schema: &mut Value, checks_formats: bool) -> bool {
    let (root, mut subschemas, mut references) = (Subschema::of(schema), Vec::new(), Vec::new());
    let is_plain = |name: &str, value: &Value, is_root| match keyword(name) {
        Some((holds, Checker::Rules)) => holds.allows(value),
        Some((holds, _)) => {
            name == "$schema" && is_root && value.is_string()
                || name == "format" && !checks_formats && holds.allows(value)
        }
        None => true,
    };
    let visited = visit_subschemas(schema, false, &mut |subschema, is_extension| {
        if is_extension {
            return Ok(());
        }
        let address = Subschema::of(subschema);
        subschemas.push(address);
        let Value::Object(keywords) = subschema else {
            return subschema.is_boolean().then_some(()).ok_or(());
        };
        references.extend(keywords.get("$ref").and_then(Value::as_str).map(str::to_owned));
        spellings::read_numeric_enum(keywords);
        keywords.iter().all(|(name, value)| is_plain(name, value, address == root)).then_some(()).ok_or(())
    });
    let subschemas: HashSet<_> = subschemas.into_iter().filter(|_| !references.is_empty()).collect();
    let is_local = |reference: &String| {
        let pointer = reference.strip_prefix('#').filter(|pointer| !pointer.contains('%'));
        pointer
            .and_then(|pointer| schema.pointer(pointer))
            .is_some_and(|target| subschemas.contains(&Subschema::of(target)))
    };
    visited.is_ok() && !schema.is_array() && references.iter().all(is_local)
}

/// Makes `schema` plain JSON Schema, and says whether it has something that 2020-12 does not allow.
pub fn normalise(schema: &mut Value, declared: Option<Draft>) -> bool {
    let (is_googles, mut is_old_style) = (matches!(schema["type"].as_str(), Some("OBJECT" | "ARRAY")), false);
    spellings::hoist_definitions(schema);
    let Ok(()) = visit_subschemas::<Infallible>(schema, false, &mut |subschema, is_extension| {
        let Value::Object(keywords) = subschema else { return Ok(()) };
        if is_googles {
            spellings::respell_googles_keywords(keywords);
        }
        spellings::respell_types(keywords);
        spellings::drop_unset(keywords);
        spellings::list_required(keywords);
        spellings::read_numeric_enum(keywords);
        if keywords.get("examples").is_some_and(Value::is_object) {
            keywords.remove("examples");
        }
        if declared != Some(Draft::Draft4) {
            make_bound_numeric(keywords, "exclusiveMinimum", "minimum");
            make_bound_numeric(keywords, "exclusiveMaximum", "maximum");
        }
        if keywords.get("nullable").is_some_and(Value::is_boolean)
            && keywords.remove("nullable") == Some(true.into())
        {
            allow_null(keywords);
        }
        let id = keywords.get("$id").and_then(Value::as_str).unwrap_or_default();
        let has_old_keyword =
            keywords.get("items").is_some_and(Value::is_array) || id.trim_end_matches('#').contains('#');
        is_old_style |= has_old_keyword && !is_extension;
        Ok(())
    });
    is_old_style
}

/// Replaces each pattern in `schema` by what `respell` makes of it, and makes each reference a proper URI.
pub fn respell_patterns(
    schema: &mut Value,
    respell: &mut dyn FnMut(&str) -> Result<String, SchemaError>,
) -> Result<(), SchemaError> {
    visit_subschemas(schema, false, &mut |subschema, _| {
        if let Some(Value::String(pattern)) = subschema.get_mut("pattern") {
            *pattern = respell(pattern)?;
        }
        if let Some(Value::Object(by_pattern)) = subschema.get_mut("patternProperties") {
            for (pattern, inner) in std::mem::take(by_pattern) {
                let mut spelling = respell(&pattern)?;
                // Two patterns may have one spelling, and both their subschemas apply.
                while by_pattern.contains_key(&spelling) {
                    spelling = format!("(?:{spelling})");
                }
                by_pattern.insert(spelling, inner);
            }
        }
        if let Some(Value::String(reference)) = subschema.get_mut("$ref")
            && let Some(pointer) = reference.strip_prefix("#/")
        {
            let mut segments: Vec<String> = pointer.split('/').map(str::to_owned).collect();
            for at in 1..segments.len() {
                if segments[at - 1] == "patternProperties" {
                    let decoded = percent_decode_str(&segments[at]).decode_utf8_lossy();
                    let spelling = respell(&decoded.replace("~1", "/").replace("~0", "~"))?;
                    segments[at] = Step::Key(spelling.as_str().into()).segment()[1..].replace('%', "%25");
                }
            }
            // Generators name definitions such as `Page[Item]`, and refer to them as they are.
            *reference = format!("#/{}", percent_encoded(&segments.join("/")));
        }
        Ok(())
    })
}

/// Checks a normalised schema against its meta-schema, all but its patterns.
pub fn check_without_patterns(schema: &Value, draft: Draft) -> Result<(), SchemaError> {
    let mut blanked = schema.clone();
    respell_patterns(&mut blanked, &mut |_| Ok(String::new()))?;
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

/// The draft that `$schema` names.
pub fn declared_draft(schema: &mut Value) -> Result<Option<Draft>, SchemaError> {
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
