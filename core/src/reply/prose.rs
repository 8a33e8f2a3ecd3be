//! Brackets that belong to the prose.

use std::ops::Range;

use super::candidate::Role;
use super::markers::is_word;
use crate::text::{Unit, byte_at, has_word_at, is_space, skip_back_while, skip_while};

fn is_blank(code: u32) -> bool {
    matches!(code, 0x09 | 0x0D | 0x20)
}

/// Whether a value is a part of some code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    Prose,
    /// Between two backticks.
    InlineCode,
    /// In a fence, beside something else.
    Block,
    /// The same, and the fence is labelled with another language than JSON.
    Program,
}

/// What the text around `span` makes of the value there.
pub fn role<U: Unit>(text: &[U], span: &Range<usize>, setting: Setting) -> Role {
    let word_end = skip_back_while(text, span.start, is_blank);
    let before = word_end.checked_sub(1).map_or(b'\n', |at| text[at].byte());
    let plain = if matches!(before, b'\n' | b':' | b'>') { Role::Presented } else { Role::Mentioned };
    let [open, inside @ .., close] = &text[span.clone()] else { return plain };
    let is_empty = match (open.byte(), close.byte()) {
        (b'{', b'}') => inside.iter().all(|unit| b"{} ".contains(&unit.byte())),
        (b'[', b']') => inside.is_empty(),
        _ => false,
    };
    let plain = if is_empty && is_spoken_of(text, span, setting) { Role::SpokenOf } else { plain };
    if open.byte() == b'{' {
        return plain;
    }
    let has = |bytes: &[u8]| inside.iter().any(|unit| bytes.contains(&unit.byte()));
    if close.byte() != b']' || has(b"{") || has_line_to_itself(text, span) {
        return plain;
    }
    let touching = span.start.checked_sub(1).map_or(0, |at| text[at].byte());
    let follows_name = is_word(touching.into()) && !has(b"[");
    let is_subscript = (follows_name || matches!(touching, b']' | b')')) && !has(b"[,");
    let is_checkbox = inside.len() == 1 && inside[0].byte() == b' ';
    let is_citation = matches!(inside.len(), 1..=4) && inside.iter().all(|unit| unit.byte().is_ascii_digit())
        || is_list_of_numbers(inside)
            && inside.windows(2).any(|pair| pair[0].byte().is_ascii_digit() && pair[1].byte() == b'-');
    if is_subscript || is_checkbox || byte_at(text, span.end) == b'(' {
        Role::Prose
    } else if is_citation || follows_name {
        Role::Citation
    } else if before.is_ascii_alphabetic() && !inside.is_empty() && is_list_of_numbers(inside) {
        Role::Numbers
    } else {
        plain
    }
}

/// Whether the `{}` or `[]` at `span` is something that the reply talks about, and no answer.
fn is_spoken_of<U: Unit>(text: &[U], span: &Range<usize>, setting: Setting) -> bool {
    let is_padding = |code: u32| is_blank(code) || b"`'\"()*".contains(&code.byte());
    let is_letter = |byte: u8| byte.is_ascii_alphabetic() || !byte.is_ascii();
    let byte_before = |at: usize| at.checked_sub(1).map_or(b'\n', |at| text[at].byte());
    let (before, end) =
        (byte_before(skip_back_while(text, span.start, is_padding)), skip_while(text, span.end, is_padding));
    let (after, touching) = (byte_at(text, end), byte_before(span.start));
    let is_quoted = b"`'\"".contains(&touching) && byte_at(text, span.end) == touching;
    let is_presented = matches!(before, b'\n' | b':' | b'>');
    let word_follows = is_letter(after)
        || b",;".contains(&after) && is_letter(byte_at(text, skip_while(text, end + 1, is_blank)));
    // `The matches are [].` is an answer. An empty object is too seldom one to be taken from a sentence.
    let ends_sentence = text[span.start].byte() == b'{' && b".,!?".contains(&after);
    match setting {
        _ if is_quoted => !is_presented || is_letter(after),
        Setting::InlineCode => true,
        Setting::Program => !has_line_to_itself(text, span),
        _ if before == b'=' => setting == Setting::Block || !matches!(after, 0 | b'\n'),
        _ => (is_letter(before) || before == b',') && (word_follows || ends_sentence),
    }
}

/// Whether the bracket at `at` stands alone in quotes, as in `the opening "{" is missing`.
pub fn is_quoted_bracket<U: Unit>(text: &[U], at: usize) -> bool {
    let quote = byte_at(text, at + 1);
    let ends_word = |at| b" \r\n.,;!?)".contains(&byte_at(text, at));
    b"`'\"".contains(&quote) && at > 0 && text[at - 1].byte() == quote && ends_word(at + 2)
}

/// Whether the value at `start` follows a quoted key that starts a line or follows a comma: a member without its braces.
pub fn follows_key<U: Unit>(text: &[U], start: usize) -> bool {
    let before =
        |at: usize| skip_back_while(text, at, is_blank).checked_sub(1).map(|at| (at, text[at].byte()));
    let Some((colon, b':')) = before(start) else { return false };
    let Some((close, quote @ (b'"' | b'\''))) = before(colon) else { return false };
    let key = skip_back_while(text, close, |code| ![quote, b'\n', b'}', b']'].contains(&code.byte()));
    key > 0 && text[key - 1].byte() == quote && matches!(before(key - 1), None | Some((_, b',' | b'\n')))
}

/// Whether the value at `start` is one keyword argument of a call, as in `f(a=1, b={...})`.
pub fn follows_keyword<U: Unit>(text: &[U], start: usize) -> bool {
    let Some(equals) = start.checked_sub(1).filter(|&at| text[at].byte() == b'=') else { return false };
    let name = skip_back_while(text, equals, is_word);
    name < equals
        && skip_back_while(text, name, is_space)
            .checked_sub(1)
            .is_some_and(|at| matches!(text[at].byte(), b'(' | b','))
}

fn is_list_of_numbers<U: Unit>(inside: &[U]) -> bool {
    inside.len() <= 40 && inside.iter().all(|unit| b"0123456789, -".contains(&unit.byte()))
}

fn has_line_to_itself<U: Unit>(text: &[U], span: &Range<usize>) -> bool {
    let (start, end) = (skip_back_while(text, span.start, is_blank), skip_while(text, span.end, is_blank));
    (start == 0 || text[start - 1].byte() == b'\n') && matches!(byte_at(text, end), 0 | b'\n')
}

/// Whether the bracket at `at` opens something like `[# of rows]`, whose end a comment would hide.
pub fn closes_inside_comment<U: Unit>(text: &[U], at: usize) -> bool {
    let first = skip_while(text, at + 1, is_blank);
    (byte_at(text, first) == b'#' || has_word_at(text, first, b"//"))
        && byte_at(text, skip_while(text, first, |code| !b"{}[]\n".contains(&code.byte())))
            == text[at].byte() + 2
}

/// Whether the bracket at `at` opens an interval such as `[0, 1)`, whose reading failed at `fault`.
pub fn is_interval<U: Unit>(text: &[U], at: usize, fault: usize) -> bool {
    let end = skip_while(text, fault, |code| is_word(code) || matches!(code, 0x2B | 0x2D | 0x221E));
    byte_at(text, end) == b')'
        && text[at + 1..fault].iter().all(|unit| b"0123456789,.- ".contains(&unit.byte()))
}
