//! Google's Interactions.

use super::{Tokens, sums};
use crate::response::call::Paths;
use crate::response::parts::{Response, Target};
use crate::response::source::Source;
use crate::response::stop::Stop;

const CALL: Paths = ["id", "name", "arguments"];

fn stop(status: &str) -> Option<Stop> {
    Some(match status {
        "completed" | "requires_action" => Stop::Normal,
        "incomplete" | "budget_exceeded" => Stop::Cut,
        "in_progress" | "queued" | "requires_continuation" => Stop::Paused,
        _ => return None,
    })
}

pub fn tokens(usage: &impl Source) -> Option<Tokens> {
    sums(
        usage,
        [&["total_input_tokens", "total_tool_use_tokens"], &["total_output_tokens", "total_thought_tokens"]],
    )
}

pub fn read(response: &mut Response, source: &impl Source) -> bool {
    // The SDK's class has no `object`.
    let has_own_step = || {
        source
            .items("steps")
            .iter()
            .any(|step| matches!(&*step.str("type"), "model_output" | "function_call" | "thought"))
    };
    let is_own = source.has("status")
        && (source.str("object") == "interaction" || source.has_key("id") && has_own_step());
    if is_own {
        whole(response, source);
    }
    is_own
}

fn whole(response: &mut Response, source: &impl Source) {
    for own in source.items("steps").iter().chain(&source.items("outputs")) {
        step(response, own);
    }
    response.note_error(source);
    source.items("errors").first().inspect(|error| _ = response.fail(*error, None));
    response.stop(0, &source.str("status"), stop);
}

fn step(response: &mut Response, step: &impl Source) {
    match &*step.str("type") {
        "model_output" => {
            response.content(0, step);
            response.note_error(step);
        }
        "text" => response.add(0, Target::Text, step, "text"),
        "thought" => {
            step.items("summary").iter().for_each(|part| response.add(0, Target::Reasoning, part, "text"));
        }
        "function_call" => _ = response.add_call(0, step, CALL),
        // A stored interaction has the earlier turns too.
        "user_input" | "function_result" => response.forget(0),
        other => response.pass_block(0, other),
    }
}

pub fn feed(response: &mut Response, event: &impl Source) -> bool {
    let index = event.integer("index").unwrap_or(0);
    match (&*event.str("event_type"), event.get("step")) {
        ("step.start", Some(own)) if own.str("type") == "function_call" => {
            _ = response.open_call_with_input(index, &own, CALL);
        }
        ("step.start", Some(own)) => {
            step(response, &own);
            let target = match &*own.str("type") {
                "model_output" => Target::Text,
                "thought" => Target::Reasoning,
                _ => Target::Nowhere,
            };
            response.open_block(index, target);
        }
        ("step.delta", _) => match &*event.str("delta.type") {
            "text" => response.add_to_block(index, event, "delta.text"),
            "thought_summary" => response.add_to_block(index, event, "delta.content.text"),
            "arguments_delta" => response.add_to_block(index, event, "delta.arguments"),
            _ => {}
        },
        ("step.stop", _) => _ = response.close_block(index),
        ("interaction.completed", _) => {
            if let Some(last) = event.get("interaction") {
                if !last.items("steps").is_empty() {
                    response.start_again();
                }
                whole(response, &last);
            }
        }
        ("interaction.status_update", _) if matches!(&*event.str("status"), "failed" | "cancelled") => {
            response.stop(0, &event.str("status"), stop);
        }
        ("interaction.created" | "interaction.status_update", _) => {}
        _ => return false,
    }
    true
}
