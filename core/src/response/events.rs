//! Builds a response from the events of a stream. An event of an unknown type is skipped.

use super::call::Paths;
use super::parts::{Block, Response, Target};
use super::shapes::{RESPONSES_CALL, is_final, is_gemini, is_ollama};
use super::source::Source;
use super::stop;
use crate::json::FailureKind;

const BEDROCK_ERRORS: [&str; 5] = [
    "internalServerException",
    "modelStreamErrorException",
    "serviceUnavailableException",
    "throttlingException",
    "validationException",
];

impl Response {
    /// Reads the next event.
    pub fn feed(&mut self, event: &impl Source) {
        self.is_events = true;
        let own_type = event.str("type");
        match &*own_type {
            "error" if event.has("error") => _ = self.note_error(event),
            "error" => self.fail(event, None),
            "ai" | "AIMessageChunk" => _ = self.framework_message(event),
            // OpenAI's `stream()` wraps each chunk, and so does Mistral's SDK.
            "chunk" => _ = event.get("chunk").inspect(|chunk| self.chat(chunk)),
            "" if event.has("data.choices") => _ = event.get("data").inspect(|chunk| self.chat(chunk)),
            "" if event.has("choices") => self.chat(event),
            "" if self.note_error(event) => {}
            "" if event.has("candidates") || is_gemini(event) => self.gemini(event),
            "" if is_ollama(event) => self.ollama(event),
            "" => self.bedrock_event(event),
            _ => match own_type.strip_prefix("response.") {
                Some(rest) => self.responses_event(rest, event),
                None => self.anthropic_event(&own_type, event),
            },
        }
    }

    fn open_block(&mut self, index: i64, target: Target) {
        let block = Block { target, has_pieces: false, is_closed: false };
        if matches!(target, Target::Call(_)) {
            self.break_text(0);
        }
        if self.has_room(0, 1) && self.choice(0).is_some() && self.blocks.insert(index, block).is_some() {
            self.refuse_order();
        }
    }

    /// Opens a block for a call, which is cut off until that closes.
    fn open_call(&mut self, index: i64, call: &impl Source, [id, name, _]: Paths) {
        if self.choices.get(&0).is_some_and(|choice| choice.has_ended) {
            self.refuse_order();
        }
        if let Some(at) = self.add_call(0, call, [id, name, ""]) {
            self.with_call(0, at, |call| call.is_cut = true);
            self.open_block(index, Target::Call(at));
        }
    }

    /// Adds the string at `path` to an open block.
    fn add_to_block(&mut self, index: i64, holder: &impl Source, path: &str) {
        let Some(block) = self.blocks.get_mut(&index).filter(|block| !block.is_closed) else {
            return self.refuse_order();
        };
        block.has_pieces = true;
        let target = block.target;
        self.add(0, target, holder, path);
    }

    fn close_block(&mut self, index: i64) -> Option<Block> {
        let block = self.blocks.get_mut(&index)?;
        let was = std::mem::replace(block, Block { is_closed: true, ..*block });
        if let Target::Call(at) = was.target {
            self.with_call(0, at, |call| call.is_cut = false);
        }
        Some(was)
    }

    fn anthropic_event(&mut self, own_type: &str, event: &impl Source) {
        let index = event.integer("index").unwrap_or(0);
        match (own_type, event.get("content_block")) {
            ("message_start", _) if !self.choices.is_empty() => self.refuse_order(),
            ("message_start", _) => _ = self.choice(0),
            ("content_block_start", Some(block)) => match &*block.str("type") {
                "tool_use" => {
                    self.open_call(index, &block, ["id", "name", ""]);
                    // It is `{}`, unless the whole call comes at once.
                    if let Some(&Block { target: Target::Call(at), .. }) = self.blocks.get(&index)
                        && block.get("input").is_some_and(|input| !input.has_only(""))
                    {
                        self.add_arguments(0, at, &block, "input");
                    }
                }
                key @ ("text" | "thinking") => {
                    self.open_block(index, if key == "text" { Target::Text } else { Target::Reasoning });
                    self.add_to_block(index, &block, key);
                }
                other => {
                    self.break_text_at(0, other);
                    self.open_block(index, Target::Nowhere);
                }
            },
            ("content_block_delta", _) => match &*event.str("delta.type") {
                "text_delta" => self.add_to_block(index, event, "delta.text"),
                "thinking_delta" => self.add_to_block(index, event, "delta.thinking"),
                "input_json_delta" => self.add_to_block(index, event, "delta.partial_json"),
                _ => {}
            },
            ("content_block_stop", _) => _ = self.close_block(index),
            ("message_delta", _) => _ = event.get("delta").inspect(|delta| self.anthropic_stop(delta)),
            // A `message_stop` alone is no end: the reason that should have come before it may have been a cut.
            _ => {}
        }
    }

