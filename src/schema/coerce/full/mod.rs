//! Walks a value beside its schema, converting only what does not fit.

mod choose;
mod convert;
mod reshape;

use std::ptr;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::from_text::{ConversionError, Options};
use super::lenient::Lenient;
use super::validate::Validity;
use crate::schema::compile::rule::{ROOT, Rule, RuleId};
use crate::schema::compile::schema::{Child, Schema};
use crate::schema::compile::types::Types;
use crate::value::decimal::Decimal;
use crate::value::pointer::Step;
use crate::value::stack::with_stack_for;
use crate::value::{Arena, Kind, Member, Node};

/// Each text that could not be converted, by its address, and why.
pub type Obstacles<'a> = Vec<(usize, ConversionError<'a>)>;

/// The best that conversion can make of `arguments`, which may still be invalid.
pub fn coerce<'a>(
    schema: &'a Schema,
    arena: &'a Arena,
    arguments: &'a Node<'a>,
    options: &'a Options,
) -> (&'a Node<'a>, Obstacles<'a>) {
    let mut walk = Walk {
        schema,
        arena,
        validity: Validity::new(schema, arena),
        options,
        depth: 0,
        wrapped: None,
        wrappers: None,
        in_wrapper: false,
        place: None,
        memo: None,
        obstacles: Vec::new(),
    };
    (walk.coerce(ROOT, arguments).node, walk.obstacles)
}

/// Whether coercion may change `node` even if it is valid.
#[inline]
pub fn may_change_if_valid(node: &Node<'_>, options: &Options) -> bool {
    node.has_whole_float() || node.height() > 0 && options.lenient.intersects(Lenient::RESHAPING)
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
    reshaped: HashMap<(RuleId, usize), Outcome<'a>>,
    /// Text that was read as a container, so that every branch sees the same nodes.
    parsed: HashMap<usize, &'a Node<'a>>,
    unwrapped: HashMap<usize, &'a Node<'a>>,
}

struct Walk<'a> {
    schema: &'a Schema,
    arena: &'a Arena,
    validity: Validity<'a>,
    options: &'a Options,
    /// The containers around the current value.
    depth: usize,
    /// The scalar that has just been wrapped, which must not be wrapped again.
    wrapped: Option<&'a Node<'a>>,
    /// The addresses of the lists that wrapping has made, and whether the current value is in one. Wrapping
    /// it again on a later pass would never end under a schema that refers to itself.
    wrappers: Option<HashSet<usize>>,
    in_wrapper: bool,
    /// The last step to the current value.
    place: Option<Step<'a>>,
    /// There from the first time that two rules meet one value.
    memo: Option<Memo<'a>>,
    obstacles: Obstacles<'a>,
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
        if rule.admits.intersects(own_type) {
            if own_type.intersects(Types::CONTAINER) || node.has_whole_float() {
                return self.enter(id, node);
            }
            let convertible = own_type == Types::STRING && rule.wants.intersects(!Types::STRING);
            if !convertible && self.options.lenient == Lenient::default() || self.fits(id, node) {
                return Outcome::unchanged(node);
            }
        }
        if self.in_wrapper {
            return self.convert(id, node);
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
                if node.has_whole_float() && !self.rule(id).admits.intersects(Types::FLOAT) =>
            {
                let literal = if literal.is_empty() { &format!("{value:.0}") } else { literal };
                let integer = Decimal::parse(literal).and_then(|exact| exact.to_integer(self.arena));
                integer.map_or(Outcome::unchanged(node), |kind| Outcome {
                    node: whole_number(self.arena, node, kind),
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
        let (schema, arena) = (self.schema, self.arena);
        let (mut edits, mut kept) = (0, 0);
        let (mut items, mut members): (Option<&mut [&Node<'a>]>, Option<&mut [Member<'a>]>) = (None, None);
        let is_wrapper = self.wrappers.as_ref().is_some_and(|it| it.contains(&node.address()));
        let outer = std::mem::replace(&mut self.in_wrapper, is_wrapper);
        let place = self.place;
        self.depth += 1;
        for (at, child) in schema.children(arena, self.rule(id), node).enumerate() {
            self.place = Some(child.step);
            let outcome = self.child(conjuncts, &child);
            edits += outcome.map_or(1, |outcome| outcome.edits);
            let Some(Outcome { node: value, .. }) = outcome else { continue };
            match node.kind {
                Kind::Array(old) if edits > 0 => items.get_or_insert_with(|| arena.copy(old))[at] = value,
                Kind::Object(old) if edits > 0 => {
                    members.get_or_insert_with(|| arena.copy(old))[kept] = Member { value, ..old[at] };
                }
                _ => {}
            }
            kept += 1;
        }
        (self.depth, self.in_wrapper, self.place) = (self.depth - 1, outer, place);
        let kind = match node.kind {
            Kind::Array(old) if edits > 0 => Kind::Array(items.map_or(old, |items| items)),
            Kind::Object(old) if edits > 0 => Kind::Object(&members.map_or(old, |members| members)[..kept]),
            _ => return Outcome::unchanged(node),
        };
        let node = node.revised(arena, kind);
        Outcome { node: if is_wrapper { self.as_wrapper(node) } else { node }, edits }
    }

    fn as_wrapper(&mut self, list: &'a Node<'a>) -> &'a Node<'a> {
        let wrappers = self.wrappers.get_or_insert_default();
        Arena::expect(wrappers.try_reserve(1));
        wrappers.insert(list.address());
        list
    }

    /// A child's new value, or `None` if it is dropped.
    #[inline(always)]
    fn child(&mut self, conjuncts: &[RuleId], child: &Child<'a>) -> Option<Outcome<'a>> {
        if self.options.lenient.intersects(Lenient::DROP_EMPTY) && self.is_droppable(conjuncts, child) {
            return None;
        }
        if let &[only] = child.rules {
            return Some(self.coerce(only, child.node));
        }
        let mut outcome = Outcome::unchanged(child.node);
        for &id in child.rules {
            self.memo.get_or_insert_default();
            outcome = outcome.then(|node| self.coerce(id, node));
        }
        Some(outcome)
    }

    fn is_droppable(&self, conjuncts: &[RuleId], child: &Child<'a>) -> bool {
        let Step::Key(key) = child.step else { return false };
        is_empty(child.node)
            && !conjuncts.iter().flat_map(|&id| &self.rule(id).required).any(|name| name.text() == key)
            && !child.rules.iter().all(|&id| self.fits(id, child.node))
    }
}

/// The integer that `float` is. Text that was read as the float goes straight to it, in one change.
fn whole_number<'a>(arena: &'a Arena, float: &'a Node<'a>, integer: Kind<'a>) -> &'a Node<'a> {
    let integer = Node::alloc(arena, integer);
    if float.origin().is_some() { Lenient::TYPE.mark(arena, float, integer) } else { integer }
}

/// Whether `drop_empty` may drop it.
fn is_empty(node: &Node<'_>) -> bool {
    match node.kind {
        Kind::Null => true,
        Kind::Text(text) => text.is_empty(),
        _ => false,
    }
}
