//! Tells whole responses apart by their marks, and reads each. One key such as `choices` proves nothing.

use super::call::Paths;
use super::parts::{Response, Target};
use super::source::Source;
use super::stop;
use crate::json::FailureKind;

pub(super) const FUNCTION: Paths = ["id", "function.name", "function.arguments"];
pub(super) const RESPONSES_CALL: Paths = ["call_id", "name", "arguments"];

/// Whether an item or a block of the Responses API is a part of the answer, and no commentary.
pub(super) fn is_final(item: &impl Source) -> bool {
    matches!(&*item.str("phase"), "" | "final_answer")
}

pub(super) fn is_gemini(source: &impl Source) -> bool {
    source
        .items("candidates")
        .first()
        .is_some_and(|first| first.has("content.parts") || first.has("finishReason"))
        || source.has("promptFeedback.blockReason")
}

pub(super) fn is_ollama(source: &impl Source) -> bool {
    let has_text = source.get("response").is_some_and(|text| text.as_text().is_some());
    source.flag("done").is_some()
        && source.has("model")
        && (has_text || source.has("message.role") || source.has("message.content"))
}

/// Whether it is one of a chat completion's choices. A response of Cohere's has the same two keys.
fn is_choice(source: &impl Source) -> bool {
    source.str("message.role") == "assistant"
        && (source.has("index") || stop::look_up(&source.str("finish_reason"), &[stop::CHAT]).is_some())
}

/// What `source` is, if it is a part of a response and so lacks some of what decides the verdict, and a key that shows it.
pub fn part_of_response(source: &impl Source) -> Option<(&'static str, &'static str)> {
    let is_event = |first: &_| {
        Source::str(first, "object") == "chat.completion.chunk"
            || matches!(&*Source::str(first, "type"), "message_start" | "response.created")
            || is_gemini(first)
    };
    Some(match source.as_list() {
        Some(items) => items.first().is_some_and(is_event).then_some(("a list of events", ""))?,
        None if is_choice(source) => ("one choice of a response", "message"),
        None if source.str("content.role") == "model" && source.has("content.parts") => {
            ("one candidate of a response", "content")
        }
        None if source.str("role") == "assistant" && (source.has("content") || source.has("tool_calls")) => {
            ("the message of a response", "role")
        }
        None => return None,
    })
}

impl Response {
    /// Reads a whole response or a line of a batch's results. If `source` is one, it gives the response itself.
    pub fn read<S: Source>(&mut self, source: &S) -> Option<S> {
        self.read_batch_line(source).or_else(|| self.read_body(source).then(|| source.clone()))
    }

    pub(super) fn read_body(&mut self, source: &impl Source) -> bool {
        let (object, own_type) = (source.str("object"), || source.str("type"));
        let is_list = |key| source.get(key).is_some_and(|list| list.as_list().is_some());
        let is_from_assistant = |holder: &_| Source::str(holder, "message.role") == "assistant";
        if matches!(&*object, "chat.completion" | "text_completion")
            || source.items("choices").first().is_some_and(is_from_assistant)
        {
            self.chat(source);
        } else if object == "chat.completion.chunk" {
            self.refuse(FailureKind::Truncated, "", "this is one event of a stream");
        } else if object == "error" && source.has("message") && source.has("type") {
            // An older vLLM's.
            self.fail(source, None);
        } else if object == "response" && is_list("output") {
            source.items("output").iter().for_each(|item| self.responses_item(item));
            self.note_error(source);
            self.stop_by_status(source);
        } else if own_type() == "message" && source.str("role") == "assistant" && is_list("content") {
            self.anthropic(source);
        } else if is_gemini(source) {
            self.gemini(source);
        } else if source.str("output.message.role") == "assistant" {
            self.bedrock(source);
        } else if is_ollama(source) {
            self.ollama(source);
        } else if source.has("finish_reason") && is_from_assistant(source) && !is_choice(source) {
            source.get("message").inspect(|message| self.message(0, message));
            self.stop(0, &source.str("finish_reason"), &[stop::COHERE]);
        } else if !self.framework_message(source) {
            let is_error = own_type() == "error" && (source.has("error.message") || source.has("error.type"));
            return (is_error || source.has("error.message") && source.has_only("error"))
                && self.note_error(source);
        }
        true
    }

    /// Reads a completion, or a chunk of one.
    pub(super) fn chat(&mut self, source: &impl Source) {
        self.note_error(source);
        for (position, choice) in (0..).zip(source.items("choices")) {
            let index = if self.is_events { choice.integer("index").unwrap_or(0) } else { position };
            self.choice(index);
            self.note_error(&choice);
            match choice.get("delta").or_else(|| choice.get("message")) {
                Some(message) => self.message(index, &message),
                None => self.add(index, Target::Text, &choice, "text"),
            }
            self.stop(index, &choice.str("finish_reason"), &[stop::CHAT]);
        }
    }

    /// Reads a message or a delta as Chat Completions has them. Ollama's and Cohere's are alike.
    fn message(&mut self, choice: i64, message: &impl Source) {
        // Some servers send the same reasoning under two keys.
        let mut reasonings = ["reasoning_content", "reasoning", "thinking", "tool_plan"]
            .iter()
            .filter_map(|key| message.get(key));
        if let Some(reasoning) = reasonings.find(|found| found.as_text().is_some_and(|text| !text.is_empty()))
        {
            reasoning.as_text().inspect(|&text| self.push(choice, Target::Reasoning, text));
        }
        self.content(choice, message);
        self.add(choice, Target::Refusal, message, "refusal");
        let old_form = message.get("function_call").map(|call| (call, ["id", "name", "arguments"]));
        for (call, paths) in
            message.items("tool_calls").into_iter().map(|call| (call, FUNCTION)).chain(old_form)
        {
            // Ollama's own calls come whole, with their arguments as an object.
            if self.is_events && call.at(paths[2]).is_none_or(|arguments| arguments.as_text().is_some()) {
                self.add_call_piece(choice, &call, paths);
            } else {
                self.add_call(choice, &call, paths);
            }
        }
    }

