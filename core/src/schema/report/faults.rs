//! Finds what is wrong with an invalid value.
//!
//! A list of the errors of every branch would grow exponentially as unions nest. So each rule and value is visited once,
//! and of a union only the branch that was evidently meant is reported.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::messages::Violation;
use super::suggestions;
use crate::schema::coerce::{Attempt, ConversionError, Demand, Misfit, Validator};
use crate::schema::compile::{ROOT, Route, RuleId, Types, Union};
use crate::text::message;
use crate::value::pointer::{Cursor, PointerId, Step};
use crate::value::stack::with_stack_for;
use crate::value::{Arena, Kind, Node};

/// A violation and its place.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Finding {
    pub pointer: PointerId,
    pub violation: Violation,
}

/// What one rule finds in one value. What it finds deeper down is shared, not copied at every level.
#[derive(Clone, Default)]
struct Group {
    findings: IndexSet<usize, RandomState>,
    /// The groups of the value's children.
    below: IndexSet<usize, RandomState>,
}

impl Group {
    fn is_empty(&self) -> bool {
        self.findings.is_empty() && self.below.is_empty()
    }
}

/// A search stops when it has made this many findings.
const MOST_FINDINGS: usize = 100_000;
const DETAILED_FINDINGS: usize = 200;

pub struct FaultSearch<'a, 'v> {
    validator: &'v Validator<'a>,
    pub obstacles: HashMap<usize, ConversionError<'a>>,
    pub cursor: Cursor<'a>,
    /// There from the first time that two rules meet one value.
    known: Option<HashMap<(RuleId, usize), Option<usize>>>,
    findings: IndexSet<Finding, RandomState>,
    groups: Vec<Group>,
}

impl<'a, 'v> FaultSearch<'a, 'v> {
    pub fn new(validator: &'v Validator<'a>, attempt: &Attempt<'a>) -> Self {
        let obstacles = attempt.obstacles.iter().copied().collect();
        let (cursor, known, findings, groups) = Default::default();
        Self { validator, obstacles, cursor, known, findings, groups }
    }

