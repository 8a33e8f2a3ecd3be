//! One subschema.

use std::cmp::Ordering;
use std::ops::RangeInclusive;
use std::slice;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::document::Subschema;
use super::types::Types;
use crate::text::{OwnedText, Text};
use crate::value::{Kind, Node};

/// A rule's place in the plan.
pub type RuleId = usize;

/// The rule of the whole schema.
pub const ROOT: RuleId = 0;

/// What a rule's validator checks.
#[derive(Clone)]
pub enum Subject {
    Subschema(Subschema),
    /// That a string matches this pattern.
    Pattern(String),
}

/// One subschema.
#[derive(Default)]
#[allow(clippy::struct_excessive_bools)] // They are independent facts.
pub struct Rule {
    /// The types that a valid value can have.
    pub admits: Types,
    /// Those of them that the schema names. Only these are a signal to convert.
    pub wants: Types,
    /// Whether it, or a rule that it is joined with, lists its values.
    pub is_enumerated: bool,
    /// Whether it asks more than the plan knows of.
    pub is_opaque: bool,
    /// The types of which its own keywords ask more than a [`Simple`] rule can.
    pub(crate) asks_more_of: Types,
    pub simple: Simple,
    /// Whether it gives keys a meaning without naming them: by a pattern, or by a schema for the rest.
    pub(crate) has_open_keys: bool,
    /// The keys that `dependentRequired` and its like name.
    pub(crate) other_names: Vec<OwnedText>,
    /// The strings among the values that it lists itself.
    pub words: Vec<OwnedText>,
    /// Whether each of them fits, since it asks nothing else of a string.
    pub(crate) words_suffice: bool,
    /// The integers among them.
    pub(crate) integers: Vec<i64>,
    /// Whether it lists values of no other type.
    pub(crate) lists_only_tags: bool,
    /// In the order of [`by_length`].
    pub properties: Vec<(OwnedText, RuleId)>,
    /// A rule that a key fits if it matches the pattern, and the rule for its value.
    pub patterns: Vec<(RuleId, RuleId)>,
    pub additional: Option<RuleId>,
    pub required: Vec<OwnedText>,
    pub prefix: Vec<RuleId>,
    pub items: Option<RuleId>,
    /// How many items an array may have, if it says.
    pub(crate) lengths: Option<RangeInclusive<usize>>,
    /// The targets of `$ref` and `allOf`.
    pub joined: Vec<RuleId>,
    pub unions: Vec<Union>,
    pub conditional: Option<Conditional>,
    /// The rules that apply when a key is present.
    pub(crate) dependents: Vec<(OwnedText, RuleId)>,
    pub(crate) negated: Option<RuleId>,
    /// Its title, the name of its tool, and the last word of each of its references.
    pub(crate) titles: Vec<OwnedText>,
    /// What its text spells, if formats are checked or it is a decimal.
    pub format: Option<Format>,
    // No thread waits for another to fill these, so a `fork` at any moment is safe.
    pub(crate) conjuncts: OnceLock<Vec<RuleId>>,
    pub(crate) family: OnceLock<Box<Family>>,
}

/// What can be said of a value without the validator.
#[derive(Default)]
pub struct Simple {
    /// The types of which every value fits. Here a whole float is a float.
    pub scalars: Types,
    /// The rules whose keywords for members and items are all that is asked of an object, and of an array.
    pub(crate) objects: Option<RuleId>,
    pub(crate) arrays: Option<RuleId>,
    /// For each of the rule's own properties, a bit if it is required; and all those bits together.
    pub required_bits: Box<[u64]>,
    pub all_required: u64,
}

impl Simple {
    #[inline(always)]
    pub fn decider(&self, is_object: bool) -> Option<RuleId> {
        if is_object { self.objects } else { self.arrays }
    }
}

/// A rule and every other that may apply to the same value.
pub struct Family {
    pub rules: Vec<RuleId>,
    /// Every key that one of them names, in the order of [`by_length`].
    pub(crate) names: Vec<OwnedText>,
    /// Those keys, by their spelling without case, `_` and `-`.
    pub(crate) by_folded: HashMap<String, Vec<OwnedText>>,
    /// Whether one of them gives other keys a meaning.
    pub has_open_keys: bool,
    pub(crate) titles: Vec<OwnedText>,
    /// The words that they list, by their lower case.
    pub(crate) words: OnceLock<HashMap<String, Vec<OwnedText>>>,
}

/// A format that has a type of its own in a column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Date,
    Timestamp,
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
    pub(crate) by_word: HashMap<String, Vec<RuleId>>,
    pub(crate) by_integer: HashMap<i64, Vec<RuleId>>,
}

impl Union {
    /// The branches that list the tag of `node`. `None` if it has no tag, or a float that may be one.
    #[inline]
    pub fn tagged_branches(&self, node: &Node<'_>) -> Option<&[RuleId]> {
        let tag = self.tag.as_ref()?;
        let branches = match node.member(tag.key.text())?.kind {
            Kind::Text(word) => tag.by_word.get(&*word.to_utf8()),
            Kind::Int(integer) => tag.by_integer.get(&integer),
            Kind::Float(..) => return None,
            _ => None,
        };
        Some(branches.map_or(&[], Vec::as_slice))
    }
}

#[derive(Clone, Copy)]
pub struct Conditional {
    pub test: RuleId,
    pub then: Option<RuleId>,
    pub otherwise: Option<RuleId>,
}

#[inline]
pub(crate) fn by_length(left: Text<'_>, right: Text<'_>) -> Ordering {
    left.char_count().cmp(&right.char_count()).then_with(|| match (left, right) {
        (Text::Latin1(left), Text::Latin1(right)) => left.cmp(right),
        _ => left.codes().cmp(right.codes()),
    })
}

impl Rule {
    /// The rule that `properties` gives for `key`.
    #[inline(always)]
    pub fn property(&self, key: Text<'_>) -> Option<&RuleId> {
        self.position_of(key).map(|at| &self.properties[at].1)
    }

    /// Where `key` is among the properties.
    #[inline(always)]
    pub fn position_of(&self, key: Text<'_>) -> Option<usize> {
        if self.properties.len() <= 12 {
            return self.properties.iter().position(|(name, _)| name.is(key));
        }
        self.properties.binary_search_by(|(name, _)| by_length(name.text(), key)).ok()
    }

    /// Whether `text` is one of a few words that it lists, and so fits.
    #[inline]
    pub fn is_word(&self, text: Text<'_>) -> bool {
        self.words_suffice && self.words.len() <= 32 && self.words.iter().any(|word| word.is(text))
    }

    /// Whether an array may have `len` items.
    #[inline(always)]
    pub fn allows_length(&self, len: usize) -> bool {
        self.lengths.as_ref().is_none_or(|lengths| lengths.contains(&len))
    }

    /// The rule for the item at `index`, if there is one.
    #[inline]
    pub fn item(&self, index: usize) -> &[RuleId] {
        self.prefix.get(index).map_or(self.items.as_slice(), slice::from_ref)
    }

    /// The rules that the keys of `node` bring into force.
    pub fn dependents_of(&self, node: &Node<'_>) -> Vec<RuleId> {
        let in_force = self.dependents.iter().filter(|(name, _)| node.member(name.text()).is_some());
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
