//! Fills in a schema's defaults, as a class would.

use std::ptr;

use smallvec::SmallVec;

use super::coerce::{Coercer, Validator};
use super::compile::{ROOT, Rule, RuleId};
use crate::json::Limits;
use crate::text::Text;
use crate::value::stack::with_stack_for;
use crate::value::{self, Arena, Kind, Member, Node};

impl<'a> Coercer<'a> {
    /// A valid `value`, with each absent property that has a default, as far as it stays valid.
    pub fn with_defaults(self, arena: &'a Arena, value: &'a Node<'a>) -> &'a Node<'a> {
        if !self.schema.plan.has_defaults {
            return value;
        }
        let mut filling = Filling {
            coercer: self,
            arena,
            validator: Validator::new(self.schema, arena),
            checks_each: false,
        };
        with_stack_for(value.height(), || {
            let filled = filling.fill(&[ROOT], value);
            filling.checks_each = !ptr::eq(filled, value) && !filling.validator.fits(ROOT, filled);
            if filling.checks_each { filling.fill(&[ROOT], value) } else { filled }
        })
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
    /// Whether some default has been seen to break the schema.
    checks_each: bool,
}

impl<'a> Filling<'a> {
    fn fill(&self, ids: &[RuleId], node: &'a Node<'a>) -> &'a Node<'a> {
        if ids.is_empty() || node.height() == 0 {
            return node;
        }
        // A value that fits two branches has not said whose defaults it wants.
        let rules = self.validator.applying(
            ids,
            node,
            |_, fitting| if fitting.len() == 1 { fitting } else { Vec::new() },
        );
        let stays_valid =
            |new: &&'a Node<'a>| !self.checks_each || ids.iter().all(|&id| self.validator.fits(id, new));
        let inside = node.with_children(self.arena, |step, child| {
            let of_child = rules
                .iter()
                .filter(|_| child.height() > 0)
                .flat_map(|rule| self.validator.child_rules(rule, step));
            Some(self.fill(&of_child.collect::<SmallVec<[_; 2]>>(), child))
        });
        let filled = Some(inside).filter(stays_valid).unwrap_or(node);
        if !matches!(node.kind, Kind::Object(_)) {
            return filled;
        }
        // Under another of its names, a property may be there after all.
        let has_alias = |rule: &Rule| {
            rule.other_names
                .iter()
                .any(|name| rule.property(name.text()).is_none() && node.member(name.text()).is_some())
        };
        let object = |members: &[Member<'a>]| Node::alloc(self.arena, Kind::Object(self.arena.copy(members)));
        let mut members = filled.members().to_vec();
        for (key, id) in rules.iter().filter(|rule| !has_alias(rule)).flat_map(|rule| rule.property_rules()) {
            if let Some(value) =
                members.iter().all(|member| member.key != key).then(|| self.default(id)).flatten()
            {
                members.push(Member { key, key_handle: None, value });
                if self.checks_each && !stays_valid(&object(&members)) {
                    members.pop();
                }
            }
        }
        if members.len() == filled.members().len() { filled } else { object(&members) }
    }

    /// A default that does not fit its own schema is left out.
    fn default(&self, id: RuleId) -> Option<&'a Node<'a>> {
        let plan = &self.coercer.schema.plan;
        let text = plan.conjuncts(id).iter().find_map(|&id| plan.rules[id].default.as_deref())?;
        let written = value::parse(self.arena, text.into(), Limits::NONE).ok()?;
        Some(self.coercer.best_effort(self.arena, id, written)).filter(|value| self.validator.fits(id, value))
    }
}
