//! A schema or a class, and the ways to get its value from a reply, from a call's arguments or from plain data.

use std::ptr;

use super::class::{Class, Guide};
use super::coerce::{Attempt, Coercer, ConversionError, Extra, FullWalk, Options, may_hold_markup};
use super::compile::{ROOT, Types};
use super::plain::Plain;
use super::report::CoercionError;
use crate::json::FailureKind;
use crate::json::writer::Style;
use crate::reply::{Repairs, without_fence};
use crate::text::Text;
use crate::text::buffer::TextBuffer;
use crate::text::message::double_quoted;
use crate::value::{Arena, Kind, Node};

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
    /// It stands for one that needed no change, and has gone straight into its row.
    pub const AS_WRITTEN: Self = {
        static NOTHING: Node<'static> = Node::NULL;
        Self { source: &NOTHING, value: &NOTHING, repairs: Repairs::empty() }
    };

    /// The earliest form of it, which may be the text of a call's arguments.
    pub fn original(&self) -> &'a Node<'a> {
        std::iter::successors(Some(self.source), |node| Some(node.origin()?.0)).last().unwrap_or(self.source)
    }

    /// Whether it took a repair or a conversion.
    pub fn is_changed(&self) -> bool {
        !self.repairs.is_empty() || !ptr::eq(self.value, self.source)
    }
}

/// The one text in which a model has given its answer.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Answer<'a> {
    Reply(Text<'a>),
    Arguments(Text<'a>),
}

pub(super) type Outcome<T> = Result<T, Box<CoercionError>>;

/// Makes the caller's value of a reply, of a call's arguments, or of plain data.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Parser<'a> {
    pub coercer: Coercer<'a>,
    /// With one, the coercer's schema is only its guide.
    pub class: Option<&'a dyn Class>,
    /// Whether the prompt has opened the reply's reasoning.
    pub reasoning_open: bool,
    /// What the prompt has already written of the reply.
    pub prefix: &'a str,
    /// The one tool whose call is the answer, if there is such.
    pub tool: Option<&'a str>,
    /// Whether a refusal is to have its `best_effort`.
    pub explains: bool,
}

impl<'a> From<Coercer<'a>> for Parser<'a> {
    fn from(coercer: Coercer<'a>) -> Self {
        Self { coercer, class: None, reasoning_open: false, prefix: "", tool: None, explains: false }
    }
}

