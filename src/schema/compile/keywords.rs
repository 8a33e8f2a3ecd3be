//! The table of JSON Schema's keywords: what each holds, and who checks it.

use foldhash::HashSet;
use serde_json::Value;

use super::types::Types;

/// What a keyword's value is.
#[derive(Clone, Copy)]
pub enum Holds {
    Schema,
    SchemaList,
    /// Schemas under names, which are no keywords whatever they look like.
    SchemaMap,
    /// Anything else, with a test that it is written as the drafts since the sixth ask.
    Data(fn(&Value) -> bool),
}

/// Who checks what a keyword asks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checker {
    /// Our own rules, if it asks anything.
    Rules,
    /// The same, but it is so rare that we leave it to the `jsonschema` crate to say if it is well written.
    RareRules,
    /// That crate, for values of these types. The rules check the keywords beside it.
    Library(Types),
    /// That crate, together with the whole subschema, since it depends on the keywords beside it.
    Opaque,
}

/// What the keyword `name` holds, and who checks it. `None` for an extension.
pub fn keyword(name: &str) -> Option<(Holds, Checker)> {
    use Checker::{Library, Opaque, RareRules, Rules};
    use Holds::{Data, Schema, SchemaList, SchemaMap};
    let anything = Data(|_| true);
    Some(match name {
        "additionalProperties" | "items" | "propertyNames" | "not" | "if" | "then" | "else" => {
            (Schema, Rules)
        }
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => (SchemaList, Rules),
        "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions" => {
            (SchemaMap, Rules)
        }
        "type" => (Data(is_type), Rules),
        "enum" => (Data(|value| value.as_array().is_some_and(|listed| !listed.is_empty())), Rules),
        "required" => (Data(is_set_of_names), Rules),
        "const" | "default" | "example" | "discriminator" => (anything, Rules),
        "examples" => (Data(Value::is_array), Rules),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => (Data(Value::is_number), Rules),
        "multipleOf" => (Data(|value| value.as_f64().is_some_and(|divisor| divisor > 0.0)), Rules),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties" => {
            (Data(Value::is_u64), Rules)
        }
        "uniqueItems" | "deprecated" | "readOnly" | "writeOnly" => (Data(Value::is_boolean), Rules),
        "$ref" | "pattern" | "title" | "description" | "$comment" | "contentEncoding"
        | "contentMediaType" => (Data(Value::is_string), Rules),
        // `components` and `schemas` are where OpenAPI keeps its definitions.
        "additionalItems" | "contentSchema" | "components" => (Schema, RareRules),
        "schemas" => (SchemaMap, RareRules),
        "$schema" | "$id" | "$anchor" | "$dynamicAnchor" | "$recursiveAnchor" | "$vocabulary"
        | "nullable" => (anything, RareRules),
        "format" => (Data(Value::is_string), Library(Types::STRING)),
        "contains" => (Schema, Library(Types::ARRAY)),
        "minContains" | "maxContains" => (anything, Library(Types::ARRAY)),
        "dependentRequired" => (anything, Library(Types::OBJECT)),
        "dependencies" => (SchemaMap, Library(Types::OBJECT)),
        "unevaluatedItems" | "unevaluatedProperties" => (Schema, Opaque),
        "$dynamicRef" | "$recursiveRef" => (anything, Opaque),
        _ => return None,
    })
}

impl Holds {
    /// Whether `value` is well written, apart from what is inside its subschemas.
    pub fn allows(self, value: &Value) -> bool {
        let is_schema = |value: &Value| value.is_object() || value.is_boolean();
        match self {
            Self::Schema => is_schema(value),
            Self::SchemaList => {
                value.as_array().is_some_and(|list| !list.is_empty() && list.iter().all(is_schema))
            }
            Self::SchemaMap => value.as_object().is_some_and(|map| map.values().all(is_schema)),
            Self::Data(is_well_written) => is_well_written(value),
        }
    }
}

fn is_type(value: &Value) -> bool {
    let is_named = |name| !Types::named(name).is_empty();
    match value.as_array() {
        Some(names) => !names.is_empty() && names.iter().all(is_named) && is_set_of_names(value),
        None => is_named(value),
    }
}

fn is_set_of_names(value: &Value) -> bool {
    value.as_array().is_some_and(|names| {
        let distinct: HashSet<_> = names.iter().filter_map(Value::as_str).collect();
        distinct.len() == names.len()
    })
}

/// A subschema, by its address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Subschema(usize);

impl Subschema {
    pub fn of(value: &Value) -> Self {
        Self(std::ptr::from_ref(value).addr())
    }
}

/// Calls `visit` on `schema`, and then on each subschema that it has by then, until one call fails.
///
/// A reference may lead into an extension, so those are visited too, with `true` as the second argument.
pub fn visit_subschemas<E>(
    schema: &mut Value,
    is_extension: bool,
    visit: &mut impl FnMut(&mut Value, bool) -> Result<(), E>,
) -> Result<(), E> {
    if let Value::Array(schemas) = schema {
        return schemas.iter_mut().try_for_each(|schema| visit_subschemas(schema, is_extension, visit));
    }
    visit(schema, is_extension)?;
    for (name, value) in schema.as_object_mut().into_iter().flatten() {
        match (keyword(name), value) {
            (Some((Holds::Data(_), _)), _) => {}
            (Some((Holds::SchemaMap, _)), Value::Object(map)) => {
                map.values_mut().try_for_each(|schema| visit_subschemas(schema, is_extension, visit))?;
            }
            (known, value) => visit_subschemas(value, is_extension || known.is_none(), visit)?,
        }
    }
    Ok(())
}
