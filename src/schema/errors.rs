//! Finds what is wrong with an invalid value.
//!
//! The validator's own list of errors holds every branch of every union, so nested unions make it
//! exponential. This follows the plan instead, visits each rule and value once, and asks the
//! validator only about one rule's own assertions.

use std::rc::Rc;

use bumpalo::Bump;
use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::Schema;
use super::messages::{self, Fault, pointer_segment};
use super::plan::{ROOT, Rule, RuleId, Union};
use super::types::Types;
use super::validators::Extent;
use super::validity::Validity;
use crate::value::node::{Kind, Node};
use crate::value::stack::with_stack_for;

/// Each fault once, in the order that they were found.
type Faults = IndexSet<Rc<Fault>, RandomState>;

/// The faults of a value that is invalid under the whole schema.
pub fn faults<'a>(schema: &'a Schema, arena: &'a Bump, node: &'a Node<'a>) -> Vec<Fault> {
    let mut search =
        Search { schema, arena, validity: Validity::new(schema, arena), pointer: String::new(), known: None };
    let found = search.rule(ROOT, node);
    if found.is_empty() {
        // A dynamic reference went somewhere that the plan does not.
        return schema.validators.faults(ROOT, Extent::Whole, node, "");
    }
    drop(search);
    found.into_iter().map(Rc::unwrap_or_clone).collect()
}

struct Search<'a> {
    schema: &'a Schema,
    arena: &'a Bump,
    validity: Validity<'a>,
    /// Where the current value is.
    pointer: String,
    /// There from the first time that two rules meet one value.
    known: Option<HashMap<(RuleId, usize), Faults>>,
}

impl<'a> Search<'a> {
    fn rule(&mut self, id: RuleId, node: &'a Node<'a>) -> Faults {
        if let Some(known) = self.known.as_ref().and_then(|known| known.get(&(id, node.address()))) {
            return known.clone();
        }
        let Schema { plan, validators } = self.schema;
        if plan.rules[id].is_compound() || !plan.rules[id].patterns.is_empty() {
            self.known.get_or_insert_default();
        }
        let mut found = Faults::default();
        for &conjunct in plan.conjuncts(id) {
            found.extend(
                validators.faults(conjunct, Extent::Own, node, &self.pointer).into_iter().map(Rc::new),
            );
            with_stack_for(0, || {
                self.children(&plan.rules[conjunct], node, &mut found);
                self.choices(&plan.rules[conjunct], node, &mut found);
            });
        }
        if found.is_empty() && plan.conjuncts(id).iter().any(|&conjunct| plan.rules[conjunct].is_opaque) {
            found.extend(validators.faults(id, Extent::Whole, node, &self.pointer).into_iter().map(Rc::new));
        }
        if let Some(known) = &mut self.known {
            known.insert((id, node.address()), found.clone());
        }
        found
    }

    fn children(&mut self, rule: &Rule, node: &'a Node<'a>, found: &mut Faults) {
        match node.kind {
            Kind::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    let Some(id) = rule.item(index) else { break };
                    self.child(id, &format!("/{index}"), item, found);
                }
            }
            Kind::Object(members) => {
                let forbidden =
                    rule.additional.filter(|&id| self.schema.plan.rules[id].admits == Types::NONE);
                let mut unexpected = Vec::new();
                for member in members {
                    for id in self.schema.member_rules(self.arena, rule, member.key) {
                        if Some(id) == forbidden {
                            unexpected.push(member.key.to_utf8().into_owned());
                        } else {
                            self.child(id, &pointer_segment(&member.key.to_utf8()), member.value, found);
                        }
                    }
                }
                if !unexpected.is_empty() {
                    let message = messages::unexpected_properties(&unexpected);
                    found.insert(Rc::new(self.fault("additionalProperties", message, node)));
                }
            }
            _ => {}
        }
    }

    fn child(&mut self, id: RuleId, step: &str, node: &'a Node<'a>, found: &mut Faults) {
        let own = self.pointer.len();
        self.pointer.push_str(step);
        found.extend(self.rule(id, node));
        self.pointer.truncate(own);
    }

    fn choices(&mut self, rule: &Rule, node: &'a Node<'a>, found: &mut Faults) {
        for union in &rule.unions {
            found.extend(self.union(union, node));
        }
        for id in self.validity.consequences(rule, node) {
            found.extend(self.rule(id, node));
        }
    }

    /// The faults under the one branch that the value was meant for, or one fault that sums up all.
    fn union(&mut self, union: &Union, node: &'a Node<'a>) -> Faults {
        let keyword = if union.exclusive { "oneOf" } else { "anyOf" };
        let fault = match self.validity.fitting_branches(union, node) {
            1 => return Faults::default(),
            2 => self.fault(
                keyword,
                messages::expectation("a value that fits only one alternative", node),
                node,
            ),
            _ => {
                let branches: Vec<_> = union.branches.iter().map(|&id| self.rule(id, node)).collect();
                let (misfits, same_type): (Vec<_>, Vec<_>) =
                    branches.iter().partition(|it| self.misfit(it).is_some());
                let tagged: Vec<_> =
                    same_type.iter().copied().filter(|it| self.wrong_tag(it).is_none()).collect();
                match if tagged.is_empty() { same_type } else { tagged }.as_slice() {
                    [only] => return (*only).clone(),
                    [] => {
                        let sorts = misfits
                            .iter()
                            .filter_map(|it| self.misfit(it))
                            .flat_map(|it| it.expected.clone());
                        let expected: Vec<_> = sorts.collect::<IndexSet<_>>().into_iter().collect();
                        let message = messages::expectation(&messages::listed(&expected, " or "), node);
                        Fault { expected, ..self.fault(keyword, message, node) }
                    }
                    several => {
                        let firsts = several.iter().filter_map(|it| self.wrong_tag(it).or(it.first()));
                        let reasons: Vec<_> = firsts.map(|fault| fault.seen_from(&self.pointer)).collect();
                        let message =
                            format!("fits none of the alternatives: {}", messages::listed(&reasons, "; or "));
                        self.fault(keyword, message, node)
                    }
                }
            }
        };
        Faults::from_iter([Rc::new(fault)])
    }

    /// The fault that says that the current value is of another sort than a branch wants.
    fn misfit<'f>(&self, faults: &'f Faults) -> Option<&'f Rc<Fault>> {
        faults.iter().find(|fault| fault.pointer == self.pointer && !fault.expected.is_empty())
    }

    /// The fault that says that one of its members has none of the values that a branch lists.
    fn wrong_tag<'f>(&self, faults: &'f Faults) -> Option<&'f Rc<Fault>> {
        faults.iter().find(|fault| {
            matches!(fault.keyword.as_str(), "const" | "enum")
                && fault.pointer.rfind('/') == Some(self.pointer.len())
        })
    }

    fn fault(&self, keyword: &str, message: String, node: &Node<'_>) -> Fault {
        let obstacle = node.obstacle.get().map(|&obstacle| obstacle.to_owned());
        Fault {
            pointer: self.pointer.clone(),
            keyword: keyword.to_owned(),
            message,
            obstacle,
            expected: Vec::new(),
        }
    }
}
