//! The full walk. It knows every keyword and every option, and converts only what does not fit.

mod choose;
mod convert;
mod reshape;

use std::ptr;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::error::ConversionError;
use super::from_text::Options;
use super::lenient::Lenient;
use super::validate::Validator;
use crate::schema::compile::{Plan, Rule, RuleId, Schema, Types};
use crate::schema::step_counter;
use crate::text::Text;
use crate::value::decimal::Decimal;
use crate::value::pointer::Step;
use crate::value::stack::with_stack_for;
use crate::value::{Arena, Kind, Member, Node};

/// Each text that could not be converted, by its address, and why.
pub type Obstacles<'a> = Vec<(usize, ConversionError<'a>)>;

/// The best that conversion could make of a value, and whether that is valid.
#[derive(Clone, Copy)]
pub struct Fitted<'a> {
    pub node: &'a Node<'a>,
    pub fits: bool,
}

impl<'a> Fitted<'a> {
    pub fn valid(node: &'a Node<'a>) -> Self {
        Self { node, fits: true }
    }
}

/// Whether coercion may change `node` even if it is valid.
fn may_change_if_valid(node: &Node<'_>, options: &Options) -> bool {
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

pub struct FullWalk<'a> {
    pub validator: Validator<'a>,
    /// Says whether a value is of a sort that the schema takes. No conversion may then get round a constraint.
    unconstrained: Validator<'a>,
    pub options: &'a Options,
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
    memo: Option<Box<Memo<'a>>>,
    pub obstacles: Obstacles<'a>,
    /// Whether it leaves a container's children alone, for a class to judge.
    is_shallow: bool,
}

impl<'a> FullWalk<'a> {
    pub fn new(schema: &'a Schema, arena: &'a Arena, options: &'a Options) -> Self {
        let (depth, wrapped, wrappers, in_wrapper, place, memo, obstacles) = Default::default();
        let (validator, unconstrained) =
            (Validator::new(schema, arena), Validator::without_constraints(schema, arena));
        Self {
            validator,
            unconstrained,
            options,
            depth,
            wrapped,
            wrappers,
            in_wrapper,
            place,
            memo,
            obstacles,
            is_shallow: false,
        }
    }

    /// One that changes only the very value that it is given. To it, a container fits if its type does.
    pub fn shallow(schema: &'a Schema, arena: &'a Arena, options: &'a Options) -> Self {
        Self { is_shallow: true, ..Self::new(schema, arena, options) }
    }

    /// What `node` can be made into, if that fits. `path` leads to it, and `parent` holds it.
    pub fn convert_one(
        &mut self,
        id: RuleId,
        node: &'a Node<'a>,
        path: &[Step<'a>],
        parent: Option<&Node<'a>>,
    ) -> Option<&'a Node<'a>> {
        let made_parent = parent.and_then(Node::origin).and_then(|(_, mark)| mark).map(Lenient::of_mark);
        self.in_wrapper =
            made_parent.is_some_and(|rule| rule.intersects(Lenient::WRAP_SINGLE | Lenient::WRAP_SCALARS));
        (self.depth, self.place) = (path.len(), path.last().copied());
        let is_whole_float = node.height() == 0 && node.has_whole_float() && self.fits(id, node);
        let converted = if is_whole_float { self.refine(id, node) } else { self.convert(id, node) }.node;
        (!ptr::eq(converted, node) && self.fits(id, converted)).then_some(converted)
    }

    /// The object `node`, at the end of `path`, with the keys that `id` declares for those that it recognises.
    pub fn settle_keys(&mut self, id: RuleId, node: &'a Node<'a>, path: &[Step<'a>]) -> &'a Node<'a> {
        (self.depth, self.place) = (path.len(), path.last().copied());
        self.enter(id, node).node
    }

    /// The best that can be made of `node`, which stands at `place` inside `depth` containers.
    #[inline(never)]
    pub fn fit(
        &mut self,
        id: RuleId,
        node: &'a Node<'a>,
        depth: usize,
        place: Option<Step<'a>>,
    ) -> Fitted<'a> {
        let was_valid = self.fits(id, node);
        if was_valid && !may_change_if_valid(node, self.options) {
            return Fitted::valid(node);
        }
        (self.depth, self.place) = (depth, place);
        let converted = self.coerce(id, node).node;
        Fitted {
            node: converted,
            fits: if ptr::eq(converted, node) { was_valid } else { self.fits(id, converted) },
        }
    }

    /// Notes that `text` has been read as `container`, so that it is not read again.
    pub fn remember_reading(&mut self, text: &'a Node<'a>, container: &'a Node<'a>) {
        self.memo.get_or_insert_default().parsed.insert(text.address(), container);
    }

    /// Whether a member that has this value and these rules is dropped, unless it is required.
    pub fn may_drop(&self, rules: &[RuleId], value: &'a Node<'a>) -> bool {
        self.options.lenient.contains(Lenient::DROP_EMPTY)
            && is_empty(value)
            && !rules.iter().all(|&id| self.fits(id, value))
    }

    fn plan(&self) -> &'a Plan {
        &self.validator.schema.plan
    }

