//! The quick walk over JSON text. It checks each part on its way from the parser to a sink, and makes a tree only of a
//! part that cannot be judged as it passes.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::leaked_markup;
use super::lenient::Lenient;
use super::quick::{MOST_LEVELS, MOST_MISFITS, QuickWalk};
use crate::json::number::RawNumber;
use crate::json::string::ScannedString;
use crate::json::{self, Constant, ErrorKind, Flow, MAX_DEPTH, Sink};
use crate::schema::compile::{ROOT, Route, Rule, RuleId, Types};
use crate::text::{Text, Unit};
use crate::value::pointer::Step;
use crate::value::{self, Kind, Node, NodeSink};
use crate::with_units;

/// Stops the parser, so that the whole text is walked as a tree. Nobody hears of it.
const DOUBT: ErrorKind = ErrorKind::Unreadable;

fn ensure(is_sure: bool) -> Flow {
    if is_sure { Ok(()) } else { Err(DOUBT) }
}

/// What a text must be, to be read without a tree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expected {
    /// Any arguments.
    Arguments,
    /// Surely the answer, and no example, echo or citation.
    Reply,
    /// An object that needs no change, and has only declared keys.
    CleanCall,
}

impl<'a> QuickWalk<'a> {
    /// Gives `sink` what coercion makes of the object or array in `text`, or finds its `misfits`, and says whether it
    /// could. The sink has the value only if it could and there are none.
    pub fn read_into(&mut self, text: Text<'a>, expected: Expected, sink: &mut impl NodeSink<'a>) -> bool {
        let (root, options, text) = (self.rule(ROOT), self.full.options, text.content());
        let container = match text.byte_at(0) {
            b'{' => Types::OBJECT,
            b'[' if expected == Expected::Arguments => Types::ARRAY,
            b'[' if expected == Expected::Reply && text.slice(1..text.len()).content().byte_at(0) == b'{' => {
                Types::ARRAY
            }
            _ => return false,
        };
        if root.admits.contains(Types::STRING)
            || !root.wants.contains(container)
            || text.len() > options.limits.size
            || options.lenient.contains(Lenient::REPAIR_SYNTAX) && leaked_markup::may_be_in(text)
        {
            return false;
        }
        let open = Open {
            id: ROOT,
            rule: None,
            is_array: false,
            wants_declared_keys: false,
            len: 0,
            required: 0,
            key: 0..0,
        };
        let mut checker =
            CheckingSink { walk: self, text, expected, sink, next: Some(ROOT), open, outer: ArrayVec::new() };
        let is_read = with_units!(text, |units| json::parse(units, &mut checker)).is_ok();
        // If the list in it does not fit, the text itself may be an item.
        is_read
            && !self.full.validator.has_given_up.get()
            && (self.misfits.is_empty() || !root.wants.contains(Types::ARRAY))
    }
}

/// A container that has not closed yet.
struct Open<'a> {
    id: RuleId,
    /// The rule that `id` has led to. Without one, anything fits.
    rule: Option<&'a Rule>,
    is_array: bool,
    wants_declared_keys: bool,
    /// Its children so far, and how many of them are required.
    len: usize,
    required: usize,
    /// Where its last key stands.
    key: Range<usize>,
}

impl Open<'_> {
    /// The step to its last child.
    fn last_step<'t>(&self, text: Text<'t>) -> Step<'t> {
        if self.is_array { Step::Index(self.len - 1) } else { Step::Key(text.slice(self.key.clone())) }
    }
}

struct CheckingSink<'a, 's, S> {
    walk: &'s mut QuickWalk<'a>,
    text: Text<'a>,
    expected: Expected,
    sink: &'s mut S,
    /// The rule for the value of the last key.
    next: Option<RuleId>,
    open: Open<'a>,
    outer: ArrayVec<Open<'a>, MOST_LEVELS>,
}

impl<'a, S: NodeSink<'a>> CheckingSink<'a, '_, S> {
    /// The rule for the value that starts now.
    fn next_rule(&mut self) -> Option<RuleId> {
        if !self.open.is_array {
            return self.next;
        }
        self.open.len += 1;
        self.open.rule?.item(self.open.len - 1)
    }