    /// What is wrong with a value that is invalid under the whole schema, each thing once.
    /// If it has `misfits`, only those are searched.
    pub fn run(&mut self, node: &'a Node<'a>, misfits: &[Misfit<'a>]) -> Vec<Finding> {
        (self.known, self.findings, self.groups) = Default::default();
        let (mut pending, mut seen) = (Vec::new(), HashSet::default());
        for Misfit { rule, node, steps } in misfits.iter().rev() {
            steps.iter().rev().for_each(|&step| self.cursor.enter(step));
            pending.extend(self.rule(*rule, node));
            for _ in steps {
                self.cursor.leave();
            }
        }
        pending.extend(misfits.is_empty().then(|| self.rule(ROOT, node)).flatten());
        let mut found = IndexSet::<_, RandomState>::default();
        while let Some(group) = pending.pop() {
            found.extend(self.groups[group].findings.iter().copied());
            pending.extend(self.groups[group].below.iter().rev().filter(|&&below| seen.insert(below)));
        }
        found.into_iter().map(|finding| self.findings[finding].clone()).collect()
    }

    /// Whether the last run stopped before the end of its value.
    pub fn has_stopped(&self) -> bool {
        self.findings.len() >= MOST_FINDINGS
    }

    /// The group of what `id` finds in `node`, if it finds anything.
    fn rule(&mut self, id: RuleId, node: &'a Node<'a>) -> Option<usize> {
        if let Some(&known) = self.known.as_ref().and_then(|known| known.get(&(id, node.address()))) {
            return known;
        }
        if node.height() <= 1 && self.validator.fits(id, node) {
            return None;
        }
        let plan = &self.validator.schema.plan;
        if !matches!(plan.rules[id].routes.of(Types::of(node)), Route::Rule(_)) && plan.rules[id].chain > 1
            || !plan.rules[id].patterns.is_empty()
        {
            self.known.get_or_insert_default();
        }
        let mut found = Group::default();
        for &conjunct in plan.conjuncts(id) {
            with_stack_for(0, || self.own_keywords(conjunct, id, node, &mut found));
        }
        let group = (!found.is_empty()).then(|| {
            self.groups.push(found);
            self.groups.len() - 1
        });
        if let Some(known) = self.known.as_mut().filter(|_| node.height() > 0 || plan.rules[id].is_compound())
        {
            Arena::expect(known.try_reserve(1));
            known.insert((id, node.address()), group);
        }
        group
    }

    /// `outer` is the rule that has led to `id`.
    fn own_keywords(&mut self, id: RuleId, outer: RuleId, node: &'a Node<'a>, found: &mut Group) {
        let (validator, mut unexpected) = (self.validator, Vec::new());
        let rule = validator.rule(id);
        let rest = rule.additional.or(rule.unevaluated_members);
        let forbidden = rest.filter(|&id| validator.rule(id).admits.is_empty());
        validator.all_demands(id, node, |demand| {
            match demand {
                Demand::Child(id, Step::Key(key), _) if Some(id) == forbidden => unexpected.push(key),
                Demand::Child(id, step, child) => {
                    self.cursor.enter(step);
                    found.below.extend(self.rule(id, child));
                    self.cursor.leave();
                }
                Demand::Consequence(id) => {
                    let group = self.rule(id, node);
                    self.merge(group, found);
                }
                Demand::Union(union) => self.union(union, node, found),
                _ if validator.meets(demand, node) => {}
                Demand::Key(id, key) => {
                    let group = self.rule(id, Node::alloc(validator.arena, Kind::Text(key)));
                    let first = group.and_then(|group| self.groups[group].findings.first());
                    let reason = first.map_or("", |&finding| &self.findings[finding].violation.message);
                    self.add(
                        Violation::new(
                            "propertyNames",
                            format!("a property name is not allowed: {reason}"),
                            node,
                        ),
                        found,
                    );
                }
                _ => {
                    let mut violation = Violation::of(demand, node, self.is_detailed());
                    // A rule that only requires keys does not know which others are declared.
                    if let (Demand::Required(name), true) =
                        (demand, self.is_detailed() && rule.lists_properties)
                    {
                        let family = validator.schema.plan.family(outer);
                        violation.message +=
                            &suggestions::for_missing(name, node, |key| family.declares(key));
                    }
                    self.add(violation, found);
                }
            }
            !self.has_stopped() || found.is_empty()
        });
        if !unexpected.is_empty() {
            let keyword =
                if rule.additional.is_some() { "additionalProperties" } else { "unevaluatedProperties" };
            let advice = |at: usize, key| {
                let is_worth_it = at < 5 && self.is_detailed();
                if is_worth_it {
                    suggestions::for_undeclared(key, node, rule.properties.names())
                } else {
                    String::new()
                }
            };
            let names = unexpected
                .iter()
                .enumerate()
                .map(|(at, &key)| message::double_quoted(key) + &advice(at, key));
            self.add(Violation::unexpected(keyword, names, node), found);
        }
    }

    /// Whether the next finding is one of the first. Nobody reads the rest, which may be very many.
    fn is_detailed(&self) -> bool {
        self.findings.len() < DETAILED_FINDINGS
    }

    fn union(&mut self, union: &Union, node: &'a Node<'a>, found: &mut Group) {
        let keyword = if union.exclusive { "oneOf" } else { "anyOf" };
        match self.validator.fitting_branches(union, node) {
            0 => match self.meant_branch(union, keyword, node) {
                Ok(group) => self.merge(Some(group), found),
                Err(summary) => self.add(summary, found),
            },
            1 => {}
            _ => self
                .add(Violation::instead_of(keyword, "a value that fits only one alternative", node), found),
        }
    }

    /// Adds what another rule has found in the same value.
    fn merge(&self, group: Option<usize>, found: &mut Group) {
        if let Some(Group { findings, below }) = group.map(|group| &self.groups[group]) {
            found.findings.extend(findings);
            found.below.extend(below);
        }
    }

    /// The group of the one branch that the value was meant for, or a violation that sums up all.
    fn meant_branch(
        &mut self,
        union: &Union,
        keyword: &'static str,
        node: &'a Node<'a>,
    ) -> Result<usize, Violation> {
        /// No more reasons would fit in a message.
        const MOST_REASONS: usize = 12;
        let (ids, unseen): (Vec<_>, _) = match (union.tagged_branches(node), &union.tag) {
            (Some(listed @ [_, ..]), _) => (listed.into(), 0),
            // Every branch has the same objection, to the tag.
            (Some([]), Some(tag)) => (
                tag.rules.iter().take(MOST_REASONS).map(|&(branch, _)| branch).collect(),
                tag.rules.len().saturating_sub(MOST_REASONS),
            ),
            _ => (union.branches.clone(), 0),
        };
        let branches: Vec<_> = ids.into_iter().filter_map(|id| self.rule(id, node)).collect();
        let (here, this) = (self.cursor.here(), &*self);
        let findings =
            |group: usize| this.groups[group].findings.iter().map(|&finding| &this.findings[finding]);
        // That the value is of another sort than a branch wants.
        let misfit = |&group: &usize| {
            findings(group).find(|finding| finding.pointer == here && !finding.violation.expected.is_empty())
        };
        // That one of its members has none of the values that a branch lists.
        let wrong_tag = |&group: &usize| {
            let mut of_members = this.groups[group].below.iter().flat_map(|&member| findings(member));
            of_members.find(|finding| matches!(finding.violation.keyword, "const" | "enum"))
        };
        let first = |&group: &usize| {
            std::iter::successors(Some(group), |&group| this.groups[group].below.first().copied())
                .flat_map(findings)
                .next()
        };
        let same_type: Vec<_> = branches.iter().copied().filter(|group| misfit(group).is_none()).collect();
        let tagged: Vec<_> = same_type.iter().copied().filter(|group| wrong_tag(group).is_none()).collect();
        match if tagged.is_empty() { same_type } else { tagged }.as_slice() {
            &[only] => Ok(only),
            [] => {
                let sorts =
                    branches.iter().filter_map(misfit).flat_map(|finding| finding.violation.expected.clone());
                let sorts: IndexSet<_> = sorts.collect();
                Err(Violation::wrong_sort(keyword, sorts.iter().cloned().collect(), sorts.len(), node))
            }
            several => {
                let firsts = several.iter().filter_map(|group| wrong_tag(group).or_else(|| first(group)));
                let reasons = firsts.map(|first| message::cut(self.phrase(first, Some(here)), 300));
                let reasons = message::list(reasons, several.len() + unseen, "; or ", 700);
                Err(Violation::new(keyword, format!("fits none of the alternatives: {reasons}"), node))
            }
        }
    }

    /// A finding in one phrase, as a part of a message about `context`.
    pub fn phrase(&self, Finding { pointer, violation }: &Finding, context: Option<PointerId>) -> String {
        let place = if context == Some(*pointer) {
            String::new()
        } else {
            self.cursor.pointers.describe(*pointer) + ": "
        };
        let obstacle =
            self.obstacles.get(&violation.value).map_or(String::new(), |obstacle| format!(" ({obstacle})"));
        format!("{place}{}{obstacle}", violation.message)
    }

    fn add(&mut self, violation: Violation, found: &mut Group) {
        found
            .findings
            .insert(self.findings.insert_full(Finding { pointer: self.cursor.here(), violation }).0);
    }
}
