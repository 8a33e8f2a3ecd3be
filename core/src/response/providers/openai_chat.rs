//! `OpenAI`'s Chat Completions and Completions, and the many servers that copy them.

use super::{Tokens, any_stop, is_response, sums};
use crate::json::FailureKind;
use crate::response::call::Paths;
use crate::response::parts::{CallKind, Response, Target};
use crate::response::source::Source;
use crate::response::stop::Stop;

pub const FUNCTION: Paths = ["id", "function.name", "function.arguments"];
const CUSTOM: Paths = ["id", "custom.name", "custom.input"];
const OLD_FORM: Paths = ["id", "name", "arguments"];

pub fn stop(reason: &str) -> Option<Stop> {
    Some(match reason {
        "stop" | "tool_calls" | "function_call" | "eos" | "eos_token" | "stop_sequence" => Stop::Normal,
        "length" | "model_length" => Stop::Cut,
        "content_filter" => Stop::Declined,
        _ => return None,
    })
}

pub fn tokens(usage: &impl Source) -> Option<Tokens> {
    sums(usage, [&["prompt_tokens"], &["completion_tokens"]])
}

/// Whether it is one of a completion's choices. A response of Cohere's has the same two keys.
pub fn is_choice(source: &impl Source) -> bool {
    source.str("message.role") == "assistant"
        && (source.has("index") || stop(&source.str("finish_reason")).is_some())
}

pub fn read<S: Source>(response: &mut Response, source: &S) -> bool {
    let is_from_assistant = |choice: &S| choice.str("message.role") == "assistant";
    match &*source.str("object") {
        "chat.completion" | "chat.multi_completion" | "text_completion" => {}
        "chat.completion.chunk" if !source.items("choices").first().is_some_and(is_from_assistant) => {
            response.refuse(FailureKind::Truncated, "", "this is one event of a stream");
            return true;
        }
        // An older vLLM's.
        "error" if source.has("message") && source.has("type") => return response.fail(source, None),
        _ if source.items("choices").first().is_some_and(is_from_assistant) => {}
        _ => return false,
    }
    choices(response, source);
    if response.choices.is_empty() {
        response.refuse(FailureKind::ProviderError, "", "the response has no choices");
    }
    true
}

pub fn feed(response: &mut Response, event: &impl Source) -> bool {
    // Mistral's SDK wraps each chunk.
    let chunk = if event.has("choices") {
        Some(event.clone())
    } else {
        event.get("data").filter(|data| data.has("choices"))
    };
    chunk.map(|chunk| choices(response, &chunk)).is_some()
}

fn choices(response: &mut Response, source: &impl Source) {
    response.note_error(source);
    for (position, choice) in (0..).zip(source.items("choices")) {
        let index = if response.is_events { choice.integer("index").unwrap_or(0) } else { position };
        let is_empty =
            response.choice(index).is_some_and(|own| own.text.bytes().is_empty() && own.calls.is_empty());
        response.note_error(&choice);
        // Perplexity has both: an empty delta in a response, and in an event the message so far.
        match (response.is_events.then(|| choice.get("delta")).flatten(), choice.get("message")) {
            (Some(delta), _) => piece(response, index, &delta),
            (_, Some(whole)) if is_empty => message(response, index, &whole),
            (_, Some(_)) => {}
            _ if choice.has("text") => response.add(index, Target::Text, &choice, "text"),
            // Mistral's, once the server has run a tool.
            _ => match choice
                .items("messages")
                .into_iter()
                .rfind(|it| it.str("role") == "assistant")
                .or_else(|| choice.get("delta"))
            {
                Some(last) => message(response, index, &last),
                None if !response.is_events => response.note_unknown("choice", ""),
                None => {}
            },
        }
        response.stop(index, &choice.str("finish_reason"), stop);
        // LiteLLM says `stop` for any reason that it does not know.
        if let Some(fields) = choice.get("provider_specific_fields") {
            response.stop(index, &fields.str("native_finish_reason"), any_stop);
        }
    }
    if response.is_events {
        // Groq's, which comes after HTTP 200.
        source.get("x_groq").inspect(|own| _ = response.note_error(own));
    }
}

