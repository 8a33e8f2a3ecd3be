//! Paths as people type them, such as `a[0][1].@type`: any text is a key, and nothing is refused.

use std::ops::Range;

use super::scanner::whole_path;
use super::{Interpreter, Lexeme, Path, ScannedStep, Step, index_from};
use crate::text::{OwnedText, Text};

/// The steps that `source` spells.
pub fn split_raw_path(source: Text<'_>, interpreter: &dyn Interpreter) -> Path<Lexeme> {
    let mut steps = Vec::new();
    for part in parts(source).into_iter().rev() {
        let mut indexed = indexed_part(source, part.clone(), interpreter);
        steps
            .append(indexed.get_or_insert_with(|| vec![(Step::Field(Lexeme::Span(part.clone())), part.end)]));
    }
    Path::new(0, steps)
}

/// The path that a command's option names, and its source. Its first step, `_`, stands for the whole value.
///
/// It is read as in a template if it can be, and otherwise as people type one.
pub fn path_from_root(path: Text<'_>, interpreter: &dyn Interpreter) -> (OwnedText, Path<Lexeme>) {
    let dot = if path.is_empty() || path.byte_at(0) == b'[' { "" } else { "." };
    let source = OwnedText::new(format!("_{dot}{}", path.to_utf8()).as_str());
    let path =
        whole_path(source.text(), interpreter).unwrap_or_else(|| split_raw_path(source.text(), interpreter));
    (source, path)
}

/// The spans between dots, last first. A dot does not divide when the next bracket is a closing one.
fn parts(source: Text<'_>) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let (mut end, mut in_brackets) = (source.len(), false);
    for at in (0..source.len()).rev() {
        match source.byte_at(at) {
            b']' => in_brackets = true,
            b'[' => in_brackets = false,
            b'.' if !in_brackets => {
                parts.push(at + 1..end);
                end = at;
            }
            _ => {}
        }
    }
    parts.push(0..end);
    parts
}

/// The steps of a part that is a key followed by indexes and at most a newline.
fn indexed_part(
    source: Text<'_>,
    part: Range<usize>,
    interpreter: &dyn Interpreter,
) -> Option<Vec<ScannedStep>> {
    let mut at = part.clone().find(|&at| source.byte_at(at) == b'[').filter(|&at| at > part.start)?;
    let end = part.end - usize::from(source.byte_at(part.end - 1) == b'\n');
    let digit_at = |at| match source.code_at(at)? {
        code @ ..0x80 => char::from_u32(code)?.to_digit(10),
        code => interpreter.digit(code),
    };
    let mut steps = vec![(Step::Field(Lexeme::Span(part.start..at)), at)];
    while at < end {
        let digits: Vec<_> = (at + 1..end).map_while(digit_at).collect();
        let close = at + 1 + digits.len();
        if source.byte_at(at) != b'[' || digits.is_empty() || source.byte_at(close) != b']' {
            return None;
        }
        at = close + 1;
        steps.push((Step::Index(index_from(digits.into_iter())), at));
    }
    Some(steps)
}
