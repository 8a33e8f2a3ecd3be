//! Why a response has stopped, and the errors that come in its place.

use super::json_source::JsonText;
use super::parts::Response;
use super::source::Source;
use crate::json::FailureKind;

/// What a provider's reason to stop means. One that has no meaning here is the provider's error.
#[derive(Clone, Copy)]
pub enum Stop {
    /// It stands for no reason.
    NotYet,
    Normal,
    Cut,
    Declined,
    Paused,
}

/// The words for an error that the same request would meet again: those for HTTP's 4xx, but for a timeout and a rate limit.
const REQUESTS_FAULTS: [&str; 9] = [
    "invalid_request_error",
    "authentication_error",
    "billing_error",
    "permission_error",
    "not_found_error",
    "request_too_large",
    "INVALID_ARGUMENT",
    "NOT_FOUND",
    "PERMISSION_DENIED",
];

impl Response {
    /// Notes the `reason` for which a choice has stopped, if there is one.
    #[inline(always)]
    pub(super) fn stop(&mut self, choice: i64, reason: &str, meaning: fn(&str) -> Option<Stop>) {
        match if reason.is_empty() { Some(Stop::NotYet) } else { meaning(reason) } {
            Some(Stop::NotYet) => return,
            Some(Stop::Normal) => {}
            Some(Stop::Cut) => self.refuse(FailureKind::Truncated, reason, ""),
            Some(Stop::Declined) => self.refuse(FailureKind::Declined, reason, ""),
            Some(Stop::Paused) => self.refuse(FailureKind::Paused, reason, ""),
            None => self.refuse(FailureKind::ProviderError, reason, "that is no normal reason to stop"),
        }
        self.end(choice);
    }

    /// Reads `source` if it is an error's body. It may as well be the caller's own value, if its type `wants` an `error`.
    pub(super) fn read_error(&mut self, source: &impl Source, wants: &dyn Fn(&str) -> bool) -> bool {
        let Some(error) = source.get("error") else { return false };
        let is_marked = source.str("type") == "error" && (error.has("message") || error.has("type"));
        let is_alone = error.has("message") && source.has_only("error") && !self.is_from_text;
        let error = error.get("error").unwrap_or(error);
        let is_likely = || {
            error.has("message")
                && ["code", "type", "status"].iter().any(|key| error.has(key))
                && !wants("error")
        };
        (is_marked || is_alone || is_likely()) && self.note_error(source)
    }

    /// Notes the `error` of `holder`, and says whether it has one.
    pub(super) fn note_error(&mut self, holder: &impl Source) -> bool {
        let error = holder
            .get("error")
            .filter(|error| error.as_flag() != Some(false) && error.as_text() != Some("".into()));
        error.is_some_and(|error| self.fail(&error, None))
    }

    /// Notes an error, which is a message or an object, and gives `true`. Its code is the HTTP `status`, if that is known.
    #[cold]
    pub(super) fn fail(&mut self, error: &impl Source, status: Option<i64>) -> bool {
        // Vertex has the error's JSON after a few words.
        let json = error.as_text().and_then(|text| {
            Some(text.slice((0..text.len().min(100)).find(|&at| text.byte_at(at) == b'{')?..text.len()))
        });
        let inner = json.and_then(|json| {
            JsonText::lend(json, |root| root.has("error").then(|| self.note_fields(&root, status))).flatten()
        });
        inner.unwrap_or_else(|| self.note_fields(error, status));
        true
    }

    fn note_fields<S: Source>(&mut self, outer: &S, status: Option<i64>) {
        let inner = |error: &S| error.get("error").filter(|inner| inner.has("message") || inner.has("error"));
        let error =
            std::iter::successors(Some(outer.clone()), inner).take(4).last().unwrap_or_else(|| outer.clone());
        let first = |keys: &[&str]| {
            keys.iter().map(|key| error.string(key)).find(|word| !word.is_empty()).unwrap_or_default()
        };
        let word = first(&["code", "errorCode", "type", "status"]);
        let number = status.or(error.integer("code")).or(error.integer("errorCode"));
        let message = error
            .as_text()
            .map_or_else(|| first(&["message", "errorMessage", "error"]), |text| text.to_utf8().into());
        let kind = if word == "content_filter" { FailureKind::Declined } else { FailureKind::ProviderError };
        self.is_hopeless |= match number.or_else(|| word.parse().ok()) {
            // The last is gRPC's word for an invalid argument.
            Some(code) => matches!(code, 400..=407 | 410..=428 | 430..=499 | 3),
            None => ["code", "type", "status"].iter().any(|key| REQUESTS_FAULTS.contains(&&*error.str(key))),
        };
        self.refuse(kind, &number.map_or(word, |number| number.to_string()), &message);
    }
}
