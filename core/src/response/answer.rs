//! From a response to the one value that its text and its calls give.

use smallvec::SmallVec;

use super::parts::{Call, CallKind, Choice, Response};
use super::text_calls::TextCalls;
use super::tool_name::may_mean;
use super::verdict::{Outcome, ambiguous};
use crate::calls::{Fault, Settings, TextCall, may_hold_calls};
use crate::json::FailureKind;
use crate::schema::{Answer, Extra, Extracted, Parser};
use crate::text::Text;
use crate::value::{Arena, Kind, Node};

type Values<'a> = SmallVec<[Extracted<'a>; 1]>;

/// The value of a reply that is text, or is a response's body.
pub fn reply_value<'a>(parser: Parser<'a>, arena: &'a Arena, text: Text<'a>) -> Outcome<Extracted<'a>> {
    body_of(parser, text)
        .map_or_else(|| text_value(parser, arena, text), |response| response.value(parser, arena, true))
}

/// The response that all of `text` is. A bare coercer knows nothing of providers.
#[inline(always)]
pub fn body_of(parser: Parser<'_>, text: Text<'_>) -> Option<Response> {
    let options = parser.coercer.options;
    (options.extra != Extra::Tolerate)
        .then(|| Response::of_body(text, &|key| parser.coercer.declares(key.into()), options.limits.size))?
}

/// The value of a reply that is text, which may be the arguments of a call in it.
#[inline]
pub fn text_value<'a>(parser: Parser<'a>, arena: &'a Arena, text: Text<'a>) -> Outcome<Extracted<'a>> {
    if !looks_for_calls(parser, text) {
        return parser.reply(arena, text);
    }
    let mut response = Response::new(parser.coercer.options.limits.size);
    response.add_text(text);
    response.is_text = false;
    if response.is_too_large() || text.is_empty() {
        parser.reply(arena, text)
    } else {
        response.value(parser, arena, true)
    }
}

fn looks_for_calls(parser: Parser<'_>, text: Text<'_>) -> bool {
    parser.coercer.options.extra != Extra::Tolerate
        && parser.prefix.is_empty()
        && may_hold_calls(text)
        && (parser.tool.is_some() || !parser.coercer.openers().is_empty())
}

impl Response {
    /// Its one text or its one call, if it can be trusted and has nothing else.
    pub fn sole_answer(&self, tool: Option<&str>, require_end: bool) -> Option<Answer<'_>> {
        let choice = self
            .first_choice()
            .filter(|_| self.choices.len() == 1 && !self.is_text && self.error(require_end).is_ok())?;
        match &choice.calls[..] {
            [] if choice.breaks.is_empty() => Some(Answer::Reply(choice.text.text())),
            [call]
                if choice.text.bytes().is_empty()
                    && call.is_plain()
                    && tool.is_none_or(|tool| tool == call.name) =>
            {
                Some(Answer::Arguments(call.arguments.text()))
            }
            _ => None,
        }
    }

    /// Puts another `text`, which is within its limit, in place of its sole answer.
    pub fn replace_answer(&mut self, text: Text<'_>) {
        if let Some((_, choice)) = self.choices.first_mut() {
            let buffer = choice.calls.first_mut().map_or(&mut choice.text, |call| &mut call.arguments);
            buffer.truncate(0);
            Arena::expect(buffer.push(text));
        }
    }

    /// The value that all its choices give.
    pub fn value<'a>(
        &self,
        parser: Parser<'a>,
        arena: &'a Arena,
        require_end: bool,
    ) -> Outcome<Extracted<'a>> {
        if let Some(response) = self.unwrapped(&|key| parser.coercer.declares(key.into())) {
            return response.value(parser, arena, require_end);
        }
        self.error(require_end)?;
        let mut values = Values::new();
        for choice in self.choices.values() {
            choice.add_values(parser, arena, &mut values)?;
        }
        let Some((last, others)) = values.split_last() else {
            return parser.reply(arena, "".into());
        };
        if others.iter().any(|other| other.value.canonical() != last.value.canonical()) {
            return Err(ambiguous(
                "The reply gives different values in its messages, calls or choices; give only one",
            ));
        }
        Ok(*last)
    }
}

