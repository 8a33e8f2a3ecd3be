//! A coercer together with the class that has the last word on each value.

use std::ptr;

use super::coerce::{Attempt, ClassFault, Coercer, ConversionError, Lenient};
use super::compile::{Format, ROOT, RuleId, Types};
use super::report::{CoercionError, changes};
use crate::json::FailureKind;
use crate::reply::Repairs;
use crate::text::Text;
use crate::value::pointer::Step;
use crate::value::stack::with_stack_for;
use crate::value::{Arena, Kind, Member, Node};

/// A value from a reply.
#[derive(Clone, Copy)]
pub struct Extracted<'a> {
    /// As it was read.
    pub source: &'a Node<'a>,
    /// As it fits the schema.
    pub value: &'a Node<'a>,
    /// What it took to read it.
    pub repairs: Repairs,
}

impl<'a> Extracted<'a> {
    /// The earliest form of it, which may be the text of a call's arguments.
    pub fn original(&self) -> &'a Node<'a> {
        std::iter::successors(Some(self.source), |node| Some(node.origin()?.0)).last().unwrap_or(self.source)
    }

    /// Whether it took a repair or a conversion.
    pub fn is_changed(&self) -> bool {
        !self.repairs.is_empty() || !ptr::eq(self.value, self.source)
    }
}

pub(super) type Outcome<T> = Result<T, Box<CoercionError>>;

/// The caller's own type, which makes an instance of a value or refuses it.
pub trait Class {
    /// Whether it has validators that see a value as it came, and so may accept what its schema does not.
    fn reads_raw_values(&self) -> bool;
    /// Makes an instance of `json`, and keeps it under the address of `value`. There are no faults if it has crashed.
    fn accept<'a>(
        &self,
        arena: &'a Arena,
        value: &Node<'_>,
        json: Json<'_, '_>,
        is_valid: bool,
    ) -> Result<(), &'a [ClassFault<'a>]>;
}

/// A value for a class to read.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Json<'n, 'a> {
    Text(Text<'n>),
    Tree(&'n Node<'a>),
}

/// Makes the caller's value of a reply, of a call's arguments, or of plain data.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Parser<'a> {
    pub coercer: Coercer<'a>,
    pub class: Option<&'a dyn Class>,
    /// Whether the prompt has opened the reply's reasoning.
    pub reasoning_open: bool,
}

impl<'a> From<Coercer<'a>> for Parser<'a> {
    fn from(coercer: Coercer<'a>) -> Self {
        Self { coercer, class: None, reasoning_open: false }
    }
}

