//! Makes calls like any other of those that a model has written in its text.

use super::parts::{Call, CallKind, Choice, Response};
use crate::calls::{self, Arguments, Fault, Found, Settings, TextCall, Typing};
use crate::json::writer::{Escape, Style, Writer, write_string_body};
use crate::json::{FailureKind, Locator};
use crate::schema::{Coercer, literal};
use crate::text::Text;
use crate::text::buffer::TextBuffer;
use crate::value::Arena;

/// What becomes of such calls.
#[derive(Clone, Copy)]
pub struct TextCalls<'t, 'a> {
    #[allow(missing_docs)]
    pub settings: Settings<'t>,
    /// The schema that types the raw values for the tool of this name.
    pub coercer: &'t dyn Fn(&str) -> Option<Coercer<'a>>,
    /// Otherwise they are only listed, with an error, and the text stays as it is.
    pub may_run: bool,
}

impl Response {
    /// The same response with the calls in its text, unless that changes nothing or it has calls in its own fields.
    pub fn with_text_calls<'a>(&'a self, arena: &'a Arena, how: TextCalls<'_, 'a>) -> Option<Self> {
        if self.choices.values().any(|choice| !choice.calls.is_empty()) {
            return None;
        }
        let (objection, unknown) = (self.objection.clone(), self.unknown.clone());
        let Self { api, is_events, has_known_event, .. } = *self;
        let mut response =
            Self { api, objection, is_events, has_known_event, unknown, ..Self::new(self.max_size) };
        let mut is_changed = false;
        for (&index, choice) in &self.choices {
            let mut found = choice.find_calls(arena, choice.text.bytes(), how.settings);
            let is_open = how.settings.reasoning_open && choice.reasoning.bytes().is_empty();
            if found.unclosed.is_some_and(|own| own.holds_call || own.leads && (how.may_run || is_open))
                && found.calls.is_empty()
            {
                response.refuse(FailureKind::Truncated, "", "its reasoning does not end");
                is_changed = true;
            }
            found.calls.retain(|call| how.may_run || call.is_marked && (how.settings.is_tool)(call.name));
            let loses_markup = is_open && found.calls.is_empty()
                || how.may_run && (found.has_markup || !found.calls.is_empty());
            is_changed |= loses_markup || !found.calls.is_empty();
            if (is_changed || self.choices.len() > 1) && response.has_room(0, found.calls.len()) {
                response.choices.insert(index, choice.with_calls(arena, &found, how, loses_markup));
            }
        }
        is_changed.then_some(response)
    }
}

impl Choice {
    /// The parts of its `text`.
    pub(super) fn find_calls<'a>(
        &self,
        arena: &'a Arena,
        text: &'a [u8],
        settings: Settings<'_>,
    ) -> Found<'a> {
        // Reasoning that the provider has set apart has no closing marker left.
        calls::find(
            arena,
            text,
            Settings {
                reasoning_open: settings.reasoning_open && self.reasoning.bytes().is_empty(),
                ..settings
            },
        )
    }

    pub(super) fn with_calls<'a>(
        &self,
        arena: &'a Arena,
        found: &Found<'a>,
        how: TextCalls<'_, 'a>,
        loses_markup: bool,
    ) -> Self {
        let (own, locator) = ([self.text.bytes()], &mut Locator::new(self.text.text()));
        let (text, reasoning) =
            if loses_markup { (&found.text[..], &found.reasoning[..]) } else { (&own[..], &[][..]) };
        Self {
            text: joined(text.iter().copied()),
            reasoning: joined([self.reasoning.bytes()].iter().chain(reasoning).copied()),
            calls: found.calls.iter().map(|call| as_call(arena, call, locator, how)).collect(),
            has_ended: self.has_ended,
            ..Self::new()
        }
    }
}

fn joined<'p>(pieces: impl Iterator<Item = &'p [u8]>) -> TextBuffer {
    let mut text = TextBuffer::utf8();
    for piece in pieces.filter(|piece| !piece.is_empty()) {
        let separator = if text.bytes().is_empty() { "" } else { "\n" };
        Arena::expect(text.push_ascii(separator).and_then(|()| text.push(Text::from_utf8(piece))));
    }
    text
}

fn as_call<'a>(
    arena: &'a Arena,
    written: &TextCall<'a>,
    locator: &mut Locator<'_>,
    how: TextCalls<'_, 'a>,
) -> Call {
    let [id, name] = [written.id, written.name].map(|bytes| Text::from_utf8(bytes).to_utf8().into_owned());
    let mut call = Call { kind: CallKind::InText, has_own_end: true, ..Call::new(id, name) };
    Arena::expect(match &written.arguments {
        None => Ok(()),
        Some(Arguments::Json(json)) => call.arguments.push(Text::from_utf8(json)),
        Some(Arguments::Raw(members)) => {
            let (coercer, mut writer) =
                ((how.coercer)(&call.name), Writer::new(&mut call.arguments, Style::FILE));
            writer.open(true).and_then(|()| {
                for &(key, raw, typing) in members {
                    let (key, raw) = (Text::from_utf8(key), Text::from_utf8(raw));
                    let value = match typing {
                        Typing::BySchema => coercer.and_then(|coercer| coercer.raw_value(arena, key, raw)),
                        Typing::Json => literal(arena, raw),
                        Typing::Text => None,
                        Typing::Unfinished => {
                            writer.key(key)?;
                            let out = writer.value()?;
                            return out
                                .push_ascii("\"")
                                .and_then(|()| write_string_body(out, raw, Escape::Surrogates));
                        }
                    };
                    writer.key(key)?;
                    match value {
                        Some(value) => value.write(&mut writer)?,
                        None => writer.string(raw)?,
                    }
                }
                writer.close(true)
            })
        }
    });
    let broken = |kind, why: &dyn std::fmt::Display| Some((kind, format!("The call cannot be read: {why}")));
    call.is_cut = written.fault == Some(Fault::Cut);
    call.fault = match written.fault {
        _ if !how.may_run => Some((
            FailureKind::Syntax,
            "This call was written as text in the reply, and was not run. To run it, make it as a real tool call".into(),
        )),
        None | Some(Fault::Cut | Fault::NoCall) => None,
        Some(Fault::Broken(why)) => broken(FailureKind::Syntax, &why),
        Some(Fault::Ambiguous(why)) => broken(FailureKind::Ambiguous, &why),
        Some(Fault::Value(error)) => broken(error.kind.into(), &locator.problem(error)),
    };
    call
}
