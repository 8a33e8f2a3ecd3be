//! Anthropic's Messages.

use super::{Tokens, Wants, sums};
use crate::json::FailureKind;
use crate::response::call::Paths;
use crate::response::parts::{CallKind, Response, Target};
use crate::response::source::Source;
use crate::response::stop::Stop;

const CALL: Paths = ["id", "name", "input"];

pub fn stop(reason: &str) -> Option<Stop> {
    Some(match reason {
        "end_turn" | "stop_sequence" | "tool_use" => Stop::Normal,
        "max_tokens" | "model_context_window_exceeded" | "server_timeout" => Stop::Cut,
        "refusal" => Stop::Declined,
        "pause_turn" | "compaction" => Stop::Paused,
        _ => return None,
    })
}

pub fn tokens<S: Source>(usage: &S) -> Option<Tokens> {
    let own = |usage: &S| {
        sums(
            usage,
            [&["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"], &["output_tokens"]],
        )
    };
    // The iterations are the whole, and the fields beside them only a part.
    let iterations = usage.items("iterations");
    iterations
        .iter()
        .filter_map(own)
        .reduce(|sum, more| [0, 1].map(|side| sum[side].saturating_add(more[side])))
        .or_else(|| own(usage))
}

pub fn read(response: &mut Response, source: &impl Source) -> bool {
    let is_own = source.str("type") == "message"
        && source.str("role") == "assistant"
        && source.get("content").is_some_and(|list| list.as_list().is_some());
    if is_own {
        content(response, source);
        end(response, source);
    }
    is_own
}

fn content(response: &mut Response, message: &impl Source) {
    response.content(0, message);
    for block in message.items("content") {
        match &*block.str("type") {
            "tool_use" => {
                _ = response.add_call(0, &block, CALL).inspect(|&at| note_toolset(response, at, &block));
            }
            "fallback" => response.decline_calls(),
            _ => {}
        }
    }
    for block in
        message.items("incomplete_content").iter().filter(|block| block.str("type") == "incomplete_tool_use")
    {
        if let Some(at) = response.add_call(0, block, ["tool_use_id", "name", "partial_json"]) {
            note_toolset(response, at, block);
            response.with_call(0, at, |call| call.is_cut = true);
        }
    }
}

/// The request has no schemas for a toolset's tools.
fn note_toolset(response: &mut Response, at: usize, block: &impl Source) {
    if block.has("toolset_name") {
        response.with_call(0, at, |call| {
            (call.kind, call.namespace) = (CallKind::BuiltIn, block.string("toolset_name"));
        });
    }
}

fn end(response: &mut Response, holder: &impl Source) {
    let reason = holder.str("stop_reason");
    response.stop(0, &reason, stop);
    if reason == "refusal" {
        response.add(0, Target::Refusal, holder, "stop_details.explanation");
    }
}

pub fn feed(response: &mut Response, own_type: &str, event: &impl Source) -> bool {
    let index = event.integer("index").unwrap_or(0);
    match own_type {
        "message_start" if !response.choices.is_empty() => response.refuse_order(),
        "message_start" => {
            response.choice(0);
            // A response to a program's call comes whole, here.
            event.get("message").inspect(|message| content(response, message));
            response.early_reason = event.str("message.stop_reason");
        }
        "content_block_start" => {
            _ = event.get("content_block").inspect(|block| begin(response, index, block));
        }
        "content_block_delta" => match &*event.str("delta.type") {
            "text_delta" => response.add_to_block(index, event, "delta.text"),
            "thinking_delta" => response.add_to_block(index, event, "delta.thinking"),
            "input_json_delta" => response.add_to_block(index, event, "delta.partial_json"),
            _ => {}
        },
        "content_block_stop" if event.flag("incomplete") == Some(true) => response.abandon_block(index),
        "content_block_stop" => _ = response.close_block(index),
        "message_delta" => _ = event.get("delta").inspect(|delta| end(response, delta)),
        // Without a reason it is no end: the one that should have come before it may have been a cut.
        "message_stop" if response.choices.get(&0).is_some_and(|choice| !choice.has_ended) => {
            response.stop(0, &{ response.early_reason }, stop);
        }
        "message_stop" | "ping" => {}
        _ => return false,
    }
    true
}

fn begin(response: &mut Response, index: i64, block: &impl Source) {
    match &*block.str("type") {
        "tool_use" => {
            _ = response
                .open_call_with_input(index, block, CALL)
                .inspect(|&at| note_toolset(response, at, block));
        }
        key @ ("text" | "thinking") => {
            response.open_block(index, if key == "text" { Target::Text } else { Target::Reasoning });
            response.add_to_block(index, block, key);
        }
        "fallback" => {
            response.remove_abandoned_block(index);
            response.decline_calls();
            response.open_block(index, Target::Nowhere);
        }
        other => {
            response.pass_block(0, other);
            response.open_block(index, Target::Nowhere);
        }
    }
}

/// It gives the response, or the line if that has none.
pub fn line<S: Source>(response: &mut Response, line: &S, wants: Wants<'_>) -> Option<S> {
    let result = line.get("result").filter(|_| line.has_key("custom_id"))?;
    match (&*result.str("type"), result.at("error.error").or_else(|| result.get("error"))) {
        ("succeeded", None) => {}
        ("succeeded" | "errored" | "canceled" | "expired", Some(error)) => _ = response.fail(&error, None),
        (own_type @ ("errored" | "canceled" | "expired"), _) => {
            response.refuse(FailureKind::ProviderError, own_type, "");
        }
        (own_type, _) if own_type.is_empty() || wants("result") => return None,
        (own_type, _) => {
            response.refuse(FailureKind::ProviderError, own_type, "that is no known type of result");
            response.is_hopeless = true;
        }
    }
    result.get("message").or_else(|| Some(line.clone()))
}
