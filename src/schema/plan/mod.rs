//! What each subschema asks of a value, as far as conversion cares.

mod reader;

use std::cmp::Ordering;
use std::sync::OnceLock;

use foldhash::HashSet;

use super::types::Types;
use super::validators::{Subject, Validators};
use crate::text::Text;
use crate::value::node::{Kind, Name, Node};

/// A rule's place in the plan.
pub type RuleId = usize;

/// The rule of the whole schema.
pub const ROOT: RuleId = 0;

/// How many subschemas may apply to one value, each through the one before.
const LONGEST_CHAIN: usize = 256;

/// One subschema.
#[derive(Default)]
pub struct Rule {
    /// The types that a valid value can have.
    pub admits: Types,
    /// Those of them that the schema names. Only these are a signal to convert.
    pub wants: Types,
    /// Whether it, or a rule that it is joined with, lists its values.
    pub is_enumerated: bool,
    /// Whether it asks more than the plan knows of.
    pub is_opaque: bool,
    /// The strings among the values that it lists itself.
    pub words: Vec<Name>,
    /// In the order of [`by_length`].
    properties: Vec<(Name, RuleId)>,
    /// A rule that a key fits if it matches the pattern, and the rule for its value.
    pub patterns: Vec<(RuleId, RuleId)>,
    pub additional: Option<RuleId>,
    pub required: Vec<Name>,
    prefix: Vec<RuleId>,
    items: Option<RuleId>,
    /// The targets of `$ref` and `allOf`.
    joined: Vec<RuleId>,
    pub unions: Vec<Union>,
    pub conditional: Option<Conditional>,
    /// The rules that apply when a key is present.
    dependents: Vec<(Name, RuleId)>,
    negated: Option<RuleId>,
    conjuncts: OnceLock<Box<[RuleId]>>,
}

pub struct Union {
    pub branches: Vec<RuleId>,
    pub exclusive: bool,
}

#[derive(Clone, Copy)]
pub struct Conditional {
    pub test: RuleId,
    pub then: Option<RuleId>,
    pub otherwise: Option<RuleId>,
}

#[inline]
fn by_length(left: Text<'_>, right: Text<'_>) -> Ordering {
    left.len().cmp(&right.len()).then_with(|| match (left, right) {
        (Text::Latin1(left), Text::Latin1(right)) => left.cmp(right),
        _ => left.codes().cmp(right.codes()),
    })
}

impl Rule {
    /// The rule that `properties` gives for `key`.
    #[inline(always)]
    pub fn property(&self, key: Text<'_>) -> Option<RuleId> {
        if self.properties.len() <= 8 {
            return self.properties.iter().find(|(name, _)| name.text() == key).map(|&(_, rule)| rule);
        }
        let found = self.properties.binary_search_by(|(name, _)| by_length(name.text(), key));
        found.ok().map(|at| self.properties[at].1)
    }

    /// The rule for the item at `index`.
    #[inline]
    pub fn item(&self, index: usize) -> Option<RuleId> {
        self.prefix.get(index).copied().or(self.items)
    }

    /// The rules that the keys of `node` bring into force.
    pub fn dependents_of(&self, node: &Node<'_>) -> Vec<RuleId> {
        let Kind::Object(members) = node.kind else { return Vec::new() };
        let in_force =
            self.dependents.iter().filter(|(name, _)| members.iter().any(|it| it.key == name.text()));
        in_force.map(|&(_, id)| id).collect()
    }

    /// Whether it is more than the sum of its own keywords for members and items.
    #[inline]
    pub fn is_compound(&self) -> bool {
        !self.joined.is_empty() || self.has_choices()
    }

    /// Whether the rules that apply depend on the value.
    #[inline]
    pub fn has_choices(&self) -> bool {
        !self.unions.is_empty() || self.conditional.is_some() || !self.dependents.is_empty()
    }

    /// The rules that may be applied to the very value that this one is applied to.
    pub fn in_place(&self) -> impl Iterator<Item = RuleId> {
        let branches = self.unions.iter().flat_map(|union| &union.branches);
        let conditional =
            self.conditional.iter().flat_map(|it| [Some(it.test), it.then, it.otherwise]).flatten();
        let dependents = self.dependents.iter().map(|(_, rule)| rule);
        self.joined.iter().chain(branches).chain(dependents).copied().chain(conditional).chain(self.negated)
    }
}

/// Every rule that can be reached from the root.
pub struct Plan {
    pub rules: Vec<Rule>,
    /// What validates each rule.
    pub subjects: Vec<Subject>,
    /// The most rules that apply to one value, each through the one before.
    pub longest_chain: usize,
}

impl Plan {
    pub fn new(validators: &Validators) -> Result<Self, String> {
        let (rules, subjects) = reader::read_rules(validators)?;
        let mut plan = Self { rules, subjects, longest_chain: 0 };
        let mut chains = vec![Chain::Unknown; plan.rules.len()];
        for id in 0..plan.rules.len() {
            let chain =
                crate::value::stack::with_stack_for(LONGEST_CHAIN, || plan.settle(id, 0, &mut chains));
            plan.longest_chain = plan.longest_chain.max(chain.map_err(|(id, why)| {
                format!("the subschema at '#{}' {why}", validators.pointer_to(&plan.subjects[id]))
            })?);
        }
        Ok(plan)
    }

    /// `id` and every rule that is joined to it, directly or not, each once.
    pub fn conjuncts(&self, id: RuleId) -> &[RuleId] {
        self.rules[id].conjuncts.get_or_init(|| self.reachable(id, |rule| rule.joined.clone()).into())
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
    fn settle(&mut self, id: RuleId, depth: usize, chains: &mut [Chain]) -> Result<usize, (RuleId, String)> {
        let too_long =
            || (id, format!("is in a chain of more than {LONGEST_CHAIN} references and combinators"));
        match chains[id] {
            Chain::Length(length) => return Ok(length),
            Chain::Open => {
                return Err((id, "is in a reference cycle that consumes nothing of the value".into()));
            }
            Chain::Unknown if depth > LONGEST_CHAIN => return Err(too_long()),
            Chain::Unknown => chains[id] = Chain::Open,
        }
        let mut length = 1;
        for inner in self.rules[id].in_place().collect::<Vec<_>>() {
            length = length.max(1 + self.settle(inner, depth + 1, chains)?);
        }
        if length > LONGEST_CHAIN {
            return Err(too_long());
        }
        chains[id] = Chain::Length(length);

        let rule = &self.rules[id];
        let admits_of = |id: Option<RuleId>| id.map_or(Types::ALL, |id| self.rules[id].admits);
        let mut admits =
            rule.joined.iter().fold(rule.admits, |admits, &inner| admits & admits_of(Some(inner)));
        for union in &rule.unions {
            admits = admits & union.branches.iter().map(|&branch| admits_of(Some(branch))).collect();
        }
        if let Some(Conditional { test, then, otherwise }) = rule.conditional {
            admits = admits & (admits_of(Some(test)) & admits_of(then) | admits_of(otherwise));
        }
        let signals = rule.in_place().filter(|&inner| Some(inner) != rule.negated);
        let wants = (rule.wants | signals.map(|inner| self.rules[inner].wants).collect()) & admits;
        let is_enumerated =
            rule.is_enumerated || rule.joined.iter().any(|&inner| self.rules[inner].is_enumerated);
        let rule = &mut self.rules[id];
        (rule.admits, rule.wants, rule.is_enumerated) = (admits, wants, is_enumerated);
        Ok(length)
    }
}

#[derive(Clone, Copy)]
enum Chain {
    Unknown,
    Open,
    Length(usize),
}
