//! Words a broken keyword so that a person or a model can act on it.

use serde_json::Number;

use crate::json::MAX_DEPTH;
use crate::schema::coerce::Demand;
use crate::schema::compile::{Assertion, Test, Types};
use crate::text::message::{self, double_quoted, excerpt};
use crate::value::stack::with_stack_for;
use crate::value::{Node, describe};

/// The characters that one list in a message may take.
const ROOM: usize = 400;

/// One way in which a value breaks one keyword.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Violation {
    pub keyword: &'static str,
    /// What was expected and what came.
    pub message: String,
    /// For a value of the wrong sort altogether, the first of the sorts that would do.
    pub expected: Vec<String>,
    /// The value's address.
    pub value: usize,
}

impl Violation {
    pub fn new(keyword: &'static str, message: String, node: &Node<'_>) -> Self {
        Self { keyword, message, expected: Vec::new(), value: node.address() }
    }

    /// That `node` is not what was `expected`.
    pub fn instead_of(keyword: &'static str, expected: &str, node: &Node<'_>) -> Self {
        Self::new(keyword, ["expected ", expected, ", got ", &describe(node)].concat(), node)
    }

    /// That `node` is of none of the `sorts`, which are the first of `total`.
    pub fn wrong_sort(keyword: &'static str, sorts: Vec<String>, total: usize, node: &Node<'_>) -> Self {
        let expected =
            if total == 0 { "no value here".into() } else { message::list(&sorts, total, " or ", ROOM) };
        Self { expected: sorts, ..Self::instead_of(keyword, &expected, node) }
    }

    /// That a closed object has keys that it does not allow.
    pub fn unexpected(
        keyword: &'static str,
        names: impl ExactSizeIterator<Item = String>,
        node: &Node<'_>,
    ) -> Self {
        let total = names.len();
        let names = message::list(names, total, ", ", ROOM);
        Self::new(keyword, format!("unexpected properties: {names}"), node)
    }

    /// That `node` does not meet a demand on itself. Unless it `is_detailed`, it names only two of a list of values.
    pub fn of(demand: Demand<'_>, node: &Node<'_>, is_detailed: bool) -> Self {
        match demand {
            Demand::Type(types) => {
                let (sorts, total) =
                    (types.descriptions().map(String::from).collect(), types.descriptions().count());
                Self::wrong_sort(if total == 0 { "falseSchema" } else { "type" }, sorts, total, node)
            }
            Demand::Required(name) => Self::new(
                "required",
                format!("the required property {} is missing", double_quoted(name)),
                node,
            ),
            Demand::Assertion(assertion) => Self::of_assertion(assertion, node, is_detailed),
            _ => Self::instead_of("not", "a value that `not` does not rule out", node),
        }
    }

    fn of_assertion(
        &Assertion { keyword, types, ref test }: &Assertion,
        node: &Node<'_>,
        is_detailed: bool,
    ) -> Self {
        /// No more of a list would fit in a message.
        const MOST_LISTED: usize = 40;
        let shown = |number: &Number| excerpt(number.as_str(), 40);
        let units = match types {
            Types::STRING => "characters",
            Types::ARRAY => "items",
            _ => "properties",
        };
        let expected = match test {
            Test::Needs { needed, .. } => {
                return Self::of(Demand::Required(needed.text()), node, is_detailed);
            }
            Test::Listed(listed) => {
                let values = listed.values.iter().take(if is_detailed { MOST_LISTED } else { 2 });
                let sorts = values.map(|value| {
                    with_stack_for(if value.is_array() || value.is_object() { MAX_DEPTH } else { 0 }, || {
                        excerpt(value.to_string().as_str(), 60)
                    })
                });
                return Self::wrong_sort(keyword, sorts.collect(), listed.values.len(), node);
            }
            Test::Bound { limit, side, is_inclusive } => {
                let words = if side.is_gt() { ["more than", "at least"] } else { ["less than", "at most"] };
                format!("{} {}", words[usize::from(*is_inclusive)], shown(&limit.written))
            }
            Test::MultipleOf(divisor) => format!("a multiple of {}", shown(&divisor.written)),
            Test::AtLeast(count) => format!("at least {count} {units}"),
            Test::AtMost(count) => format!("at most {count} {units}"),
            Test::Pattern(pattern) => {
                let limit =
                    pattern.longest_string.map(|limit| format!(" (which takes at most {limit} characters)"));
                format!(
                    "a string that matches {}{}",
                    message::name(&*pattern.written),
                    limit.unwrap_or_default()
                )
            }
            Test::UniqueItems => "no item twice".into(),
            Test::Format(name, _) => format!("a string in the format {}", double_quoted(&**name)),
            Test::Contains { counts, .. } if counts.end().is_finite() => {
                format!("{} or fewer items that fit `contains`", counts.end())
            }
            Test::Contains { counts, .. } => format!("{} or more items that fit `contains`", counts.start()),
        };
        Self::instead_of(keyword, &expected, node)
    }
}
