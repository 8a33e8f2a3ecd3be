//! The ways in which one value can become another.

use std::ptr;

use super::{FullWalk, Outcome};
use crate::json::MAX_DEPTH;
use crate::json::guard::{opens_container, opens_encoded_container};
use crate::json::writer::Style;
use crate::reply::opens_fence;
use crate::schema::coerce::from_text::{self, Reading};
use crate::schema::coerce::{ConversionError, Lenient};
use crate::schema::compile::{RuleId, Types};
use crate::text::Text;
use crate::value::pointer::Step;
use crate::value::{Arena, Kind, Node};

impl<'a> FullWalk<'a> {
    /// Gives a value that does not fit another type or spelling.
    #[inline(never)]
    pub(super) fn convert(&mut self, id: RuleId, node: &'a Node<'a>) -> Outcome<'a> {
        if let Some(unwrapped) = self.unwrap_element(id, node).or_else(|| self.unwrap_key(id, node)) {
            return unwrapped;
        }
        let converters = [Self::no_arguments, Self::match_word, Self::read_text, Self::stringify, Self::wrap];
        let mut first_try = None;
        for converter in converters {
            let Some(converted) = converter(self, id, node) else { continue };
            let outer = self.wrapped.replace(node);
            let outcome = Outcome { node: converted, edits: 1 }.then(|converted| {
                // Text may hold a list where an object is wanted, or the reverse.
                let is_other_container =
                    converted.height() > 0 && !self.rule(id).admits.intersects(Types::of(converted));
                if is_other_container { self.convert(id, converted) } else { self.enter(id, converted) }
            });
            self.wrapped = outer;
            // Without options there is nothing else to try, and the final validation will judge.
            if self.options.lenient == Lenient::default()
                || self.fits(id, outcome.node)
                || outcome.node.height() == 0 && self.unconstrained.fits(id, outcome.node)
            {
                return outcome;
            }
            if self.rule(id).admits.intersects(Types::of(outcome.node)) {
                first_try.get_or_insert(outcome);
            }
        }
        first_try.unwrap_or(Outcome::unchanged(node))
    }

    /// An empty object for the whole arguments, where a provider sends nothing or null for a call without any.
    fn no_arguments(&mut self, id: RuleId, node: &'a Node<'a>) -> Option<&'a Node<'a>> {
        if self.depth > 0 || !self.rule(id).wants.intersects(Types::OBJECT) {
            return None;
        }
        let is_null = match node.kind {
            Kind::Text(text) if text.content().is_empty() => false,
            Kind::Text(text)
                if text.content() == "null".into() && !self.rule(id).wants.intersects(Types::NULL) =>
            {
                true
            }
            Kind::Null => true,
            _ => return None,
        };
        Some(Node::alloc(self.validator.arena, Kind::Object(&[])))
            .filter(|empty| !is_null || self.fits(id, empty))
    }

    fn read_text(&mut self, id: RuleId, node: &'a Node<'a>) -> Option<&'a Node<'a>> {
        let wanted = self.rule(id).wants & !Types::STRING;
        let obstacle = match self.read_as(node, wanted)? {
            // `ON` is no boolean where `on` is a listed word.
            Ok(read) if self.is_listed_in_another_case(id, node, read) => return None,
            Ok(read) => return Some(read),
            Err(obstacle) => obstacle,
        };
        Arena::expect(self.obstacles.try_reserve(1));
        self.obstacles.push((node.address(), obstacle));
        let lenient = self.options.lenient;
        match obstacle {
            ConversionError::ReadsAs(other)
                if lenient.intersects(Lenient::UNWRAP) || lenient.intersects(Lenient::WRAP_SINGLE) =>
            {
                Some(other).filter(|node| node.height() > 0 && self.depth + node.height() <= MAX_DEPTH)
            }
            _ => None,
        }
    }

    /// `node` if it is a container, or the container that it holds as text.
    pub(super) fn as_container(&mut self, node: &'a Node<'a>) -> Option<&'a Node<'a>> {
        if node.height() > 0 { Some(node) } else { self.read_as(node, Types::CONTAINER)?.ok() }
    }

    fn read_as(&mut self, node: &'a Node<'a>, wanted: Types) -> Option<Reading<'a>> {
        let (Kind::Text(text), true) = (node.kind, !wanted.is_empty()) else { return None };
        if let Some(&parsed) = self.memo.as_ref().and_then(|memo| memo.parsed.get(&node.address()))
            && wanted.intersects(Types::of(parsed))
        {
            return Some(Ok(parsed));
        }
        Some(from_text::read(self.validator.arena, node, text, wanted, self.options).and_then(|read| {
            if self.depth + read.height() > MAX_DEPTH {
                return Err(ConversionError::TooDeep);
            }
            if let Some(memo) = self.memo.as_mut().filter(|_| read.height() > 0) {
                memo.parsed.insert(node.address(), read);
            }
            Ok(read)
        }))
    }

    /// The one listed word that differs from the text in letter case only.
    fn match_word(&mut self, id: RuleId, node: &'a Node<'a>) -> Option<&'a Node<'a>> {
        let (Kind::Text(text), true) = (node.kind, self.options.lenient.intersects(Lenient::ENUM_CASE))
        else {
            return None;
        };
        let [word] = self.plan().words_like(id, text) else { return None };
        (word.text() != text).then(|| {
            Lenient::ENUM_CASE.mark(self.validator.arena, node, &Node::new(Kind::Text(word.text()), None))
        })
    }

    fn is_listed_in_another_case(&self, id: RuleId, source: &Node<'a>, read: &Node<'a>) -> bool {
        let (Kind::Text(text), Kind::Bool(flag)) = (source.kind, read.kind) else { return false };
        !text.content().to_utf8().eq_ignore_ascii_case(if flag { "true" } else { "false" })
            && !self.plan().words_like(id, text.content()).is_empty()
    }

    fn stringify(&mut self, id: RuleId, node: &'a Node<'a>) -> Option<&'a Node<'a>> {
        let lenient = self.options.lenient;
        let is_allowed = match node.kind {
            Kind::Int(_) | Kind::BigInt(_) => {
                lenient.intersects(Lenient::STRINGIFY) || lenient.intersects(Lenient::STRINGIFY_INTEGERS)
            }
            Kind::Array(_) | Kind::Object(_) => lenient.intersects(Lenient::STRINGIFY),
            _ => false,
        };
        if !is_allowed || !self.rule(id).wants.intersects(Types::STRING) {
            return None;
        }
        let json = Arena::expect(node.to_text(Style::ASCII));
        let rule = if node.height() > 0 {
            Lenient::STRINGIFY
        } else {
            lenient.either(Lenient::STRINGIFY_INTEGERS, Lenient::STRINGIFY)
        };
        Some(rule.mark(
            self.validator.arena,
            node,
            &Node::new(Kind::Text(self.validator.arena.text(json.text())), None),
        ))
    }

    fn wrap(&mut self, id: RuleId, node: &'a Node<'a>) -> Option<&'a Node<'a>> {
        let lenient = self.options.lenient;
        let (any_scalar, single) =
            (lenient.intersects(Lenient::WRAP_SCALARS), lenient.intersects(Lenient::WRAP_SINGLE));
        if !(any_scalar || single) || !self.rule(id).wants.intersects(Types::ARRAY) {
            return None;
        }
        // The elements of `[3, 4]` are not each a list.
        let single = single && !matches!(self.place, Some(Step::Index(_)));
        let (is_single, is_scalar) = match node.kind {
            // An empty object may as well be meant as an empty list.
            Kind::Null | Kind::Array(_) | Kind::Object([]) => return None,
            Kind::Object(_) => (single && self.may_be_an_item(id, node), false),
            Kind::Text(text) => {
                could_be_an_item(text).then(|| (single && !may_be_several_or_none(text), true))?
            }
            _ => (single, true),
        };
        let rule = is_single
            .then_some(Lenient::WRAP_SINGLE)
            .or((any_scalar && is_scalar).then_some(Lenient::WRAP_SCALARS))?;
        let is_wrapped = self.in_wrapper || self.wrapped.is_some_and(|wrapped| ptr::eq(wrapped, node));
        let list = Node::new(Kind::Array(self.validator.arena.alloc([node])), None);
        (list.height() + self.depth <= MAX_DEPTH && !is_wrapped)
            .then(|| self.as_wrapper(rule.mark(self.validator.arena, node, &list)))
    }

    /// Whether an object has a key that the items of a list declare. If they declare none, it must not wrap a list itself.
    fn may_be_an_item(&self, list: RuleId, object: &Node<'a>) -> bool {
        let plan = self.plan();
        let mut named = plan
            .item_families(list)
            .filter(|family| !family.keys.is_empty() && !family.has_open_keys)
            .peekable();
        match object.members() {
            [sole] if named.peek().is_none() => !matches!(sole.value.kind, Kind::Array(_)),
            _ => named.peek().is_none() || named.any(|family| family.recognises(object)),
        }
    }
}

/// Whether text may list several things, or is a word for none.
fn may_be_several_or_none(text: Text<'_>) -> bool {
    const NOTHING: [&str; 14] = [
        "none",
        "null",
        "nil",
        "nothing",
        "empty",
        "undefined",
        "unknown",
        "n/a",
        "n.a",
        "na",
        "not applicable",
        "not available",
        "-",
        "—",
    ];
    let word = text.content().head(20).to_utf8().to_lowercase();
    NOTHING.contains(&word.trim_end_matches('.'))
        || text.codes().filter_map(char::from_u32).any(|character| ",;\n\r，；、".contains(character))
}

/// Whether text is neither nothing, nor a list that failed to parse.
fn could_be_an_item(text: Text<'_>) -> bool {
    let content = text.content();
    let is_nothing = content.is_empty() || ["null", "None"].map(Text::from).contains(&content);
    !(is_nothing
        || opens_container(content)
        || opens_encoded_container(content)
        || content.byte_at(0) == b'('
        || opens_fence(content))
}
