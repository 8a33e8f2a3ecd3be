//! The keywords that test a value itself: bounds, lengths, patterns and lists of values.

use std::cmp::Ordering;
use std::ops::RangeInclusive;
use std::sync::Arc;

use jsonschema::{Draft, Validator};
use serde_json::{Number, Value, json};

use super::pattern::Pattern;
use super::types::Types;
use crate::text::{Names, OwnedText, Text};
use crate::value::decimal::Decimal;
use crate::value::stack::with_stack_for;
use crate::value::{Kind, Node, SPARSE_FLOATS, to_json};

/// One keyword of a rule.
pub struct Assertion {
    pub keyword: &'static str,
    /// Values of other types pass.
    pub types: Types,
    pub test: Test,
}

pub enum Test {
    Listed(Box<Listed>),
    /// That the number is on this side of the limit, or if it is inclusive, equal to it.
    Bound {
        limit: Limit,
        side: Ordering,
        is_inclusive: bool,
    },
    MultipleOf(Limit),
    /// Of characters, items or members.
    AtLeast(usize),
    AtMost(usize),
    Pattern(Arc<Pattern>),
    UniqueItems,
    /// A format's name, and the `jsonschema` crate's check of it.
    Format(String, Box<Validator>),
    /// That an object with `key` has `needed` too.
    Needs {
        key: OwnedText,
        needed: OwnedText,
    },
    /// How many items fit the rule with this id, and whether `unevaluatedItems` leaves those alone.
    Contains {
        rule: usize,
        counts: RangeInclusive<f64>,
        evaluates: bool,
    },
}

impl Assertion {
    /// The assertion of `minimum`, `maxItems` and their like, if `name` is one and `value` is well written.
    pub fn read(name: &str, value: &Value) -> Option<Self> {
        let limit = || value.as_number().map(Limit::new);
        let bound = |side, is_inclusive| limit().map(|limit| Test::Bound { limit, side, is_inclusive });
        #[allow(clippy::cast_possible_truncation, clippy::cast_sign_loss)] // It saturates, beyond any count.
        let count = || limit().map(|limit| limit.nearest as usize);
        let listed = |values: &[Value]| Test::Listed(Box::new(Listed::new(values)));
        Some(match name {
            "enum" => listed(value.as_array()?).of("enum", Types::all()),
            "const" => listed(std::slice::from_ref(value)).of("const", Types::all()),
            "minimum" => bound(Ordering::Greater, true)?.of("minimum", Types::NUMBER),
            "maximum" => bound(Ordering::Less, true)?.of("maximum", Types::NUMBER),
            "exclusiveMinimum" => bound(Ordering::Greater, false)?.of("exclusiveMinimum", Types::NUMBER),
            "exclusiveMaximum" => bound(Ordering::Less, false)?.of("exclusiveMaximum", Types::NUMBER),
            "multipleOf" => Test::MultipleOf(limit()?).of("multipleOf", Types::NUMBER),
            "minLength" => Test::AtLeast(count()?).of("minLength", Types::STRING),
            "maxLength" => Test::AtMost(count()?).of("maxLength", Types::STRING),
            "minItems" => Test::AtLeast(count()?).of("minItems", Types::ARRAY),
            "maxItems" => Test::AtMost(count()?).of("maxItems", Types::ARRAY),
            "minProperties" => Test::AtLeast(count()?).of("minProperties", Types::OBJECT),
            "maxProperties" => Test::AtMost(count()?).of("maxProperties", Types::OBJECT),
            "uniqueItems" if *value == true => Test::UniqueItems.of("uniqueItems", Types::ARRAY),
            _ => return None,
        })
    }

    /// The assertion of `format`. Any string has a format that is not known.
    pub fn format(name: &str, draft: Draft) -> Self {
        let options = jsonschema::options().with_draft(draft).should_validate_formats(true);
        let options = options.with_format("decimal", |text: &str| Decimal::parse(text).is_some());
        let validator = options.build(&json!({"format": name})).expect("any name makes a valid schema");
        Test::Format(name.into(), Box::new(validator)).of("format", Types::STRING)
    }
}

impl Test {
    pub fn of(self, keyword: &'static str, types: Types) -> Assertion {
        Assertion { keyword, types, test: self }
    }

