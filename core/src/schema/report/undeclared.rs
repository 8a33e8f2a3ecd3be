//! Finds the keys that the schema does not name where they stand, and that a tool would therefore ignore.

use smallvec::SmallVec;

use super::suggestions::undeclared_key;
use crate::schema::coerce::{Coercer, Objection, Validator};
use crate::schema::compile::{ROOT, Rule, RuleId, Types};
use crate::text::Text;
use crate::value::pointer::{Cursor, PointerId, Pointers, Step};
use crate::value::stack::with_stack_for;
use crate::value::{Arena, Node};

/// No more undeclared keys than this are faults of one value.
pub const MOST_UNDECLARED: usize = 100;

/// Such a key, where the search has come to it.
struct Undeclared<'s, 'a> {
    key: Text<'a>,
    object: &'a Node<'a>,
    /// The rules of the object.
    rules: &'s [&'a Rule],
    /// Whether the schema takes any value there.
    is_free_form: bool,
}

impl<'a> Coercer<'a> {
    /// The places of such keys in `value`, in document order.
    pub fn undeclared(self, arena: &'a Arena, value: &'a Node<'a>) -> (Vec<PointerId>, Pointers) {
        let mut found = Vec::new();
        let cursor = self.search(arena, ROOT, value, &mut |cursor, _| found.push(cursor.here()));
        (found, cursor.pointers)
    }

    /// An objection to each of them, unless its object says what other keys may be, or declares none.
    pub(in crate::schema) fn lost_keys(
        self,
        arena: &'a Arena,
        id: RuleId,
        value: &'a Node<'a>,
    ) -> Vec<Objection<'a>> {
        let mut found = Vec::new();
        let takes_nothing = id == ROOT && self.takes_no_arguments();
        self.search(arena, id, value, &mut |cursor, Undeclared { key, object, rules, is_free_form }| {
            let names = || rules.iter().flat_map(|rule| rule.properties.names());
            // `false` says it too, and the schema then has its own objection.
            let speaks_of_others =
                |rule: &&Rule| rule.additional.or(rule.unevaluated_members).or(rule.keys).is_some();
            let declares_some =
                !is_free_form && rules.iter().any(|rule| rule.property_rules().next().is_some());
            if (declares_some || takes_nothing && cursor.steps().len() == 1)
                && !rules.iter().any(speaks_of_others)
                && found.len() < MOST_UNDECLARED
            {
                found.push(undeclared_key(arena, cursor.steps(), key, object, names()));
            }
        });
        found
    }

    /// Whether the root has `properties`, and names no key.
    fn takes_no_arguments(self) -> bool {
        let (plan, family) = (&self.schema.plan, self.schema.plan.family(ROOT));
        family.keys.is_empty() && family.rules.iter().any(|&id| plan.rules[id].lists_properties)
    }

    fn search(self, arena: &'a Arena, id: RuleId, value: &'a Node<'a>, note: Note<'_, 'a>) -> Cursor<'a> {
        let mut search =
            Search { validator: Validator::new(self.schema, arena), cursor: Cursor::default(), note };
        with_stack_for(value.height(), || search.visit(&[id], value));
        search.cursor
    }
}

type Note<'n, 'a> = &'n mut dyn FnMut(&mut Cursor<'a>, Undeclared<'_, 'a>);

struct Search<'n, 'a> {
    validator: Validator<'a>,
    cursor: Cursor<'a>,
    note: Note<'n, 'a>,
}

impl<'a> Search<'_, 'a> {
    fn visit(&mut self, ids: &[RuleId], node: &'a Node<'a>) {
        if node.height() == 0 || ids.is_empty() {
            return;
        }
        let plan = &self.validator.schema.plan;
        // Where no branch fits, any may have been meant.
        let rules = self.validator.applying(ids, node, |union, fitting| match union.tagged_branches(node) {
            _ if !fitting.is_empty() => fitting,
            Some(tagged @ [_, ..]) => tagged.into(),
            _ => union.branches.clone(),
        });
        // Where a schema takes any value, keys are the value's own business.
        let speaks_of_keys = ids.iter().any(|&id| plan.rules[id].wants.contains(Types::OBJECT))
            || rules.iter().any(|rule| !rule.properties.is_empty() || rule.lists_properties);
        // A key is also described by a pattern, or by a type for the rest.
        let describes = |&id: &RuleId| {
            !plan.rules[id].wants.is_empty() || rules.iter().all(|rule| rule.additional != Some(id))
        };
        for (step, child) in node.children() {
            let below: SmallVec<[_; 2]> =
                rules.iter().flat_map(|rule| self.validator.child_rules(rule, step)).collect();
            self.cursor.enter(step);
            match step {
                Step::Key(key)
                    if speaks_of_keys
                        && !below.iter().any(describes)
                        && !rules.iter().any(|rule| rule.names(key)) =>
                {
                    let is_free_form =
                        ids.iter().all(|&id| plan.rules[id].routes.unchecked.contains(Types::OBJECT));
                    (self.note)(
                        &mut self.cursor,
                        Undeclared { key, object: node, rules: &rules, is_free_form },
                    );
                }
                _ => self.visit(&below, child),
            }
            self.cursor.leave();
        }
    }
}
