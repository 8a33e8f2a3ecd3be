//! What stands around the values in a reply: code fences and chat formats' tokens.

use crate::text::{Text, Unit, byte_at, has_word_at, is_space, skip_while};
use crate::with_units;

/// The position after the `<|token|>` at `at`, if there is one.
pub fn token_end<U: Unit>(text: &[U], at: usize) -> Option<usize> {
    let name = has_word_at(text, at, b"<|").then_some(at + 2)?;
    let end = skip_while(text, name, |code| !is_space(code) && !matches!(code.byte(), b'|' | b'<' | b'>'));
    has_word_at(text, end, b"|>").then_some(end + 2)
}

/// Whether a fence's marker stands at `at`.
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
pub fn is_word(code: u32) -> bool {
    code.byte().is_ascii_alphanumeric() || code.byte() == b'_'
}

/// Whether a stripped text starts with a fence.
pub fn opens_fence(content: Text<'_>) -> bool {
    with_units!(content, |units| is_fence(units, 0))
}

/// Whether `text` starts with a fence that it does not close.
pub fn has_open_fence(text: Text<'_>) -> bool {
    let content = text.content();
    opens_fence(content)
        && with_units!(content, |units| !(fence_label(units, 0).1..units.len()).any(|at| is_fence(units, at)))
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
