//! The shortcut over nodes.

use std::ptr;

use super::{MOST_LEVELS, Shortcut};
use crate::json::MAX_DEPTH;
use crate::schema::coerce::from_text;
use crate::schema::compile::rule::{ROOT, Rule, RuleId};
use crate::schema::compile::types::Types;
use crate::schema::step_counter;
use crate::value::{Kind, Member, Node};

impl<'a> Shortcut<'a> {
    /// What coercion makes of `arguments`, unless that takes the long way.
    #[inline]
    pub(crate) fn coerce(&self, arguments: &'a Node<'a>) -> Option<&'a Node<'a>> {
        // Asking the validator about the whole is where the long way starts.
        if arguments.height() > 0 {
            self.decider(ROOT, matches!(arguments.kind, Kind::Object(_)))?;
        }
        self.value(ROOT, arguments, 0).filter(|coerced| !coerced.has_inexact_float())
    }

    #[inline(always)]
    fn value(&self, id: RuleId, node: &'a Node<'a>, depth: usize) -> Option<&'a Node<'a>> {
        step_counter::step();
        let own_type = if let Kind::Float(..) = node.kind { Types::FLOAT } else { Types::of(node) };
        if self.rule(id).simple.scalars.intersects(own_type) {
            Some(node)
        } else {
            self.other_value(id, node, depth)
        }
    }

    fn other_value(&self, id: RuleId, node: &'a Node<'a>, depth: usize) -> Option<&'a Node<'a>> {
        let (rule, decider) =
            (self.rule(id), |is_object| self.decider(id, is_object).filter(|_| depth < MOST_LEVELS));
        match node.kind {
            Kind::Object(members) => {
                if let Some(rule) = decider(true) {
                    return self.object(rule, node, members, depth + 1);
                }
            }
            Kind::Array(items) => {
                if let Some(rule) = decider(false) {
                    return self.array(rule, node, items, depth + 1);
                }
            }
            Kind::Text(text) if !rule.admits.intersects(Types::STRING) => {
                let read = from_text::read(self.arena, node, text, rule.wants, self.options).ok()?;
                return self.value(id, read, depth).filter(|_| depth + read.height() <= MAX_DEPTH);
            }
            _ => {}
        }
        self.stays(id, node).then_some(node)
    }

    #[inline(always)]
    fn object(
        &self,
        rule: &Rule,
        node: &'a Node<'a>,
        members: &[Member<'a>],
        depth: usize,
    ) -> Option<&'a Node<'a>> {
        let (mut required, mut revised) = (0, None);
        for (at, member) in members.iter().enumerate() {
            let (id, bit) = self.member(rule, member.key)?;
            required |= bit;
            let Some(id) = id else { continue };
            let value = self.value(id, member.value, depth)?;
            if !ptr::eq(value, member.value) {
                revised.get_or_insert_with(|| self.arena.copy(members))[at].value = value;
            }
        }
        (required == rule.simple.all_required)
            .then(|| revised.map_or(node, |members| node.revised(self.arena, Kind::Object(members))))
    }

    #[inline(always)]
    fn array(
        &self,
        rule: &Rule,
        node: &'a Node<'a>,
        items: &[&'a Node<'a>],
        depth: usize,
    ) -> Option<&'a Node<'a>> {
        let mut revised = None;
        for (at, &item) in items.iter().enumerate() {
            let Some(&id) = rule.item(at).first() else { break };
            let value = self.value(id, item, depth)?;
            if !ptr::eq(value, item) {
                revised.get_or_insert_with(|| self.arena.copy(items))[at] = value;
            }
        }
        rule.allows_length(items.len())
            .then(|| revised.map_or(node, |items| node.revised(self.arena, Kind::Array(items))))
    }
}
