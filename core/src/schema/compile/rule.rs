//! A rule: one subschema, compiled.

use std::sync::Arc;

use foldhash::HashMap;
use once_cell::race::OnceBox;

use super::assertion::{Assertion, Listed, Test};
use super::pattern::Pattern;
use super::types::Types;
use crate::text::{Names, OwnedText, Text};
use crate::value::{Kind, Node};

/// A rule's place in the plan.
pub type RuleId = usize;

/// The rule of the whole schema.
pub const ROOT: RuleId = 0;

#[derive(Default)]
#[allow(clippy::struct_excessive_bools)] // They are unrelated facts about a schema.
pub struct Rule {
    /// The types that its own `type` allows.
    pub types: Types,
    /// The types that a valid value can have.
    pub admits: Types,
    /// Those of them that the schema names. Only these are a signal to convert.
    pub wants: Types,
    pub routes: Routes,
    pub assertions: Vec<Assertion>,
    /// Whether it, or a rule that it is joined with, lists its values.
    pub is_enumerated: bool,

    /// The keys that `properties` or `required` name.
    pub properties: Names<Property>,
    /// Whether it has `properties`, even if they are empty.
    pub lists_properties: bool,
    /// In the schema's order, each once.
    pub required: Vec<OwnedText>,
    pub patterns: Vec<(Arc<Pattern>, RuleId)>,
    pub additional: Option<RuleId>,
    /// The rule that each key must fit.
    pub keys: Option<RuleId>,
    /// Whether it gives keys a meaning without naming them: by a pattern, or by a schema for the rest.
    pub has_open_keys: bool,
    /// The keys that `dependentRequired` and its like name.
    pub other_names: Vec<OwnedText>,
    pub prefix: Vec<RuleId>,
    pub items: Option<RuleId>,
    /// For the children that neither this rule nor one that it applies has a rule for. They are not converted.
    pub unevaluated_items: Option<RuleId>,
    pub unevaluated_members: Option<RuleId>,

    /// The targets of `$ref` and `allOf`.
    pub joined: Vec<RuleId>,
    pub unions: Vec<Union>,
    pub conditional: Option<Conditional>,
    /// The rules that apply when a key is present.
    pub dependents: Vec<(OwnedText, RuleId)>,
    pub negated: Option<RuleId>,
    /// The most rules that apply to one value from here, each through the one before.
    pub chain: usize,

    /// Its title, the name of its tool, and the last word of each of its references.
    pub titles: Vec<OwnedText>,
    /// The JSON text of its `default`.
    pub default: Option<String>,
    /// What its text spells, if formats are checked or it is a decimal.
    pub format: Option<Format>,
    /// What a class knows of it. `dialect.rs` explains each.
    pub is_read_first: bool,
    pub is_temporal: bool,
    pub field: Option<OwnedText>,
    pub key_type: Option<RuleId>,
    // No thread waits for another to fill these, so a `fork` at any moment is safe.
    pub(super) conjuncts: OnceBox<Vec<RuleId>>,
    pub(super) family: OnceBox<Family>,
    pub(super) forms: OnceBox<Vec<Form>>,
}

/// One of the things that a class may read a value as: a rule without references or unions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Form {
    pub rule: RuleId,
    /// Whether a validator, here or further out, sees the value first.
    pub is_read_first: bool,
}

#[derive(Clone, Copy)]
pub struct Property {
    /// There is none for a key that only `required` names.
    pub rule: Option<RuleId>,
    pub is_required: bool,
}

/// How to check a value of each type against a rule and all that apply through it.
#[derive(Clone, Copy, Default)]
pub struct Routes {
    /// The types of which every value fits. Here a whole float is a float.
    pub unchecked: Types,
    /// For each of [`Types::SORTS`].
    pub by_sort: [Route; 6],
    /// Whether one of them leads through a union.
    pub has_union: bool,
}

#[derive(Clone, Copy, Default)]
pub enum Route {
    /// The own keywords of this one rule are all that is asked.
    Rule(RuleId),
    /// The one union of this rule is all that is asked.
    Union(RuleId),
    /// There is no short way.
    #[default]
    Full,
}

impl Routes {
    /// The route for the one of [`Types::SORTS`] that `types` is, or is a part of.
    pub fn of(&self, types: Types) -> Route {
        self.by_sort[types.sort_index()]
    }
}

