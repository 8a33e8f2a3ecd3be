//! The table of JSON Schema's keywords, and what each holds.

use serde_json::Value;

use super::types::Types;

/// What a keyword's value is.
#[derive(Clone, Copy)]
pub enum Holds {
    Schema,
    SchemaList,
    /// Schemas under names, which are no keywords whatever they look like.
    SchemaMap,
    /// Anything else: its description, and a test of it.
    Data(&'static str, fn(&Value) -> bool),
}

/// What the keyword `name` holds. `None` for an extension.
#[allow(clippy::match_same_arms)] // A row for each group of keywords.
pub fn keyword(name: &str) -> Option<Holds> {
    use Holds::{Data, Schema, SchemaList, SchemaMap};
    Some(match name {
        "additionalProperties"
        | "propertyNames"
        | "unevaluatedProperties"
        | "not"
        | "if"
        | "then"
        | "else" => Schema,
        "items" | "additionalItems" | "contains" | "unevaluatedItems" | "contentSchema" => Schema,
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => SchemaList,
        "properties" | "patternProperties" | "dependentSchemas" | "dependencies" | "$defs"
        | "definitions" => SchemaMap,
        "type" => Data("the name of a JSON type, or a list of them", is_type),
        "required" => Data("a list of names", is_names),
        "dependentRequired" => {
            Data("lists of names", |value| value.as_object().is_some_and(|map| map.values().all(is_names)))
        }
        "enum" => Data("a list", Value::is_array),
        "const" | "default" | "example" | "examples" | "discriminator" => Data("anything", |_| true),
        "minimum" | "maximum" => Data("a number", Value::is_number),
        // In draft 4 and in OpenAPI it is a flag on the bound beside it.
        "exclusiveMinimum" | "exclusiveMaximum" => {
            Data("a number", |value| value.is_number() || value.is_boolean())
        }
        "multipleOf" => Data("a number above 0", |value| value.as_f64().is_some_and(|divisor| divisor > 0.0)),
        "minLength" | "maxLength" | "minItems" | "maxItems" => Data("a count", is_count),
        "minProperties" | "maxProperties" | "minContains" | "maxContains" => Data("a count", is_count),
        "uniqueItems" => Data("true or false", Value::is_boolean),
        "$ref" | "$dynamicRef" | "$recursiveRef" | "$id" | "pattern" | "format" => {
            Data("a string", Value::is_string)
        }
        // An object here is a property that is not under `properties`, so the schema would accept everything.
        "title" | "description" => Data("a string", |value| !value.is_object()),
        _ => return None,
    })
}

impl Holds {
    /// What was expected instead of `value`, if anything. What is inside a subschema is not looked at.
    pub fn expected_instead_of(self, value: &Value) -> Option<&'static str> {
        let (expected, is_well_written) = match self {
            Self::Schema => ("a schema", value.is_object() || value.is_boolean()),
            Self::SchemaList => ("a list of schemas", value.as_array().is_some_and(|list| !list.is_empty())),
            Self::SchemaMap => ("an object of schemas", value.is_object()),
            Self::Data(expected, test) => (expected, test(value)),
        };
        (!is_well_written).then_some(expected)
    }
}

fn is_type(value: &Value) -> bool {
    let names = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    !names.is_empty() && names.iter().all(|name| !Types::named(name).is_empty())
}

pub fn is_names(value: &Value) -> bool {
    value.as_array().is_some_and(|names| names.iter().all(Value::is_string))
}

fn is_count(value: &Value) -> bool {
    value.as_f64().is_some_and(|count| count >= 0.0 && count.fract() == 0.0)
}
