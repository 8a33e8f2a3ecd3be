//! Brackets that belong to the prose.

use std::ops::Range;

use super::markers::is_word;
use crate::text::{Unit, byte_at, has_word_at, skip_back_while, skip_while};

fn is_blank(code: u32) -> bool {
    matches!(code, 0x09 | 0x0D | 0x20)
}

/// Whether the array in `span`, whole or not, is a citation, a checkbox, a subscript or a link.
pub fn is_incidental<U: Unit>(text: &[U], span: &Range<usize>) -> bool {
    let [open, inside @ .., close] = &text[span.clone()] else { return false };
    if (open.byte(), close.byte()) != (b'[', b']') || inside.iter().any(|unit| unit.byte() == b'{') {
        return false;
    }
    let before = span.start.checked_sub(1).map_or(0, |at| text[at].byte());
    let is_subscript = is_word(before.into()) && !inside.iter().any(|unit| unit.byte() == b'[')
        || matches!(before, b']' | b')') && !inside.iter().any(|unit| b"[,".contains(&unit.byte()));
    let is_link = byte_at(text, span.end) == b'(';
    let is_checkbox = inside.len() == 1 && inside[0].byte() == b' ';
    let is_citation = matches!(inside.len(), 1..=4) && inside.iter().all(|unit| unit.byte().is_ascii_digit())
        || is_list_of_numbers(inside)
            && inside.windows(2).any(|it| it[0].byte().is_ascii_digit() && it[1].byte() == b'-');
    is_subscript || is_link || (is_checkbox || is_citation) && !has_line_to_itself(text, span)
}

/// Whether the array in `span` reads like `[1, 2]` after a word.
pub fn may_be_citation<U: Unit>(text: &[U], span: &Range<usize>) -> bool {
    let word_end = skip_back_while(text, span.start, is_blank);
    let follows_word = word_end > 0 && text[word_end - 1].byte().is_ascii_alphabetic();
    follows_word && span.len() > 2 && is_list_of_numbers(&text[span.start + 1..span.end - 1])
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
