//! Cohere's Chat, version 2.

use super::openai_chat::{self, FUNCTION};
use super::{Tokens, sums};
use crate::response::parts::{Response, Target};
use crate::response::source::Source;
use crate::response::stop::Stop;

pub fn stop(reason: &str) -> Option<Stop> {
    Some(match reason {
        "COMPLETE" | "STOP_SEQUENCE" | "TOOL_CALL" => Stop::Normal,
        "MAX_TOKENS" => Stop::Cut,
        _ => return None,
    })
}

pub fn tokens(usage: &impl Source) -> Option<Tokens> {
    sums(usage, [&["tokens.input_tokens"], &["tokens.output_tokens"]])
}

pub fn read(response: &mut Response, source: &impl Source) -> bool {
    let is_own = source.has("finish_reason")
        && source.str("message.role") == "assistant"
        && !openai_chat::is_choice(source);
    if is_own {
        source.get("message").inspect(|message| openai_chat::message(response, 0, message));
        response.stop(0, &source.str("finish_reason"), stop);
    }
    is_own
}

pub fn feed(response: &mut Response, own_type: &str, event: &impl Source) -> bool {
    // Only its calls are blocks here, since its texts are numbered apart from them.
    let index = event.integer("index").unwrap_or(0);
    match own_type {
        "message-start" if !response.choices.is_empty() => response.refuse_order(),
        "message-start" => _ = response.choice(0),
        "content-start" | "content-delta" => {
            response.add(0, Target::Text, event, "delta.message.content.text");
            response.add(0, Target::Reasoning, event, "delta.message.content.thinking");
        }
        "tool-plan-delta" => response.add(0, Target::Reasoning, event, "delta.message.tool_plan"),
        "tool-call-start" => {
            _ = event
                .at("delta.message.tool_calls")
                .inspect(|call| _ = response.open_call_with_input(index, call, FUNCTION));
        }
        "tool-call-delta" => {
            response.add_to_block(index, event, "delta.message.tool_calls.function.arguments");
        }
        "tool-call-end" => _ = response.close_block(index),
        "message-end" => {
            event.get("delta").inspect(|delta| _ = response.note_error(delta));
            response.stop(0, &event.str("delta.finish_reason"), stop);
        }
        _ => return false,
    }
    true
}