    fn responses_event(&mut self, own_type: &str, event: &impl Source) {
        let number = event.integer("sequence_number");
        // Some servers give every event the same number.
        if number.is_some() && number < std::mem::replace(&mut self.sequence_number, number) {
            self.refuse_order();
        }
        let index = event.integer("output_index").unwrap_or(0);
        match (own_type, event.get("item"), event.get("response")) {
            ("output_item.added", Some(item), _) => match &*item.str("type") {
                "function_call" => self.open_call(index, &item, RESPONSES_CALL),
                "message" if is_final(&item) => {
                    self.break_text(0);
                    self.open_block(index, Target::Text);
                }
                "message" | "reasoning" => self.open_block(index, Target::Reasoning),
                _ => self.open_block(index, Target::Nowhere),
            },
            (
                "output_text.delta"
                | "function_call_arguments.delta"
                | "reasoning_summary_text.delta"
                | "reasoning_text.delta",
                ..,
            ) => {
                self.add_to_block(index, event, "delta");
            }
            ("refusal.delta", ..) => {
                self.blocks.entry(index).and_modify(|block| block.has_pieces = true);
                self.add(0, Target::Refusal, event, "delta");
            }
            // It repeats the whole item, which matters only if no piece has come.
            ("output_item.done", Some(item), _) => match self.close_block(index) {
                Some(Block { target: Target::Call(at), has_pieces, is_closed }) => {
                    if !has_pieces && !is_closed {
                        self.add_arguments(0, at, &item, "arguments");
                    }
                    self.with_call(0, at, |call| call.is_cut = item.str("status") == "incomplete");
                }
                Some(block) if block.has_pieces || block.is_closed => {}
                _ => self.responses_item(&item),
            },
            ("completed" | "incomplete" | "failed", _, Some(response)) => {
                let items = response.items("output");
                if !items.is_empty() {
                    self.start_again();
                }
                for item in &items {
                    self.responses_item(item);
                }
                self.note_error(&response);
                self.stop_by_status(&response);
                self.stop(0, own_type, &[stop::RESPONSES]);
            }
            _ => {}
        }
    }

    fn bedrock_event(&mut self, event: &impl Source) {
        let index = |part: &_| Source::integer(part, "contentBlockIndex").unwrap_or(0);
        if let Some(part) = event.get("contentBlockDelta") {
            if part.has("delta.toolUse") {
                return self.add_to_block(index(&part), &part, "delta.toolUse.input");
            }
            // Text has no event that starts it.
            if self.blocks.get(&index(&part)).is_some_and(|block| block.is_closed) {
                self.refuse_order();
            }
            self.add(0, Target::Text, &part, "delta.text");
            self.add(0, Target::Reasoning, &part, "delta.reasoningContent.text");
        } else if let Some(part) = event.get("contentBlockStart") {
            if part.has("start.toolUse") || part.has("start.toolResult") {
                self.break_text(0);
            }
            match part.at("start.toolUse").filter(|call| call.str("type") != "server_tool_use") {
                Some(call) => self.open_call(index(&part), &call, ["toolUseId", "name", ""]),
                None => self.open_block(index(&part), Target::Nowhere),
            }
        } else if let Some(part) = event.get("contentBlockStop") {
            if !self.blocks.contains_key(&index(&part)) {
                self.open_block(index(&part), Target::Nowhere);
            }
            self.close_block(index(&part));
        } else if event.has("messageStop") {
            self.end(0);
            self.stop(0, &event.str("messageStop.stopReason"), &[stop::BEDROCK]);
        } else if event.has("messageStart") {
            if !self.choices.is_empty() {
                self.refuse_order();
            }
        } else if let Some((name, error)) =
            BEDROCK_ERRORS.iter().find_map(|name| Some((name, event.get(name)?)))
        {
            self.refuse(FailureKind::ProviderError, name, &error.string("message"));
        }
    }
}
