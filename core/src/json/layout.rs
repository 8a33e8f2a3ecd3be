//! A quick way through lines that differ only in their scalars, as those of one file nearly all do.
//!
//! What stands between the scalars is compared as bytes, so a line that matches has the same keys, in the same order.

use std::ops::Range;

use super::number::{self, MOST_DIGITS};
use super::parser::scan_string;
use super::tape::{Tape, TokenId};
use super::unescape::{SLACK, decode_utf8_into};
use super::{Checker, Limits, parse_value};
use crate::text::{Text, Utf8, same_bytes};

/// What a line may have in place of one value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freedom {
    /// Only the same.
    None,
    /// Any scalar of its type. For a container, that goes for its scalars.
    Any,
    /// Any string but the empty one.
    NotEmpty,
    /// Any value of its type, which is handed over under this number.
    Taken(usize),
}

#[derive(Clone, Copy)]
enum Sort {
    String,
    Number,
    Boolean,
    Object,
}

struct Hole {
    /// The bytes before it, in [`Layout::bytes`].
    before: Range<usize>,
    sort: Sort,
    freedom: Freedom,
}

/// The form of one line.
pub struct Layout {
    bytes: Box<[u8]>,
    holes: Vec<Hole>,
    /// Where the bytes after the last hole start.
    tail: usize,
}

/// A value that has been taken from a line.
#[derive(Clone, Copy, Default)]
pub struct Taken<'a> {
    /// As it is written.
    pub json: &'a [u8],
    /// Its characters, if it is a string.
    pub text: Option<Text<'a>>,
}

impl Layout {
    /// That of a `line`, whose `tape` this is. `None` if what is to be taken is null or a list, or holds what is not free.
    pub fn of(line: &[u8], tape: &Tape, freedom_of: impl Fn(TokenId) -> Freedom) -> Option<Self> {
        let (units, mut holes, mut end) = (Utf8::from_bytes(line), Vec::new(), 0);
        for token in 0..tape.len() {
            let (start, freedom) = (tape.start(token), freedom_of(token));
            let is_taken = matches!(freedom, Freedom::Taken(_));
            let sort = match line[start] {
                _ if start < end && freedom != Freedom::Any => return None,
                _ if start < end || freedom == Freedom::None => continue,
                b'"' => Sort::String,
                b'0'..=b'9' => Sort::Number,
                b'-' if line[start + 1] != b'I' => Sort::Number,
                b't' | b'f' => Sort::Boolean,
                b'{' if is_taken => Sort::Object,
                _ if is_taken => return None,
                _ => continue,
            };
            let value_end = parse_value(units, start, &mut Checker(Limits::NONE)).ok()?;
            if !line[value_end..].trim_ascii_start().starts_with(b":") {
                holes.push(Hole { before: end..start, sort, freedom });
                end = value_end;
            }
        }
        // Taking it again could pass the limit on depth.
        let is_shallow =
            line.iter().filter(|byte| matches!(byte, b'[' | b'{')).count() < super::MAX_DEPTH / 2;
        is_shallow.then(|| Self { bytes: line.into(), holes, tail: end })
    }

    /// Whether `line` is JSON of this form. `room` lends the bytes that a string is decoded into.
    pub fn read<'a>(
        &self,
        line: &'a [u8],
        taken: &mut [Taken<'a>],
        room: &impl Fn(usize) -> &'a mut [u8],
    ) -> Option<()> {
        let (units, mut at) = (Utf8::from_bytes(line), 0);
        for Hole { before, sort, freedom } in &self.holes {
            let start = at + before.len();
            if !same_bytes(line.get(at..start)?, &self.bytes[before.clone()]) {
                return None;
            }
            let mut text = None;
            at = match (sort, *line.get(start)?) {
                (Sort::String, b'"') if matches!(freedom, Freedom::Taken(_)) => {
                    let end;
                    (text, end) = string(units, start, room).map(|(text, end)| (Some(text), end))?;
                    end
                }
                (Sort::String, b'"') => {
                    let end = scan_string(units, start)?.parts().1.end + 1;
                    Some(end).filter(|_| end > start + 2 || *freedom == Freedom::Any)?
                }
                (Sort::Number, _) => {
                    number::scan(units, start)
                        .ok()
                        .filter(|number| number.integer_digits() <= MOST_DIGITS)?
                        .end
                }
                (Sort::Boolean, b't') => line[start..].starts_with(b"true").then_some(start + 4)?,
                (Sort::Boolean, b'f') => line[start..].starts_with(b"false").then_some(start + 5)?,
                (Sort::Object, b'{') => object_end(units, start)?,
                _ => return None,
            };
            if let &Freedom::Taken(number) = freedom {
                taken[number] = Taken { json: &line[start..at], text };
            }
        }
        (line[at..] == self.bytes[self.tail..]).then_some(())
    }
}

/// The characters of the string that opens at `quote`, and the position after it.
#[inline(never)]
fn string<'a>(
    units: &'a [Utf8],
    quote: usize,
    room: &impl Fn(usize) -> &'a mut [u8],
) -> Option<(Text<'a>, usize)> {
    let (bytes, plain) = (Utf8::bytes(units), super::string::scan_plain(units, quote));
    if bytes.get(plain.end) == Some(&b'"') {
        return Some((Text::Latin1(plain.body(bytes)), plain.end + 1));
    }
    let out = room(bytes.len() - quote + SLACK);
    let (end, len) = decode_utf8_into(units, quote + 1, out, false)?;
    Some((Text::from_utf8(&out[..len]), end + 1))
}

#[inline(never)]
fn object_end(units: &[Utf8], start: usize) -> Option<usize> {
    let end = parse_value(units, start, &mut Checker(Limits::DEFAULT)).ok()?;
    let depth = || Utf8::bytes(&units[start..end]).iter().filter(|byte| matches!(byte, b'[' | b'{')).count();
    (end - start < super::MAX_DEPTH || depth() < super::MAX_DEPTH / 2).then_some(end)
}