    /// Whether a scalar may pass as it is. `kind` gives its value, if that is quickly had.
    #[inline(always)]
    fn stays(&self, id: RuleId, own_type: Types, kind: impl FnOnce() -> Option<Kind<'a>>) -> bool {
        let rule = self.walk.rule(id);
        rule.routes.unchecked.intersects(own_type)
            || match rule.routes.of(own_type) {
                Route::Rule(only) if rule.admits.intersects(own_type) => kind().is_some_and(|kind| {
                    self.walk.full.validator.passes(self.walk.rule(only), &Node::new(kind, None))
                }),
                _ => false,
            }
    }

    /// Reads the value at `start` as a tree, gives the sink what is made of it, and returns its end.
    #[inline(never)]
    fn through_tree(&mut self, id: Option<RuleId>, start: usize) -> Flow<usize> {
        let (arena, limits) = (self.walk.full.validator.arena, self.walk.full.options.limits);
        let (node, end) = value::parse_at(arena, self.text, start, limits).map_err(|_| DOUBT)?;
        ensure(
            !node.has_inexact_float()
                && !node.has_key_twice()
                && self.outer.len() + node.height() <= MAX_DEPTH,
        )?;
        self.deliver(id, node).map(|()| end)
    }

    #[inline(never)]
    fn deliver(&mut self, id: Option<RuleId>, node: &'a Node<'a>) -> Flow {
        let Some(id) = id else { return self.sink.node(node) };
        // Its key has gone to the sink, so it can no longer be dropped.
        ensure(self.open.is_array || !self.walk.full.may_drop(&[id], node))?;
        let (known, text) = (self.walk.misfits.len(), self.text);
        let fitted = self.walk.fit(id, node, self.outer.len(), Some(self.open.last_step(text)));
        let is_clean = || fitted.fits && std::ptr::eq(fitted.node, node) && node.height() == 0;
        ensure(!fitted.node.has_inexact_float() && (self.expected != Expected::CleanCall || is_clean()))?;
        if !fitted.fits {
            let is_forbidden = self.walk.rule(id).admits.is_empty();
            ensure(
                !is_forbidden && !self.walk.has_converted_misfit && self.walk.misfits.len() < MOST_MISFITS,
            )?;
            for misfit in &mut self.walk.misfits[known..] {
                misfit.steps.extend(self.outer[1..].iter().rev().map(|open| open.last_step(text)));
            }
        }
        self.sink.node(fitted.node)
    }

    /// The rule that is all that `id` asks of the container at `start`, if it can be checked as it passes.
    #[inline(always)]
    fn container_rule(&self, id: RuleId, own_type: Types, start: usize) -> Option<&'a Rule> {
        let only = match self.walk.rule(id).routes.of(own_type) {
            Route::Rule(only) => only,
            Route::Union(holder) => self.tagged_rule(holder, start)?,
            Route::Full => return None,
        };
        let rule = self.walk.rule(only);
        let only_counts = rule.assertions.iter().all(|assertion| assertion.test.allows_count(0).is_some());
        (only_counts && !self.outer.is_full()).then_some(rule)
    }

    /// The rule for the object at `start` in a union, if its first member is the tag, as it nearly always is.
    fn tagged_rule(&self, holder: RuleId, start: usize) -> Option<RuleId> {
        let tag = self.walk.rule(holder).unions[0].tag.as_ref()?;
        let (key, word) = with_units!(self.text, |units| json::first_member(units, start))?;
        let &[branch] = tag.branches(Kind::Text(self.text.slice(word)))? else { return None };
        let Route::Rule(only) = self.walk.rule(branch).routes.of(Types::OBJECT) else { return None };
        tag.key.is(self.text.slice(key)).then_some(only)
    }

    #[inline(always)]
    fn close(&mut self, own_type: Types) -> Flow<Open<'a>> {
        let closed = std::mem::replace(&mut self.open, self.outer.pop().ok_or(DOUBT)?);
        let assertions = closed.rule.map_or(&[][..], |rule| &rule.assertions);
        ensure(assertions.iter().all(|assertion| {
            assertion.types != own_type || assertion.test.allows_count(closed.len) == Some(true)
        }))?;
        Ok(closed)
    }
}

impl<'a, S: NodeSink<'a>> Sink for CheckingSink<'a, '_, S> {
    #[inline(always)]
    fn constant(&mut self, constant: Constant, at: usize) -> Flow {
        let (own_type, kind) = match constant {
            Constant::Null => (Types::NULL, Kind::Null),
            Constant::True | Constant::False => (Types::BOOLEAN, Kind::Bool(constant == Constant::True)),
            _ => return Err(DOUBT),
        };
        match self.next_rule() {
            id @ Some(rule) if !self.stays(rule, own_type, || Some(kind)) => {
                self.through_tree(id, at).map(drop)
            }
            _ => self.sink.constant(constant, at),
        }
    }

