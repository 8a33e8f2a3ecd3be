//! Finds what is wrong with an invalid value.
//!
//! The validator's own list of errors holds every branch of every union, so nested unions make it
//! exponential. This follows the plan instead, visits each rule and value once, and asks the
//! validator only about one rule's own assertions.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::messages::{self, Breach};
use crate::schema::coerce::from_text::ConversionError;
use crate::schema::coerce::validate::Validity;
use crate::schema::compile::rule::{ROOT, Rule, RuleId, Union};
use crate::schema::compile::schema::Schema;
use crate::schema::compile::validators::Extent;
use crate::text::message;
use crate::value::pointer::{Cursor, PointerId, Step};
use crate::value::stack::with_stack_for;
use crate::value::{Arena, Node};

/// A breach and its place.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Finding {
    pub pointer: PointerId,
    pub breach: Breach,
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

/// See the module's documentation.
pub struct FaultSearch<'a> {
    schema: &'a Schema,
    arena: &'a Arena,
    validity: Validity<'a>,
    pub obstacles: HashMap<usize, ConversionError<'a>>,
    pub cursor: Cursor<'a>,
    /// There from the first time that two rules meet one value.
    known: Option<HashMap<(RuleId, usize), Option<usize>>>,
    findings: IndexSet<Finding, RandomState>,
    groups: Vec<Group>,
}

impl<'a> FaultSearch<'a> {
    pub fn new(schema: &'a Schema, arena: &'a Arena, obstacles: HashMap<usize, ConversionError<'a>>) -> Self {
        let validity = Validity::new(schema, arena);
        Self {
            schema,
            arena,
            validity,
            obstacles,
            cursor: Cursor::default(),
            known: None,
            findings: IndexSet::default(),
            groups: Vec::new(),
        }
    }