/// Reads a delta. Mistral also streams the results of the tools that it runs, after which the answer starts anew.
fn piece(response: &mut Response, index: i64, delta: &impl Source) {
    let (role, number) = (delta.str("role"), delta.integer("index"));
    if role == "tool" {
        response.forget(index);
        response.tool_message = Some(number);
    } else if role == "assistant" || number.is_some() && response.tool_message != Some(number) {
        response.tool_message = None;
    }
    if response.tool_message.is_none() {
        message(response, index, delta);
    }
}

/// Reads a message or a delta. Ollama's and Cohere's are alike.
pub fn message(response: &mut Response, choice: i64, message: &impl Source) {
    // Some servers send the same reasoning under two keys.
    let mut reasonings =
        ["reasoning_content", "reasoning", "thinking", "tool_plan"].iter().filter_map(|key| message.get(key));
    if let Some(reasoning) = reasonings.find(|found| found.as_text().is_some_and(|text| !text.is_empty())) {
        reasoning.as_text().inspect(|&text| response.push(choice, Target::Reasoning, text));
    }
    response.content(choice, message);
    response.add(choice, Target::Refusal, message, "refusal");
    let calls = message
        .items("tool_calls")
        .into_iter()
        .map(|call| (if call.has("custom") && !call.has("function.name") { CUSTOM } else { FUNCTION }, call));
    for (paths, call) in calls.chain(message.get("function_call").map(|call| (OLD_FORM, call))) {
        // To look at the text of a line's arguments is to decode it.
        let arguments =
            (response.is_events || call.str(paths[0]).is_empty()).then(|| call.at(paths[2])).flatten();
        let text = arguments.as_ref().map_or(Some("".into()), Source::as_text);
        // Snowflake has such a call on every message.
        if text.is_some_and(crate::text::Text::is_empty)
            && call.str(paths[0]).is_empty()
            && call.str(paths[1]).is_empty()
        {
            continue;
        }
        // Ollama's own calls come whole, with their arguments as an object.
        let at = if response.is_events && text.is_some() {
            response.add_call_piece(choice, &call, paths)
        } else {
            response.add_call(choice, &call, paths)
        };
        if let Some(at) = at.filter(|_| paths[1] == CUSTOM[1]) {
            response.with_call(choice, at, |call| (call.kind, call.earlier) = (CallKind::Custom, None));
        } else if let Some(at) = at.filter(|_| paths[1] == OLD_FORM[1]) {
            response.with_call(choice, at, |call| call.kind = CallKind::OldFunction);
        }
    }
}

/// A line of `OpenAI`'s results, or of Azure's, vLLM's or Mistral's. It gives the response, or the line if that has none.
pub fn line<S: Source>(response: &mut Response, line: &S) -> Option<S> {
    let http = line.get("response");
    let part = |key| http.as_ref()?.get(key);
    let (status, body) = (part("status_code"), part("body"));
    // Mistral's requests need no id. Its key is then null, or the response itself is the mark.
    let is_own = if line.has_key("custom_id") {
        let has_no_response = http.is_none() && line.has_key("response") && line.has_key("error");
        status.is_some() || body.is_some() || has_no_response || line.has("error") && line.has("id")
    } else {
        status.is_some() && body.as_ref().is_some_and(is_response)
    };
    if !is_own {
        return None;
    }
    let status = status
        .and_then(|status| status.as_integer().or_else(|| status.as_text()?.to_utf8().parse().ok()))
        .filter(|&status| status != 200);
    let error = line.get("error").or_else(|| status.and_then(|_| line.at("response.body.error").or(http)));
    error.inspect(|error| _ = response.fail(error, status));
    body.or_else(|| Some(line.clone()))
}
