//! What stands around the values in a reply: code fences, reasoning tags and chat formats' tokens.

use crate::text::{Text, Unit, byte_at, has_word_at, is_space, skip_while};
use crate::with_units;

/// What opens and closes reasoning, in lower case.
const REASONING: [(&str, &str); 9] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("[think]", "[/think]"),
    ("<seed:think>", "</seed:think>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|start_thinking|>", "<|end_thinking|>"),
    ("<|channel>thought", "<channel|>"),
];

/// A tag that has been met.
pub enum Tag {
    /// Reasoning starts. Given where the tag ends, this finds where the reasoning does.
    Opening(usize, Closing),
    /// Reasoning ends at this position. Some chat templates put the opening tag in the prompt.
    Closing(usize),
}

/// What ends a stretch of reasoning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Closing(&'static [&'static str]);

impl Closing {
    /// The position after the first of its words from `from`.
    pub fn find<U: Unit>(self, text: &[U], from: usize) -> Option<usize> {
        (from..text.len()).filter(|&at| matches!(text[at].byte(), b'<' | b'[' | b'a')).find_map(|at| {
            let word = self.0.iter().find(|word| has_word_in_any_case(text, at, word))?;
            // The next channel's own token is left to be read.
            Some(if *word == "<|channel|>" { at } else { at + word.len() })
        })
    }
}

fn has_word_in_any_case<U: Unit>(text: &[U], at: usize, word: &str) -> bool {
    word.bytes().zip(at..).all(|(byte, at)| byte_at(text, at).to_ascii_lowercase() == byte)
}

/// The reasoning tag at `at`, if there is one.
pub fn tag_at<U: Unit>(text: &[U], at: usize) -> Option<Tag> {
    const CHANNEL: &str = "<|channel|>analysis";
    if at > 0 && text[at - 1].byte() == b'`' {
        return None;
    }
    if has_word_in_any_case(text, at, CHANNEL) {
        // With a recipient, the message is a call of a tool.
        let is_call = has_word_at(text, skip_while(text, at + CHANNEL.len(), is_space), b"to=");
        return (!is_call).then_some(Tag::Opening(at + CHANNEL.len(), Closing(&["<|end|>", "<|channel|>"])));
    }
    REASONING.iter().find_map(|(opening, closing)| {
        if has_word_in_any_case(text, at, opening) {
            return Some(Tag::Opening(at + opening.len(), Closing(std::slice::from_ref(closing))));
        }
        has_word_in_any_case(text, at, closing).then_some(Tag::Closing(at + closing.len()))
    })
}

/// Where the answer starts in a reply whose channel tokens were stripped, leaving `analysis...assistantfinal`.
pub fn after_stripped_analysis<U: Unit>(text: &[U], start: usize) -> usize {
    let closing = Closing(&["assistantfinal", "assistantcommentary"]);
    has_word_at(text, start, b"analysis").then(|| closing.find(text, start)).flatten().unwrap_or(start)
}

/// The position after the `<|token|>` at `at`, if there is one.
pub fn token_end<U: Unit>(text: &[U], at: usize) -> Option<usize> {
    let name = has_word_at(text, at, b"<|").then_some(at + 2)?;
    let end = skip_while(text, name, |code| !is_space(code) && !matches!(code.byte(), b'|' | b'<' | b'>'));
    has_word_at(text, end, b"|>").then_some(end + 2)
}

/// Whether a fence's marker stands at `at`.
#[inline]
pub fn is_fence<U: Unit>(text: &[U], at: usize) -> bool {
    has_word_at(text, at, b"```") || has_word_at(text, at, b"~~~")
}

/// Where the label of the fence at `at` starts and ends.
pub fn fence_label<U: Unit>(text: &[U], at: usize) -> (usize, usize) {
    let start = skip_while(text, at, |code| code == text[at].code());
    let is_label = byte_at(text, start).is_ascii_alphabetic();
    (start, if is_label { skip_while(text, start, is_word) } else { start })
}

/// Whether a character is an ASCII letter, a digit or an underscore.
#[inline]
pub fn is_word(code: u32) -> bool {
    code.byte().is_ascii_alphanumeric() || code.byte() == b'_'
}

/// Whether a stripped text starts with a fence.
pub fn opens_fence(content: Text<'_>) -> bool {
    with_units!(content, |units| is_fence(units, 0))
}

/// The span inside the fence that `text` starts with, or all of it; without white space either way.
pub fn without_fence(text: Text<'_>) -> std::ops::Range<usize> {
    let std::ops::Range { mut start, mut end } = text.content_span();
    with_units!(text.slice(0..end), |units| if is_fence(units, start) {
        let marker = units[start];
        start = fence_label(units, start).1;
        if end >= start + 3 && is_fence(units, end - 3) {
            end -= units[start..].iter().rev().take_while(|&&unit| unit == marker).count();
        }
    });
    let inner = text.slice(start..end).stripped_span();
    start + inner.start..start + inner.end
}
