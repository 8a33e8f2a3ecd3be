//! The blocks that a response's content comes in: whole in a list, or numbered and in pieces.

use super::call::Paths;
use super::parts::{Block, Choice, Response, Target};
use super::source::Source;

/// How the types of blocks end that are a tool's call or its result.
const OF_TOOLS: [&str; 6] = ["tool_use", "_result", "_call", "_call_chunk", "-call", "-return"];
/// The other blocks that hold nothing to read.
const WITHOUT_TEXT: [&str; 14] = [
    "redacted_thinking",
    "compaction",
    "container_upload",
    "fallback",
    "image",
    "image_url",
    "audio",
    "video",
    "file",
    "document",
    "reference",
    "reasoning_content",
    "text",
    "thinking",
];

impl Response {
    /// Reads a `content` that is a string or a list of blocks, but no call in it.
    pub(super) fn content(&mut self, choice: i64, holder: &impl Source) {
        let Some(content) = holder.get("content") else { return };
        if let Some(text) = content.as_text() {
            return self.push(choice, Target::Text, text);
        }
        let mut message_id = String::new();
        let Some(blocks) = content.as_list() else { return self.note_unknown("content", "") };
        for block in blocks {
            match (block.as_text(), &*block.str("type")) {
                (Some(text), _) => self.push(choice, Target::Text, text),
                (_, "text" | "output_text") if self.is_commentary(&block) => {
                    self.add(choice, Target::Reasoning, &block, "text");
                }
                (_, "text" | "output_text") => {
                    // LangChain puts the text of several messages in one list, each with its message's id.
                    let id = block.string("id");
                    if std::mem::replace(&mut message_id, id) != message_id && !self.is_events {
                        self.break_text(choice);
                    }
                    self.add(choice, Target::Text, &block, "text");
                }
                (_, "refusal") => {
                    self.refuse(crate::json::FailureKind::Declined, "refusal", &block.string("refusal"));
                }
                (_, key @ ("thinking" | "reasoning")) => {
                    self.add(choice, Target::Reasoning, &block, key);
                    for part in block.items(key).iter().chain(&block.items("summary")) {
                        self.add(choice, Target::Reasoning, part, "text");
                    }
                }
                (_, other) => self.pass_block(choice, other),
            }
        }
    }

    /// In a stream of `LangChain`'s, only the first piece of a block says so.
    fn is_commentary(&mut self, block: &impl Source) -> bool {
        let (is_commentary, index) =
            (!block.is_answer(), self.is_events.then(|| block.integer("index")).flatten());
        if let Some(index) = index.filter(|index| is_commentary && !self.blocks.contains_key(index)) {
            self.open_block(index, Target::Reasoning);
        }
        is_commentary
            || index
                .and_then(|index| self.blocks.get(&index))
                .is_some_and(|block| block.target == Target::Reasoning)
    }

    /// Notes a block of this type, which is not read. Text after a tool is no continuation of the text before it.
    pub(super) fn pass_block(&mut self, choice: i64, block_type: &str) {
        if OF_TOOLS.iter().any(|ending| block_type.ends_with(ending)) {
            self.break_text(choice);
        } else if !WITHOUT_TEXT.contains(&block_type) {
            self.note_unknown("block", block_type);
        }
    }

    pub(super) fn open_block(&mut self, index: i64, target: Target) {
        let start = self.choices.get(&0).map_or(0, |choice| choice.text.bytes().len());
        let block = Block { target, start, has_pieces: false, is_closed: false };
        if matches!(target, Target::Call(_)) {
            self.break_text(0);
        }
        if self.has_room(0, 1) && self.choice(0).is_some() && self.blocks.insert(index, block).is_some() {
            self.refuse_order();
        }
    }

    /// Opens a block for a call, which is cut off until that closes.
    pub(super) fn open_call(
        &mut self,
        index: i64,
        call: &impl Source,
        [id, name, _]: Paths,
    ) -> Option<usize> {
        if self.choices.get(&0).is_some_and(|choice| choice.has_ended) {
            self.refuse_order();
        }
        let at = self.add_call(0, call, [id, name, ""])?;
        self.with_call(0, at, |call| call.is_cut = true);
        self.open_block(index, Target::Call(at));
        Some(at)
    }

    /// The same for a call that may come whole. Otherwise its input is empty for now.
    pub(super) fn open_call_with_input(
        &mut self,
        index: i64,
        call: &impl Source,
        paths @ [.., input]: Paths,
    ) -> Option<usize> {
        let at = self.open_call(index, call, paths)?;
        if call.at(input).is_some_and(|input| !input.has_only("")) {
            self.add_arguments(0, at, call, input);
        }
        Some(at)
    }

    /// Adds the string at `path` to an open block.
    pub(super) fn add_to_block(&mut self, index: i64, holder: &impl Source, path: &str) {
        let Some(block) = self.blocks.get_mut(&index).filter(|block| !block.is_closed) else {
            return self.refuse_order();
        };
        block.has_pieces = true;
        let target = block.target;
        self.add(0, target, holder, path);
    }

    pub(super) fn close_block(&mut self, index: i64) -> Option<Block> {
        let block = self.blocks.get_mut(&index)?;
        let was = std::mem::replace(block, Block { is_closed: true, ..*block });
        if let Target::Call(at) = was.target {
            self.with_call(0, at, |call| (call.is_cut, call.has_own_end) = (false, true));
        }
        Some(was)
    }

    /// Closes a block that the provider has left unfinished.
    pub(super) fn abandon_block(&mut self, index: i64) {
        if let Some(Block { target: Target::Call(at), .. }) = self.close_block(index) {
            self.with_call(0, at, |call| call.is_cut = true);
        }
        self.abandoned = Some(index);
    }

    /// Takes back what that block has given, if it had this index. The whole response does not have it either.
    pub(super) fn remove_abandoned_block(&mut self, index: i64) {
        let block =
            self.abandoned.take().filter(|&own| own == index).and_then(|_| self.blocks.remove(&index));
        if let (Some(Block { target, start, .. }), Some(Choice { text, calls, .. })) =
            (block, self.choices.get_mut(&0))
        {
            match target {
                Target::Text => text.truncate(start),
                Target::Call(at) => calls.truncate(at),
                _ => {}
            }
            self.revision += 1;
        }
    }
}
