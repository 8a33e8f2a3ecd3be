//! `OpenAI`'s Responses, and xAI's. Their tokens are counted as Anthropic's are.

use foldhash::HashSet;

use crate::json::FailureKind;
use crate::response::call::Paths;
use crate::response::parts::{Block, CallKind, Response, Target};
use crate::response::source::Source;
use crate::response::stop::Stop;

/// The items that the provider sees to itself, besides any whose type ends in `_output`.
const OWN_ITEMS: [&str; 16] = [
    "additional_tools",
    "clock_call",
    "code_interpreter_call",
    "compaction",
    "custom_tool_call",
    "file_search_call",
    "image_generation_call",
    "mcp_approval_request",
    "mcp_call",
    "mcp_list_tools",
    "program",
    "tool_search_call",
    "video_metadata_call",
    "video_read_call",
    "web_search_call",
    "x_search_call",
];

pub fn stop(status: &str) -> Option<Stop> {
    Some(match status {
        "completed" => Stop::Normal,
        "incomplete" => Stop::Cut,
        "in_progress" | "queued" => Stop::Paused,
        _ => return None,
    })
}

pub fn stop_by_status(response: &mut Response, holder: &impl Source) {
    let (status, reason) = (holder.str("status"), holder.str("incomplete_details.reason"));
    if status == "incomplete" && !reason.is_empty() {
        response.refuse(
            if reason == "content_filter" { FailureKind::Declined } else { FailureKind::Truncated },
            &reason,
            "",
        );
    }
    response.stop(0, &status, stop);
}

/// The kind of a call that the application must answer, and where its parts are.
fn call_of(own_type: &str, item: &impl Source) -> Option<(CallKind, Paths)> {
    let built_in = |input| (CallKind::BuiltIn, ["call_id", "", input]);
    Some(match own_type {
        "function_call" => (CallKind::Function, ["call_id", "name", "arguments"]),
        // xAI reports its own search of X so.
        "custom_tool_call" if !item.str("call_id").starts_with("xs_call") => {
            (CallKind::Custom, ["call_id", "name", "input"])
        }
        "computer_call" if item.has("actions") => built_in("actions"),
        "shell_call" | "local_shell_call" | "computer_call" => built_in("action"),
        "apply_patch_call" => built_in("operation"),
        "tool_search_call" if item.str("execution") == "client" => built_in("arguments"),
        _ => return None,
    })
}

fn describe_call(response: &mut Response, at: usize, own_type: &str, kind: CallKind, item: &impl Source) {
    response.with_call(0, at, |call| {
        (call.kind, call.namespace) = (kind, item.string("namespace"));
        call.caller = item.whole_string("caller.caller_id");
        if kind == CallKind::BuiltIn {
            call.name = own_type.trim_end_matches("_call").into();
        }
    });
}

pub fn read(response: &mut Response, source: &impl Source) -> bool {
    let is_own = source.str("object") == "response"
        && source.get("output").is_some_and(|list| list.as_list().is_some());
    if is_own {
        whole(response, source);
    }
    is_own
}

fn whole<S: Source>(response: &mut Response, source: &S) {
    let items = source.items("output");
    let outputs = items.iter().filter(|item| item.str("type").ends_with("_output"));
    let answered: HashSet<_> =
        outputs.map(|output| output.whole_string("call_id")).filter(|id| !id.is_empty()).collect();
    for own in
        items.iter().filter(|item| answered.is_empty() || !answered.contains(&item.whole_string("call_id")))
    {
        item(response, own);
    }
    response.note_error(source);
    stop_by_status(response, source);
}

fn item(response: &mut Response, item: &impl Source) {
    match &*item.str("type") {
        "message" if item.is_answer() => {
            response.break_text(0);
            response.content(0, item);
        }
        // Commentary is kept with the reasoning, so that it is neither lost nor taken for the answer.
        "reasoning" | "message" => {
            for part in item.items("summary").iter().chain(&item.items("content")) {
                response.add(0, Target::Reasoning, part, "text");
                response.add(0, Target::Refusal, part, "refusal");
            }
        }
        own_type => match call_of(own_type, item)
            .and_then(|(kind, paths)| Some((kind, response.add_call(0, item, paths)?)))
        {
            Some((kind, at)) => {
                describe_call(response, at, own_type, kind, item);
                // A program's call is in progress until it has its result.
                let status = item.str("status");
                let is_whole = matches!(&*status, "" | "completed")
                    || status == "in_progress" && item.str("caller.type") == "program";
                response.with_call(0, at, |call| call.is_cut = !is_whole);
            }
            None if OWN_ITEMS.contains(&own_type) || own_type.ends_with("_output") => {}
            None => response.note_unknown("item", own_type),
        },
    }
}

pub fn feed(response: &mut Response, own_type: &str, event: &impl Source) -> bool {
    let Some(own_type) = own_type.strip_prefix("response.") else { return false };
    let number = event.integer("sequence_number");
    // Some servers give every event the same number.
    if number.is_some() && number < std::mem::replace(&mut response.sequence_number, number) {
        response.refuse_order();
    }
    let index = event.integer("output_index").unwrap_or(0);
    match (own_type, event.get("item"), event.get("response")) {
        ("output_item.added", Some(item), _) => begin(response, index, &item),
        (
            "output_text.delta"
            | "function_call_arguments.delta"
            | "custom_tool_call_input.delta"
            | "reasoning_summary_text.delta"
            | "reasoning_text.delta",
            ..,
        ) => {
            response.add_to_block(index, event, "delta");
        }
        ("refusal.delta", ..) => {
            response.blocks.entry(index).and_modify(|block| block.has_pieces = true);
            response.add(0, Target::Refusal, event, "delta");
        }
        // It repeats the whole item, which matters only if no piece has come.
        ("output_item.done", Some(done), _) => match response.close_block(index) {
            Some(Block { target: Target::Call(at), has_pieces, is_closed, .. }) => {
                if let Some((_, [.., input])) =
                    call_of(&done.str("type"), &done).filter(|_| !has_pieces && !is_closed)
                {
                    response.add_arguments(0, at, &done, input);
                }
                response.with_call(0, at, |call| call.is_cut = done.str("status") == "incomplete");
            }
            Some(block) if block.has_pieces || block.is_closed => {}
            _ if done.str("type").ends_with("_output") => response.remove_call(&done.whole_string("call_id")),
            _ => item(response, &done),
        },
        ("completed" | "incomplete" | "failed", _, Some(last)) => {
            if !last.items("output").is_empty() {
                response.start_again();
            }
            whole(response, &last);
            response.stop(0, own_type, stop);
        }
        _ => {}
    }
    true
}

fn begin(response: &mut Response, index: i64, item: &impl Source) {
    let own_type = item.str("type");
    match (&*own_type, call_of(&own_type, item)) {
        (_, Some((kind, paths))) => {
            if let Some(at) = response.open_call(index, item, paths) {
                describe_call(response, at, &own_type, kind, item);
            }
        }
        ("message", _) if item.is_answer() => {
            response.break_text(0);
            response.open_block(index, Target::Text);
        }
        ("message" | "reasoning", _) => response.open_block(index, Target::Reasoning),
        _ => response.open_block(index, Target::Nowhere),
    }
}