    fn rule(&self, id: RuleId) -> &'a Rule {
        self.validator.rule(id)
    }

    pub fn fits(&self, id: RuleId, node: &'a Node<'a>) -> bool {
        if self.is_shallow && node.height() > 0 {
            return self.rule(id).admits.intersects(Types::of(node));
        }
        self.validator.fits(id, node)
    }

    fn coerce(&mut self, id: RuleId, node: &'a Node<'a>) -> Outcome<'a> {
        let (rule, own_type) = (self.rule(id), Types::of(node));
        if rule.admits.intersects(own_type) {
            if own_type.intersects(Types::CONTAINER) || node.has_whole_float() {
                return self.enter(id, node);
            }
            let convertible = own_type == Types::STRING && rule.wants.intersects(!Types::STRING);
            if !convertible && self.options.lenient == Lenient::default()
                || self.fits(id, node)
                || self.unconstrained.fits(id, node) && !spells_null(node)
            {
                return Outcome::unchanged(node);
            }
        }
        if self.in_wrapper {
            return self.convert(id, node);
        }
        self.remembered(|memo| &mut memo.converted, id, node, Self::convert)
    }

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
    fn refine(&mut self, id: RuleId, node: &'a Node<'a>) -> Outcome<'a> {
        match node.kind {
            _ if self.is_shallow && node.height() > 0 => Outcome::unchanged(node),
            Kind::Float(value, literal)
                if node.has_whole_float() && !self.rule(id).admits.intersects(Types::FLOAT) =>
            {
                let literal = if literal.is_empty() { &format!("{value:.0}") } else { literal };
                let integer =
                    Decimal::parse(literal).and_then(|exact| exact.to_integer(self.validator.arena));
                integer.map_or(Outcome::unchanged(node), |kind| Outcome {
                    node: whole_number(self.validator.arena, node, kind),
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
        let conjuncts = self.plan().conjuncts(id);
        let choosers: SmallVec<[_; 4]> =
            conjuncts.iter().map(|&id| self.rule(id)).filter(|rule| rule.has_choices()).collect();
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
        let (rule, arena) = (self.rule(id), self.validator.arena);
        let is_wrapper = self.wrappers.as_ref().is_some_and(|wrappers| wrappers.contains(&node.address()));
        let outer = std::mem::replace(&mut self.in_wrapper, is_wrapper);
        let place = self.place;
        self.depth += 1;
        let (mut edits, mut items, mut members) = (0, Vec::new(), Vec::new());
        Arena::expect(
            items.try_reserve_exact(node.items().len()).and(members.try_reserve_exact(node.members().len())),
        );
        for (at, &item) in node.items().iter().enumerate() {
            let outcome = self.child(rule.item(at).as_slice(), Step::Index(at), item);
            edits += outcome.edits;
            items.push(outcome.node);
        }
        for member in node.members() {
            let rules = self.validator.member_rules(rule, member.key);
            let requires = |&id: &RuleId| {
                self.rule(id).properties.get(member.key).is_some_and(|named| named.is_required)
            };
            if self.may_drop(&rules, member.value) && !conjuncts.iter().any(requires) {
                edits += 1;
                continue;
            }
            let outcome = self.child(&rules, Step::Key(member.key), member.value);
            edits += outcome.edits;
            members.push(Member { value: outcome.node, ..*member });
        }
        (self.depth, self.in_wrapper, self.place) = (self.depth - 1, outer, place);
        let kind = match node.kind {
            Kind::Array(_) if edits > 0 => Kind::Array(arena.copy(&items)),
            Kind::Object(_) if edits > 0 => Kind::Object(arena.copy(&members)),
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

    fn child(&mut self, rules: &[RuleId], step: Step<'a>, node: &'a Node<'a>) -> Outcome<'a> {
        step_counter::step();
        self.place = Some(step);
        if rules.len() > 1 {
            self.memo.get_or_insert_default();
        }
        rules.iter().fold(Outcome::unchanged(node), |outcome, &id| outcome.then(|node| self.coerce(id, node)))
    }
}

/// The integer that `float` is. Text that was read as the float goes straight to it, in one change.
fn whole_number<'a>(arena: &'a Arena, float: &'a Node<'a>, integer: Kind<'a>) -> &'a Node<'a> {
    let integer = Node::alloc(arena, integer);
    if float.origin().is_some() { Lenient::TYPE.mark(arena, float, integer) } else { integer }
}

/// Whether it is a word for null, which is no attempt at a date or an id.
pub fn spells_null(node: &Node<'_>) -> bool {
    matches!(node.kind, Kind::Text(text) if ["null", "None"].map(Text::from).contains(&text.content()))
}

/// Whether `drop_empty` may drop it.
pub fn is_empty(node: &Node<'_>) -> bool {
    match node.kind {
        Kind::Null => true,
        Kind::Text(text) => text.is_empty(),
        _ => false,
    }
}