    #[inline(always)]
    fn number<U: Unit>(&mut self, text: &[U], number: RawNumber) -> Flow {
        let id = self.next_rule();
        let stays = |id| {
            if number.is_integer() {
                self.stays(id, Types::INTEGER, || number.to_i64().map(Kind::Int))
            } else {
                self.stays(id, Types::FLOAT, || number.to_f64(text).map(|float| Kind::Float(float, "")))
            }
        };
        if number.is_short() && id.is_none_or(stays) {
            return self.sink.number(text, number);
        }
        self.through_tree(id, number.start).map(drop)
    }

    #[inline(always)]
    fn string<U: Unit>(&mut self, scanned: ScannedString<'_, U>) -> Flow {
        let (_, string) = scanned.parts();
        let Some(id) =
            self.next_rule().filter(|&id| !self.walk.rule(id).routes.unchecked.contains(Types::STRING))
        else {
            return self.sink.string(scanned);
        };
        let units = U::units(self.text).filter(|_| string.shrinkage == 0);
        match units.map(|units| Kind::Text(U::text(string.body(units)))) {
            plain if self.stays(id, Types::STRING, || plain) => self.sink.string(scanned),
            Some(kind) => self.deliver(Some(id), Node::alloc(self.walk.full.validator.arena, kind)),
            None => self.through_tree(Some(id), string.start - 1).map(drop),
        }
    }

    #[inline(always)]
    fn key<U: Unit>(&mut self, scanned: ScannedString<'_, U>) -> Flow {
        let (_, key) = scanned.parts();
        self.open.len += 1;
        self.next = None;
        if let Some(rule) = self.open.rule {
            ensure(key.shrinkage == 0)?;
            let name = U::text(key.body(U::units(self.text).ok_or(DOUBT)?));
            let must_be_declared = self.open.wants_declared_keys;
            ensure(!must_be_declared || name != "properties".into())?;
            let property = self.walk.member(self.open.id, rule, name, must_be_declared).ok_or(DOUBT)?;
            self.open.required += usize::from(property.is_required);
            (self.next, self.open.key) = (property.rule, key.start..key.end);
        }
        self.sink.key(scanned)
    }

    #[inline(always)]
    fn takes_container(&mut self, at: usize, is_object: bool) -> Flow<Option<usize>> {
        let id = self.next_rule();
        let own_type = if is_object { Types::OBJECT } else { Types::ARRAY };
        let rule = if let Some(id) = id { self.container_rule(id, own_type, at) } else { None };
        if id.is_some() && rule.is_none() || self.outer.is_full() {
            ensure(!self.outer.is_empty())?;
            return self.through_tree(id, at).map(Some);
        }
        let wants_declared_keys = match self.expected {
            Expected::Arguments => false,
            // At the top, or in a list there, an undeclared key may show a wrapper or an echoed schema.
            Expected::Reply => self.outer.is_empty() || self.outer.len() == 1 && self.open.is_array,
            Expected::CleanCall => true,
        };
        let inner = Open {
            id: id.unwrap_or(ROOT),
            rule,
            is_array: !is_object,
            wants_declared_keys,
            len: 0,
            required: 0,
            key: 0..0,
        };
        self.outer.push(std::mem::replace(&mut self.open, inner));
        Ok(None)
    }

    fn open(&mut self, at: usize, is_object: bool) -> Flow<usize> {
        self.sink.open(at, is_object)
    }

    fn close_array(&mut self, mark: usize) -> Flow {
        self.close(Types::ARRAY)?;
        self.sink.close_array(mark)
    }

    #[inline(always)]
    fn close_object(&mut self, mark: usize) -> Flow {
        let Open { id, rule, len, required, key, .. } = self.close(Types::OBJECT)?;
        if let Some(rule) = rule {
            let may_be_wrapper = len == 1 && self.walk.may_reshape(id, rule, self.text.slice(key));
            ensure(required == rule.required.len() && !may_be_wrapper)?;
        }
        self.sink.close_object(mark)?;
        // A key that came twice may have had two values.
        ensure(self.sink.last_object_len() == Some(len))
    }
}
