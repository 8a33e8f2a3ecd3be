//! Words a broken keyword so that a person or a model can act on it.

use jsonschema::ValidationError;
use jsonschema::error::{TypeKind, ValidationErrorKind as Error};
use serde_json::Value;

use crate::schema::coerce::{ConversionError, Demand};
use crate::schema::compile::{Pattern, Patterns, Test, Types};
use crate::text::Text;
use crate::text::message::{self, double_quoted, excerpt};
use crate::value::{Node, describe};

/// The characters that one list in a message may take.
const ROOM: usize = 400;

/// One way in which a value breaks one keyword.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Violation {
    pub keyword: Box<str>,
    /// What was expected and what came.
    pub message: Box<str>,
    /// For a value of the wrong sort altogether, the first of the sorts that would do.
    pub expected: Box<[String]>,
    /// The value's address.
    pub value: usize,
}

/// A value as a message shows it, and its address.
struct Got(String, usize);

impl Got {
    fn of(node: &Node<'_>) -> Self {
        Self(describe(node), node.address())
    }

    fn saying(self, keyword: &str, message: String) -> Violation {
        Violation {
            keyword: keyword.into(),
            message: message.into(),
            expected: Box::default(),
            value: self.1,
        }
    }

    fn instead_of(self, keyword: &str, expected: &str) -> Violation {
        let message = ["expected ", expected, ", got ", &self.0].concat();
        self.saying(keyword, message)
    }

    /// `sorts` are the first of `total`.
    fn none_of(self, keyword: &str, sorts: Vec<String>, total: usize) -> Violation {
        let expected =
            if total == 0 { "no value here".into() } else { message::list(&sorts, total, " or ", ROOM) };
        Violation { expected: sorts.into(), ..self.instead_of(keyword, &expected) }
    }

    fn wrong_type(self, types: Types) -> Violation {
        let sorts: Vec<_> = types.descriptions().map(String::from).collect();
        let total = sorts.len();
        self.none_of(if total == 0 { "falseSchema" } else { "type" }, sorts, total)
    }

    fn not_listed(self, keyword: &str, values: &[Value]) -> Violation {
        /// No more of a list would fit in a message.
        const MOST: usize = 40;
        let shown = values.iter().take(MOST).map(|value| excerpt(value.to_string().as_str(), 60));
        self.none_of(keyword, shown.collect(), values.len())
    }

    fn missing(self, name: Text<'_>) -> Violation {
        self.saying("required", format!("the required property {} is missing", double_quoted(name)))
    }

    fn unmatched(self, written: &str, spelling: &str) -> Violation {
        let limit = Pattern::longest_string(spelling)
            .map(|limit| format!(" (which takes at most {limit} characters)"));
        let expected =
            format!("a string that matches {}{}", message::name(written), limit.unwrap_or_default());
        self.instead_of("pattern", &expected)
    }

    /// `limit` is the keyword's value, where that matters.
    fn breaks(self, keyword: &str, limit: &dyn ToString) -> Violation {
        let limit = excerpt(limit.to_string().as_str(), 40);
        let expected = match keyword {
            "minimum" => format!("at least {limit}"),
            "maximum" => format!("at most {limit}"),
            "exclusiveMinimum" => format!("more than {limit}"),
            "exclusiveMaximum" => format!("less than {limit}"),
            "multipleOf" => format!("a multiple of {limit}"),
            "minLength" => format!("at least {limit} characters"),
            "maxLength" => format!("at most {limit} characters"),
            "minItems" => format!("at least {limit} items"),
            "maxItems" | "additionalItems" => format!("at most {limit} items"),
            "minProperties" => format!("at least {limit} properties"),
            "maxProperties" => format!("at most {limit} properties"),
            "format" => format!("a string in the format {limit}"),
            "uniqueItems" => "no item twice".into(),
            "unevaluatedItems" => "no items beyond those that the schema describes".into(),
            "contains" => "an item that fits `contains`".into(),
            "minContains" => format!("at least {limit} items that fit `contains`"),
            "maxContains" => format!("at most {limit} items that fit `contains`"),
            "not" => "a value that `not` does not rule out".into(),
            _ => format!("a value that satisfies `{keyword}`"),
        };
        self.instead_of(keyword, &expected)
    }
}

impl Violation {
    pub fn new(keyword: &str, message: String, node: &Node<'_>) -> Self {
        Got(String::new(), node.address()).saying(keyword, message)
    }

