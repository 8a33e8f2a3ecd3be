//! Whether a response can be trusted, and which of its calls.

use smallvec::SmallVec;

use super::call::without_empty_objects;
use super::parts::{Call, CallKind, Choice, Objection, Response};
use crate::json::{FailureKind, Limits, Problem};
use crate::schema::CoercionError;
use crate::text::Text;
use crate::text::message::{excerpt, name};
use crate::value::{self, Arena};

pub(super) type Outcome<T> = Result<T, Box<CoercionError>>;

/// A call, and the JSON text of its arguments or the reason why it must not run.
pub type CheckedCall<'a> = (&'a Call, Outcome<Text<'a>>);

impl Objection {
    #[allow(clippy::unnecessary_box_returns)] // It is the error of results that should stay small.
    fn error(&self) -> Box<CoercionError> {
        let what = match self.kind {
            FailureKind::Truncated => "The reply is cut off",
            FailureKind::Declined => "The model or a filter would not answer",
            FailureKind::Paused => "The provider has not finished the response",
            FailureKind::TooLarge => "The reply is too large",
            _ => "The request failed",
        };
        let code = if self.code.is_empty() { String::new() } else { format!(" ({})", name(&*self.code)) };
        let colon = if self.detail.is_empty() { "" } else { ": " };
        let message = format!("{what}{code}{colon}{}", excerpt(&*self.detail, 1000));
        CoercionError::plain(self.kind, message, (!self.code.is_empty()).then(|| self.code.clone()))
    }
}

impl Response {
    /// The reason not to trust it, if there is one. With `require_end`, events that stop before their end are one.
    pub fn error(&self, require_end: bool) -> Outcome<()> {
        let has_ended = !self.choices.is_empty() && self.choices.values().all(|choice| choice.has_ended);
        match &self.objection {
            Some(objection) => Err(objection.error()),
            None if self.is_events && !self.has_known_event && (self.unknown.is_some() || !require_end) => {
                Err(self.nothing_known())
            }
            None if self.unknown.is_some()
                && (has_ended || !self.is_events)
                && self.choices.values().all(Choice::is_empty) =>
            {
                Err(self.nothing_known())
            }
            None if require_end && self.is_events && !has_ended => {
                let detail = "the stream stopped before its end".into();
                Err(Objection { kind: FailureKind::Truncated, code: String::new(), detail }.error())
            }
            None => Ok(()),
        }
    }

    #[allow(clippy::unnecessary_box_returns)] // It is the error of results that should stay small.
    fn nothing_known(&self) -> Box<CoercionError> {
        let detail = self.unknown.as_ref().map_or("no event came".into(), |unknown| {
            format!("all that came is not known, starting with one {unknown}")
        });
        Objection { kind: FailureKind::ProviderError, code: String::new(), detail }.error()
    }

    /// Whether the provider has said that the model stopped by itself.
    pub fn has_stopped_normally(&self) -> bool {
        self.objection.is_none() && self.first_choice().is_some_and(|choice| choice.has_ended)
    }

    /// Makes it a stream of events, even if none ever comes, unless text has come.
    pub fn expect_events(&mut self) {
        self.is_events |= !self.is_text;
    }

    /// Its first choice with each of its calls, unless the whole response must be refused.
    pub fn calls<'a>(
        &'a self,
        arena: &'a Arena,
        require_end: bool,
    ) -> Outcome<(Option<&'a Choice>, Vec<CheckedCall<'a>>)> {
        let first = self.first_choice();
        let mut checked: Vec<_> =
            first.iter().flat_map(|choice| &choice.calls).map(|call| (call, call.checked(arena))).collect();
        match (self.error(require_end), checked.last_mut()) {
            // Even arguments that parse may be only a part of what was meant.
            (Err(error), Some((_, last))) if error.kind() == FailureKind::Truncated => *last = Err(error),
            (error, _) => error?,
        }
        // The pieces of several calls may alternate. Some servers send `{}` before the real arguments.
        let is_cut = self.error(require_end).is_err();
        let is_broken = first.is_some_and(|choice| self.is_events && !choice.has_ended);
        for (call, arguments) in
            checked.iter_mut().filter(|(call, _)| is_cut && !call.has_own_end && call.fault.is_none())
        {
            let text = call.arguments.text().content();
            let is_whole = call.kind != CallKind::Custom
                && Problem::of(text, Limits::NONE).is_none()
                && !(is_broken && text == "{}".into());
            if let Some(error) = self.error(require_end).err().filter(|_| !is_whole) {
                *arguments = Err(error);
            }
        }
        let written =
            |choice: &'a Choice| choice.calls.iter().map(|call| (&call.name, call.arguments.bytes()));
        if first.is_some_and(|first| self.choices.values().any(|other| !written(other).eq(written(first)))) {
            if checked.is_empty() {
                return Err(ambiguous("Only some of the response's choices make calls"));
            }
            for (_, arguments) in checked.iter_mut().filter(|(_, arguments)| arguments.is_ok()) {
                *arguments = Err(ambiguous("The response's choices make different calls"));
            }
        }
        Ok((first, checked))
    }

    /// The choice with the lowest index.
    pub fn first_choice(&self) -> Option<&Choice> {
        self.choices.iter().min_by_key(|&(index, _)| index).map(|(_, choice)| choice)
    }
}

#[allow(clippy::unnecessary_box_returns)] // It is the error of results that should stay small.
pub(super) fn ambiguous(message: &str) -> Box<CoercionError> {
    CoercionError::plain(FailureKind::Ambiguous, message.into(), None)
}

impl Choice {
    fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.text.text().content().is_empty()
    }
}

impl Call {
    /// The text of its arguments, without what a server has repeated.
    pub(super) fn checked<'a>(&'a self, arena: &'a Arena) -> Outcome<Text<'a>> {
        if let Some((kind, reason)) = self.fault.as_ref().filter(|_| self.kind == CallKind::InText) {
            return Err(CoercionError::plain(*kind, reason.clone(), None));
        } else if let Some((kind, reason)) = &self.fault {
            return Err(Box::new(CoercionError::single(*kind, Vec::new(), reason.clone())));
        } else if self.is_cut {
            return Err(CoercionError::plain(FailureKind::Truncated, "The call is cut off".into(), None));
        } else if self.kind == CallKind::Custom {
            return Ok(self.arguments.text());
        }
        let text = self.joined_pieces().map_or(self.arguments.bytes(), |joined| arena.copy(&joined));
        let parts: SmallVec<[_; 2]> = without_empty_objects(text).into_iter().map(Text::from_utf8).collect();
        let canonical = |part| {
            value::parse(arena, part, Limits::DEFAULT)
                .ok()
                .filter(|node| !node.has_key_twice())
                .map(value::Node::canonical)
        };
        let &[first, .., last] = &parts[..] else { return Ok(parts.first().copied().unwrap_or("{}".into())) };
        let wanted = canonical(first);
        match parts[1..].iter().map(|&part| canonical(part)).find(|other| *other != wanted || other.is_none())
        {
            None => Ok(first),
            // Reading the last one will say that it is cut off.
            Some(None)
                if Problem::of(last, Limits::DEFAULT)
                    .is_some_and(|problem| FailureKind::from(&problem) == FailureKind::Truncated) =>
            {
                Ok(last)
            }
            Some(_) => Err(ambiguous("The call has its arguments twice, with different values")),
        }
    }
}