impl<'a> Parser<'a> {
    /// The value of a reply that is plain data.
    pub fn data(self, arena: &'a Arena, source: &'a Node<'a>) -> Outcome<Extracted<'a>> {
        let (found, schema) = (self.fitted(arena, source)?, self.coercer.schema);
        let is_object = Types::of(found.value) == Types::OBJECT;
        // As a response of an unknown shape would be, to a schema that requires nothing.
        if schema.wanted() == Types::OBJECT
            && (!is_object || schema.plan.family(ROOT).is_foreign(found.value))
        {
            let message = "This is no response of a known provider, and has none of the schema's keys";
            return Err(CoercionError::plain(FailureKind::NoValue, message.into(), None));
        }
        Ok(found)
    }

    fn fitted(self, arena: &'a Arena, source: &'a Node<'a>) -> Outcome<Extracted<'a>> {
        let value = self
            .fit(arena, source, None, false)
            .map_err(|attempt| Box::new(self.coercer.refusal(arena, &attempt)))?;
        Ok(Extracted { source, value, repairs: Repairs::empty() })
    }

    /// The value of a call's arguments, which are JSON text.
    pub fn arguments(self, arena: &'a Arena, text: Text<'a>) -> Outcome<Extracted<'a>> {
        let source = self.coercer.read_arguments(arena, text).map_err(|error| Box::new(error.into()))?;
        self.call(arena, source)
    }

    /// The value of a call's arguments, which are plain data. Null stands for none.
    pub fn call(self, arena: &'a Arena, source: &'a Node<'a>) -> Outcome<Extracted<'a>> {
        let is_null = matches!(source.kind, Kind::Null);
        let found =
            self.fitted(arena, if is_null { Node::alloc(arena, Kind::Object(&[])) } else { source })?;
        // A tool whose schema says nothing of its type is still called with an object.
        if self.coercer.schema.wanted().contains(Types::OBJECT) && Types::of(found.value) != Types::OBJECT {
            return Err(Box::new(ConversionError::ReadsAs(found.value).into()));
        }
        Ok(found)
    }

    /// What the coercer makes of `source`, if the class accepts it; or else what the class accepts.
    /// `written` is the JSON text of `source`, if that is at hand. A candidate is one of the values in a reply.
    pub(super) fn fit(
        self,
        arena: &'a Arena,
        source: &'a Node<'a>,
        written: Option<Text<'a>>,
        is_candidate: bool,
    ) -> Result<&'a Node<'a>, Attempt<'a>> {
        let (coerced, schema) = (self.coercer.coerce(arena, source), self.coercer.schema);
        let Some(class) = self.class else { return coerced };
        let best = match &coerced {
            Ok(value) => *value,
            Err(attempt) if attempt.may_be_overruled() => attempt.best_effort,
            Err(_) => return coerced,
        };
        // Validators run only on what may be meant for them.
        let is_for_class = |node: &Node<'_>| {
            let is_aside =
                !schema.wanted().intersects(Types::of(node)) || schema.plan.family(ROOT).is_foreign(node);
            !(is_candidate && is_aside)
        };
        // A key that was renamed would otherwise be ignored.
        let is_reshaped =
            || changes(source, best).0.iter().any(|change| change.rule.intersects(Lenient::RESHAPING));
        let is_changed = !ptr::eq(best, source);
        let order = if is_changed && class.reads_raw_values() && !is_reshaped() {
            [source, best]
        } else {
            [best, source]
        };
        let mut faults: &[_] = &[];
        for node in order.into_iter().take(1 + usize::from(is_changed)).filter(|node| is_for_class(node)) {
            let exact = self.with_decimals_as_text(arena, &[ROOT], node);
            let json = written.filter(|_| ptr::eq(exact, source)).map_or(Json::Tree(exact), Json::Text);
            match class.accept(arena, node, json, coerced.is_ok() && ptr::eq(node, best)) {
                Ok(()) => return Ok(node),
                Err(found) if ptr::eq(node, best) => faults = found,
                Err(_) => {}
            }
        }
        match coerced {
            Ok(value) if !is_for_class(value) => Ok(value),
            Err(attempt) if faults.is_empty() => Err(attempt),
            _ => {
                Err(Attempt { best_effort: best, ..Attempt::because(ConversionError::Class(faults), source) })
            }
        }
    }

    /// `node`, with each number that is meant as a decimal written as text, since pydantic reads a number as a float first.
    fn with_decimals_as_text(self, arena: &'a Arena, ids: &[RuleId], node: &'a Node<'a>) -> &'a Node<'a> {
        let plan = &self.coercer.schema.plan;
        if !plan.has_decimals || ids.is_empty() {
            return node;
        }
        let rules = || ids.iter().flat_map(|&id| &plan.family(id).rules).map(|&id| &plan.rules[id]);
        let below = |step, child| {
            with_stack_for(0, || self.with_decimals_as_text(arena, &plan.child_rules(ids, step), child))
        };
        let kind = match node.kind {
            Kind::Float(_, literal) => {
                // In `Decimal | float`, a number is the float.
                let decimals = rules().filter(|rule| matches!(rule.format, Some(Format::Decimal(_)))).count();
                let numbers =
                    rules().filter(|rule| rule.types.contains(Types::FLOAT) && !rule.types.is_all()).count();
                if literal.is_empty() || decimals == 0 || numbers > decimals {
                    return node;
                }
                Kind::Text(literal.into())
            }
            Kind::Array(items) => Kind::Array(
                arena.collect(items.iter().enumerate().map(|(at, item)| below(Step::Index(at), item))),
            ),
            Kind::Object(members) => {
                Kind::Object(arena.collect(
                    members.iter().map(|member| Member {
                        value: below(Step::Key(member.key), member.value),
                        ..*member
                    }),
                ))
            }
            _ => return node,
        };
        Node::alloc(arena, kind)
    }
}
