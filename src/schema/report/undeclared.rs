//! Finds the keys that no part of the schema names, and that a tool would therefore ignore.

use crate::schema::compile::rule::{ROOT, Rule, RuleId};
use crate::schema::compile::schema::Schema;
use crate::schema::compile::types::Types;
use crate::value::pointer::{Cursor, PointerId, Pointers, Step};
use crate::value::stack::with_stack_for;
use crate::value::{Arena, Node};

/// Their places in `value`, in document order.
pub fn find<'a>(schema: &'a Schema, arena: &'a Arena, value: &'a Node<'a>) -> (Vec<PointerId>, Pointers) {
    let mut search = Search { schema, arena, cursor: Cursor::default(), found: Vec::new() };
    with_stack_for(value.height(), || search.visit(&[ROOT], value));
    (search.found, search.cursor.pointers)
}

struct Search<'a> {
    schema: &'a Schema,
    arena: &'a Arena,
    cursor: Cursor<'a>,
    found: Vec<PointerId>,
}

impl<'a> Search<'a> {
    /// `ids` are all the rules that may apply to `node`, in any branch.
    fn visit(&mut self, ids: &[RuleId], node: &'a Node<'a>) {
        let (schema, plan) = (self.schema, &self.schema.plan);
        let families: Vec<_> = ids.iter().map(|&id| plan.family(id)).collect();
        let rules: Vec<&Rule> = families.iter().flat_map(|it| &it.rules).map(|&id| &plan.rules[id]).collect();
        // Where a schema takes any value, keys are the value's own business.
        let speaks_of_keys = families.iter().any(|it| !it.is_empty())
            || rules.iter().any(|it| it.wants.intersects(Types::OBJECT));
        let mut walks: Vec<_> = rules.iter().map(|rule| schema.children(self.arena, rule, node)).collect();
        while let Some(children) = walks.iter_mut().map(Iterator::next).collect::<Option<Vec<_>>>() {
            let (step, child) = (children[0].step, children[0].node);
            let mut below: Vec<_> = children.iter().flat_map(|it| it.rules).copied().collect();
            below.sort_unstable();
            below.dedup();
            self.cursor.enter(step);
            if matches!(step, Step::Key(key) if speaks_of_keys && !families.iter().any(|it| it.declares(key)))
                && !self.is_described(&rules, &below)
            {
                self.found.push(self.cursor.here());
            } else if child.height() > 0 && !below.is_empty() {
                self.visit(&below, child);
            }
            self.cursor.leave();
        }
    }

    /// Whether a member that `below` apply to matches a pattern, or has a type as one of the rest.
    fn is_described(&self, rules: &[&Rule], below: &[RuleId]) -> bool {
        let is_for_the_rest = |id| rules.iter().any(|rule| rule.additional == Some(id));
        below.iter().any(|&id| !is_for_the_rest(id) || !self.schema.plan.rules[id].wants.is_empty())
    }
}
