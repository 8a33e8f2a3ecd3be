//! Text that is no reply, but the HTTP body of a response. What a response holds is never read so.

use std::sync::LazyLock;

use aho_corasick::packed::Searcher;

use super::json_source::JsonText;
use super::parts::Response;
use super::providers::Wants;
use crate::json::FailureKind;
use crate::text::{Text, Unit};
use crate::with_units;

/// Every response has one of these. Without vector instructions, they are not looked for.
static MARKS: LazyLock<Option<Searcher>> = LazyLock::new(|| {
    let marks = [
        r#""role""#,
        r#""object""#,
        r#""candidates""#,
        r#""error""#,
        r#""done""#,
        r#"Reason""#,
        r#""custom_id""#,
        r#""steps""#,
    ];
    Searcher::new(marks)
});

impl Response {
    /// The response that all of `text` is. Raw events give one that is refused.
    #[inline(always)]
    pub fn of_body(text: Text<'_>, wants: Wants<'_>, max_size: usize) -> Option<Self> {
        let text = text.content();
        let is_events = text.starts_with(b"data:") || text.starts_with(b"event:") || text.starts_with(b": ");
        (is_events || text.byte_at(0) == b'{' && !starts_as_value(text, wants))
            .then(|| Self::read_text(text, is_events, wants, max_size))?
    }

    #[inline(never)]
    fn read_text(text: Text<'_>, is_events: bool, wants: Wants<'_>, max_size: usize) -> Option<Self> {
        let lacks_marks = |bytes: &[u8]| MARKS.as_ref().is_some_and(|marks| marks.find(bytes).is_none());
        if !is_events
            && text.narrow_bytes().map_or_else(|| lacks_marks(text.to_utf8().as_bytes()), lacks_marks)
        {
            return None;
        }
        let mut response = Self { is_from_text: true, ..Self::new(max_size) };
        if let Some(is_read) = JsonText::lend(text, |root| response.read(&root, wants).is_some()) {
            return is_read.then_some(response);
        }
        let (utf8, mut probe) = (text.to_utf8(), Self::new(max_size));
        let lines = utf8.lines().map(|line| line.strip_prefix("data:").unwrap_or(line).trim_start());
        for event in lines.filter(|line| line.starts_with('{')).take(5) {
            if JsonText::lend(event.into(), |root| probe.feed(&root)).is_none() {
                break;
            }
        }
        (probe.has_known_event && (is_events || !probe.choices.is_empty() || probe.objection.is_none())).then(
            || {
                response.refuse(
                    FailureKind::ProviderError,
                    "raw_events",
                    "this is the text of a stream; decode each event, and feed it to stream()",
                );
                response
            },
        )
    }

    /// The same, if it is only text that the caller gave.
    pub fn unwrapped(&self, wants: Wants<'_>) -> Option<Self> {
        let text = self
            .first_choice()
            .filter(|_| self.is_text && !self.is_events && self.objection.is_none())?
            .text
            .text();
        Self::of_body(text, wants, self.max_size)
    }
}

/// Whether the first key of an object is one that the caller wants, and no response has.
fn starts_as_value(text: Text<'_>, wants: Wants<'_>) -> bool {
    let key = with_units!(text, |units| {
        let quote = |from: usize| (from..units.len().min(80)).find(|&at| units[at].byte() == b'"');
        quote(1).and_then(|start| Some(start + 1..quote(start + 1)?))
    });
    key.map(|span| text.slice(span).to_utf8()).is_some_and(|key| !is_common(&key) && wants(&key))
}

/// Whether a caller's own type may share `key` with the start of a response.
fn is_common(key: &str) -> bool {
    matches!(
        key,
        "id" | "object"
            | "model"
            | "type"
            | "role"
            | "content"
            | "created"
            | "created_at"
            | "choices"
            | "candidates"
            | "usage"
            | "status"
            | "output"
            | "message"
            | "error"
            | "response"
            | "metadata"
            | "provider"
            | "key"
            | "custom_id"
    )
}
