//! Finds the rules that are simple: those of which the plan knows all that they ask of some type of value.

use super::plan::Plan;
use super::rule::RuleId;
use super::rule::{Rule, Simple};
use super::types::Types;

impl Plan {
    /// What is simple about a rule, given that of the rules which it applies in place.
    pub(crate) fn simplify(&self, id: RuleId) -> Simple {
        let rule = &self.rules[id];
        let required_bits = required_bits(rule);
        if rule.is_opaque {
            return Simple::default();
        }
        let mut scalars = rule.admits.difference(rule.asks_more_of) & Types::SCALAR;
        for &inner in &rule.joined {
            scalars &= self.rules[inner].simple.scalars;
        }
        for union in &rule.unions {
            let branches = || union.branches.iter().map(|&id| &self.rules[id]);
            scalars &= branches().map(|it| it.simple.scalars).collect();
            // A whole float is an integer too.
            for shared in [Types::NULL, Types::BOOLEAN, Types::NUMBER, Types::STRING] {
                if union.exclusive && branches().filter(|it| it.admits.intersects(shared)).count() > 1 {
                    scalars = scalars.difference(shared);
                }
            }
        }
        let says_of_objects =
            !rule.properties.is_empty() || !rule.required.is_empty() || rule.additional.is_some();
        let says_of_arrays = !rule.prefix.is_empty() || rule.items.is_some() || rule.lengths.is_some();
        Simple {
            scalars,
            objects: required_bits.as_ref().and(self.decider(id, Types::OBJECT, says_of_objects)),
            arrays: self.decider(id, Types::ARRAY, says_of_arrays),
            all_required: required_bits.iter().flatten().sum(),
            required_bits: required_bits.unwrap_or_default(),
        }
    }

    /// The one rule whose keywords for members or items are all that `id` asks of a `container`.
    fn decider(&self, id: RuleId, container: Types, has_keywords: bool) -> Option<RuleId> {
        let rule = &self.rules[id];
        if !rule.admits.difference(rule.asks_more_of).intersects(container) {
            return None;
        }
        let branches = rule.unions.iter().flat_map(|union| &union.branches);
        let mut inner =
            rule.joined.iter().chain(branches).filter(|&&id| self.rules[id].admits.intersects(container));
        match (inner.next(), inner.next()) {
            (None, _) => Some(id),
            (Some(&only), None) if !has_keywords => {
                self.rules[only].simple.decider(container == Types::OBJECT)
            }
            _ => None,
        }
    }
}

/// For each property, a bit of its own if it is required. `None` if that does not cover `required`.
fn required_bits(rule: &Rule) -> Option<Box<[u64]>> {
    let mut bits: Box<[u64]> = vec![0; rule.properties.len()].into();
    for (shift, name) in (0..).zip(&rule.required) {
        bits[rule.position_of(name.text())?] = 1_u64.checked_shl(shift)?;
    }
    Some(bits)
}
