//! Keys that the schema does not declare: misspelled ones, and wrappers around the real value.

use foldhash::HashMap;

use super::{Outcome, Walk};
use crate::schema::lenient::Lenient;
use crate::schema::plan::{Family, RuleId};
use crate::schema::types::Types;
use crate::text::Text;
use crate::value::stack::with_stack_for;
use crate::value::{Kind, Member, Node};

impl<'a> Walk<'a> {
    /// Converts inside a value whose own type fits, first giving an object the keys that are declared.
    #[inline(always)]
    pub(super) fn enter(&mut self, id: RuleId, node: &'a Node<'a>) -> Outcome<'a> {
        match node.kind {
            Kind::Object(members) if self.options.lenient.has(Lenient::RESHAPING) => {
                self.reshape(id, node, members)
            }
            _ => self.refine(id, node),
        }
    }

    fn reshape(&mut self, id: RuleId, node: &'a Node<'a>, members: &'a [Member<'a>]) -> Outcome<'a> {
        let family = self.schema.plan.family(id);
        if family.has_open_keys || members.iter().all(|member| family.declares(member.key)) {
            return self.refine(id, node);
        }
        let Some(renamed) = self.with_declared_keys(family, node, members) else {
            return self.unwrap_key(id, node).unwrap_or_else(|| self.refine(id, node));
        };
        // Both versions have the same children.
        self.memo.get_or_insert_default();
        let renamed = Outcome { node: renamed, edits: 1 }.then(|node| self.refine(id, node));
        if self.fits(id, renamed.node) {
            return renamed;
        }
        // Arguments that work with their keys as they are must go on working.
        Some(self.refine(id, node)).filter(|it| self.fits(id, it.node)).unwrap_or(renamed)
    }

    /// The object with each key renamed that stands for just one absent key, if there is any.
    fn with_declared_keys(
        &self,
        family: &'a Family,
        node: &'a Node<'a>,
        members: &'a [Member<'a>],
    ) -> Option<&'a Node<'a>> {
        if !self.options.lenient.has(Lenient::KEY_CASE) {
            return None;
        }
        // For each absent key, the members that may stand for it.
        let mut claims = HashMap::<Text<'a>, Vec<usize>>::default();
        for (at, member) in members.iter().enumerate().filter(|(_, it)| !family.declares(it.key)) {
            let mut absent =
                family.spellings_of(member.key).iter().filter(|it| node.member(it.text()).is_none());
            if let (Some(only), None) = (absent.next(), absent.next()) {
                claims.entry(only.text()).or_default().push(at);
            }
        }
        let mut renamed: Option<&mut [Member<'a>]> = None;
        for (key, claimants) in claims {
            if let [at] = claimants[..] {
                renamed.get_or_insert_with(|| self.arena.copy(members))[at] =
                    Member { key, key_handle: None, ..members[at] };
            }
        }
        renamed.map(|members| Node::alloc(self.arena, Kind::Object(members)))
    }

    /// The value under a sole key that nothing declares, if that fits and is a list or has a declared key.
    pub(super) fn unwrap_key(&mut self, id: RuleId, node: &'a Node<'a>) -> Option<Outcome<'a>> {
        let (Kind::Object([sole]), true) = (node.kind, self.options.lenient.has(Lenient::UNWRAP)) else {
            return None;
        };
        let (plan, family) = (&self.schema.plan, self.schema.plan.family(id));
        // The object may also be one item of a list that is wanted.
        let of_items = family.rules.iter().flat_map(|&id| self.rule(id).item(0)).map(|&id| plan.family(id));
        if of_items.chain([family]).any(|it| it.has_open_keys || it.declares(sole.key)) {
            return None;
        }
        let inner = self.as_container(sole.value).filter(|it| {
            self.rule(id).wants.meets(Types::of(it))
                || !family.is_empty() && matches!(it.kind, Kind::Object(_))
        })?;
        self.memo.get_or_insert_default();
        let outcome =
            Outcome { node: inner, edits: 1 }.then(|inner| with_stack_for(0, || self.enter(id, inner)));
        let is_meant = match outcome.node.kind {
            Kind::Object(members) => members.iter().any(|it| family.declares(it.key)),
            _ => true,
        };
        (is_meant && self.fits(id, outcome.node)).then_some(outcome)
    }

    /// The element of a list of one, if that fits.
    pub(super) fn unwrap_element(&mut self, id: RuleId, node: &'a Node<'a>) -> Option<Outcome<'a>> {
        let (Kind::Array(&[element]), true) = (node.kind, self.options.lenient.has(Lenient::UNWRAP)) else {
            return None;
        };
        let outcome = Outcome { node: element, edits: 1 }
            .then(|element| with_stack_for(0, || self.coerce(id, element)));
        self.fits(id, outcome.node).then_some(outcome)
    }
}
