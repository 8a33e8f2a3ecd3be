//! Compiles a JSON Schema into a plan of rules.
//!
//! `envelope` and `dialect` make plain JSON Schema of what was given, `reader` makes a rule of each subschema, and `plan`
//! and `routes` work out what follows from them.

mod assertion;
mod declared_keys;
mod dialect;
mod document;
mod ecma;
mod envelope;
mod error;
mod keywords;
mod pattern;
mod plan;
mod reader;
mod routes;
mod rule;
mod runs;
mod spellings;
mod types;

pub use self::assertion::{Assertion, Test};
pub use self::declared_keys::{is_same_name, is_wrapper_key};
use self::document::SchemaSet;
pub use self::envelope::{DEFAULT_NAMESPACES, TOOL_GROUPS, Tool, tools_in};
pub use self::error::SchemaError;
pub use self::pattern::Pattern;
pub use self::plan::Plan;
pub use self::rule::{Conditional, Family, Form, Format, Property, ROOT, Route, Rule, RuleId, Union};
pub use self::runs::Runs;
pub use self::types::Types;
use crate::value::stack::with_stack_for;
use crate::value::{Member, Node, to_json};

/// A schema, compiled.
pub struct Schema {
    pub(super) plan: Plan,
    /// How many containers deep its source is.
    depth: usize,
    /// Whether `format` is an assertion.
    pub checks_formats: bool,
}

impl Schema {
    /// Compiles a schema, or says what is wrong with it. `references` are the schemas that it may name, by URI.
    pub fn new(
        source: &Node<'_>,
        references: &[Member<'_>],
        checks_formats: bool,
    ) -> Result<Self, SchemaError> {
        // Rewriting `nullable` may put each subschema two levels deeper.
        let depth =
            2 * references.iter().map(|member| member.value.height()).fold(source.height(), usize::max);
        with_stack_for(depth, || {
            let references =
                references.iter().map(|member| (member.key.to_utf8().into_owned(), to_json(member.value)));
            let document = SchemaSet::new(to_json(source), references.collect())?;
            Ok(Self { plan: reader::read_plan(&document, checks_formats)?, depth, checks_formats })
        })
    }

    /// About how many bytes its compiled patterns take.
    pub fn pattern_size(&self) -> usize {
        self.plan.pattern_size
    }

    /// The types that it asks for. One that only names keys or items asks for an object or an array.
    pub fn wanted(&self) -> Types {
        let (plan, root) = (&self.plan, &self.plan.rules[ROOT]);
        if !root.wants.is_empty() {
            return root.wants;
        }
        let family = plan.family(ROOT);
        match (!family.keys.is_empty() || family.has_open_keys, plan.item_families(ROOT).next().is_some()) {
            (true, false) => Types::OBJECT,
            (false, true) => Types::ARRAY,
            _ => Types::CONTAINER,
        }
    }

    /// Whether it asks for keys in a rule that names no type. `not` and `if` ask for nothing.
    pub fn asks_for_keys_alone(&self) -> bool {
        let has_keys_alone = |&id: &RuleId| {
            let rule = &self.plan.rules[id];
            let names_keys = !rule.properties.is_empty() || !rule.other_names.is_empty();
            rule.types == Types::all() && (names_keys || rule.has_open_keys)
        };
        let asked_for = |rule: &Rule| {
            let others = [rule.negated, rule.conditional.map(|rules| rules.test)];
            rule.in_place().filter(|&inner| !others.contains(&Some(inner))).collect()
        };
        has_keys_alone(&ROOT) || self.plan.reachable(ROOT, asked_for).iter().any(has_keys_alone)
    }

    /// Whether a string can be valid.
    pub fn admits_text(&self) -> bool {
        self.plan.rules[ROOT].admits.contains(Types::STRING)
    }

    /// Whether the quick walk checks every valid value by itself.
    pub fn is_wholly_quick(&self) -> bool {
        self.plan.is_wholly_quick()
    }
}

impl Drop for Schema {
    fn drop(&mut self) {
        // A listed value is as deep as it likes.
        with_stack_for(self.depth, || self.plan.rules.clear());
    }
}
