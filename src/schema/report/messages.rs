//! Validation errors in words that a person or a model can act on.

use jsonschema::error::{TypeKind, ValidationErrorKind as Error};
use jsonschema::{JsonType, ValidationError};
use serde_json::Value;

use crate::schema::compile::pattern::Patterns;
use crate::text::Text;
use crate::text::message::{self, double_quoted, excerpt};
use crate::value::Node;
use crate::value::describe;

/// The characters that one list in a message may take.
const ROOM: usize = 400;

/// One way in which a value breaks one keyword.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Breach {
    pub keyword: Box<str>,
    /// What was expected and what came.
    pub message: Box<str>,
    /// For a value of the wrong sort altogether, the first of the sorts that would do.
    pub expected: Box<[String]>,
    /// The value's address.
    pub value: usize,
}

impl Breach {
    pub fn new(keyword: &str, message: String, node: &Node<'_>) -> Self {
        Self {
            keyword: keyword.into(),
            message: message.into(),
            expected: Box::default(),
            value: node.address(),
        }
    }

    /// That `node` is none of the `expected` sorts.
    pub fn wrong_sort(keyword: &str, expected: Vec<String>, node: &Node<'_>) -> Self {
        let message = expectation(&alternatives(&expected, expected.len()), node);
        Self { expected: expected.into(), ..Self::new(keyword, message, node) }
    }

    /// What the validator found in `root`, or below it.
    pub fn from_error(error: &ValidationError<'_>, root: &Node<'_>, patterns: &Patterns) -> Self {
        /// No more of a list would fit in a message.
        const MOST: usize = 40;
        let summary = error.instance();
        let (found, value) =
            match (summary[0].as_str(), summary[1].as_u64().and_then(|it| it.try_into().ok())) {
                (Some(found), Some(address)) if !error.instance_path().is_empty() => {
                    (found.to_owned(), address)
                }
                _ => (describe(root), root.address()),
            };
        let shown = |value: &Value| excerpt(value.to_string().as_str(), 60);
        let (expected, total): (Vec<_>, _) = match error.kind() {
            Error::Type { kind: TypeKind::Single(name) } => (vec![type_name(*name)], 1),
            Error::Type { kind: TypeKind::Multiple(names) } => {
                (names.iter().map(type_name).collect(), names.len())
            }
            Error::Constant { expected_value } => (vec![shown(expected_value)], 1),
            Error::Enum { options } => {
                let options = options.as_array().map_or(&[][..], Vec::as_slice);
                (options.iter().take(MOST).map(shown).collect(), options.len())
            }
            _ => (Vec::new(), 0),
        };
        let message = if expected.is_empty() {
            breach(error.kind(), &found, patterns)
        } else {
            format!("expected {}, got {found}", alternatives(&expected, total))
        };
        Self {
            keyword: error.kind().keyword().into(),
            message: message.into(),
            expected: expected.into(),
            value,
        }
    }
}

/// Says what was expected of `node`.
pub fn expectation(expected: &str, node: &Node<'_>) -> String {
    format!("expected {expected}, got {}", describe(node))
}

/// Names the keys that a closed object does not allow.
pub fn unexpected_properties<'a>(names: impl ExactSizeIterator<Item = Text<'a>>) -> String {
    let total = names.len();
    format!("unexpected properties: {}", message::list(names.map(double_quoted), total, ", ", ROOM))
}

fn alternatives(first: &[String], total: usize) -> String {
    if total == 0 { "no value".into() } else { message::list(first, total, " or ", ROOM) }
}

fn breach(error: &Error, found: &str, patterns: &Patterns) -> String {
    let number = |limit: &dyn ToString| excerpt(limit.to_string().as_str(), 40);
    let expected = match error {
        Error::Required { property } => {
            return format!(
                "the required property {} is missing",
                double_quoted(property.as_str().unwrap_or_default())
            );
        }
        Error::AdditionalProperties { unexpected } | Error::UnevaluatedProperties { unexpected } => {
            return unexpected_properties(unexpected.iter().map(|name| name.as_str().into()));
        }
        Error::PropertyNames { error } => {
            let name = error.instance()[0].as_str().unwrap_or("another");
            return format!("a property name is not allowed: {}", breach(error.kind(), name, patterns));
        }
        Error::BacktrackLimitExceeded { .. } => {
            return "a pattern reached its limit on backtracking, so the value could not be checked".into();
        }
        Error::Enum { options } => format!("one of {}", message::name(options.to_string().as_str())),
        Error::FalseSchema => "no value here".into(),
        Error::Minimum { limit } => format!("at least {}", number(limit)),
        Error::Maximum { limit } => format!("at most {}", number(limit)),
        Error::ExclusiveMinimum { limit } => format!("more than {}", number(limit)),
        Error::ExclusiveMaximum { limit } => format!("less than {}", number(limit)),
        Error::MultipleOf { multiple_of } => format!("a multiple of {}", number(multiple_of)),
        Error::MinLength { limit } => format!("at least {limit} characters"),
        Error::MaxLength { limit } => format!("at most {limit} characters"),
        Error::Pattern { pattern } => {
            let limit = Patterns::longest_string(pattern)
                .map(|limit| format!(" (which takes at most {limit} characters)"));
            format!(
                "a string that matches {}{}",
                message::name(patterns.original(pattern)),
                limit.unwrap_or_default()
            )
        }
        Error::Format { format } => format!("a string in the format {}", double_quoted(format.as_str())),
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
