//! The ways in which one value can become another.

use std::ptr;

use super::{Outcome, Walk};
use crate::json::MAX_DEPTH;
use crate::json::guard::{opens_container, opens_encoded_container};
use crate::json::writer::Style;
use crate::schema::from_text::{self, Obstacle};
use crate::schema::lenient::Lenient;
use crate::schema::plan::RuleId;
use crate::schema::types::Types;
use crate::text::{OwnedText, Text};
use crate::value::{Arena, Kind, Node};

impl<'a> Walk<'a> {
    /// Gives a value that does not fit another type or spelling.
    #[inline(never)]
    pub(super) fn convert(&mut self, id: RuleId, node: &'a Node<'a>) -> Outcome<'a> {
        let converters = [Self::read_text, Self::match_word, Self::stringify, Self::wrap];
        let mut first_try = None;
        for converter in converters {
            let Some(converted) = converter(self, id, node) else { continue };
            let outer = self.wrapped.replace(node);
            let outcome = Outcome { node: converted, edits: 1 }.then(|converted| self.refine(id, converted));
            self.wrapped = outer;
            // Without options there is nothing else to try, and the final validation will judge.
            if self.options.lenient == Lenient::default() || self.fits(id, outcome.node) {
                return outcome;
            }
            first_try.get_or_insert(outcome);
        }
        first_try.unwrap_or(Outcome::unchanged(node))
    }

    fn read_text(&mut self, id: RuleId, node: &'a Node<'a>) -> Option<&'a Node<'a>> {
        let wanted = self.rule(id).wants & Types::NOT_STRING;
        let (Kind::Text(text), true) = (node.kind, wanted != Types::NONE) else { return None };
        if self.depth == 0 && wanted.meets(Types::OBJECT) && text.content().is_empty() {
            return Some(Node::alloc(self.arena, Kind::Object(&[])));
        }
        if let Some(&parsed) = self.memo.as_ref().and_then(|memo| memo.parsed.get(&node.address()))
            && wanted.meets(Types::of(parsed))
        {
            return Some(parsed);
        }
        let obstacle = match from_text::read(self.arena, text, wanted, self.options) {
            Ok(read) if self.depth + read.height() > MAX_DEPTH => Obstacle::TooDeep,
            Ok(read) => {
                if let Some(memo) = self.memo.as_mut().filter(|_| read.height() > 0) {
                    memo.parsed.insert(node.address(), read);
                }
                return Some(read);
            }
            Err(obstacle) => obstacle,
        };
        Arena::expect(self.obstacles.try_reserve(1));
        self.obstacles.push((node.address(), obstacle));
        None
    }

    /// The one listed word that differs from the text in letter case only.
    fn match_word(&mut self, id: RuleId, node: &'a Node<'a>) -> Option<&'a Node<'a>> {
        let (Kind::Text(text), true) = (node.kind, self.options.lenient.has(Lenient::ENUM_CASE)) else {
            return None;
        };
        let fold = |text: Text<'_>| text.to_utf8().to_lowercase();
        let (folded, rules) = (fold(text), self.schema.plan.reachable(id, |rule| rule.in_place().collect()));
        let words = rules.iter().flat_map(|&id| &self.rule(id).words).map(OwnedText::text);
        let mut matches = words.filter(|&word| fold(word) == folded);
        let word = matches.next().filter(|&first| first != text && matches.all(|other| other == first))?;
        Some(Node::alloc(self.arena, Kind::Text(self.arena.text(word))))
    }

    fn stringify(&mut self, id: RuleId, node: &'a Node<'a>) -> Option<&'a Node<'a>> {
        let has_one_spelling =
            matches!(node.kind, Kind::Int(_) | Kind::BigInt(_) | Kind::Array(_) | Kind::Object(_));
        if !(self.options.lenient.has(Lenient::STRINGIFY)
            && self.rule(id).wants.meets(Types::STRING)
            && has_one_spelling)
        {
            return None;
        }
        let json = Arena::expect(node.to_text(Style::ASCII));
        Some(Node::alloc(self.arena, Kind::Text(self.arena.text(json.text()))))
    }

    fn wrap(&mut self, id: RuleId, node: &'a Node<'a>) -> Option<&'a Node<'a>> {
        if !self.options.lenient.has(Lenient::WRAP_SCALARS) || !self.rule(id).wants.meets(Types::ARRAY) {
            return None;
        }
        let is_one_item = match node.kind {
            Kind::Null | Kind::Array(_) | Kind::Object(_) => false,
            // A list that failed to parse is not one item.
            Kind::Text(text) => {
                !(text.content().is_empty() || opens_container(text) || opens_encoded_container(text))
            }
            _ => true,
        };
        (is_one_item && self.depth < MAX_DEPTH && !self.wrapped.is_some_and(|wrapped| ptr::eq(wrapped, node)))
            .then(|| Node::alloc(self.arena, Kind::Array(self.arena.alloc([node]))))
    }
}