impl Choice {
    /// The text that holds its answer: that of the last call that may be it, or else its own.
    pub fn answer_text(&self, tool: Option<&str>) -> Text<'_> {
        let calls = if tool.is_some() || self.text.text().content().is_empty() {
            self.calls_of(tool)
        } else {
            Vec::new()
        };
        calls.last().map_or(self.text.text(), |call| call.arguments.text())
    }

    /// The position of the one call whose arguments are the answer, if there is just one.
    pub fn answering_call(&self, tool: Option<&str>) -> Option<usize> {
        let [only] = self.calls_of(tool)[..] else { return None };
        self.calls.iter().position(|call| std::ptr::eq(call, only))
    }

    /// Its calls of `tool`, or all. Only where none has that very name, letter case and separators do not count.
    fn calls_of(&self, tool: Option<&str>) -> Vec<&Call> {
        let calls = || self.calls.iter().filter(|call| call.kind != CallKind::BuiltIn && !call.is_declined());
        let Some(tool) = tool else { return calls().collect() };
        let is_named = |call: &&Call| match call.own_namespace() {
            Some(namespace) => {
                tool.strip_prefix(namespace).and_then(|rest| rest.strip_prefix('.')) == Some(&call.name)
            }
            None => call.name == tool,
        };
        let is_exact = calls().any(|call| is_named(&call));
        calls()
            .filter(|call| {
                is_named(call) || !is_exact && call.own_namespace().is_none() && may_mean(&call.name)(tool)
            })
            .collect()
    }

    /// The same choice with the calls in its text, if it has only such and they are no data of the wanted type.
    fn with_answering_calls<'a>(&self, parser: Parser<'a>, arena: &'a Arena) -> Option<Self> {
        if !self.calls.is_empty() || !looks_for_calls(parser, self.text.text()) {
            return None;
        }
        let is_tool = &|name: &[u8]| parser.is_called(Text::from_utf8(name));
        let settings = Settings { is_tool, reasoning_open: parser.reasoning_open, is_growing: false };
        let found = self.find_calls(arena, arena.copy(self.text.bytes()), settings);
        let is_data = |call: &TextCall<'_>| {
            let is_broken = matches!(call.fault, Some(Fault::Broken(_))) || call.name.is_empty();
            call.is_object && (is_broken || parser.declares_arguments())
        };
        let how = TextCalls { settings, coercer: &|_| Some(parser.coercer), may_run: true };
        (!found.calls.iter().all(is_data)).then(|| self.with_calls(arena, &found, how, true))
    }

    fn add_values<'a>(&self, parser: Parser<'a>, arena: &'a Arena, values: &mut Values<'a>) -> Outcome<()> {
        if let Some(choice) = self.with_answering_calls(parser, arena) {
            return choice.add_values(Parser { reasoning_open: false, ..parser }, arena, values);
        }
        let (calls, known) = (self.calls_of(parser.tool), values.len());
        match parser.tool {
            Some(_) if calls.is_empty() => return parser.check_needs_no_call(),
            None if calls.is_empty() => return self.add_texts_values(parser, arena, values),
            None if !self.text.text().content().is_empty() => {
                match self.add_texts_values(parser, arena, values) {
                    Err(error) if error.kind() == FailureKind::NoValue => {}
                    outcome => outcome?,
                }
            }
            _ => {}
        }
        let (parser, has_answer) = (Parser { reasoning_open: false, ..parser }, values.len() > known);
        let mut read = Vec::new();
        for call in calls {
            let text = arena.text(call.checked(arena)?);
            let arguments = parser.read_arguments(arena, text);
            // Beside an answer, a call with none of the wanted keys is about something else.
            if !has_answer
                || !arguments.as_ref().is_ok_and(|node| !parser.recognises(node) && !parser.is_item(node))
            {
                read.push((text, arguments));
            }
        }
        let items: Option<Vec<_>> = read
            .iter()
            .map(|(_, arguments)| arguments.as_ref().ok().copied().filter(|node| parser.is_item(node)))
            .collect();
        if let Some(items @ [_, _, ..]) = items.as_deref() {
            values.push(parser.value(arena, Node::alloc(arena, Kind::Array(arena.copy(items))))?);
            return Ok(());
        }
        for (text, arguments) in read {
            values.push(answer_in(parser, arena, text, arguments)?);
        }
        Ok(())
    }

    /// Each message is read by itself. What does not fit is a remark, unless no later message has a value.
    fn add_texts_values<'a>(
        &self,
        parser: Parser<'a>,
        arena: &'a Arena,
        values: &mut Values<'a>,
    ) -> Outcome<()> {
        // Reasoning that the provider has set apart has no closing marker left.
        let reasoning_open = parser.reasoning_open && self.reasoning.bytes().is_empty();
        let (whole, known, mut refusal) = (arena.text(self.text.text()), values.len(), None);
        let ends = self.breaks.iter().copied().filter(|&end| end < whole.len()).chain([whole.len()]);
        let mut start = 0;
        for end in ends {
            let parser = Parser { reasoning_open: reasoning_open && start == 0, ..parser };
            let text = if start == 0 {
                parser.completed(arena, whole.slice(0..end))
            } else {
                whole.slice(start..end)
            };
            start = end;
            match parser.extract(arena, text) {
                Ok(found) => {
                    values.push(found);
                    refusal = None;
                }
                Err(error)
                    if error.kind() == FailureKind::NoValue
                        && (values.len() > known || refusal.is_some()) => {}
                Err(error) if matches!(error.kind(), FailureKind::NoValue | FailureKind::Invalid) => {
                    refusal = Some(error);
                }
                Err(error) => return Err(error),
            }
        }
        refusal.map_or(Ok(()), Err)
    }
}

/// The value in the `text` of a call's arguments. A server that does not check them may pass on prose around it.
fn answer_in<'a>(
    parser: Parser<'a>,
    arena: &'a Arena,
    text: Text<'a>,
    arguments: Outcome<&'a Node<'a>>,
) -> Outcome<Extracted<'a>> {
    if !matches!(text.byte_at(0), b'{' | b'[' | b'"') && text != "null".into() {
        return parser.extract(arena, text);
    }
    match arguments {
        Ok(node) => {
            parser.unless_foreign(parser.call(arena, node)?, "The call has none of the schema's keys")
        }
        Err(error) if error.kind() == FailureKind::Syntax => parser.extract(arena, text).map_err(|_| error),
        Err(error) => Err(error),
    }
}
