//! How models mark their reasoning. A new model's markers are a row of the table.

use super::markers::is_word;
use crate::text::{
    Text, Unit, byte_at, char_at, has_word_at, is_space, positions, skip_back_while, skip_while,
};
use crate::with_units;

/// What opens and closes reasoning, in lower case. `*` stands for a short word.
pub struct Markers {
    opener: &'static str,
    closers: &'static [&'static str],
    /// Whether the prompt may hold the opener, so that the first closer alone shows that reasoning came before it.
    may_open_in_prompt: bool,
}

const fn pair(opener: &'static str, closers: &'static [&'static str]) -> Markers {
    Markers { opener, closers, may_open_in_prompt: true }
}

/// Reasoning whose closer also ends other things.
const fn message(opener: &'static str, closers: &'static [&'static str]) -> Markers {
    Markers { opener, closers, may_open_in_prompt: false }
}

static TAGS: [Markers; 20] = [
    pair("<think>", &["</think>"]),
    pair("<thinking>", &["</thinking>"]),
    pair("<thought>", &["</thought>"]),
    pair("<reasoning>", &["</reasoning>"]),
    pair("[think]", &["[/think]"]),
    pair("<*:think>", &["</*:think>"]),
    pair("<think:*>", &["</think:*>"]),
    pair("<ifm|think>", &["</ifm|think>"]),
    pair("<ifm|think_*>", &["</ifm|think_*>"]),
    pair("◁think▷", &["◁/think▷"]),
    pair("<|open|>think<|sep|>", &["<|close|>think<|sep|>"]),
    pair("<|inner_prefix|>", &["<|inner_suffix|>"]),
    pair("<|plamo:begin_think:plamo|>", &["<|plamo:end_think:plamo|>"]),
    pair("<ctrl1>", &["<ctrl2>"]),
    pair("<|begin_of_thought|>", &["<|end_of_thought|>"]),
    pair("<|start_thinking|>", &["<|end_thinking|>"]),
    pair("<|channel>thought", &["<channel|>"]),
    message("<|content_thinking|>", &["<|end_message|>"]),
    message(TO_SELF, &["<|eom|>"]),
    message(ANALYSIS, &["<|end|>", NEXT_CHANNEL]),
];

/// Words that open reasoning only at the very start of a reply.
static OPENINGS: [Markers; 3] = [
    message("here is my thought process:", &["here is my response:", "here's my response:"]),
    message("here's my thought process:", &["here is my response:", "here's my response:"]),
    message(STRIPPED_ANALYSIS, &["assistantfinal", "assistantcommentary"]),
];

/// It opens reasoning after `to=self`.
const TO_SELF: &str = "<|message|>";
const ANALYSIS: &str = "<|channel|>analysis";
const NEXT_CHANNEL: &str = "<|channel|>";
/// What is left of [`ANALYSIS`] when special tokens are stripped.
const STRIPPED_ANALYSIS: &str = "analysis";

/// A marker that has been met, and the position after it.
#[allow(missing_docs)]
pub enum Marker {
    Opener(usize, &'static Markers),
    Closer(usize),
}

/// The position after `pattern`, if it stands at `at` in any letter case.
fn end_of<U: Unit>(text: &[U], at: usize, pattern: &str) -> Option<usize> {
    const LONGEST_WORD: usize = 32;
    pattern.chars().try_fold(at, |at, wanted| {
        if wanted == '*' {
            let end = skip_while(&text[..text.len().min(at + LONGEST_WORD)], at, is_word);
            return (end > at).then_some(end);
        }
        let (code, next) = char_at(text, at)?;
        (char::from_u32(code)?.to_ascii_lowercase() == wanted).then_some(next)
    })
}

/// The marker at `at`, if there is one.
pub fn marker_at<U: Unit>(text: &[U], at: usize) -> Option<Marker> {
    let start = [at, at + 1].map(|at| byte_at(text, at).to_ascii_lowercase());
    if start[0].is_ascii() && !b"<[".contains(&start[0]) {
        return None;
    }
    // Two characters rule out nearly every marker.
    let end_of = |text, at, pattern: &str| {
        let own = pattern.as_bytes();
        (own[..2] == start || own[1] == b'*' || !own[0].is_ascii() && !start[0].is_ascii())
            .then(|| end_of(text, at, pattern))?
    };
    TAGS.iter().find_map(|markers| {
        let Some(end) = end_of(text, at, markers.opener) else {
            return markers
                .may_open_in_prompt
                .then(|| end_of(text, at, markers.closers[0]))?
                .map(Marker::Closer);
        };
        let is_reasoning = match markers.opener {
            TO_SELF => at.checked_sub(7).is_some_and(|start| has_word_at(text, start, b"to=self")),
            // With a recipient, the message is a call of a tool.
            ANALYSIS => !has_word_at(text, skip_while(text, end, is_space), b"to="),
            _ => true,
        };
        is_reasoning.then_some(Marker::Opener(end, markers))
    })
}

/// Whether the text ends inside what may be `pattern`, from `at`.
fn may_become<U: Unit>(text: &[U], at: usize, pattern: &str) -> bool {
    let mut starts = pattern.char_indices().map(|(len, _)| &pattern[..len]);
    text.len() - at < pattern.len() + 32 && starts.any(|start| end_of(text, at, start) == Some(text.len()))
}

/// Whether a marker may stand at `at` once more text has come.
pub fn may_become_marker<U: Unit>(text: &[U], at: usize) -> bool {
    TAGS.iter()
        .any(|markers| may_become(text, at, markers.opener) || may_become(text, at, markers.closers[0]))
}

/// The same for the words that open reasoning at the start of a reply. The character after them counts too.
pub fn may_become_opening<U: Unit>(text: &[U], at: usize) -> bool {
    OPENINGS.iter().any(|markers| {
        may_become(text, at, markers.opener) || end_of(text, at, markers.opener) == Some(text.len())
    })
}

fn opening_words<U: Unit>(text: &[U], start: usize) -> Option<(usize, &'static Markers, bool)> {
    if !byte_at(text, start).is_ascii_alphabetic() {
        return None;
    }
    let (end, markers) =
        OPENINGS.iter().find_map(|markers| Some((end_of(text, start, markers.opener)?, markers)))?;
    // A reply may also begin with the ordinary word.
    let may_be_prose = markers.opener == STRIPPED_ANALYSIS
        && !(byte_at(text, start) == b'a' && byte_at(text, end).is_ascii_alphabetic());
    Some((end, markers, may_be_prose))
}

/// The markers of the reasoning that a reply's first words, at `start`, surely open.
pub fn opening_at<U: Unit>(text: &[U], start: usize) -> Option<&'static Markers> {
    opening_words(text, start).filter(|&(.., may_be_prose)| !may_be_prose).map(|(_, markers, _)| markers)
}

/// Where the answer starts in a reply whose first words are at `start`. `None` if they open reasoning that never ends.
pub fn after_opening_words<U: Unit>(text: &[U], start: usize) -> Option<usize> {
    let Some((end, markers, may_be_prose)) = opening_words(text, start) else { return Some(start) };
    markers.end(text, end).or(may_be_prose.then_some(start))
}

/// The reasoning that leads `text`, without its outer markers, and what follows it. A marker that the answer
/// mentions stays. With `is_growing`, what may become an opening marker is neither.
pub fn split_reasoning(text: Text<'_>, is_growing: bool) -> (Text<'_>, Text<'_>) {
    let (content, nothing) = (text.content(), text.slice(0..0));
    with_units!(content, |units| {
        if is_growing && (may_become_marker(units, 0) || may_become_opening(units, 0)) {
            return (nothing, nothing);
        }
        match end_of_leading(units) {
            0 => (nothing, text),
            end => {
                let marked = &units[..skip_back_while(units, end, is_space)];
                (content.slice(without_markers(marked)).content(), content.slice(end..content.len()))
            }
        }
    })
}

/// Where the answer starts in a stripped text.
fn end_of_leading<U: Unit>(text: &[U]) -> usize {
    let mut at = after_opening_words(text, 0).unwrap_or(text.len());
    loop {
        at = skip_while(text, at, is_space);
        // A chat format's header may stand before its marker, as in `<|start|>assistant to=self<|message|>`.
        let is_header =
            byte_at(text, at) == b'<' && byte_at(text, at + 1) == b'|' || has_word_at(text, at, b"to=self");
        let reach = if is_header { text.len().min(at + 32) } else { at };
        match (at..=reach).find_map(|start| marker_at(text, start)) {
            Some(Marker::Opener(end, markers)) => at = markers.end(text, end).unwrap_or(text.len()),
            _ if at == 0 => return end_of_unopened(text).map_or(0, |end| skip_while(text, end, is_space)),
            _ => return at,
        }
    }
}

/// The position after a first marker that closes what the prompt has opened. One in a sentence or in quotes is a word.
fn end_of_unopened<U: Unit>(text: &[U]) -> Option<usize> {
    let mut starts = positions(text, 0, [b'<', b'[', triangle_start::<U>()]);
    let (start, marker) = starts.find_map(|at| Some((at, marker_at(text, at)?)))?;
    let Marker::Closer(end) = marker else { return None };
    let before = start.checked_sub(1).map_or(b'\n', |at| text[at].byte());
    let is_word =
        b"`'\"".contains(&byte_at(text, end)) || before == b' ' && b" ,.;:)".contains(&byte_at(text, end));
    (!is_word).then_some(end)
}

/// The span of `reasoning` without the marker at its start and the one at its end.
fn without_markers<U: Unit>(reasoning: &[U]) -> std::ops::Range<usize> {
    let start = match marker_at(reasoning, 0) {
        Some(Marker::Opener(end, _)) => end,
        _ => opening_words(reasoning, 0).map_or(0, |(end, ..)| end),
    };
    let closers = || TAGS.iter().chain(&OPENINGS).flat_map(|markers| markers.closers);
    let is_closer =
        |&at: &usize| closers().any(|closer| end_of(reasoning, at, closer) == Some(reasoning.len()));
    start
        ..(start.max(reasoning.len().saturating_sub(64))..reasoning.len())
            .find(is_closer)
            .unwrap_or(reasoning.len())
}

impl Markers {
    /// The position after the first closer from `from`.
    pub fn end<U: Unit>(&self, text: &[U], from: usize) -> Option<usize> {
        let first = self.closers[0].as_bytes()[0];
        let first = if first.is_ascii() { first } else { triangle_start::<U>() };
        positions(text, from, [first, first, first.to_ascii_uppercase()]).find_map(|at| {
            // The next channel's own token is left to be read.
            self.closers.iter().find_map(|&closer| {
                end_of(text, at, closer).map(|end| if closer == NEXT_CHANNEL { at } else { end })
            })
        })
    }
}

/// The [`Unit::byte`] that `◁` starts with.
const fn triangle_start<U: Unit>() -> u8 {
    if U::IS_UTF8 { 0xE2 } else { 0xFF }
}

/// Whether `◁` may start with this byte: in UTF-8, or as a wide unit.
pub const fn may_start_marker(byte: u8) -> bool {
    matches!(byte, 0xE2 | 0xFF)
}
