//! Google's `generateContent`, from the Gemini API and from Vertex. An event looks like a whole response.

use super::gemini_arguments::add_pieces;
use super::{Tokens, is_response, sums};
use crate::json::FailureKind;
use crate::response::parts::{Response, Target};
use crate::response::source::Source;
use crate::response::stop::Stop;

pub fn stop(reason: &str) -> Option<Stop> {
    Some(match reason {
        "STOP" => Stop::Normal,
        "FINISH_REASON_UNSPECIFIED" => Stop::NotYet,
        "MAX_TOKENS" | "CONTINUATION" => Stop::Cut,
        "SAFETY"
        | "RECITATION"
        | "BLOCKLIST"
        | "PROHIBITED_CONTENT"
        | "SPII"
        | "MODEL_ARMOR"
        | "IMAGE_SAFETY"
        | "IMAGE_PROHIBITED_CONTENT"
        | "IMAGE_RECITATION"
        | "LANGUAGE"
        | "ESCALATION" => Stop::Declined,
        _ => return None,
    })
}

pub fn tokens(usage: &impl Source) -> Option<Tokens> {
    sums(
        usage,
        [&["promptTokenCount", "toolUsePromptTokenCount"], &["candidatesTokenCount", "thoughtsTokenCount"]],
    )
}

pub fn is_own(source: &impl Source) -> bool {
    source
        .items("candidates")
        .first()
        .is_some_and(|first| first.has("content.parts") || first.has("finishReason"))
        || source.has("promptFeedback.blockReason")
}

pub fn note_blocked_prompt(response: &mut Response, holder: &impl Source) {
    let reason = holder.str("promptFeedback.blockReason");
    // As a number, 0 is the reason that is not specified.
    if !reason.is_empty()
        && !reason.ends_with("REASON_UNSPECIFIED")
        && holder.integer("promptFeedback.blockReason") != Some(0)
    {
        response.refuse(FailureKind::Declined, &reason, &holder.string("promptFeedback.blockReasonMessage"));
    }
}

pub fn read(response: &mut Response, source: &impl Source) -> bool {
    is_own(source).then(|| candidates(response, source)).is_some()
}

pub fn feed(response: &mut Response, event: &impl Source) -> bool {
    if !event.has("candidates") && !is_own(event) {
        return event.has("usageMetadata");
    }
    // The SDK runs calls itself if it is asked to, and yields the events of every round.
    let (id, earlier) = (
        event.string("responseId"),
        response.choices.get(&0).filter(|choice| choice.has_ended && !choice.calls.is_empty()),
    );
    let has_text = || {
        event
            .items("candidates")
            .iter()
            .flat_map(|it| it.items("content.parts"))
            .any(|part| !part.str("text").is_empty())
    };
    if earlier.is_some()
        && if id.is_empty() || response.round.is_empty() { has_text() } else { id != response.round }
    {
        response.start_again();
    }
    response.round = id;
    candidates(response, event);
    true
}

fn candidates(response: &mut Response, source: &impl Source) {
    note_blocked_prompt(response, source);
    for (position, candidate) in (0..).zip(source.items("candidates")) {
        let index = if response.is_events { candidate.integer("index").unwrap_or(0) } else { position };
        for part in candidate.items("content.parts") {
            let is_thought = part.flag("thought") == Some(true);
            response.add(index, if is_thought { Target::Reasoning } else { Target::Text }, &part, "text");
            if !part.has("text")
                && ["executableCode", "codeExecutionResult", "toolCall", "toolResponse", "functionCall"]
                    .iter()
                    .any(|key| part.has(key))
            {
                response.break_text(index);
            }
            part.at("functionCall").filter(|_| !is_thought).inspect(|own| call(response, index, own));
        }
        response.stop(index, &candidate.str("finishReason"), stop);
    }
}

/// Reads a call, or on Vertex a part of one.
fn call(response: &mut Response, index: i64, call: &impl Source) {
    let open = response
        .choice(index)
        .and_then(|own| own.calls.len().checked_sub(1).filter(|&last| own.calls[last].is_cut));
    let (goes_on, open) =
        (call.flag("willContinue") == Some(true), open.filter(|_| call.str("name").is_empty()));
    if open.is_none() && call.str("name").is_empty() && !call.has("args") && !call.has("partialArgs") {
        return;
    }
    let Some(at) = open.or_else(|| response.add_call(index, call, ["id", "name", "args"])) else { return };
    if open.is_some() || goes_on || call.has("partialArgs") {
        add_pieces(response, (index, at), &call.items("partialArgs"), goes_on);
    }
}

/// A line of the Gemini API's results or of Vertex's, or an `InlinedResponse`. It gives the response, or the line if that has none.
pub fn line<S: Source>(response: &mut Response, line: &S) -> Option<S> {
    let body = line.get("response");
    // Google leaves out a message that is empty.
    let has_rpc_error =
        || line.integer("error.code").is_some() || line.has("error.code") && line.has("error.message");
    if line.has("processed_time")
        && (line.has("request") || line.has_key("status") && line.has_key("response"))
    {
        line.get("status")
            .filter(|_| !line.str("status").is_empty() || line.has("status.message"))
            .inspect(|error| _ = response.fail(error, None));
    } else if body.as_ref().is_some_and(is_response)
        || (line.has_key("custom_id") || line.has_key("key") || line.has("metadata"))
            && (has_rpc_error() || line.has("response.usageMetadata"))
    {
        response.note_error(line);
    } else {
        return None;
    }
    body.or_else(|| Some(line.clone()))
}
