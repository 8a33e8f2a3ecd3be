//! The messages of `LangChain` and Pydantic AI, which have been through a framework's own parsing.

use foldhash::HashSet;

use super::call::Paths;
use super::parts::{Response, Target};
use super::source::Source;
use super::stop;
use crate::json::{FailureKind, Limits, Problem};

const LANGCHAIN_CALL: Paths = ["id", "name", "args"];

/// Whether the string at `path` is JSON that stops before its end.
fn is_cut_off(holder: &impl Source, path: &str) -> bool {
    let problem = holder.at(path).and_then(|text| Problem::of(text.as_text()?, Limits::NONE));
    problem.is_some_and(|problem| FailureKind::from(&problem) == FailureKind::Truncated)
}

impl Response {
    /// Reads a framework's message, or a chunk of one, and says whether `source` is one.
    pub(super) fn framework_message(&mut self, source: &impl Source) -> bool {
        let is_langchain = matches!(&*source.str("type"), "ai" | "AIMessageChunk") && source.has("content");
        if let Some(metadata) = source.get("response_metadata").filter(|_| is_langchain) {
            self.add(0, Target::Reasoning, source, "additional_kwargs.reasoning_content");
            self.content(0, source);
            self.add(0, Target::Refusal, source, "additional_kwargs.refusal");
            self.langchain_calls(source, &metadata);
        } else if source.str("kind") == "response" && source.has("parts") && source.has("timestamp") {
            self.pydantic_ai(source);
        } else {
            return false;
        }
        true
    }

    /// `LangChain` completes arguments that are cut off, so their text is read wherever it is kept.
    fn langchain_calls(&mut self, source: &impl Source, metadata: &impl Source) {
        let pieces = source.items("tool_call_chunks");
        if !pieces.is_empty() {
            for piece in &pieces {
                if self.is_events {
                    self.add_call_piece(0, piece, LANGCHAIN_CALL);
                } else {
                    self.add_call(0, piece, LANGCHAIN_CALL);
                }
            }
            return self.langchain_stop(metadata);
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
            if let Some(at) = self.add_call(0, call, LANGCHAIN_CALL) {
                self.with_call(0, at, |call| call.is_cut = !call.id.is_empty() && cut.contains(&call.id));
            }
        }
        for call in &invalid {
            self.add_call(0, call, LANGCHAIN_CALL);
        }
        self.langchain_stop(metadata);
        // The two lists do not say which call came last.
        if self.objection.is_some()
            && !invalid.iter().any(|call| is_cut_off(call, "args"))
            && !invalid.is_empty()
        {
            self.with_call(0, parsed.len().wrapping_sub(1), |call| call.is_cut = true);
        }
    }

    fn langchain_stop(&mut self, metadata: &impl Source) {
        let keys = ["status", "finish_reason", "stop_reason", "stopReason", "done_reason"];
        let own =
            keys.into_iter().map(|key| metadata.str(key)).find(|word| !word.is_empty()).unwrap_or_default();
        let normalised = metadata.str("normalized_finish_reason");
        if own == "incomplete" && metadata.has("status") {
            self.stop_by_status(metadata);
        } else if normalised.is_empty() || stop::look_up(&own, stop::ANY).is_some() {
            self.stop(0, &own, stop::ANY);
        }
        // `other` says nothing against a word of the provider's that is known.
        if normalised != "other" || stop::look_up(&own, stop::ANY).is_none() {
            self.stop(0, &normalised, stop::ANY);
        }
        self.note_state(&metadata.str("finish_state"));
    }

    fn pydantic_ai(&mut self, source: &impl Source) {
        for part in source.items("parts") {
            self.break_text_at(0, &part.str("part_kind"));
            match &*part.str("part_kind") {
                "text" => self.add(0, Target::Text, &part, "content"),
                "thinking" => self.add(0, Target::Reasoning, &part, "content"),
                "tool-call" => _ = self.add_call(0, &part, ["tool_call_id", "tool_name", "args"]),
                _ => {}
            }
        }
        self.stop(0, &source.str("finish_reason"), &[stop::NORMALISED]);
        self.note_state(&source.str("state"));
    }

    /// Notes what a framework says of a response that has not come to its end.
    fn note_state(&mut self, state: &str) {
        match state {
            "incomplete" | "interrupted" => self.refuse(FailureKind::Truncated, state, ""),
            "suspended" => self.refuse(FailureKind::Paused, state, ""),
            _ => {}
        }
    }
}
