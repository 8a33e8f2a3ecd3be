//! The shortcut over JSON text: it checks each part on its way from the parser to a sink, and makes no tree.

use arrayvec::ArrayVec;

use super::{MOST_LEVELS, Shortcut};
use crate::json::number::RawNumber;
use crate::json::string::RawString;
use crate::json::{self, Constant, ErrorKind, Flow, Sink};
use crate::schema::coerce::leaked_markup;
use crate::schema::coerce::lenient::Lenient;
use crate::schema::compile::rule::{ROOT, Rule, RuleId};
use crate::schema::compile::types::Types;
use crate::text::{Text, Unit};
use crate::value::{self, Kind};
use crate::with_units;

/// Stops the parser. Nobody hears of it.
const DOUBT: ErrorKind = ErrorKind::Unreadable;

impl<'a> Shortcut<'a> {
    /// Gives `sink` the object or array that `text` holds, and says whether that is what coercion makes
    /// of the text. If not, the sink may have had a part of it.
    #[inline(always)]
    pub fn read_into(&self, text: Text<'a>, sink: &mut impl Sink) -> bool {
        let (root, text) = (self.rule(ROOT), text.content());
        let container = match text.byte_at(0) {
            b'{' => Types::OBJECT,
            b'[' => Types::ARRAY,
            _ => return false,
        };
        if root.admits.intersects(Types::STRING)
            || !root.wants.intersects(container)
            || text.len() > self.options.limits.size
            || self.options.lenient.intersects(Lenient::REPAIR_SYNTAX) && leaked_markup::may_be_in(text)
        {
            return false;
        }
        let open = OpenContainer { rule: None, is_array: false, seen: 0, keys: 0 };
        let mut checker =
            CheckingSink { shortcut: self, text, sink, next: Some(ROOT), open, outer: ArrayVec::new() };
        with_units!(text, |units| json::parse(units, &mut checker)).is_ok()
    }
}

#[derive(Clone, Copy)]
struct OpenContainer<'a> {
    /// Without one, anything fits.
    rule: Option<&'a Rule>,
    is_array: bool,
    /// The count of its items, or the bits of its required keys.
    seen: u64,
    keys: usize,
}

struct CheckingSink<'a, 's, S> {
    shortcut: &'s Shortcut<'a>,
    text: Text<'a>,
    sink: &'s mut S,
    /// The rule for the value of the last key.
    next: Option<RuleId>,
    open: OpenContainer<'a>,
    outer: ArrayVec<OpenContainer<'a>, MOST_LEVELS>,
}

#[allow(clippy::cast_possible_truncation)] // A count of items fits.
impl<S> CheckingSink<'_, '_, S> {
    /// The rule for the value that starts now.
    #[inline(always)]
    fn next_rule(&mut self) -> Option<RuleId> {
        if !self.open.is_array {
            return self.next;
        }
        self.open.seen += 1;
        self.open.rule?.item(self.open.seen as usize - 1).first().copied()
    }

    /// Checks the scalar at `start`. Its type is given if nothing else about it can matter to a simple rule.
    #[inline(always)]
    fn scalar(&mut self, start: usize, own_type: Types) -> Flow {
        let id = self.next_rule();
        let fitting = id.map_or(Types::all(), |id| self.shortcut.rule(id).simple.scalars);
        if fitting.intersects(own_type) { Ok(()) } else { self.other_scalar(id, start) }
    }

    #[inline(never)]
    fn other_scalar(&self, id: Option<RuleId>, start: usize) -> Flow {
        let Shortcut { arena, options, .. } = *self.shortcut;
        let (node, _) = value::parse_at(arena, self.text, start, options.limits).map_err(|_| DOUBT)?;
        let is_plain = !node.has_inexact_float() && !matches!(node.kind, Kind::BigInt(_));
        (is_plain && id.is_none_or(|id| self.shortcut.stays(id, node))).then_some(()).ok_or(DOUBT)
    }

    #[inline(always)]
    fn close(&mut self, is_complete: impl FnOnce(&Rule, u64) -> bool) -> Flow {
        let OpenContainer { rule, seen, .. } =
            std::mem::replace(&mut self.open, self.outer.pop().ok_or(DOUBT)?);
        rule.is_none_or(|rule| is_complete(rule, seen)).then_some(()).ok_or(DOUBT)
    }
}

impl<S: Sink> Sink for CheckingSink<'_, '_, S> {
    #[inline(always)]
    fn constant(&mut self, constant: Constant, at: usize) -> Flow {
        match constant {
            Constant::Null => self.scalar(at, Types::NULL),
            Constant::True | Constant::False => self.scalar(at, Types::BOOLEAN),
            _ => Err(DOUBT),
        }?;
        self.sink.constant(constant, at)
    }

    #[inline(always)]
    fn number<U: Unit>(&mut self, text: &[U], number: RawNumber) -> Flow {
        let own_type = if number.is_integer() { Types::INTEGER } else { Types::FLOAT };
        self.scalar(number.start, if number.is_short() { own_type } else { Types::empty() })?;
        self.sink.number(text, number)
    }

    #[inline(always)]
    fn string<U: Unit>(&mut self, text: &[U], string: RawString) -> Flow {
        self.scalar(string.start - 1, Types::STRING)?;
        self.sink.string(text, string)
    }

    #[inline(always)]
    fn key<U: Unit>(&mut self, text: &[U], key: RawString) -> Flow {
        self.open.keys += 1;
        self.next = match self.open.rule {
            None => None,
            Some(_) if key.shrinkage > 0 => return Err(DOUBT),
            Some(rule) => {
                let (id, bit) = self.shortcut.member(rule, U::text(key.body(text))).ok_or(DOUBT)?;
                self.open.seen |= bit;
                id
            }
        };
        self.sink.key(text, key)
    }

    #[inline(always)]
    fn open(&mut self, at: usize, is_object: bool) -> Flow<usize> {
        let rule =
            self.next_rule().map(|id| self.shortcut.decider(id, is_object).ok_or(DOUBT)).transpose()?;
        let outer =
            std::mem::replace(&mut self.open, OpenContainer { rule, is_array: !is_object, seen: 0, keys: 0 });
        self.outer.try_push(outer).map_err(|_| DOUBT)?;
        self.sink.open(at, is_object)
    }

    #[inline(always)]
    #[allow(clippy::cast_possible_truncation)] // A count of items fits.
    fn close_array(&mut self, mark: usize) -> Flow {
        self.close(|rule, count| rule.allows_length(count as usize))?;
        self.sink.close_array(mark)
    }

    #[inline(always)]
    fn close_object(&mut self, mark: usize) -> Flow {
        let keys = self.open.keys;
        self.close(|rule, required| required == rule.simple.all_required)?;
        self.sink.close_object(mark)?;
        // A key that came twice may have had two values.
        (self.sink.last_object_len() == Some(keys)).then_some(()).ok_or(DOUBT)
    }
}
