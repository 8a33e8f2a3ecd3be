//! Converts the finished parts of a value that is still coming, as far as their rules are known by then.

use super::coerce::{Coercer, Extra, Validator};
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

    /// The place at `path`, unless the schema has no list there, or names other keys on the way.
    pub fn list_at(self, path: &[String]) -> Option<OpenRules> {
        let (plan, mut place) = (&self.schema.plan, OpenRules::default());
        for step in path {
            let item = step.parse().ok().map(|at| self.below(&place, Step::Index(at)));
            let names_keys = place.0.iter().any(|&id| !plan.family(id).keys.is_empty());
            place = item
                .filter(|item| !item.0.is_empty())
                .unwrap_or_else(|| self.below(&place, Step::Key((**step).into())));
            if names_keys && place.0.is_empty() {
                return None;
            }
        }
        let admits_list = |&id: &RuleId| plan.rules[id].admits.contains(Types::ARRAY);
        (place.0.is_empty() || place.0.iter().any(admits_list)).then_some(place)
    }

    /// The `json` of an element of a `list`, converted, if it fits whichever branch a union around it will take.
    pub fn element(
        self,
        arena: &'a Arena,
        list: &OpenRules,
        index: usize,
        json: Text<'a>,
    ) -> Option<&'a Node<'a>> {
        let (place, node) = (self.below(list, Step::Index(index)), self.read_json(arena, json).ok()?);
        let node = self.converted(arena, &place, node);
        let fits = |&id: &RuleId| {
            Validator::new(self.schema, arena).fits(id, node)
                && (self.options.extra != Extra::Refuse || self.lost_keys(arena, id, node).is_empty())
        };
        place.0.iter().all(fits).then_some(node)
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
