//! The plan: all of a schema's rules, and what follows from the way they refer to each other.

use foldhash::HashSet;

use super::error::SchemaError;
use super::rule::{Conditional, Form, Rule, RuleId};
use super::types::Types;
use crate::text::message::name;
use crate::value::pointer::Step;
use crate::value::stack::with_stack_for;

/// Every rule that can be reached from the root.
pub struct Plan {
    pub rules: Vec<Rule>,
    /// About how many bytes its compiled patterns take.
    pub pattern_size: usize,
    pub has_defaults: bool,
}

/// How many subschemas may apply to one value, each through the one before.
const LONGEST_CHAIN: usize = 256;
/// The `chain` of a rule that is being settled.
const OPEN: usize = usize::MAX;

impl Plan {
    /// Works out the types, routes and tags of rules that have just been read.
    pub(super) fn settle(&mut self, pointer_to: &dyn Fn(RuleId) -> String) -> Result<(), SchemaError> {
        for id in 0..self.rules.len() {
            self.settle_rule(pointer_to, id, 0)?;
        }
        for id in 0..self.rules.len() {
            for at in 0..self.rules[id].unions.len() {
                self.rules[id].unions[at].tag = self.find_tag(&self.rules[id].unions[at]);
            }
        }
        Ok(())
    }

    /// Settles the rules that `id` applies in place and then `id` itself, and returns its `chain`.
    fn settle_rule(
        &mut self,
        pointer_to: &dyn Fn(RuleId) -> String,
        id: RuleId,
        depth: usize,
    ) -> Result<usize, SchemaError> {
        let error =
            |reason| SchemaError(format!("the subschema at '#{}' is in {reason}", name(&*pointer_to(id))));
        let too_long = || error(format!("a chain of more than {LONGEST_CHAIN} references and combinators"));
        match self.rules[id].chain {
            0 if depth > LONGEST_CHAIN => return Err(too_long()),
            0 => self.rules[id].chain = OPEN,
            OPEN => return Err(error("a reference cycle that consumes nothing of the value".into())),
            known => return Ok(known),
        }
        let mut chain = 1;
        for inner in self.rules[id].in_place().collect::<Vec<_>>() {
            chain = chain.max(1 + with_stack_for(0, || self.settle_rule(pointer_to, inner, depth + 1))?);
        }
        if chain > LONGEST_CHAIN {
            return Err(too_long());
        }
        let rule = &self.rules[id];
        let admits = self.admitted_types(rule);
        let signals = rule.in_place().filter(|&inner| Some(inner) != rule.negated);
        let wants = signals.fold(rule.wants, |wants, inner| wants | self.rules[inner].wants) & admits;
        let is_enumerated =
            rule.lists().next().is_some() || rule.joined.iter().any(|&inner| self.rules[inner].is_enumerated);
        let rule = &mut self.rules[id];
        (rule.chain, rule.admits, rule.wants, rule.is_enumerated) = (chain, admits, wants, is_enumerated);
        self.rules[id].routes = self.find_routes(id);
        Ok(chain)
    }

    fn admitted_types(&self, rule: &Rule) -> Types {
        let admits_of = |id: Option<RuleId>| id.map_or(Types::all(), |id| self.rules[id].admits);
        let mut admits =
            rule.joined.iter().fold(rule.admits, |admits, &inner| admits & admits_of(Some(inner)));
        for union in &rule.unions {
            admits &= union.branches.iter().map(|&branch| admits_of(Some(branch))).collect();
        }
        if let Some(Conditional { test, then, otherwise }) = rule.conditional {
            admits &= admits_of(Some(test)) & admits_of(then) | admits_of(otherwise);
        }
        admits
    }

    /// `id` and every rule that is joined to it, directly or not, each once.
    pub fn conjuncts(&self, id: RuleId) -> &[RuleId] {
        self.rules[id].conjuncts.get_or_init(|| Box::new(self.reachable(id, |rule| rule.joined.clone())))
    }

    /// The forms that `id` leads to in a class's schema, where a reference or a union has no keywords beside it.
    pub fn forms(&self, id: RuleId) -> &[Form] {
        let rule = &self.rules[id];
        rule.forms.get_or_init(|| {
            let inner = rule.in_place().flat_map(|inner| with_stack_for(0, || self.forms(inner))).copied();
            let own = (!rule.is_compound()).then_some(Form { rule: id, is_read_first: false });
            let marked =
                |form: Form| Form { is_read_first: form.is_read_first || rule.is_read_first, ..form };
            let mut forms: Vec<_> = inner.chain(own).map(marked).collect();
            forms.sort_unstable();
            forms.dedup();
            Box::new(forms)
        })
    }

    /// The rules that may apply to a child of a value to which `ids` may apply, in any branch. Patterns are left out.
    pub fn child_rules(&self, ids: &[RuleId], step: Step<'_>) -> Vec<RuleId> {
        let rules = ids.iter().flat_map(|&id| &self.family(id).rules).map(|&id| &self.rules[id]);
        let mut found: Vec<_> = match step {
            Step::Index(at) => rules.filter_map(|rule| rule.item(at)).collect(),
            Step::Key(key) => rules
                .filter_map(|rule| {
                    rule.property(key).or(rule.additional.filter(|_| rule.patterns.is_empty()))
                })
                .collect(),
        };
        found.sort_unstable();
        found.dedup();
        found
    }

    /// `id` and every rule that `next` leads to, each once.
    pub fn reachable<'p>(&'p self, id: RuleId, next: impl Fn(&'p Rule) -> Vec<RuleId>) -> Vec<RuleId> {
        let (mut found, mut seen) = (vec![id], HashSet::default());
        let mut at = 0;
        while let Some(&current) = found.get(at) {
            found.extend(
                next(&self.rules[current]).into_iter().filter(|&other| other != id && seen.insert(other)),
            );
            at += 1;
        }
        found
    }
}
