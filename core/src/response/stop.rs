//! What each provider's stop reasons mean. A new reason is a word in the table.

use super::parts::Response;
use super::source::Source;
use crate::json::FailureKind;

/// A provider's reasons for a normal stop, a cut, a refusal and a pause. Any other is an error of the provider's.
pub type Reasons = [&'static str; 4];

pub const CHAT: Reasons = [
    "stop tool_calls function_call eos eos_token stop_sequence",
    "length model_length",
    "content_filter",
    "",
];
pub const RESPONSES: Reasons = ["completed", "incomplete", "", "in_progress queued"];
pub const ANTHROPIC: Reasons = [
    "end_turn stop_sequence tool_use",
    "max_tokens model_context_window_exceeded server_timeout",
    "refusal",
    "pause_turn compaction",
];
pub const GEMINI: Reasons = [
    "STOP",
    "MAX_TOKENS CONTINUATION",
    "SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII MODEL_ARMOR IMAGE_SAFETY IMAGE_PROHIBITED_CONTENT \
     IMAGE_RECITATION LANGUAGE ESCALATION",
    "",
];
pub const BEDROCK: Reasons = [
    "end_turn stop_sequence tool_use",
    "max_tokens model_context_window_exceeded",
    "guardrail_intervened content_filtered",
    "",
];
pub const OLLAMA: Reasons = ["stop", "length", "", ""];
pub const COHERE: Reasons = ["COMPLETE STOP_SEQUENCE TOOL_CALL", "MAX_TOKENS", "", ""];
/// The words into which frameworks translate those.
pub const NORMALISED: Reasons = ["stop tool_call", "length context_exceeded", "content_filter refusal", ""];
/// A framework may pass on the word of whichever provider it called.
pub const ANY: &[Reasons] = &[CHAT, RESPONSES, ANTHROPIC, GEMINI, BEDROCK, OLLAMA, COHERE, NORMALISED];

/// The column in which `reason` is, and its word. Adding up a framework's chunks repeats the word.
pub fn look_up(reason: &str, providers: &[Reasons]) -> Option<(usize, &'static str)> {
    let is_given = |word: &&str| {
        !reason.is_empty() && reason.as_bytes().chunks(word.len()).all(|chunk| chunk == word.as_bytes())
    };
    (0..4).find_map(|column| {
        Some((column, providers.iter().flat_map(|row| row[column].split_ascii_whitespace()).find(is_given)?))
    })
}

impl Response {
    /// Notes the `reason` for which a choice has stopped, if there is one.
    pub(super) fn stop(&mut self, choice: i64, reason: &str, providers: &[Reasons]) {
        if reason.is_empty() || reason == "FINISH_REASON_UNSPECIFIED" {
            return;
        }
        self.end(choice);
        match look_up(reason, providers) {
            Some((0, _)) => {}
            Some((1, word)) => self.refuse(FailureKind::Truncated, word, ""),
            Some((2, word)) => self.refuse(FailureKind::Declined, word, ""),
            Some((_, word)) => self.refuse(FailureKind::Paused, word, ""),
            None => self.refuse(FailureKind::ProviderError, reason, "that is no normal reason to stop"),
        }
    }

    /// The same by the `status` of the Responses API.
    pub(super) fn stop_by_status(&mut self, holder: &impl Source) {
        let (status, reason) = (holder.str("status"), holder.str("incomplete_details.reason"));
        if status == "incomplete" && !reason.is_empty() {
            self.refuse(
                if reason == "content_filter" { FailureKind::Declined } else { FailureKind::Truncated },
                &reason,
                "",
            );
        }
        self.stop(0, &status, &[RESPONSES]);
    }

    /// Notes the `error` of `holder`, and says whether it has one.
    pub(super) fn note_error(&mut self, holder: &impl Source) -> bool {
        let error = holder
            .get("error")
            .filter(|error| error.as_flag() != Some(false) && error.as_text() != Some("".into()));
        error.map(|error| self.fail(&error, None)).is_some()
    }

    /// Notes an error, which is a message or an object. Its code is the HTTP `status`, if that is known.
    pub(super) fn fail(&mut self, error: &impl Source, status: Option<i64>) {
        let first = |keys: &[&str]| {
            keys.iter().map(|key| error.string(key)).find(|word| !word.is_empty()).unwrap_or_default()
        };
        let word = first(&["code", "errorCode", "type", "status"]);
        let number = status.or(error.integer("code")).or(error.integer("errorCode"));
        let message =
            error.as_text().map_or_else(|| first(&["message", "errorMessage"]), |text| text.to_utf8().into());
        let kind = if word == "content_filter" { FailureKind::Declined } else { FailureKind::ProviderError };
        let names_request = ["code", "type", "status"]
            .iter()
            .any(|key| matches!(&*error.str(key), "invalid_request_error" | "INVALID_ARGUMENT"));
        self.is_requests_fault |= match number.or_else(|| word.parse().ok()) {
            // The last is gRPC's word for an invalid argument.
            Some(code) => matches!(code, 400..=407 | 410..=428 | 430..=499 | 3),
            None => names_request,
        };
        self.refuse(kind, &number.map_or(word, |number| number.to_string()), &message);
    }
}