    /// That `node` is not what was `expected`.
    pub fn instead_of(keyword: &str, expected: &str, node: &Node<'_>) -> Self {
        Got::of(node).instead_of(keyword, expected)
    }

    /// That `node` is none of the `expected` sorts.
    pub fn wrong_sort(keyword: &str, expected: Vec<String>, node: &Node<'_>) -> Self {
        let total = expected.len();
        Got::of(node).none_of(keyword, expected, total)
    }

    /// That a closed object has keys that it does not allow.
    pub fn unexpected<'a>(
        keyword: &str,
        names: impl ExactSizeIterator<Item = Text<'a>>,
        value: usize,
    ) -> Self {
        let total = names.len();
        let names = message::list(names.map(double_quoted), total, ", ", ROOM);
        Got(String::new(), value).saying(keyword, format!("unexpected properties: {names}"))
    }

    /// That `node` does not meet a demand on itself.
    pub fn of(demand: Demand<'_>, node: &Node<'_>) -> Self {
        let got = Got::of(node);
        let assertion = match demand {
            Demand::Type(types) => return got.wrong_type(types),
            Demand::Required(name) => return got.missing(name),
            Demand::Assertion(assertion) => assertion,
            _ => return got.breaks("not", &""),
        };
        match &assertion.test {
            Test::Listed(listed) => got.not_listed(assertion.keyword, &listed.values),
            Test::Bound { limit, .. } | Test::MultipleOf(limit) => {
                got.breaks(assertion.keyword, &limit.written)
            }
            Test::AtLeast(count) | Test::AtMost(count) => got.breaks(assertion.keyword, count),
            Test::Pattern(pattern) => got.unmatched(&pattern.written, &pattern.spelling),
            Test::UniqueItems | Test::Library(_) => got.breaks(assertion.keyword, &""),
        }
    }

    /// What the `jsonschema` crate found in `root`, or below it.
    pub fn of_library(error: &ValidationError<'_>, root: &Node<'_>, patterns: &Patterns) -> Self {
        let summary = error.instance();
        let got = match (summary[0].as_str(), summary[1].as_u64().and_then(|address| address.try_into().ok()))
        {
            (Some(shown), Some(address)) if !error.instance_path().is_empty() => Got(shown.into(), address),
            _ => Got::of(root),
        };
        let (keyword, type_of) =
            (error.kind().keyword(), |name: jsonschema::JsonType| Types::named(&name.as_str().into()));
        match error.kind() {
            Error::Type { kind: TypeKind::Single(name) } => got.wrong_type(type_of(*name)),
            Error::Type { kind: TypeKind::Multiple(names) } => {
                got.wrong_type(names.iter().map(type_of).collect())
            }
            Error::FalseSchema => got.wrong_type(Types::empty()),
            Error::Constant { expected_value } => {
                got.not_listed(keyword, std::slice::from_ref(expected_value))
            }
            Error::Enum { options } => got.not_listed(keyword, options.as_array().map_or(&[], Vec::as_slice)),
            Error::Required { property } => got.missing(property.as_str().unwrap_or_default().into()),
            Error::AdditionalProperties { unexpected } | Error::UnevaluatedProperties { unexpected } => {
                Self::unexpected(keyword, unexpected.iter().map(|name| name.as_str().into()), got.1)
            }
            Error::BacktrackLimitExceeded { .. } => {
                got.saying(keyword, ConversionError::Backtracking.to_string())
            }
            Error::Pattern { pattern } => got.unmatched(patterns.original(pattern), pattern),
            Error::Format { format } => got.breaks(keyword, &double_quoted(format.as_str())),
            Error::Minimum { limit }
            | Error::Maximum { limit }
            | Error::ExclusiveMinimum { limit }
            | Error::ExclusiveMaximum { limit } => got.breaks(keyword, limit),
            Error::MultipleOf { multiple_of } => got.breaks(keyword, multiple_of),
            Error::MinLength { limit }
            | Error::MaxLength { limit }
            | Error::MinItems { limit }
            | Error::MaxItems { limit }
            | Error::MinProperties { limit }
            | Error::MaxProperties { limit }
            | Error::MinContains { limit }
            | Error::MaxContains { limit } => got.breaks(keyword, limit),
            Error::AdditionalItems { limit } => got.breaks(keyword, limit),
            _ => got.breaks(keyword, &""),
        }
    }
}
