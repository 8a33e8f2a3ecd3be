//! The messages of `LangChain` and Pydantic AI, which have been through a framework's own parsing.

use foldhash::HashSet;

use super::{any_stop, gemini, openai_responses};
use crate::json::{FailureKind, Limits, Problem};
use crate::response::call::Paths;
use crate::response::parts::{Api, Response, Target};
use crate::response::source::Source;
use crate::response::stop::Stop;

const LANGCHAIN_CALL: Paths = ["id", "name", "args"];

/// Whether the string at `path` is JSON that stops before its end.
fn is_cut_off(holder: &impl Source, path: &str) -> bool {
    let problem = holder.at(path).and_then(|text| Problem::of(text.as_text()?, Limits::NONE));
    problem.is_some_and(|problem| FailureKind::from(&problem) == FailureKind::Truncated)
}

/// The words into which frameworks translate a provider's.
pub fn stop(reason: &str) -> Option<Stop> {
    Some(match reason {
        "stop" | "tool_call" => Stop::Normal,
        "length" | "context_exceeded" => Stop::Cut,
        "content_filter" | "refusal" => Stop::Declined,
        _ => return None,
    })
}

/// The known reason that `given` is. Adding up chunks repeats it.
fn once(given: &str) -> Option<&str> {
    let repeats = |word: &&str| given.as_bytes().chunks(word.len()).all(|chunk| chunk == word.as_bytes());
    (1..=given.len())
        .filter_map(|len| given.get(..len))
        .find(|word| repeats(word) && any_stop(word).is_some())
}

/// Reads a framework's message, or a chunk of one, and says whether `source` is one.
pub fn read(response: &mut Response, source: &impl Source) -> bool {
    let is_langchain = matches!(&*source.str("type"), "ai" | "AIMessageChunk") && source.has("content");
    if let Some(metadata) = source.get("response_metadata").filter(|_| is_langchain) {
        response.api = Api::LangChain;
        response.add(0, Target::Reasoning, source, "additional_kwargs.reasoning_content");
        response.content(0, source);
        response.add(0, Target::Refusal, source, "additional_kwargs.refusal");
        langchain_calls(response, source, &metadata);
        decline_before_fallback(response, source);
        gemini::note_blocked_prompt(response, &metadata);
    } else if source.str("kind") == "response" && source.has("parts") && source.has("timestamp") {
        response.api = Api::PydanticAi;
        pydantic_ai(response, source);
    } else {
        return false;
    }
    true
}

/// `LangChain` completes arguments that are cut off, so their text is read wherever it is kept.
fn langchain_calls(response: &mut Response, source: &impl Source, metadata: &impl Source) {
    let pieces = source.items("tool_call_chunks");
    if !pieces.is_empty() {
        for piece in &pieces {
            if response.is_events {
                response.add_call_piece(0, piece, LANGCHAIN_CALL);
            } else {
                response.add_call(0, piece, LANGCHAIN_CALL);
            }
        }
        return langchain_stop(response, metadata);
    }
    let copies = [source.items("content"), source.items("additional_kwargs.tool_calls")];
    let is_cut = |copy: &&_| {
        ["partial_json", "input", "arguments", "function.arguments"]
            .iter()
            .any(|path| is_cut_off(*copy, path))
    };
    let cut: HashSet<_> = copies
        .iter()
        .flatten()
        .filter(is_cut)
        .flat_map(|copy| [copy.whole_string("id"), copy.whole_string("call_id")])
        .collect();
    let (parsed, invalid) = (source.items("tool_calls"), source.items("invalid_tool_calls"));
    for call in &parsed {
        if let Some(at) = response.add_call(0, call, LANGCHAIN_CALL) {
            response.with_call(0, at, |call| call.is_cut = !call.id.is_empty() && cut.contains(&call.id));
        }
    }
    for call in &invalid {
        response.add_call(0, call, LANGCHAIN_CALL);
    }
    langchain_stop(response, metadata);
    // The two lists do not say which call came last.
    if response.objection.is_some()
        && !invalid.iter().any(|call| is_cut_off(call, "args"))
        && !invalid.is_empty()
    {
        response.with_call(0, parsed.len().wrapping_sub(1), |call| call.is_cut = true);
    }
}

/// Anthropic's `fallback` block stays in the content, and the calls on both sides of it in one list.
fn decline_before_fallback(response: &mut Response, source: &impl Source) {
    let blocks = source.items("content");
    if let Some(last) = blocks
        .iter()
        .rposition(|block| block.str("type") == "fallback" || block.str("value.type") == "fallback")
    {
        let later: HashSet<_> =
            blocks[last..].iter().map(|block| block.whole_string("id")).filter(|id| !id.is_empty()).collect();
        response.decline_calls_but(|call| later.contains(&call.id));
    }
}

fn langchain_stop(response: &mut Response, metadata: &impl Source) {
    let keys = ["status", "finish_reason", "stop_reason", "stopReason", "done_reason"];
    let own = keys.into_iter().map(|key| metadata.str(key)).find(|word| !word.is_empty()).unwrap_or_default();
    let normalised = metadata.str("normalized_finish_reason");
    if own == "incomplete" && metadata.has("status") {
        openai_responses::stop_by_status(response, metadata);
    } else if normalised.is_empty() || once(&own).is_some() {
        response.stop(0, once(&own).unwrap_or(&own), any_stop);
    }
    // `other` says nothing against a word of the provider's that is known.
    if normalised != "other" || once(&own).is_none() {
        response.stop(0, once(&normalised).unwrap_or(&normalised), any_stop);
    }
    note_state(response, &metadata.str("finish_state"));
}

fn pydantic_ai(response: &mut Response, source: &impl Source) {
    for part in source.items("parts") {
        response.pass_block(0, &part.str("part_kind"));
        match &*part.str("part_kind") {
            "text" if part.get("provider_details").is_none_or(|details| details.is_answer()) => {
                response.add(0, Target::Text, &part, "content");
            }
            "text" | "thinking" => response.add(0, Target::Reasoning, &part, "content"),
            "tool-call" => _ = response.add_call(0, &part, ["tool_call_id", "tool_name", "args"]),
            _ => {}
        }
    }
    response.stop(0, &source.str("finish_reason"), stop);
    note_state(response, &source.str("state"));
}

/// Notes what a framework says of a response that has not come to its end.
fn note_state(response: &mut Response, state: &str) {
    match state {
        "incomplete" | "interrupted" => response.refuse(FailureKind::Truncated, state, ""),
        "suspended" => response.refuse(FailureKind::Paused, state, ""),
        _ => {}
    }
}
