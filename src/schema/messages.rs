//! Validation errors in words that a person or a model can act on.

use jsonschema::error::{TypeKind, ValidationErrorKind as Error};
use jsonschema::{JsonType, ValidationError};
use serde_json::{Value, json};

use crate::value::node::{Kind, Node};

/// One thing that is wrong with a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fault {
    /// Where, as a JSON Pointer.
    pub pointer: String,
    /// The keyword that it breaks.
    pub keyword: String,
    /// What was expected and what came.
    pub message: String,
    /// Why the value could not be converted, if that was tried.
    pub obstacle: Option<String>,
    /// For a value of the wrong sort altogether, the sorts that would do.
    pub(super) expected: Vec<String>,
}

impl Fault {
    /// The fault in one phrase, as a part of the message of one at `pointer`.
    pub(super) fn seen_from(&self, pointer: &str) -> String {
        let place = if self.pointer == pointer { String::new() } else { clipped(&self.pointer, 100) + ": " };
        let obstacle = self.obstacle.as_ref().map_or(String::new(), |obstacle| format!(" ({obstacle})"));
        format!("{place}{}{obstacle}", clipped(&self.message, 200))
    }
}

const LISTED: usize = 12;

/// One step of a JSON Pointer.
pub fn pointer_segment(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// At most `limit` characters of `text`.
pub(super) fn clipped(text: &str, limit: usize) -> String {
    text.char_indices().nth(limit).map_or_else(|| text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

/// What an error keeps of its value: a description and the obstacle to converting it.
pub(super) fn summary(node: &Node<'_>) -> Value {
    json!([describe(node), node.obstacle.get()])
}

/// A value in a few words.
pub(super) fn describe(node: &Node<'_>) -> String {
    match node.kind {
        Kind::Text(text) => {
            format!("the string {}", Value::from(clipped(&text.slice(0..text.len().min(41)).to_utf8(), 40)))
        }
        Kind::Array(items) => format!("an array of length {}", items.len()),
        Kind::Object(_) => "an object".into(),
        Kind::Float(_, literal) if !literal.is_empty() => clipped(literal, 40),
        _ => clipped(&node.to_json().to_string(), 40),
    }
}

/// Says what was expected of `node`.
pub(super) fn expectation(expected: &str, node: &Node<'_>) -> String {
    format!("expected {expected}, got {}", describe(node))
}

pub(super) fn unexpected_properties(names: &[String]) -> String {
    let quoted: Vec<_> =
        names.iter().take(LISTED + 1).map(|name| format!("{:?}", clipped(name, 60))).collect();
    format!("unexpected properties: {}", listed(&quoted, ", "))
}

/// The fault that the validator found in the value at `pointer`.
pub(super) fn from_error(error: &ValidationError<'_>, pointer: &str) -> Fault {
    let found = error.instance()[0].as_str().unwrap_or("this value");
    let shown = |value: &Value| clipped(&value.to_string(), 60);
    let expected = match error.kind() {
        Error::Type { kind: TypeKind::Single(name) } => vec![type_name(*name)],
        Error::Type { kind: TypeKind::Multiple(names) } => names.iter().map(type_name).collect(),
        Error::Constant { expected_value } => vec![shown(expected_value)],
        Error::Enum { options } => {
            options.as_array().into_iter().flatten().take(LISTED + 1).map(shown).collect()
        }
        _ => Vec::new(),
    };
    let message = if expected.is_empty() {
        breach(error.kind(), found)
    } else {
        format!("expected {}, got {found}", listed(&expected, " or "))
    };
    Fault {
        pointer: format!("{pointer}{}", error.instance_path()),
        keyword: error.kind().keyword().to_owned(),
        message,
        obstacle: error.instance()[1].as_str().map(str::to_owned),
        expected,
    }
}

fn breach(error: &Error, found: &str) -> String {
    let expected = match error {
        Error::Required { property } => return format!("the required property {property} is missing"),
        Error::AdditionalProperties { unexpected } | Error::UnevaluatedProperties { unexpected } => {
            return unexpected_properties(unexpected);
        }
        Error::PropertyNames { error } => {
            return format!("a property name is not allowed: {}", from_error(error, "").message);
        }
        Error::FalseSchema => "no value here".into(),
        Error::Minimum { limit } => format!("at least {limit}"),
        Error::Maximum { limit } => format!("at most {limit}"),
        Error::ExclusiveMinimum { limit } => format!("more than {limit}"),
        Error::ExclusiveMaximum { limit } => format!("less than {limit}"),
        Error::MultipleOf { multiple_of } => format!("a multiple of {multiple_of}"),
        Error::MinLength { limit } => format!("at least {limit} characters"),
        Error::MaxLength { limit } => format!("at most {limit} characters"),
        Error::Pattern { pattern } => format!("a string that matches {}", clipped(pattern, 200)),
        Error::MinItems { limit } => format!("at least {limit} items"),
        Error::MaxItems { limit } => format!("at most {limit} items"),
        Error::AdditionalItems { limit } => format!("at most {limit} items"),
        Error::UnevaluatedItems { .. } => "no items beyond those that the schema describes".into(),
        Error::UniqueItems => "no item twice".into(),
        Error::Contains => "an item that fits `contains`".into(),
        Error::MinContains { limit } => format!("at least {limit} items that fit `contains`"),
        Error::MaxContains { limit } => format!("at most {limit} items that fit `contains`"),
        Error::MinProperties { limit } => format!("at least {limit} properties"),
        Error::MaxProperties { limit } => format!("at most {limit} properties"),
        Error::Not { .. } => "a value that `not` does not rule out".into(),
        other => format!("a value that satisfies `{}`", other.keyword()),
    };
    format!("expected {expected}, got {found}")
}

fn type_name(name: JsonType) -> String {
    match name {
        JsonType::Null => "null".into(),
        JsonType::Array | JsonType::Integer | JsonType::Object => format!("an {name}"),
        _ => format!("a {name}"),
    }
}

pub(super) fn listed(items: &[String], separator: &str) -> String {
    match items.len() {
        0 => "no value".into(),
        1..=LISTED => items.join(separator),
        _ => format!("{}{separator}...", items[..LISTED].join(separator)),
    }
}
