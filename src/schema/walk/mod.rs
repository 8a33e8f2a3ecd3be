//! Walks a value beside its schema, converting only what does not fit.

mod choose;
mod convert;

use std::ptr;

use bumpalo::Bump;
use foldhash::HashMap;
use smallvec::SmallVec;

use super::Schema;
use super::lenient::Lenient;
use super::plan::{ROOT, Rule, RuleId};
use super::types::Types;
use super::validity::Validity;
use crate::value::decimal::Decimal;
use crate::value::node::{Kind, Member, Node};
use crate::value::stack::with_stack_for;

/// The best that conversion can make of `arguments`, which may still be invalid.
pub fn coerce<'a>(
    schema: &'a Schema,
    arena: &'a Bump,
    arguments: &'a Node<'a>,
    lenient: Lenient,
) -> &'a Node<'a> {
    let mut walk = Walk {
        schema,
        arena,
        validity: Validity::new(schema, arena),
        lenient,
        depth: 0,
        wrapped: None,
        memo: None,
    };
    walk.coerce(ROOT, arguments).node
}

/// A value, and how many conversions it took.
#[derive(Clone, Copy)]
struct Outcome<'a> {
    node: &'a Node<'a>,
    edits: usize,
}

impl<'a> Outcome<'a> {
    fn unchanged(node: &'a Node<'a>) -> Self {
        Self { node, edits: 0 }
    }

    fn then(self, step: impl FnOnce(&'a Node<'a>) -> Self) -> Self {
        let next = step(self.node);
        Self { node: next.node, edits: self.edits + next.edits }
    }
}

/// Answers by the address of their value. Nested unions ask the same questions again and again,
/// and would take exponential time without them.
#[derive(Default)]
struct Memo<'a> {
    converted: HashMap<(RuleId, usize), Outcome<'a>>,
    refined: HashMap<(RuleId, usize), Outcome<'a>>,
    /// Text that was read as a container, so that every branch sees the same nodes.
    parsed: HashMap<usize, &'a Node<'a>>,
}

struct Walk<'a> {
    schema: &'a Schema,
    arena: &'a Bump,
    validity: Validity<'a>,
    lenient: Lenient,
    /// The containers around the current value.
    depth: usize,
    /// The scalar that has just been wrapped, which must not be wrapped again.
    wrapped: Option<&'a Node<'a>>,
    /// There from the first time that two rules meet one value.
    memo: Option<Memo<'a>>,
}

