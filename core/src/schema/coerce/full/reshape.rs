//! Keys that the schema does not declare: misspelled ones, and wrappers around the real value.

use foldhash::HashMap;

use super::{FullWalk, Outcome};
use crate::schema::coerce::{Extra, Lenient};
use crate::schema::compile::{Family, RuleId, Types, is_same_name, is_wrapper_key};
use crate::text::Text;
use crate::value::pointer::Step;
use crate::value::stack::with_stack_for;
use crate::value::{Kind, Member, Node};

impl<'a> FullWalk<'a> {
    /// Converts inside a value whose own type fits, first giving an object the keys that are declared.
    pub(super) fn enter(&mut self, id: RuleId, node: &'a Node<'a>) -> Outcome<'a> {
        match node.kind {
            Kind::Object(members) if self.options.lenient.intersects(Lenient::RESHAPING) => {
                let family = self.plan().family(id);
                // Where the tool takes any object, it ignores no key.
                let is_free_form = || {
                    self.rule(id).routes.unchecked.contains(Types::OBJECT)
                        || family.keys.is_empty() && self.fits(id, node)
                };
                if family.has_open_keys
                    || members.iter().all(|member| family.declares(member.key))
                    || is_free_form()
                {
                    return self.refine(id, node);
                }
                // Each version of the object has the same children.
                self.memo.get_or_insert_default();
                self.remembered(|memo| &mut memo.reshaped, id, node, Self::reshape)
            }
            _ => self.refine(id, node),
        }
    }

    fn reshape(&mut self, id: RuleId, node: &'a Node<'a>) -> Outcome<'a> {
        let mut new_keys = self.new_keys(self.plan().family(id), node);
        if new_keys.is_empty() {
            return self.unwrap_key(id, node).unwrap_or_else(|| self.refine(id, node));
        }
        let renamed = self.with_keys(id, node, &new_keys);
        if self.options.extra != Extra::Tolerate || self.fits(id, renamed.node) {
            return renamed;
        }
        // Arguments that work with a key as it is must go on working, but that need not undo the others.
        let rules = &self.plan().family(id).rules;
        new_keys.retain(|&(_, key)| {
            let mut of_key = rules.iter().filter_map(|&id| self.rule(id).property(key));
            renamed.node.member(key).is_none_or(|value| of_key.any(|rule| self.fits(rule, value)))
        });
        let partly = (!new_keys.is_empty())
            .then(|| self.with_keys(id, node, &new_keys))
            .filter(|partly| self.fits(id, partly.node));
        partly
            .or_else(|| Some(self.refine(id, node)).filter(|plain| self.fits(id, plain.node)))
            .unwrap_or(renamed)
    }

    /// Each member that stands for just one absent key, by its position, and that key.
    fn new_keys(&self, family: &'a Family, node: &'a Node<'a>) -> Vec<(usize, Text<'a>)> {
        if !self.options.lenient.intersects(Lenient::KEY_CASE) {
            return Vec::new();
        }
        // For each absent key, the members that may stand for it.
        let mut claims = HashMap::<Text<'a>, Vec<usize>>::default();
        for (at, member) in
            node.members().iter().enumerate().filter(|(_, member)| !family.declares(member.key))
        {
            let mut absent =
                family.spellings_of(member.key).iter().filter(|name| node.member(name.text()).is_none());
            if let (Some(only), None) = (absent.next(), absent.next()) {
                claims.entry(only.text()).or_default().push(at);
            }
        }
        claims
            .into_iter()
            .filter(|(_, claimants)| claimants.len() == 1)
            .map(|(key, claimants)| (claimants[0], key))
            .collect()
    }

    fn with_keys(&mut self, id: RuleId, node: &'a Node<'a>, new_keys: &[(usize, Text<'a>)]) -> Outcome<'a> {
        let members = self.validator.arena.copy(node.members());
        for &(at, key) in new_keys {
            members[at] = Member { key, key_handle: None, ..members[at] };
        }
        let renamed =
            Lenient::KEY_CASE.mark(self.validator.arena, node, &Node::new(Kind::Object(members), None));
        Outcome { node: renamed, edits: 1 }.then(|node| self.refine(id, node))
    }

    /// The value under a sole key that adds no meaning, if that fits and is a list or has a declared key.
    pub(super) fn unwrap_key(&mut self, id: RuleId, node: &'a Node<'a>) -> Option<Outcome<'a>> {
        let (Kind::Object([sole]), true) = (node.kind, self.options.lenient.intersects(Lenient::UNWRAP))
        else {
            return None;
        };
        let (plan, family) = (self.plan(), self.plan().family(id));
        // The object may also be one item of a list that is wanted.
        let candidates = || plan.item_families(id).chain([family]);
        let is_own_name = matches!(self.place, Some(Step::Key(own)) if is_same_name(own, sole.key));
        if candidates().any(|family| family.has_open_keys || family.declares(sole.key))
            || !(is_own_name
                || is_wrapper_key(sole.key)
                || candidates().any(|family| family.is_called(sole.key)))
        {
            return None;
        }
        let inner = self.as_container(sole.value).filter(|inner| {
            self.rule(id).wants.intersects(Types::of(inner))
                || !family.keys.is_empty() && matches!(inner.kind, Kind::Object(_))
        })?;
        let outcome = Outcome { node: self.unwrapped(node, inner), edits: 1 }
            .then(|inner| with_stack_for(0, || self.enter(id, inner)));
        let is_meant = match outcome.node.kind {
            Kind::Object(members) => members.iter().any(|member| family.declares(member.key)),
            _ => true,
        };
        (is_meant && (self.options.extra != Extra::Tolerate || self.fits(id, outcome.node)))
            .then_some(outcome)
    }

    /// `inner`, in the place of its `wrapper`. It is one node for every rule, so that what they find is remembered.
    fn unwrapped(&mut self, wrapper: &'a Node<'a>, inner: &'a Node<'a>) -> &'a Node<'a> {
        let (arena, memo) = (self.validator.arena, self.memo.get_or_insert_default());
        memo.unwrapped.entry(wrapper.address()).or_insert_with(|| Lenient::UNWRAP.mark(arena, wrapper, inner))
    }

    /// The element of a list of one, if that fits.
    pub(super) fn unwrap_element(&mut self, id: RuleId, node: &'a Node<'a>) -> Option<Outcome<'a>> {
        let (Kind::Array(&[element]), true) = (node.kind, self.options.lenient.intersects(Lenient::UNWRAP))
        else {
            return None;
        };
        let outcome = Outcome { node: self.unwrapped(node, element), edits: 1 }
            .then(|element| with_stack_for(0, || self.coerce(id, element)));
        self.fits(id, outcome.node).then_some(outcome)
    }
}
