//! Converts the finished parts of a value that is still coming, as far as their rules are known by then.

use super::coerce::Coercer;
use super::compile::{ROOT, RuleId, Types};
use crate::text::Text;
use crate::value::pointer::Step;
use crate::value::{self, Arena, Node};

/// The rules that may apply at one place in a value, in any branch.
#[derive(Clone)]
pub struct OpenRules(Vec<RuleId>);

impl Default for OpenRules {
    /// The whole value.
    fn default() -> Self {
        Self(vec![ROOT])
    }
}

impl OpenRules {
    /// A place without rules.
    pub const ANYWHERE: Self = Self(Vec::new());
}

impl<'a> Coercer<'a> {
    /// The brackets that a wanted value starts with.
    pub fn openers(self) -> &'static [u8] {
        match self.schema.wanted() & Types::CONTAINER {
            Types::OBJECT => b"{",
            Types::ARRAY => b"[",
            Types::CONTAINER => b"{[",
            _ => b"",
        }
    }

    /// Whether a whole JSON value may be an answer, by its keys.
    pub fn may_be_answer(self, json: Text<'_>) -> bool {
        let (arena, family) = (Arena::default(), self.schema.plan.family(ROOT));
        let value = value::parse(&arena, json.content(), self.options.limits);
        value.is_ok_and(|value| !family.is_foreign(value) || family.recognises(value))
    }

    /// The place of a child.
    pub fn below(self, place: &OpenRules, step: Step<'_>) -> OpenRules {
        OpenRules(self.schema.plan.child_rules(&place.0, step))
    }

    /// Whether text may stay text there. If not, a string that is still growing may be half of a number.
    pub fn keeps_text(self, place: &OpenRules) -> bool {
        place.0.is_empty()
            || place.0.iter().any(|&id| self.schema.plan.rules[id].admits.contains(Types::STRING))
    }

    /// `node` as coercion would leave it there. It stays as it is if a union around it has yet to decide.
    pub fn converted(self, arena: &'a Arena, place: &OpenRules, node: &'a Node<'a>) -> &'a Node<'a> {
        if let [only] = place.0[..] { self.best_effort(arena, only, node) } else { node }
    }
}