impl<'a> Walk<'a> {
    fn rule(&self, id: RuleId) -> &'a Rule {
        &self.schema.plan.rules[id]
    }

    fn fits(&self, id: RuleId, node: &'a Node<'a>) -> bool {
        self.validity.fits(id, node)
    }

    #[inline(always)]
    fn coerce(&mut self, id: RuleId, node: &'a Node<'a>) -> Outcome<'a> {
        let (rule, own_type) = (self.rule(id), Types::of(node));
        if rule.admits.meets(own_type) {
            if own_type.meets(Types::CONTAINER) || node.has_whole_float() {
                return self.refine(id, node);
            }
            let convertible = own_type == Types::STRING && rule.wants.meets(Types::NOT_STRING);
            if !convertible && self.lenient == Lenient::default() || self.fits(id, node) {
                return Outcome::unchanged(node);
            }
        }
        self.remembered(|memo| &mut memo.converted, id, node, Self::convert)
    }

    #[inline]
    fn remembered(
        &mut self,
        table: impl for<'m> Fn(&'m mut Memo<'a>) -> &'m mut HashMap<(RuleId, usize), Outcome<'a>>,
        id: RuleId,
        node: &'a Node<'a>,
        work: impl FnOnce(&mut Self, RuleId, &'a Node<'a>) -> Outcome<'a>,
    ) -> Outcome<'a> {
        if let Some(&known) = self.memo.as_mut().and_then(|memo| table(memo).get(&(id, node.address()))) {
            return known;
        }
        let outcome = work(self, id, node);
        if let Some(memo) = &mut self.memo {
            table(memo).insert((id, node.address()), outcome);
        }
        outcome
    }

    /// Converts inside a value whose own type fits.
    #[inline]
    fn refine(&mut self, id: RuleId, node: &'a Node<'a>) -> Outcome<'a> {
        match node.kind {
            Kind::Float(value, literal)
                if node.has_whole_float() && !self.rule(id).admits.meets(Types::FLOAT) =>
            {
                let literal = if literal.is_empty() { &format!("{value:.0}") } else { literal };
                let integer = Decimal::parse(literal).and_then(|exact| exact.to_integer(self.arena));
                integer.map_or(Outcome::unchanged(node), |kind| Outcome {
                    node: Node::alloc(self.arena, kind),
                    edits: 1,
                })
            }
            _ if node.height() == 0 && !node.has_whole_float() => Outcome::unchanged(node),
            _ => self.remembered(
                |memo| &mut memo.refined,
                id,
                node,
                |walk, id, node| with_stack_for(0, || walk.apply(id, node)),
            ),
        }
    }

    fn apply(&mut self, id: RuleId, node: &'a Node<'a>) -> Outcome<'a> {
        /// One choice may turn on a value that a later one converts.
        const PASSES: usize = 4;
        if !self.rule(id).is_compound() {
            return self.children(id, &[id], node);
        }
        let conjuncts = self.schema.plan.conjuncts(id);
        let choosers: SmallVec<[_; 4]> =
            conjuncts.iter().map(|&id| self.rule(id)).filter(|it| it.has_choices()).collect();
        self.memo.get_or_insert_default();
        let mut outcome = Outcome::unchanged(node);
        for &conjunct in conjuncts {
            outcome = outcome.then(|node| self.children(conjunct, conjuncts, node));
        }
        for _ in 0..PASSES {
            let before = outcome.node;
            for rule in &choosers {
                outcome = outcome.then(|node| self.choose(rule, node));
            }
            if ptr::eq(before, outcome.node) || self.fits(id, outcome.node) {
                break;
            }
        }
        outcome
    }

    /// Applies one rule's keywords for members and items. `conjuncts` are all that are in force.
    fn children(&mut self, id: RuleId, conjuncts: &[RuleId], node: &'a Node<'a>) -> Outcome<'a> {
        let (rule, arena) = (self.rule(id), self.arena);
        let mut edits = 0;
        self.depth += 1;
        let kind = match node.kind {
            Kind::Array(items) => {
                let mut revised: Option<&mut [&Node<'a>]> = None;
                for (index, &item) in items.iter().enumerate() {
                    let Some(id) = rule.item(index) else { break };
                    let outcome = self.coerce(id, item);
                    if outcome.edits > 0 {
                        edits += outcome.edits;
                        revised.get_or_insert_with(|| arena.alloc_slice_copy(items))[index] = outcome.node;
                    }
                }
                revised.map(|items| Kind::Array(items))
            }
            Kind::Object(members) => {
                let (mut revised, mut kept): (Option<&mut [Member<'a>]>, _) = (None, 0);
                for member in members {
                    let outcome = self.member(rule, conjuncts, member);
                    edits += outcome.map_or(1, |outcome| outcome.edits);
                    if edits > 0 {
                        let revised = revised.get_or_insert_with(|| arena.alloc_slice_copy(members));
                        revised[kept] =
                            Member { value: outcome.map_or(member.value, |it| it.node), ..*member };
                    }
                    kept += usize::from(outcome.is_some());
                }
                revised.map(|members| Kind::Object(&members[..kept]))
            }
            _ => None,
        };
        self.depth -= 1;
        Outcome { node: kind.map_or(node, |kind| node.revised(arena, kind)), edits }
    }

    /// A member's new value, or `None` if it is dropped.
    #[inline]
    fn member(&mut self, rule: &Rule, conjuncts: &[RuleId], member: &Member<'a>) -> Option<Outcome<'a>> {
        // The usual case, with at most one rule.
        if rule.patterns.is_empty() && !self.lenient.has(Lenient::DROP_EMPTY) {
            let id = rule.property(member.key).or(rule.additional);
            return Some(id.map_or(Outcome::unchanged(member.value), |id| self.coerce(id, member.value)));
        }
        let ids = self.schema.member_rules(self.arena, rule, member.key);
        if ids.len() > 1 {
            self.memo.get_or_insert_default();
        }
        if self.lenient.has(Lenient::DROP_EMPTY) && self.is_droppable(&ids, conjuncts, member) {
            return None;
        }
        Some(
            ids.iter().fold(Outcome::unchanged(member.value), |outcome, &id| {
                outcome.then(|it| self.coerce(id, it))
            }),
        )
    }

    fn is_droppable(&self, ids: &[RuleId], conjuncts: &[RuleId], member: &Member<'a>) -> bool {
        let is_empty = match member.value.kind {
            Kind::Null => true,
            Kind::Text(text) => text.is_empty(),
            _ => false,
        };
        is_empty
            && !conjuncts.iter().flat_map(|&id| &self.rule(id).required).any(|name| name.text() == member.key)
            && !ids.iter().all(|&id| self.fits(id, member.value))
    }
}
