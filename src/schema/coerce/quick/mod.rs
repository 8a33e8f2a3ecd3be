//! Most arguments are valid, or are once some text in them is read, and most schemas are simple. One pass
//! over such a value gives what validating, walking and validating again would.
//!
//! It never refuses anything: at the first doubt it gives no answer, and the long way is taken.

mod text;
mod tree;

use super::from_text::Options;
use super::full::may_change_if_valid;
use super::lenient::Lenient;
use super::validate::Validity;
use crate::schema::compile::rule::{Rule, RuleId};
use crate::schema::compile::schema::Schema;
use crate::schema::compile::types::Types;
use crate::text::Text;
use crate::value::{Arena, Kind, Node};

/// How deep it goes by itself.
const MOST_LEVELS: usize = 12;

/// One call's way through a value.
pub struct Shortcut<'a> {
    schema: &'a Schema,
    arena: &'a Arena,
    options: &'a Options,
    validity: Validity<'a>,
}

impl<'a> Shortcut<'a> {
    /// Nothing, if what a subschema means depends on the way to it.
    #[inline]
    pub(crate) fn new(schema: &'a Schema, arena: &'a Arena, options: &'a Options) -> Option<Self> {
        (!schema.plan.is_dynamic).then(|| Self {
            schema,
            arena,
            options,
            validity: Validity::new(schema, arena),
        })
    }

    #[inline(always)]
    fn rule(&self, id: RuleId) -> &'a Rule {
        &self.schema.plan.rules[id]
    }

    /// The rule that is all that `id` asks of an object or an array.
    #[inline(always)]
    fn decider(&self, id: RuleId, is_object: bool) -> Option<&'a Rule> {
        self.rule(id).simple.decider(is_object).map(|id| self.rule(id))
    }

    /// The rule for the member called `key`, if there is one, and its bit among the required keys.
    #[inline(always)]
    fn member(&self, rule: &Rule, key: Text<'_>) -> Option<(Option<RuleId>, u64)> {
        match rule.position_of(key) {
            Some(at) => Some((Some(rule.properties[at].1), rule.simple.required_bits[at])),
            // The key may be a misspelled one, or a wrapper.
            None => (!self.options.lenient.intersects(Lenient::RESHAPING)).then_some((rule.additional, 0)),
        }
    }

    /// Whether a value fits a rule that is not simple for it, and stays as it is.
    #[inline(never)]
    fn stays(&self, id: RuleId, node: &'a Node<'a>) -> bool {
        let rule = self.rule(id);
        let may_change = match node.kind {
            Kind::Text(text) if rule.is_word(text) => return true,
            Kind::Float(..) if !rule.is_compound() && rule.admits.intersects(Types::FLOAT) => false,
            _ => may_change_if_valid(node, self.options),
        };
        !may_change && self.validity.fits(id, node)
    }
}
