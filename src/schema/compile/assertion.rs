//! The keywords that test a value itself: bounds, lengths, patterns and lists of values.

use std::cmp::Ordering;
use std::sync::Arc;

use jsonschema::json::Node as _;
use serde_json::{Number, Value};

use super::pattern::Pattern;
use super::types::Types;
use crate::text::{Names, OwnedText};
use crate::value::decimal::Decimal;
use crate::value::stack::with_stack_for;
use crate::value::{Kind, Node, SPARSE_FLOATS};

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
    /// The keywords of the rule with this id that the `jsonschema` crate checks.
    Library(usize),
}

impl Assertion {
    /// The assertion of `minimum`, `maxItems` and their like, if `name` is one and `value` is well written.
    pub fn read(name: &str, value: &Value) -> Option<Self> {
        let limit = || value.as_number().map(Limit::new);
        let bound = |side, is_inclusive| limit().map(|limit| Test::Bound { limit, side, is_inclusive });
        #[allow(clippy::cast_possible_truncation, clippy::cast_sign_loss)] // It saturates, beyond any count.
        let count = || limit().map(|limit| limit.nearest as usize);
        let listed = |values: &[Value]| Test::Listed(Box::new(Listed::new(values)));
        let (keyword, types, test) = match name {
            "enum" => ("enum", Types::all(), listed(value.as_array()?)),
            "const" => ("const", Types::all(), listed(std::slice::from_ref(value))),
            "minimum" => ("minimum", Types::NUMBER, bound(Ordering::Greater, true)?),
            "maximum" => ("maximum", Types::NUMBER, bound(Ordering::Less, true)?),
            "exclusiveMinimum" => ("exclusiveMinimum", Types::NUMBER, bound(Ordering::Greater, false)?),
            "exclusiveMaximum" => ("exclusiveMaximum", Types::NUMBER, bound(Ordering::Less, false)?),
            "multipleOf" => ("multipleOf", Types::NUMBER, Test::MultipleOf(limit()?)),
            "minLength" => ("minLength", Types::STRING, Test::AtLeast(count()?)),
            "maxLength" => ("maxLength", Types::STRING, Test::AtMost(count()?)),
            "minItems" => ("minItems", Types::ARRAY, Test::AtLeast(count()?)),
            "maxItems" => ("maxItems", Types::ARRAY, Test::AtMost(count()?)),
            "minProperties" => ("minProperties", Types::OBJECT, Test::AtLeast(count()?)),
            "maxProperties" => ("maxProperties", Types::OBJECT, Test::AtMost(count()?)),
            "uniqueItems" if *value == true => ("uniqueItems", Types::ARRAY, Test::UniqueItems),
            _ => return None,
        };
        Some(Self { keyword, types, test })
    }
}

impl Test {
    /// Whether `count` passes, if this is a test of a count.
    #[inline]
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
    #[inline]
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

    #[inline]
    pub fn contains<'a>(&self, node: &'a Node<'a>) -> bool {
        match node.kind {
            Kind::Text(text) => self.words.get(text).is_some(),
            Kind::Int(integer) if self.has_only_tags => self.integers.binary_search(&integer).is_ok(),
            _ => with_stack_for(node.height(), || self.values.iter().any(|value| node.equals_value(value))),
        }
    }
}
