//! Says whether a value is valid under one rule.
//!
//! The walks ask this at every level of a value. Handing each whole subtree to the validator would
//! cost its depth times its size, so a deep value is judged from remembered verdicts on its parts.

use std::cell::RefCell;

use foldhash::HashMap;

use crate::schema::compile::rule::{Conditional, ROOT, Rule, RuleId, Union};
use crate::schema::compile::schema::Schema;
use crate::schema::compile::types::Types;
use crate::schema::compile::validators::Extent;
use crate::value::stack::with_stack_for;
use crate::value::{Arena, Node};

/// The validator takes a value of this height in one go.
const TALLEST_WHOLE: usize = 8;

/// The verdicts of one call.
pub struct Validity<'a> {
    schema: &'a Schema,
    arena: &'a Arena,
    verdicts: RefCell<Option<HashMap<(RuleId, usize), bool>>>,
}

impl<'a> Validity<'a> {
    pub fn new(schema: &'a Schema, arena: &'a Arena) -> Self {
        Self { schema, arena, verdicts: None.into() }
    }

    /// Whether `node` is valid under the whole schema.
    #[inline]
    pub fn fits_schema(&self, node: &'a Node<'a>) -> bool {
        /// Going by parts is slower, but needs no large stack.
        const MOST_LEVELS: usize = 4096;
        let Schema { plan, validators } = self.schema;
        if validators.levels(node) <= MOST_LEVELS || plan.is_dynamic {
            validators.fits(ROOT, Extent::Whole, node)
        } else {
            self.fits(ROOT, node)
        }
    }

    pub fn fits(&self, id: RuleId, node: &'a Node<'a>) -> bool {
        let Schema { plan, validators } = self.schema;
        if !plan.rules[id].admits.intersects(Types::of(node)) {
            return false;
        }
        if node.height() <= TALLEST_WHOLE || plan.conjuncts(id).iter().any(|&id| plan.rules[id].is_opaque) {
            return validators.fits(id, Extent::Whole, node);
        }
        if let Some(&verdict) =
            self.verdicts.borrow().as_ref().and_then(|known| known.get(&(id, node.address())))
        {
            return verdict;
        }
        let verdict = with_stack_for(0, || {
            plan.conjuncts(id).iter().all(|&id| {
                let rule = &plan.rules[id];
                validators.fits(id, Extent::Own, node)
                    && self.children_fit(rule, node)
                    && self.choices_fit(rule, node)
            })
        });
        self.verdicts.borrow_mut().get_or_insert_default().insert((id, node.address()), verdict);
        verdict
    }

    /// The rules that `if` and the value's keys bring into force.
    pub fn consequences(&self, rule: &Rule, node: &'a Node<'a>) -> Vec<RuleId> {
        let branch =
            |Conditional { test, then, otherwise }| if self.fits(test, node) { then } else { otherwise };
        rule.conditional.and_then(branch).into_iter().chain(rule.dependents_of(node)).collect()
    }

    fn children_fit(&self, rule: &'a Rule, node: &'a Node<'a>) -> bool {
        let mut children = self.schema.children(self.arena, rule, node);
        children.all(|child| child.rules.iter().all(|&id| self.fits(id, child.node)))
    }

    fn choices_fit(&self, rule: &Rule, node: &'a Node<'a>) -> bool {
        rule.unions.iter().all(|union| self.fitting_branches(union, node) == 1)
            && self.consequences(rule, node).into_iter().all(|id| self.fits(id, node))
    }

    /// 1 if the union holds, 0 if no branch fits, and 2 if more fit than may.
    pub fn fitting_branches(&self, union: &Union, node: &'a Node<'a>) -> usize {
        union
            .tagged_branches(node)
            .unwrap_or(&union.branches)
            .iter()
            .filter(|&&id| self.fits(id, node))
            .take(1 + usize::from(union.exclusive))
            .count()
    }
}
