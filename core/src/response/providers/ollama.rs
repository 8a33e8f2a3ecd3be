//! Ollama's `chat` and `generate`. An event looks like a whole response.

use super::{Tokens, openai_chat, sums};
use crate::json::FailureKind;
use crate::response::parts::{Response, Target};
use crate::response::source::Source;
use crate::response::stop::Stop;

pub fn stop(reason: &str) -> Option<Stop> {
    Some(match reason {
        "stop" => Stop::Normal,
        "length" => Stop::Cut,
        _ => return None,
    })
}

pub fn tokens(usage: &impl Source) -> Option<Tokens> {
    sums(usage, [&["prompt_eval_count"], &["eval_count"]])
}

pub fn read(response: &mut Response, source: &impl Source) -> bool {
    let has_text = || source.get("response").is_some_and(|text| text.as_text().is_some());
    let Some(is_done) = source.flag("done").filter(|_| {
        source.has("model") && (has_text() || source.has("message.role") || source.has("message.content"))
    }) else {
        return false;
    };
    response.add(0, Target::Reasoning, source, "thinking");
    response.add(0, Target::Text, source, "response");
    source.get("message").inspect(|message| openai_chat::message(response, 0, message));
    if is_done {
        response.end(0);
        response.stop(0, &source.str("done_reason"), stop);
    } else if !response.is_events {
        response.refuse(FailureKind::Truncated, "", "it is not done");
    }
    true
}
