//! Follows one list in a [`Stream`], and gives each of its elements once it is whole.

use std::ops::Range;

use super::parser::skip_blanks;
use super::stream::Stream;
use super::unescape::decoded;
use super::{Checker, Limits, parse_value};
use crate::text::{Utf8, byte_at};

/// How far the way to the list, and then the list itself, has been read. Nothing that is whole is read twice.
#[derive(Default)]
pub struct Elements {
    /// How many steps have been taken, and the position of the bracket that they lead to.
    depth: usize,
    bracket: usize,
    /// The end of the last of its children that has been read, and their number.
    end: usize,
    count: usize,
    /// Whether the list has closed, or there is none.
    pub has_ended: bool,
}

impl Elements {
    /// The span of the next whole element of the list at `path`, whose steps are keys or indexes.
    pub fn next(&mut self, stream: &Stream, path: &[String]) -> Option<Range<usize>> {
        let text = Utf8::from_bytes(stream.bytes());
        let blanks = |at: usize| skip_blanks(text, at).1;
        let value_end = |at| parse_value(text, at, &mut Checker(Limits::NONE)).ok();
        while !self.has_ended {
            let frames = stream.frames();
            let open = frames.get(self.depth).filter(|frame| frame.start == self.bracket);
            let (step, opener) = (path.get(self.depth), byte_at(text, self.bracket));
            let is_step = |key: Option<Range<usize>>| match (step, key) {
                (Some(step), Some(key)) => decoded(&text[key]).eq(step.chars().map(u32::from)),
                (step, _) => step.is_some_and(|step| step.parse() == Ok(self.count)),
            };
            if !(opener == b'[' || opener == b'{' && step.is_some()) {
                break;
            } else if let Some(open) = open.filter(|open| open.count == self.count) {
                let inner = frames.get(self.depth + 1).filter(|_| is_step(open.key.clone()))?;
                self.enter(inner.start);
                continue;
            }
            let mut start = blanks(if self.count == 0 { self.bracket + 1 } else { self.end });
            start = blanks(start + usize::from(byte_at(text, start) == b','));
            let Some(first_end) = value_end(start) else { break };
            let key = (opener == b'{').then(|| start + 1..first_end - 1);
            if key.is_some() {
                start = blanks(blanks(first_end) + 1);
            }
            if is_step(key.clone()) {
                self.enter(start);
                continue;
            }
            (self.end, self.count) = (key.map_or(Some(first_end), |_| value_end(start))?, self.count + 1);
            if step.is_none() {
                return Some(start..self.end);
            }
        }
        self.has_ended = true;
        None
    }

    fn enter(&mut self, bracket: usize) {
        *self = Self { depth: self.depth + 1, bracket, ..Self::default() };
    }
}
