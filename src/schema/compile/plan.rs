//! What each subschema asks of a value, as far as conversion cares.

use super::reader;
use foldhash::HashSet;

use super::document::Document;
use super::error::{LONGEST_CHAIN, SchemaError};
use super::rule::{Conditional, Rule, RuleId, Subject};
use super::types::Types;
use crate::value::stack::with_stack_for;

/// Every rule that can be reached from the root.
pub struct Plan {
    pub rules: Vec<Rule>,
    /// What validates each rule.
    pub subjects: Vec<Subject>,
    /// The most rules that apply to one value, each through the one before.
    pub longest_chain: usize,
    /// How many references it has.
    pub references: usize,
    /// Whether one of them has a target that depends on the way to it.
    pub is_dynamic: bool,
}

impl Plan {
    pub fn new(document: &Document) -> Result<Self, SchemaError> {
        let reader::Found { rules, subjects, references, is_dynamic } = reader::read_rules(document)?;
        let mut plan = Self { rules, subjects, longest_chain: 0, references, is_dynamic };
        let mut chains = vec![Chain::Unknown; plan.rules.len()];
        for id in 0..plan.rules.len() {
            plan.longest_chain = plan.longest_chain.max(plan.settle(document, id, 0, &mut chains)?);
        }
        plan.find_tags();
        Ok(plan)
    }

    /// `id` and every rule that is joined to it, directly or not, each once.
    pub fn conjuncts(&self, id: RuleId) -> &[RuleId] {
        self.rules[id].conjuncts.get_or_init(|| self.reachable(id, |rule| rule.joined.clone()))
    }

    /// `id` and every rule that `next` leads to, each once.
    pub fn reachable(&self, id: RuleId, next: impl Fn(&Rule) -> Vec<RuleId>) -> Vec<RuleId> {
        let (mut found, mut seen) = (vec![id], HashSet::from_iter([id]));
        let mut at = 0;
        while let Some(&id) = found.get(at) {
            found.extend(next(&self.rules[id]).into_iter().filter(|&other| seen.insert(other)));
            at += 1;
        }
        found
    }

    /// Folds the types of the rules that apply in place into `id`'s, and returns its longest chain.
    fn settle(
        &mut self,
        document: &Document,
        id: RuleId,
        depth: usize,
        chains: &mut [Chain],
    ) -> Result<usize, SchemaError> {
        let Subject::Subschema(subschema) = self.subjects[id] else { return Ok(1) };
        let too_long = || SchemaError::LongChain { pointer: document.pointer_to(subschema) };
        match chains[id] {
            Chain::Length(length) => return Ok(length),
            Chain::Open => return Err(SchemaError::Cycle { pointer: document.pointer_to(subschema) }),
            Chain::Unknown if depth > LONGEST_CHAIN => return Err(too_long()),
            Chain::Unknown => chains[id] = Chain::Open,
        }
        let mut length = 1;
        for inner in self.rules[id].in_place().collect::<Vec<_>>() {
            length = length.max(1 + with_stack_for(0, || self.settle(document, inner, depth + 1, chains))?);
        }
        if length > LONGEST_CHAIN {
            return Err(too_long());
        }
        chains[id] = Chain::Length(length);

        let rule = &self.rules[id];
        let admits_of = |id: Option<RuleId>| id.map_or(Types::all(), |id| self.rules[id].admits);
        let mut admits =
            rule.joined.iter().fold(rule.admits, |admits, &inner| admits & admits_of(Some(inner)));
        for union in &rule.unions {
            admits &= union.branches.iter().map(|&branch| admits_of(Some(branch))).collect();
        }
        if let Some(Conditional { test, then, otherwise }) = rule.conditional {
            admits &= admits_of(Some(test)) & admits_of(then) | admits_of(otherwise);
        }
        let signals = rule.in_place().filter(|&inner| Some(inner) != rule.negated);
        let wants = (rule.wants | signals.map(|inner| self.rules[inner].wants).collect()) & admits;
        let is_enumerated =
            rule.is_enumerated || rule.joined.iter().any(|&inner| self.rules[inner].is_enumerated);
        let rule = &mut self.rules[id];
        (rule.admits, rule.wants, rule.is_enumerated) = (admits, wants, is_enumerated);
        self.rules[id].simple = self.simplify(id);
        Ok(length)
    }
}

#[derive(Clone, Copy)]
enum Chain {
    Unknown,
    Open,
    Length(usize),
}