    /// Whether a glance shows that `node` passes, as it does for most bounds and lengths.
    #[inline(always)]
    #[allow(clippy::cast_precision_loss)] // Rounding keeps the order of numbers that it leaves apart.
    pub fn is_plainly_passed(&self, node: &Node<'_>) -> bool {
        let is_past = |number: f64, limit: &Limit, side: &Ordering| {
            if side.is_gt() { number > limit.nearest } else { number < limit.nearest }
        };
        match (self, &node.kind) {
            (Self::Bound { limit, side, .. }, &Kind::Int(integer)) => is_past(integer as f64, limit, side),
            (Self::Bound { limit, side, .. }, &Kind::Float(float, _)) => is_past(float, limit, side),
            (&Self::AtLeast(least), Kind::Text(Text::Latin1(bytes))) => bytes.len() >= least,
            (&Self::AtMost(most), Kind::Text(text)) => text.len() <= most,
            _ => false,
        }
    }

    /// Whether `count` passes, if this is a test of a count.
    pub fn allows_count(&self, count: usize) -> Option<bool> {
        match *self {
            Self::AtLeast(least) => Some(count >= least),
            Self::AtMost(most) => Some(count <= most),
            _ => None,
        }
    }
}

/// A number in a schema. Values are compared with it exactly.
pub struct Limit {
    pub written: Number,
    nearest: f64,
    /// Whether `nearest` has all of its digits.
    is_short: bool,
}

impl Limit {
    fn new(written: &Number) -> Self {
        let exact = Decimal::parse(written.as_str());
        let nearest = exact.as_ref().map_or(f64::NAN, Decimal::nearest_float);
        let is_short = nearest.abs() < SPARSE_FLOATS
            && exact.is_some_and(|exact| exact.is_plain_integer || exact.is_spelled_by(nearest));
        Self { written: written.clone(), nearest, is_short }
    }

    /// How `number` compares with it.
    pub fn order_of(&self, number: &Node<'_>) -> Option<Ordering> {
        #[allow(clippy::cast_precision_loss)] // Rounding keeps the order of numbers that it leaves apart.
        let nearest = match number.kind {
            Kind::Int(integer) => integer as f64,
            Kind::Float(nearest, _) => nearest,
            _ => return self.exact_order_of(number),
        };
        match nearest.partial_cmp(&self.nearest)? {
            Ordering::Equal if !self.is_short || number.has_inexact_float() => self.exact_order_of(number),
            order => Some(order),
        }
    }

    /// Whether `number` is a multiple of it.
    pub fn divides(&self, number: &Node<'_>) -> bool {
        match (number.kind, self.written.as_i64()) {
            (Kind::Int(integer), Some(divisor @ 1..)) => integer % divisor == 0,
            _ => number.decimal().is_some_and(|digits| {
                Decimal::parse(&digits)
                    .zip(self.exact())
                    .is_some_and(|(number, divisor)| number.is_multiple_of(&divisor))
            }),
        }
    }

    #[cold]
    fn exact_order_of(&self, number: &Node<'_>) -> Option<Ordering> {
        Some(Decimal::parse(&number.decimal()?)?.compare(&self.exact()?))
    }

    fn exact(&self) -> Option<Decimal<'_>> {
        Decimal::parse(self.written.as_str())
    }
}

/// The values of an `enum`, or the one of a `const`.
pub struct Listed {
    pub values: Vec<Value>,
    /// The strings among them.
    pub words: Names<()>,
    /// The integers among them, in order.
    pub integers: Vec<i64>,
    /// Whether there are no others.
    pub has_only_tags: bool,
}

impl Listed {
    fn new(values: &[Value]) -> Self {
        let words = values.iter().filter_map(Value::as_str).map(|word| (OwnedText::new(word), ())).collect();
        let mut integers: Vec<_> = values.iter().filter_map(Value::as_i64).collect();
        integers.sort_unstable();
        let has_only_tags = values.iter().all(|value| value.is_string() || value.is_i64());
        Self { values: values.to_vec(), words, integers, has_only_tags }
    }

    pub fn contains(&self, node: &Node<'_>) -> bool {
        match node.kind {
            Kind::Text(text) => self.words.get(text).is_some(),
            Kind::Int(integer) if self.has_only_tags => self.integers.binary_search(&integer).is_ok(),
            _ => with_stack_for(node.height(), || {
                // Only what may be equal is copied.
                let len = |value: &Value| {
                    value.as_array().map(Vec::len).or(value.as_object().map(serde_json::Map::len))
                };
                let own_len = (node.height() > 0).then(|| node.items().len() + node.members().len());
                let mut alike = self.values.iter().filter(|value| len(value) == own_len).peekable();
                alike
                    .peek()
                    .map(|_| to_json(node))
                    .is_some_and(|own| alike.any(|value| jsonschema::json::cmp::equal(&own, value)))
            }),
        }
    }
}
