//! Bedrock's Converse, and the bodies of Titan and Llama that its batches hold.

use super::{Tokens, sums};
use crate::json::FailureKind;
use crate::response::call::Paths;
use crate::response::parts::{Response, Target};
use crate::response::source::Source;
use crate::response::stop::Stop;

const CALL: Paths = ["toolUseId", "name", "input"];
const ERRORS: [&str; 5] = [
    "internalServerException",
    "modelStreamErrorException",
    "serviceUnavailableException",
    "throttlingException",
    "validationException",
];

pub fn stop(reason: &str) -> Option<Stop> {
    Some(match reason {
        "end_turn" | "stop_sequence" | "tool_use" => Stop::Normal,
        "max_tokens" | "model_context_window_exceeded" => Stop::Cut,
        "guardrail_intervened" | "content_filtered" => Stop::Declined,
        _ => return None,
    })
}

/// Titan's, and then Llama's.
fn models_stop(reason: &str) -> Option<Stop> {
    Some(match reason {
        "FINISH" | "FINISHED" | "STOP_CRITERIA_MET" | "stop" => Stop::Normal,
        "LENGTH" | "length" => Stop::Cut,
        "CONTENT_FILTERED" => Stop::Declined,
        _ => return None,
    })
}

pub fn tokens(usage: &impl Source) -> Option<Tokens> {
    let of_titan = || {
        Some([
            sums(usage, [&["inputTextTokenCount"], &[]])?[0],
            usage.items("results").first()?.integer("tokenCount")?.try_into().ok()?,
        ])
    };
    // Nova's own body has other names for the cache.
    let input = ["inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"];
    let of_nova = ["inputTokens", "cacheReadInputTokenCount", "cacheWriteInputTokenCount"];
    let counts =
        [input, of_nova].map(|input| sums(usage, [&input, &["outputTokens"]])).into_iter().max().flatten();
    counts.or_else(of_titan).or_else(|| sums(usage, [&["prompt_token_count"], &["generation_token_count"]]))
}

fn is_for_application(call: &impl Source) -> bool {
    call.str("type") != "server_tool_use"
}

pub fn read(response: &mut Response, source: &impl Source) -> bool {
    if source.str("output.message.role") == "assistant" {
        source.items("output.message.content").iter().for_each(|own| block(response, own));
        response.stop(0, &source.str("stopReason"), stop);
    } else if source.has("generation") && source.has_key("generation_token_count") {
        response.add(0, Target::Text, source, "generation");
        response.stop(0, &source.str("stop_reason"), models_stop);
    } else if source.has("results") && source.has("inputTextTokenCount") {
        for (index, result) in (0..).zip(source.items("results")) {
            response.add(index, Target::Text, &result, "outputText");
            response.stop(index, &result.str("completionReason"), models_stop);
        }
    } else {
        return false;
    }
    true
}

fn block(response: &mut Response, block: &impl Source) {
    response.add(0, Target::Text, block, "text");
    response.add(0, Target::Reasoning, block, "reasoningContent.reasoningText.text");
    block
        .items("citationsContent.content")
        .iter()
        .for_each(|cited| response.add(0, Target::Text, cited, "text"));
    if block.has("toolUse") || block.has("toolResult") {
        response.break_text(0);
    } else if block.has("SDK_UNKNOWN_MEMBER") {
        response.note_unknown("block", &block.str("SDK_UNKNOWN_MEMBER.name"));
    }
    block.get("toolUse").filter(is_for_application).inspect(|call| _ = response.add_call(0, call, CALL));
}

pub fn feed<S: Source>(response: &mut Response, event: &S) -> bool {
    let index = |part: &S| part.integer("contentBlockIndex").unwrap_or(0);
    if let Some(part) = event.get("contentBlockDelta") {
        if part.has("delta.toolUse") {
            response.add_to_block(index(&part), &part, "delta.toolUse.input");
        // Text has no event that starts it.
        } else if response.blocks.get(&index(&part)).is_some_and(|block| block.is_closed) {
            response.refuse_order();
        }
        response.add(0, Target::Text, &part, "delta.text");
        response.add(0, Target::Reasoning, &part, "delta.reasoningContent.text");
    } else if let Some(part) = event.get("contentBlockStart") {
        if part.has("start.toolUse") || part.has("start.toolResult") {
            response.break_text(0);
        }
        match part.at("start.toolUse").filter(is_for_application) {
            Some(call) => _ = response.open_call(index(&part), &call, CALL),
            None => response.open_block(index(&part), Target::Nowhere),
        }
    } else if let Some(part) = event.get("contentBlockStop") {
        if !response.blocks.contains_key(&index(&part)) {
            response.open_block(index(&part), Target::Nowhere);
        }
        response.close_block(index(&part));
    } else if event.has("messageStop") {
        response.end(0);
        response.stop(0, &event.str("messageStop.stopReason"), stop);
    } else if event.has("messageStart") {
        if !response.choices.is_empty() {
            response.refuse_order();
        }
    } else if let Some((name, error)) = ERRORS.iter().find_map(|name| Some((name, event.get(name)?))) {
        response.refuse(FailureKind::ProviderError, name, &error.string("message"));
    } else {
        return false;
    }
    true
}

/// It gives the response, or the line if that has none. The request that it echoes is never read.
pub fn line<S: Source>(response: &mut Response, line: &S) -> Option<S> {
    (line.has("recordId")
        && (line.has("modelOutput") || line.has("modelInput") || line.has("error.errorCode")))
    .then(|| {
        response.note_error(line);
        line.get("modelOutput").unwrap_or_else(|| line.clone())
    })
}