    /// Reads a `content` that is a string or a list of blocks, but no call in it.
    pub(super) fn content(&mut self, choice: i64, holder: &impl Source) {
        let Some(content) = holder.get("content") else { return };
        content.as_text().inspect(|&text| self.push(choice, Target::Text, text));
        let mut message_id = String::new();
        for block in content.as_list().unwrap_or_default() {
            match (block.as_text(), &*block.str("type")) {
                (Some(text), _) => self.push(choice, Target::Text, text),
                (_, "text" | "output_text") if is_final(&block) => {
                    // LangChain puts the text of several messages in one list, each with its message's id.
                    let id = block.string("id");
                    if std::mem::replace(&mut message_id, id) != message_id && !self.is_events {
                        self.break_text(choice);
                    }
                    self.add(choice, Target::Text, &block, "text");
                }
                (_, "refusal") => self.refuse(FailureKind::Declined, "refusal", &block.string("refusal")),
                (_, key @ ("thinking" | "reasoning")) => {
                    self.add(choice, Target::Reasoning, &block, key);
                    for part in block.items(key).iter().chain(&block.items("summary")) {
                        self.add(choice, Target::Reasoning, part, "text");
                    }
                }
                (_, other) => self.break_text_at(choice, other),
            }
        }
    }

    pub(super) fn responses_item(&mut self, item: &impl Source) {
        match &*item.str("type") {
            "message" if is_final(item) => {
                self.break_text(0);
                self.content(0, item);
            }
            "function_call" => {
                if let Some(at) = self.add_call(0, item, RESPONSES_CALL) {
                    self.with_call(0, at, |call| {
                        call.is_cut = !matches!(&*item.str("status"), "" | "completed");
                    });
                }
            }
            // Commentary is kept with the reasoning, so that it is neither lost nor taken for the answer.
            "reasoning" | "message" => {
                for part in item.items("summary").iter().chain(&item.items("content")) {
                    self.add(0, Target::Reasoning, part, "text");
                    self.add(0, Target::Refusal, part, "refusal");
                }
            }
            _ => {}
        }
    }

    pub(super) fn anthropic(&mut self, source: &impl Source) {
        self.content(0, source);
        for block in source.items("content").iter().filter(|block| block.str("type") == "tool_use") {
            self.add_call(0, block, ["id", "name", "input"]);
        }
        self.anthropic_stop(source);
    }

    pub(super) fn anthropic_stop(&mut self, holder: &impl Source) {
        let reason = holder.str("stop_reason");
        self.stop(0, &reason, &[stop::ANTHROPIC]);
        if reason == "refusal" {
            self.add(0, Target::Refusal, holder, "stop_details.explanation");
        }
    }

    /// Reads a response, or an event, which looks the same.
    pub(super) fn gemini(&mut self, source: &impl Source) {
        let reason = source.str("promptFeedback.blockReason");
        if source.has("promptFeedback.blockReason") {
            self.refuse(FailureKind::Declined, &reason, &source.string("promptFeedback.blockReasonMessage"));
        }
        for (position, candidate) in (0..).zip(source.items("candidates")) {
            let index = if self.is_events { candidate.integer("index").unwrap_or(0) } else { position };
            for part in candidate.items("content.parts") {
                let is_thought = part.flag("thought") == Some(true);
                self.add(index, if is_thought { Target::Reasoning } else { Target::Text }, &part, "text");
                if !part.has("text")
                    && ["executableCode", "codeExecutionResult", "toolCall", "toolResponse", "functionCall"]
                        .iter()
                        .any(|key| part.has(key))
                {
                    self.break_text(index);
                }
                let Some(call) = part.at("functionCall").filter(|_| !is_thought) else { continue };
                let is_piece = call.has("partialArgs") || call.flag("willContinue") == Some(true);
                let goes_on = !call.has("name")
                    && self.choice(index).is_some_and(|own| own.calls.last().is_some_and(|last| last.is_cut));
                if !goes_on && let Some(at) = self.add_call(index, &call, ["id", "name", "args"]) {
                    self.with_call(index, at, |call| call.is_cut = is_piece);
                }
            }
            self.stop(index, &candidate.str("finishReason"), &[stop::GEMINI]);
        }
    }

    fn bedrock(&mut self, source: &impl Source) {
        for block in source.items("output.message.content") {
            self.add(0, Target::Text, &block, "text");
            self.add(0, Target::Reasoning, &block, "reasoningContent.reasoningText.text");
            for cited in block.items("citationsContent.content") {
                self.add(0, Target::Text, &cited, "text");
            }
            if block.has("toolUse") || block.has("toolResult") {
                self.break_text(0);
            }
            if let Some(call) = block.get("toolUse").filter(|call| call.str("type") != "server_tool_use") {
                self.add_call(0, &call, ["toolUseId", "name", "input"]);
            }
        }
        self.stop(0, &source.str("stopReason"), &[stop::BEDROCK]);
    }

    /// Reads a response, or an event, which looks the same.
    pub(super) fn ollama(&mut self, source: &impl Source) {
        self.add(0, Target::Reasoning, source, "thinking");
        self.add(0, Target::Text, source, "response");
        source.get("message").inspect(|message| self.message(0, message));
        if source.flag("done") == Some(true) {
            self.end(0);
            self.stop(0, &source.str("done_reason"), &[stop::OLLAMA]);
        } else if !self.is_events {
            self.refuse(FailureKind::Truncated, "", "it is not done");
        }
    }
}
