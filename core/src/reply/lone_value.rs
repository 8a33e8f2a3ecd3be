//! Text that is meant to be one value and nothing else, such as a tool's arguments.

use super::candidate::Repairs;
use super::markers::{token_end, without_fence};
use super::tolerant::{self, skip_comments};
use crate::json::{Error, ErrorKind, Limits};
use crate::text::{Text, Unit};
use crate::value::{Arena, Node};
use crate::with_units;

/// The value of `text`, if the `allowed` repairs are enough.
///
/// With all of them it may also stand in one fence, be followed by `<|tokens|>`, or by one spare `}`, or be
/// repeated identically.
pub fn read_lone_value<'a>(
    arena: &'a Arena,
    text: Text<'a>,
    limits: Limits,
    allowed: Repairs,
) -> Result<&'a Node<'a>, Error> {
    let span = if allowed == Repairs::all() { without_fence(text) } else { text.content_span() };
    with_units!(text.slice(0..span.end), |units| read(arena, units, span.start, limits, allowed))
}

fn read<'a, U: Unit>(
    arena: &'a Arena,
    text: &'a [U],
    start: usize,
    limits: Limits,
    allowed: Repairs,
) -> Result<&'a Node<'a>, Error> {
    let value_at = |at| {
        tolerant::read(arena, text, at, limits, allowed == Repairs::PYTHON).map_err(|failure| failure.error)
    };
    if allowed != Repairs::all() {
        let only = value_at(start)?;
        let is_fine = only.end == text.len() && allowed.contains(only.repairs);
        return if is_fine { Ok(only.value) } else { Err(ErrorKind::ExpectedValue.at(start)) };
    }
    let first = value_at(skip_comments(text, start))?;
    let (mut at, mut canonical) = (first.end, None);
    loop {
        at = skip_comments(text, at);
        at = match token_end(text, at) {
            _ if at == text.len() => return Ok(first.value),
            Some(end) => end,
            None if at + 1 == text.len() && text[at].byte() == b'}' && text[first.end - 1].byte() == b'}' => {
                return Ok(first.value);
            }
            None => {
                let wanted = canonical.get_or_insert_with(|| first.value.canonical());
                match value_at(at) {
                    Ok(repeat) if repeat.value.canonical() == *wanted && !repeat.value.has_key_twice() => {
                        repeat.end
                    }
                    Ok(rival) if rival.value.height() > 0 => return Err(ErrorKind::Ambiguous.at(at)),
                    _ => return Err(ErrorKind::ExtraData.at(at)),
                }
            }
        };
    }
}