/// A rule and every other that may apply to the same value.
pub struct Family {
    pub rules: Vec<RuleId>,
    /// Every key that one of them names.
    pub keys: Names<()>,
    /// Those keys, by their spelling without case, `_` and `-`.
    pub(super) by_folded: HashMap<String, Vec<OwnedText>>,
    /// Whether one of them gives other keys a meaning.
    pub has_open_keys: bool,
    pub(super) titles: Vec<OwnedText>,
    /// The words that they list, by their lower case.
    pub(super) words: OnceBox<HashMap<String, Vec<OwnedText>>>,
}

/// A format that has a type of its own in a column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Date,
    Timestamp,
    /// Without a time zone.
    LocalTimestamp,
    /// With this many digits after the point, if the schema says.
    Decimal(Option<u8>),
}

pub struct Union {
    pub branches: Vec<RuleId>,
    pub exclusive: bool,
    pub tag: Option<Tag>,
}

/// A member that every branch of a union lists its own values for.
pub struct Tag {
    pub key: OwnedText,
    /// Each branch that takes objects, and the rule that lists its values.
    pub rules: Vec<(RuleId, RuleId)>,
    pub(super) by_word: Names<Vec<RuleId>>,
    pub(super) by_integer: HashMap<i64, Vec<RuleId>>,
}

impl Tag {
    /// The branches that list `value`. `None` for a float, which may equal an integer, and for text that may be dropped.
    pub fn branches(&self, value: Kind<'_>) -> Option<&[RuleId]> {
        let branches = match value {
            Kind::Text(word) if !word.is_empty() => self.by_word.get(word),
            Kind::Int(integer) => self.by_integer.get(&integer),
            Kind::Float(..) | Kind::Text(_) => return None,
            _ => None,
        };
        Some(branches.map_or(&[], Vec::as_slice))
    }
}

impl Union {
    /// The branches that list the tag of `node`, if it has one that says so.
    pub fn tagged_branches(&self, node: &Node<'_>) -> Option<&[RuleId]> {
        let tag = self.tag.as_ref()?;
        tag.branches(node.member(tag.key.text())?.kind)
    }
}

#[derive(Clone, Copy)]
pub struct Conditional {
    pub test: RuleId,
    pub then: Option<RuleId>,
    pub otherwise: Option<RuleId>,
}

impl Rule {
    /// The rule that `properties` gives for `key`.
    pub fn property(&self, key: Text<'_>) -> Option<RuleId> {
        self.properties.get(key)?.rule
    }

    /// Whether one of its own keywords names `key`.
    pub fn names(&self, key: Text<'_>) -> bool {
        self.properties.get(key).is_some() || self.other_names.iter().any(|name| name.is(key))
    }

    /// The keys that `properties` names, with their rules.
    pub fn property_rules(&self) -> impl Iterator<Item = (Text<'_>, RuleId)> {
        self.properties.iter().filter_map(|(name, property)| Some((name, property.rule?)))
    }

    /// The rule for the item at `index`.
    pub fn item(&self, index: usize) -> Option<RuleId> {
        self.prefix.get(index).copied().or(self.items)
    }

    /// The rule for the unevaluated children of a value of this type.
    pub fn unevaluated(&self, own_type: Types) -> Option<RuleId> {
        match own_type {
            Types::ARRAY => self.unevaluated_items,
            Types::OBJECT => self.unevaluated_members,
            _ => None,
        }
    }

    /// Its own `enum` and `const`.
    pub fn lists(&self) -> impl Iterator<Item = &Listed> {
        self.assertions.iter().filter_map(|assertion| match &assertion.test {
            Test::Listed(listed) => Some(&**listed),
            _ => None,
        })
    }

    /// Whether it is more than the sum of its own keywords for members and items.
    pub fn is_compound(&self) -> bool {
        !self.joined.is_empty() || self.has_choices()
    }

    /// Whether the rules that apply depend on the value.
    pub fn has_choices(&self) -> bool {
        !self.unions.is_empty() || self.conditional.is_some() || !self.dependents.is_empty()
    }

    /// The rules that may be applied to the very value that this one is applied to.
    pub fn in_place(&self) -> impl Iterator<Item = RuleId> {
        let branches = self.unions.iter().flat_map(|union| &union.branches);
        let conditional = self
            .conditional
            .iter()
            .flat_map(|rules| [Some(rules.test), rules.then, rules.otherwise])
            .flatten();
        let dependents = self.dependents.iter().map(|(_, rule)| rule);
        self.joined.iter().chain(branches).chain(dependents).copied().chain(conditional).chain(self.negated)
    }
}
