//! Fills in a schema's defaults, as a class would.

use super::coerce::{Coercer, Validator};
use super::compile::{ROOT, Rule, RuleId, Types};
use crate::json::Limits;
use crate::text::Text;
use crate::value::stack::with_stack_for;
use crate::value::{self, Arena, Kind, Member, Node};

impl<'a> Coercer<'a> {
    /// A valid `value`, with each absent property that has a default.
    pub fn with_defaults(self, arena: &'a Arena, value: &'a Node<'a>) -> &'a Node<'a> {
        if !self.schema.plan.has_defaults {
            return value;
        }
        let filling = Filling { coercer: self, arena, validator: Validator::new(self.schema, arena) };
        with_stack_for(value.height(), || filling.fill(&[ROOT], value))
    }

    /// Whether the schema names `key` as one of its own object's.
    pub fn declares(self, key: Text<'_>) -> bool {
        self.schema.plan.family(ROOT).declares(key)
    }
}

struct Filling<'a> {
    coercer: Coercer<'a>,
    arena: &'a Arena,
    validator: Validator<'a>,
}

impl<'a> Filling<'a> {
    fn fill(&self, ids: &[RuleId], node: &'a Node<'a>) -> &'a Node<'a> {
        if ids.is_empty() || node.height() == 0 {
            return node;
        }
        let rules = self.applying(ids, node);
        let below = |child: &'a Node<'a>, rule_of: &dyn Fn(&Rule) -> Option<RuleId>| {
            if child.height() == 0 {
                child
            } else {
                self.fill(&rules.iter().filter_map(|rule| rule_of(rule)).collect::<Vec<_>>(), child)
            }
        };
        if let Kind::Array(items) = node.kind {
            let items = items.iter().enumerate().map(|(at, item)| below(item, &|rule| rule.item(at)));
            return Node::alloc(self.arena, Kind::Array(self.arena.collect(items)));
        }
        let rule_of =
            |key, rule: &Rule| rule.property(key).or(rule.additional.filter(|_| rule.patterns.is_empty()));
        let filled = |member: &Member<'a>| Member {
            value: below(member.value, &|rule| rule_of(member.key, rule)),
            ..*member
        };
        let mut members: Vec<_> = node.members().iter().map(filled).collect();
        // Under another of its names, a property may be there after all.
        let has_alias = |rule: &Rule| {
            rule.other_names
                .iter()
                .any(|name| rule.property(name.text()).is_none() && node.member(name.text()).is_some())
        };
        for (key, id) in rules.iter().filter(|rule| !has_alias(rule)).flat_map(|rule| rule.property_rules()) {
            if let Some(value) =
                members.iter().all(|member| member.key != key).then(|| self.default(id)).flatten()
            {
                members.push(Member { key, key_handle: None, value });
            }
        }
        Node::alloc(self.arena, Kind::Object(self.arena.copy(&members)))
    }

    /// The rules that `ids` apply to `node`. Of a union, that is the first branch that fits.
    fn applying(&self, ids: &[RuleId], node: &'a Node<'a>) -> Vec<&'a Rule> {
        let plan = &self.coercer.schema.plan;
        let fits = |&&id: &&RuleId| {
            plan.rules[id].admits.intersects(Types::of(node)) && self.validator.fits(id, node)
        };
        let next = |rule: &Rule| {
            let branches = rule.unions.iter().filter_map(|union| union.branches.iter().find(fits));
            rule.joined.iter().chain(branches).copied().collect()
        };
        ids.iter().flat_map(|&id| plan.reachable(id, next)).map(|id| &plan.rules[id]).collect()
    }

    /// A default that does not fit its own schema is left out, unless it is null.
    fn default(&self, id: RuleId) -> Option<&'a Node<'a>> {
        let plan = &self.coercer.schema.plan;
        let text = plan.conjuncts(id).iter().find_map(|&id| plan.rules[id].default.as_deref())?;
        let written = value::parse(self.arena, text.into(), Limits::NONE).ok()?;
        if matches!(written.kind, Kind::Null) {
            return Some(written);
        }
        Some(self.coercer.best_effort(self.arena, id, written)).filter(|value| self.validator.fits(id, value))
    }
}
