//! Finds the keys that no part of the schema names, and that a tool would therefore ignore.

use crate::schema::coerce::{Coercer, Validator};
use crate::schema::compile::{ROOT, RuleId, Types};
use crate::value::pointer::{Cursor, PointerId, Pointers, Step};
use crate::value::stack::with_stack_for;
use crate::value::{Arena, Node};

impl<'a> Coercer<'a> {
    /// The places of such keys in `value`, in document order.
    pub fn undeclared(self, arena: &'a Arena, value: &'a Node<'a>) -> (Vec<PointerId>, Pointers) {
        let mut search = Search {
            validator: Validator::new(self.schema, arena),
            cursor: Cursor::default(),
            found: Vec::new(),
        };
        with_stack_for(value.height(), || search.visit(vec![ROOT], value));
        (search.found, search.cursor.pointers)
    }
}

struct Search<'a> {
    validator: Validator<'a>,
    cursor: Cursor<'a>,
    found: Vec<PointerId>,
}

impl<'a> Search<'a> {
    /// `ids` are all the rules that may apply to `node`, in any branch.
    fn visit(&mut self, mut ids: Vec<RuleId>, node: &'a Node<'a>) {
        if node.height() == 0 || ids.is_empty() {
            return;
        }
        ids.sort_unstable();
        ids.dedup();
        let plan = &self.validator.schema.plan;
        let families: Vec<_> = ids.into_iter().map(|id| plan.family(id)).collect();
        let rules: Vec<_> =
            families.iter().flat_map(|family| &family.rules).map(|&id| &plan.rules[id]).collect();
        for (at, item) in node.items().iter().enumerate() {
            self.cursor.enter(Step::Index(at));
            self.visit(rules.iter().filter_map(|rule| rule.item(at)).collect(), item);
            self.cursor.leave();
        }
        // Where a schema takes any value, keys are the value's own business.
        let speaks_of_keys = families.iter().any(|family| !family.keys.is_empty())
            || rules.iter().any(|rule| rule.wants.contains(Types::OBJECT));
        // A key is also described by a pattern, or by a type for the rest.
        let describes = |&id: &RuleId| {
            !plan.rules[id].wants.is_empty() || rules.iter().all(|rule| rule.additional != Some(id))
        };
        for member in node.members() {
            let below: Vec<_> =
                rules.iter().flat_map(|rule| self.validator.member_rules(rule, member.key)).collect();
            self.cursor.enter(Step::Key(member.key));
            if speaks_of_keys
                && !families.iter().any(|family| family.declares(member.key))
                && !below.iter().any(describes)
            {
                self.found.push(self.cursor.here());
            } else {
                self.visit(below, member.value);
            }
            self.cursor.leave();
        }
    }
}