    /// What is wrong with a value that is invalid under the whole schema, each thing once.
    pub fn run(&mut self, node: &'a Node<'a>) -> Vec<Finding> {
        (self.known, self.findings, self.groups) = Default::default();
        let root = self.rule(ROOT, node).unwrap_or_else(|| {
            // A dynamic reference went somewhere that the plan does not.
            let mut found = Group::default();
            self.ask_validator(ROOT, Extent::Whole, node, &mut found);
            self.groups.push(found);
            self.groups.len() - 1
        });
        let (mut pending, mut seen, mut found) =
            (vec![root], HashSet::default(), IndexSet::<_, RandomState>::default());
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
        let plan = &self.schema.plan;
        if plan.rules[id].is_compound() || !plan.rules[id].patterns.is_empty() {
            self.known.get_or_insert_default();
        }
        let mut found = Group::default();
        for &conjunct in plan.conjuncts(id) {
            self.ask_validator(conjunct, Extent::Own, node, &mut found);
            with_stack_for(0, || {
                self.children(&plan.rules[conjunct], node, &mut found);
                self.choices(&plan.rules[conjunct], node, &mut found);
            });
        }
        if found.is_empty() && plan.conjuncts(id).iter().any(|&conjunct| plan.rules[conjunct].is_opaque) {
            self.ask_validator(id, Extent::Whole, node, &mut found);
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

    fn ask_validator(&mut self, id: RuleId, extent: Extent, node: &'a Node<'a>, found: &mut Group) {
        for (below, breach) in self.schema.validators.breaches(id, extent, node) {
            let here = self.cursor.here();
            let pointers = &mut self.cursor.pointers;
            let pointer =
                below.split('/').skip(1).fold(here, |id, step| pointers.child(id, format!("/{step}")));
            found.findings.insert(self.findings.insert_full(Finding { pointer, breach }).0);
        }
    }

    fn children(&mut self, rule: &'a Rule, node: &'a Node<'a>, found: &mut Group) {
        let forbidden = rule.additional.filter(|&id| self.schema.plan.rules[id].admits.is_empty());
        let mut unexpected = Vec::new();
        for child in self.schema.children(self.arena, rule, node) {
            if self.has_stopped() && !found.is_empty() {
                break;
            }
            for &id in child.rules {
                if let (Step::Key(key), true) = (child.step, Some(id) == forbidden) {
                    unexpected.push(key);
                    continue;
                }
                self.cursor.enter(child.step);
                found.below.extend(self.rule(id, child.node));
                self.cursor.leave();
            }
        }
        if !unexpected.is_empty() {
            let message = messages::unexpected_properties(unexpected.into_iter());
            self.add(Breach::new("additionalProperties", message, node), found);
        }
    }

    fn choices(&mut self, rule: &Rule, node: &'a Node<'a>, found: &mut Group) {
        let mut groups = Vec::new();
        for union in &rule.unions {
            let keyword = if union.exclusive { "oneOf" } else { "anyOf" };
            match self.validity.fitting_branches(union, node) {
                0 => match self.meant_branch(union, keyword, node) {
                    Ok(group) => groups.push(group),
                    Err(summary) => self.add(summary, found),
                },
                1 => {}
                _ => {
                    let message = messages::expectation("a value that fits only one alternative", node);
                    self.add(Breach::new(keyword, message, node), found);
                }
            }
        }
        groups
            .extend(self.validity.consequences(rule, node).into_iter().filter_map(|id| self.rule(id, node)));
        for Group { findings, below } in groups.into_iter().map(|group| &self.groups[group]) {
            found.findings.extend(findings);
            found.below.extend(below);
        }
    }

    /// The group of the one branch that the value was meant for, or a breach that sums up all.
    fn meant_branch(&mut self, union: &Union, keyword: &str, node: &'a Node<'a>) -> Result<usize, Breach> {
        /// No more reasons would fit in a message.
        const MOST_REASONS: usize = 12;
        let (ids, unseen): (Vec<_>, _) = match (union.tagged_branches(node), &union.tag) {
            (Some(listed @ [_, ..]), _) => (listed.into(), 0),
            // Every branch has the same objection, to the tag.
            (Some([]), Some(tag)) => (
                tag.rules.iter().take(MOST_REASONS).map(|it| it.0).collect(),
                tag.rules.len().saturating_sub(MOST_REASONS),
            ),
            _ => (union.branches.clone(), 0),
        };
        let branches: Vec<_> = ids.into_iter().filter_map(|id| self.rule(id, node)).collect();
        let (here, this) = (self.cursor.here(), &*self);
        let findings =
            |group: usize| this.groups[group].findings.iter().map(|&finding| &this.findings[finding]);
        // That the value is of another sort than a branch wants.
        let misfit =
            |&group: &usize| findings(group).find(|it| it.pointer == here && !it.breach.expected.is_empty());
        // That one of its members has none of the values that a branch lists.
        let wrong_tag = |&group: &usize| {
            let mut of_members = this.groups[group].below.iter().flat_map(|&member| findings(member));
            of_members.find(|it| matches!(&*it.breach.keyword, "const" | "enum"))
        };
        let first = |&group: &usize| {
            std::iter::successors(Some(group), |&it| this.groups[it].below.first().copied())
                .flat_map(findings)
                .next()
        };
        let same_type: Vec<_> = branches.iter().copied().filter(|it| misfit(it).is_none()).collect();
        let tagged: Vec<_> = same_type.iter().copied().filter(|it| wrong_tag(it).is_none()).collect();
        match if tagged.is_empty() { same_type } else { tagged }.as_slice() {
            &[only] => Ok(only),
            [] => {
                let sorts = branches.iter().filter_map(misfit).flat_map(|it| it.breach.expected.clone());
                Err(Breach::wrong_sort(keyword, sorts.collect::<IndexSet<_>>().into_iter().collect(), node))
            }
            several => {
                let firsts = several.iter().filter_map(|it| wrong_tag(it).or_else(|| first(it)));
                let reasons = firsts.map(|first| message::cut(self.phrase(first, Some(here)), 300));
                let reasons = message::list(reasons, several.len() + unseen, "; or ", 700);
                Err(Breach::new(keyword, format!("fits none of the alternatives: {reasons}"), node))
            }
        }
    }

    /// A finding in one phrase, as a part of a message about `context`.
    pub fn phrase(&self, Finding { pointer, breach }: &Finding, context: Option<PointerId>) -> String {
        let place = if context == Some(*pointer) {
            String::new()
        } else {
            self.cursor.pointers.describe(*pointer) + ": "
        };
        let obstacle =
            self.obstacles.get(&breach.value).map_or(String::new(), |obstacle| format!(" ({obstacle})"));
        format!("{place}{}{obstacle}", breach.message)
    }

    fn add(&mut self, breach: Breach, found: &mut Group) {
        found.findings.insert(self.findings.insert_full(Finding { pointer: self.cursor.here(), breach }).0);
    }
}