impl<'a> Parser<'a> {
    /// The value of a reply that is text.
    pub fn reply(self, arena: &'a Arena, text: Text<'a>) -> Outcome<Extracted<'a>> {
        self.check_needs_no_call()?;
        self.extract(arena, self.completed(arena, text))
    }

    /// The JSON in an `answer` that is nothing else, if the class's plain rules may decide on it alone.
    #[inline]
    pub fn plain_json<'t>(self, answer: Answer<'t>) -> Option<(&'a Plain, Text<'t>)> {
        let plain = self.class?.plain().filter(|plain| !plain.may_be_schema)?;
        let json = match answer {
            Answer::Reply(_) if self.reasoning_open || !self.prefix.is_empty() || self.tool.is_some() => {
                return None;
            }
            Answer::Reply(text)
                if text.starts_with(b"```json\n")
                    && text.content().byte_at(text.content().len() - 1) == b'`' =>
            {
                text.slice(without_fence(text))
            }
            Answer::Reply(text) | Answer::Arguments(text) => text.content(),
        };
        // Any other list may be a citation.
        let is_list = || {
            matches!(answer, Answer::Reply(_))
                && json.byte_at(0) == b'['
                && json.slice(1..json.len()).content().byte_at(0) == b'{'
        };
        let is_within_limit = matches!(answer, Answer::Reply(text) | Answer::Arguments(text) if text.len() <= self.coercer.options.limits.size);
        ((json.byte_at(0) == b'{' || is_list()) && is_within_limit && !may_hold_markup(json))
            .then_some((plain, json))
    }

    /// Whether the ordinary way would also give `json` to the class as it stands, but for a decimal's digits.
    pub fn needs_no_care(self, arena: &'a Arena, json: Text<'a>, keeps_digits: bool) -> bool {
        let guide = Guide { coercer: self.coercer, arena };
        self.coercer.read_json(arena, json).is_ok_and(|value| guide.needs_no_care(value, keeps_digits))
    }

    /// The start of a reply's `text`, after what the prompt has written of it.
    #[inline]
    pub fn completed(self, arena: &'a Arena, text: Text<'a>) -> Text<'a> {
        if self.prefix.is_empty() || text.is_empty() {
            return text;
        }
        let mut whole = TextBuffer::utf8();
        Arena::expect(whole.push(self.prefix.into()).and_then(|()| whole.push(text)));
        arena.text(whole.text())
    }

    /// The value of a line of a file. If it `is_reply`, only a bare coercer takes one with none of the schema's keys.
    pub fn parsed(self, arena: &'a Arena, source: &'a Node<'a>, is_reply: bool) -> Outcome<Extracted<'a>> {
        match self.coercer.options.extra {
            Extra::Keep | Extra::Refuse if is_reply => self.data(arena, source),
            _ => self.value(arena, source),
        }
    }

    /// Refuses a reply that has no call of the one tool that is wanted, if one is.
    pub fn check_needs_no_call(self) -> Outcome<()> {
        self.tool.map_or(Ok(()), |tool| {
            let message = format!("The reply has no call of the tool {}", double_quoted(tool));
            Err(CoercionError::plain(FailureKind::NoValue, message, None))
        })
    }

    /// The value of a reply that is plain data.
    pub fn data(self, arena: &'a Arena, source: &'a Node<'a>) -> Outcome<Extracted<'a>> {
        self.check_needs_no_call()?;
        self.unless_foreign(
            self.value(arena, source)?,
            "This is no response of a known provider, and has none of the schema's keys",
        )
    }

    /// Refuses an object that is about something else, as it would otherwise fit a schema that requires nothing.
    pub fn unless_foreign(self, found: Extracted<'a>, message: &str) -> Outcome<Extracted<'a>> {
        let is_object = Types::of(found.value) == Types::OBJECT;
        if self.coercer.schema.wanted() == Types::OBJECT
            && (!is_object && self.class.is_none() || self.is_foreign(found.value))
        {
            return Err(CoercionError::plain(FailureKind::NoValue, message.into(), None));
        }
        Ok(found)
    }

    /// `source`, made to fit.
    pub fn value(self, arena: &'a Arena, source: &'a Node<'a>) -> Outcome<Extracted<'a>> {
        let value =
            self.fit(arena, source, None).map_err(|attempt| Box::new(self.refusal(arena, &attempt)))?;
        Ok(Extracted { source, value, repairs: Repairs::empty() })
    }

    /// The value of the JSON `text` of one element of a list.
    pub fn element(self, arena: &'a Arena, text: Text<'a>) -> Outcome<Extracted<'a>> {
        self.value(arena, self.coercer.read_json(arena, text).map_err(|error| Box::new(error.into()))?)
    }

    /// What the JSON text of a call's arguments holds.
    pub fn read_arguments(self, arena: &'a Arena, text: Text<'a>) -> Outcome<&'a Node<'a>> {
        self.coercer.read_arguments(arena, text).map_err(|error| Box::new(error.into()))
    }

    /// The value of a call's arguments, which are plain data. Null stands for none.
    pub fn call(self, arena: &'a Arena, source: &'a Node<'a>) -> Outcome<Extracted<'a>> {
        let is_null = matches!(source.kind, Kind::Null);
        let found =
            self.value(arena, if is_null { Node::alloc(arena, Kind::Object(&[])) } else { source })?;
        // A tool whose schema says nothing of its type is still called with an object.
        if self.coercer.schema.wanted().contains(Types::OBJECT) && Types::of(found.value) != Types::OBJECT {
            return Err(Box::new(ConversionError::NoObject(found.value).into()));
        }
        Ok(found)
    }

    /// The same for a tool that validates for itself. Arguments that are only invalid get the conversions that work.
    pub fn mend(self, arena: &'a Arena, source: &'a Node<'a>) -> Outcome<Extracted<'a>> {
        self.call(arena, source).or_else(|error| {
            if error.kind() != FailureKind::Invalid {
                return Err(error);
            }
            // The tool may take arguments that we would refuse, so nothing is done that could make it refuse them.
            let options = &arena.copy(&[Options { extra: Extra::Tolerate, ..*self.coercer.options }])[0];
            let converted = Coercer { options, ..self.coercer }.coerce(arena, source);
            let value = converted.unwrap_or_else(|attempt| attempt.best_effort);
            Ok(Extracted { source, value, repairs: Repairs::empty() })
        })
    }

    /// The members of `value` that its class has left out of the instance, by their JSON Pointers.
    pub fn ignored(self, arena: &'a Arena, value: &'a Node<'a>) -> Vec<(String, &'a Node<'a>)> {
        let Some(_) = self.class else { return Vec::new() };
        Guide { coercer: self.coercer, arena }.ignored(value)
    }

    /// Whether `node` has a key that is wanted, or is a list with such an element.
    pub fn recognises(self, node: &Node<'_>) -> bool {
        let plan = &self.coercer.schema.plan;
        let families = || std::iter::once(plan.family(ROOT)).chain(plan.item_families(ROOT));
        node.elements().any(|element| families().any(|family| family.recognises(element)))
    }

    /// Whether `name` is that of the one tool, or of the type.
    pub fn is_called(self, name: Text<'_>) -> bool {
        self.tool.is_some_and(|tool| name == tool.into())
            || self.coercer.schema.plan.family(ROOT).is_called(name)
    }

    /// Whether what is wanted is itself a call, or a list of them.
    pub fn declares_arguments(self) -> bool {
        let plan = &self.coercer.schema.plan;
        let mut families = std::iter::once(plan.family(ROOT)).chain(plan.item_families(ROOT));
        families.any(|family| {
            family.declares("name".into())
                && ["arguments", "parameters"].iter().any(|&key| family.declares(key.into()))
        })
    }

    /// Whether a list is wanted, and `node` is an object that can only be meant as one of its items.
    pub fn is_item(self, node: &Node<'_>) -> bool {
        let (schema, plan) = (self.coercer.schema, &self.coercer.schema.plan);
        if !matches!(node.kind, Kind::Object(_)) || schema.wanted() & Types::CONTAINER != Types::ARRAY {
            return false;
        }
        let takes = |id: usize| {
            let family = plan.family(id);
            plan.rules[id].admits.contains(Types::OBJECT)
                && (family.keys.is_empty() || family.recognises(node))
        };
        let mut items = plan.family(ROOT).rules.iter().filter_map(|&id| plan.rules[id].items).peekable();
        let wraps_list =
            matches!(node.members(), [sole] if !sole.value.items().is_empty() && !self.recognises(node));
        !wraps_list && (items.peek().is_none() || items.any(takes))
    }

    /// Whether `value` is an object with keys, of which none means anything here.
    pub(super) fn is_foreign(self, value: &Node<'_>) -> bool {
        let plan = &self.coercer.schema.plan;
        // If such a class takes it, its validator has found the keys that it requires.
        let finds_own_keys = || {
            plan.forms(ROOT)
                .iter()
                .all(|form| form.is_read_first && !plan.rules[form.rule].required.is_empty())
        };
        plan.family(ROOT).is_foreign(value) && !(self.class.is_some() && finds_own_keys())
    }

    /// Whether the class need not be asked about one of a reply's values. Its validators run only on what may be meant for them.
    pub(super) fn is_not_for_class(self, arena: &'a Arena, node: &'a Node<'a>) -> bool {
        let Coercer { schema, options } = self.coercer;
        let is_aside =
            |node: &Node<'_>| !schema.wanted().intersects(Types::of(node)) || self.is_foreign(node);
        let converted = || FullWalk::shallow(schema, arena, options).convert_one(ROOT, node, &[], None);
        self.class.is_some() && is_aside(node) && !self.recognises(node) && converted().is_none_or(is_aside)
    }

    /// `source` as it fits. `written` is its JSON text, if that is at hand.
    pub(super) fn fit(
        self,
        arena: &'a Arena,
        source: &'a Node<'a>,
        written: Option<Text<'a>>,
    ) -> Result<&'a Node<'a>, Attempt<'a>> {
        let coercer = self.coercer;
        let inner =
            coercer.without_wrappers(arena, source).map_err(|cause| Attempt::because(cause, source))?;
        if let Some(class) = self.class {
            return Guide { coercer, arena }.fit(class, inner, written.filter(|_| ptr::eq(inner, source)));
        }
        let value = coercer.coerce(arena, inner)?;
        match (coercer.options.extra == Extra::Refuse)
            .then(|| coercer.lost_keys(arena, ROOT, value))
            .as_deref()
        {
            None | Some([]) => Ok(value),
            Some(lost) => Err(Attempt {
                best_effort: value,
                ..Attempt::because(ConversionError::Objections(arena.copy(lost)), source)
            }),
        }
    }

    /// Why a value does not fit.
    #[cold]
    pub(super) fn refusal(self, arena: &'a Arena, attempt: &Attempt<'a>) -> CoercionError {
        let mut error = self.coercer.refusal(arena, attempt);
        if self.coercer.options.extra == Extra::Refuse && attempt.cause.is_none() {
            error.add(&self.coercer.lost_keys(arena, ROOT, attempt.best_effort));
        }
        error.best_effort =
            self.explains.then(|| Arena::expect(attempt.best_effort.to_text(Style::ASCII)).into_bytes());
        error
    }
}
