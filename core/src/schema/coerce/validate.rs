//! Says whether a value is valid under a rule.

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use smallvec::SmallVec;

use crate::schema::compile::{
    Assertion, Conditional, Pattern, Route, Rule, RuleId, Schema, Test, Types, Union,
};
use crate::schema::step_counter;
use crate::text::Text;
use crate::value::pointer::Step;
use crate::value::stack::with_stack_for;
use crate::value::{Arena, Kind, Node, are_distinct};

/// How deep checking a format may recurse, as that of a regular expression does.
const FORMAT_LEVELS: usize = 128;

/// One thing that a rule's own keywords ask of a value.
#[derive(Clone, Copy)]
pub enum Demand<'a> {
    Type(Types),
    Assertion(&'a Assertion),
    Required(Text<'a>),
    /// That a key fits a rule.
    Key(RuleId, Text<'a>),
    /// That an item or a member fits a rule.
    Child(RuleId, Step<'a>, &'a Node<'a>),
    Union(&'a Union),
    Not(RuleId),
    /// That the value fits a rule that `if` or one of its keys has brought into force.
    Consequence(RuleId),
}

/// The verdicts of one call.
pub struct Validator<'a> {
    pub schema: &'a Schema,
    pub arena: &'a Arena,
    /// The full walk asks at each level of a value, and nested unions ask the same again and again.
    verdicts: RefCell<Option<HashMap<(RuleId, usize), bool>>>,
    /// Whether a pattern has reached its limit on backtracking. No verdict can then be trusted.
    pub has_given_up: Cell<bool>,
    /// Whether it asks only for the right types, keys and listed values.
    ignores_constraints: bool,
}

impl<'a> Validator<'a> {
    pub fn new(schema: &'a Schema, arena: &'a Arena) -> Self {
        Self { schema, arena, verdicts: None.into(), has_given_up: false.into(), ignores_constraints: false }
    }

    /// One for which a value fits whatever its bounds, lengths, patterns and formats.
    pub fn without_constraints(schema: &'a Schema, arena: &'a Arena) -> Self {
        Self { ignores_constraints: true, ..Self::new(schema, arena) }
    }

    pub fn rule(&self, id: RuleId) -> &'a Rule {
        &self.schema.plan.rules[id]
    }

    pub fn fits(&self, id: RuleId, node: &'a Node<'a>) -> bool {
        /// A taller value is worth remembering, and may need a larger stack.
        const TALLEST_REPEATED: usize = 4;
        step_counter::step();
        let (rule, own_type) = (self.rule(id), Types::of(node));
        match rule.routes.of(own_type) {
            _ if !rule.admits.intersects(own_type) => false,
            Route::Rule(only) if node.height() == 0 => self.passes(self.rule(only), node),
            Route::Rule(only) if node.height() <= TALLEST_REPEATED => self.meets_all(only, node),
            _ if node.height() <= 1 && rule.chain <= 3 => self.fits_conjuncts(id, node),
            _ => {
                let key = (id, node.address());
                if let Some(&verdict) = self.verdicts.borrow().as_ref().and_then(|known| known.get(&key)) {
                    return verdict;
                }
                let verdict = self.fits_conjuncts(id, node);
                let mut verdicts = self.verdicts.borrow_mut();
                let verdicts = verdicts.get_or_insert_default();
                Arena::expect(verdicts.try_reserve(1));
                verdicts.insert(key, verdict);
                verdict
            }
        }
    }

    fn fits_conjuncts(&self, id: RuleId, node: &'a Node<'a>) -> bool {
        with_stack_for(0, || self.schema.plan.conjuncts(id).iter().all(|&id| self.meets_all(id, node)))
    }

    fn meets_all(&self, id: RuleId, node: &'a Node<'a>) -> bool {
        self.all_demands(id, node, |demand| self.meets(demand, node))
    }

    /// Gives `judge` each thing that the rule's own keywords ask of `node`, for as long as it returns `true`.
    pub fn all_demands(
        &self,
        id: RuleId,
        node: &'a Node<'a>,
        mut judge: impl FnMut(Demand<'a>) -> bool,
    ) -> bool {
        let rule = self.rule(id);
        if !(judge(Demand::Type(rule.types)) && rule.assertions.iter().map(Demand::Assertion).all(&mut judge))
        {
            return false;
        }
        let children_pass = match node.kind {
            Kind::Array(items) => items.iter().enumerate().all(|(at, item)| {
                rule.item(at).is_none_or(|id| judge(Demand::Child(id, Step::Index(at), item)))
            }),
            Kind::Object(members) => {
                rule.required.iter().all(|name| judge(Demand::Required(name.text())))
                    && members.iter().all(|member| {
                        let mut rules = self.member_rules(rule, member.key).into_iter();
                        rule.keys.is_none_or(|id| judge(Demand::Key(id, member.key)))
                            && rules.all(|id| judge(Demand::Child(id, Step::Key(member.key), member.value)))
                    })
            }
            _ => true,
        };
        children_pass
            && rule.unions.iter().all(|union| judge(Demand::Union(union)))
            && rule.negated.is_none_or(|id| judge(Demand::Not(id)))
            && self.consequences(rule, node).all(|id| judge(Demand::Consequence(id)))
            && rule.unevaluated(Types::of(node)).is_none_or(|rest| {
                self.unevaluated(id, node)
                    .into_iter()
                    .all(|(step, child)| judge(Demand::Child(rest, step, child)))
            })
    }

    /// The children of `node` that have no rule in `id`, nor in a rule that applies through it.
    #[cold]
    fn unevaluated(&self, id: RuleId, node: &'a Node<'a>) -> Vec<(Step<'a>, &'a Node<'a>)> {
        let applying = self.schema.plan.reachable(id, |rule| {
            let branches = rule.unions.iter().flat_map(|union| &union.branches).copied();
            let fitting =
                branches.chain(rule.conditional.map(|rules| rules.test)).filter(|&id| self.fits(id, node));
            fitting.chain(rule.joined.iter().copied()).chain(self.consequences(rule, node)).collect()
        });
        let evaluates = |applied: RuleId, step, child| {
            let rule = self.rule(applied);
            let is_contained = |assertion: &Assertion| matches!(assertion.test, Test::Contains { rule, evaluates: true, .. } if self.fits(rule, child));
            applied != id && rule.unevaluated(Types::of(node)).is_some()
                || match step {
                    Step::Index(at) => rule.item(at).is_some() || rule.assertions.iter().any(is_contained),
                    Step::Key(key) => !self.member_rules(rule, key).is_empty(),
                }
        };
        node.children()
            .filter(|&(step, child)| !applying.iter().any(|&id| evaluates(id, step, child)))
            .collect()
    }

    pub fn meets(&self, demand: Demand<'a>, node: &'a Node<'a>) -> bool {
        match demand {
            Demand::Type(types) => types.intersects(Types::of(node)),
            Demand::Assertion(assertion) => self.holds(assertion, node),
            Demand::Required(name) => node.member(name).is_some(),
            Demand::Key(id, key) => self.fits(id, Node::alloc(self.arena, Kind::Text(key))),
            Demand::Child(id, _, child) => self.fits(id, child),
            Demand::Union(union) => self.fitting_branches(union, node) == 1,
            Demand::Not(id) => self.ignores_constraints || !self.fits(id, node),
            Demand::Consequence(id) => self.fits(id, node),
        }
    }

    /// Whether `node` passes the rule's own assertions.
    #[inline(always)]
    pub fn passes(&self, rule: &Rule, node: &'a Node<'a>) -> bool {
        // A loop, since the compiler leaves `all` out of line.
        for assertion in &rule.assertions {
            if !assertion.test.is_plainly_passed(node) && !self.holds(assertion, node) {
                return false;
            }
        }
        true
    }

    #[inline(never)]
    fn holds(&self, assertion: &Assertion, node: &'a Node<'a>) -> bool {
        if !assertion.types.intersects(Types::of(node)) {
            return true;
        }
        match (&assertion.test, node.kind) {
            (Test::Listed(listed), _) => listed.contains(node),
            (test, _) if self.ignores_constraints && !matches!(test, Test::Needs { .. }) => true,
            (Test::Bound { limit, side, is_inclusive }, _) => limit
                .order_of(node)
                .is_some_and(|order| order == *side || *is_inclusive && order == Ordering::Equal),
            (Test::MultipleOf(divisor), _) => divisor.divides(node),
            (Test::Pattern(pattern), Kind::Text(text)) => self.matches(pattern, text),
            (Test::UniqueItems, _) => are_distinct(node.items()),
            (Test::Format(_, format), Kind::Text(text)) => {
                with_stack_for(FORMAT_LEVELS, || format.is_valid(&text.to_utf8().into()))
            }
            (Test::Needs { key, needed }, _) => {
                node.member(key.text()).is_none() || node.member(needed.text()).is_some()
            }
            (Test::Contains { rule, counts, .. }, _) => {
                counts.contains(&node.items().iter().filter(|item| self.fits(*rule, item)).map(|_| 1.0).sum())
            }
            (count, Kind::Text(text)) => count.allows_count(text.char_count()) == Some(true),
            (count, _) => count.allows_count(node.items().len() + node.members().len()) == Some(true),
        }
    }

    fn matches(&self, pattern: &Pattern, text: Text<'_>) -> bool {
        // Giving up takes long, and once is enough to refuse the call.
        !self.has_given_up.get()
            && pattern.is_match(text).unwrap_or_else(|| {
                self.has_given_up.set(true);
                false
            })
    }

    /// The rules that `rule` gives for the member called `key`.
    pub fn member_rules(&self, rule: &Rule, key: Text<'_>) -> SmallVec<[RuleId; 2]> {
        let mut rules = SmallVec::new();
        let matching =
            rule.patterns.iter().filter(|(pattern, _)| self.matches(pattern, key)).map(|&(_, id)| id);
        rule.property(key).into_iter().chain(matching).for_each(|id| rules.push(id));
        if let Some(id) = rule.additional.filter(|_| rules.is_empty()) {
            rules.push(id);
        }
        rules
    }

    /// The rules that `rule` gives for the child at `step`.
    pub fn child_rules(&self, rule: &Rule, step: Step<'_>) -> SmallVec<[RuleId; 2]> {
        match step {
            Step::Key(key) => self.member_rules(rule, key),
            Step::Index(at) => rule.item(at).into_iter().collect(),
        }
    }

    /// The rules that `ids` apply to `node`, each once. `taken` picks from a union's branches, given those that fit.
    pub fn applying(
        &self,
        ids: &[RuleId],
        node: &'a Node<'a>,
        taken: impl Fn(&Union, Vec<RuleId>) -> Vec<RuleId>,
    ) -> SmallVec<[&'a Rule; 2]> {
        if let [id] = *ids
            && let Route::Rule(only) = self.rule(id).routes.of(Types::of(node))
        {
            return smallvec::smallvec![self.rule(only)];
        }
        let of_union = |union: &Union| {
            let branches = union.tagged_branches(node).unwrap_or(&union.branches).iter().copied();
            taken(union, branches.filter(|&id| self.fits(id, node)).collect())
        };
        let next = |rule: &'a Rule| {
            let tests = rule.conditional.map(|rules| rules.test).filter(|&test| self.fits(test, node));
            let branches = rule.unions.iter().flat_map(of_union).chain(tests);
            rule.joined.iter().copied().chain(branches).chain(self.consequences(rule, node)).collect()
        };
        let found: IndexSet<_, RandomState> =
            ids.iter().flat_map(|&id| self.schema.plan.reachable(id, next)).collect();
        found.into_iter().map(|id| self.rule(id)).collect()
    }

    /// The rules that `if` and the value's keys bring into force.
    pub fn consequences(&self, rule: &'a Rule, node: &'a Node<'a>) -> impl Iterator<Item = RuleId> + use<'a> {
        let branch =
            |Conditional { test, then, otherwise }| if self.fits(test, node) { then } else { otherwise };
        let dependents = rule.dependents.iter().filter(|(name, _)| node.member(name.text()).is_some());
        rule.conditional.and_then(branch).into_iter().chain(dependents.map(|&(_, id)| id))
    }

    /// 1 if the union holds, 0 if no branch fits, and 2 if more fit than may.
    pub fn fitting_branches(&self, union: &Union, node: &'a Node<'a>) -> usize {
        let branches = union.tagged_branches(node).unwrap_or(&union.branches);
        let most = 1 + usize::from(union.exclusive && !self.ignores_constraints);
        branches.iter().filter(|&&id| self.fits(id, node)).take(most).count()
    }
}
