//! The grammar. It does not recurse, and tells a [`Sink`] what it reads.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::number::{self, RawNumber};
use super::simd::{self, Stop};
use super::string::{self, RawString, ScannedString};
use super::{Error, ErrorKind, Limits, MAX_DEPTH};
use crate::text::{Unit, byte_at, has_word_at};

/// A value that is spelled as a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Constant {
    Null,
    True,
    False,
    NaN,
    Infinity,
    NegativeInfinity,
}

/// A sink's answer: go on, or stop for this reason.
pub type Flow<T = ()> = Result<T, ErrorKind>;

/// Receives a document's parts in order.
pub trait Sink {
    /// Whether strings may hold raw tabs and line breaks.
    fn allows_raw_line_breaks(&self) -> bool {
        false
    }

    /// Lets the sink read the array or object at `at` by itself, in which case it gives the position after it.
    fn takes_container(&mut self, _at: usize, _is_object: bool) -> Flow<Option<usize>> {
        Ok(None)
    }

    /// A constant that starts at `at`.
    fn constant(&mut self, constant: Constant, at: usize) -> Flow;
    /// A number.
    fn number<U: Unit>(&mut self, text: &[U], number: RawNumber) -> Flow;
    /// A string that is a value.
    fn string<U: Unit>(&mut self, string: ScannedString<'_, U>) -> Flow;
    /// A string that is a key.
    fn key<U: Unit>(&mut self, key: ScannedString<'_, U>) -> Flow;
    /// An array or object opens at `at`. The result is handed back when it closes.
    fn open(&mut self, at: usize, is_object: bool) -> Flow<usize>;
    /// The innermost open container closes, and is an array.
    fn close_array(&mut self, mark: usize) -> Flow;
    /// The innermost open container closes, and is an object.
    fn close_object(&mut self, mark: usize) -> Flow;
}

/// Reads a stripped text that must hold exactly one value.
pub fn parse<U: Unit>(text: &[U], sink: &mut impl Sink) -> Result<(), Error> {
    let end = parse_value(text, 0, sink)?;
    if end == text.len() { Ok(()) } else { Err(ErrorKind::ExtraData.at(skip_blanks(text, end).1)) }
}

/// Checks a stripped text without building anything.
pub fn validate<U: Unit>(text: &[U], limits: Limits) -> Result<(), Error> {
    parse(text, &mut Checker(limits))
}

/// Whether a stripped text is `true`, `false`, `null`, `-Infinity` or a number of any length.
pub fn is_bare_scalar<U: Unit>(text: &[U]) -> bool {
    let is = |word: &[u8]| text.len() == word.len() && has_word_at(text, 0, word);
    is(b"true")
        || is(b"false")
        || is(b"null")
        || is(b"-Infinity")
        || number::scan(text, 0).is_ok_and(|number| number.end == text.len())
}

/// The spans of the first key of the object at `start` and of its value, if both are ASCII strings without escapes.
pub fn first_member<U: Unit>(text: &[U], start: usize) -> Option<(Range<usize>, Range<usize>)> {
    let string_after = |at: usize| {
        let (b'"', quote) = skip_blanks(text, at + 1) else { return None };
        let RawString { start, end, .. } = string::scan_plain(text, quote);
        (byte_at(text, end) == b'"').then_some(start..end)
    };
    let key = string_after(start)?;
    let (b':', colon) = skip_blanks(text, key.end + 1) else { return None };
    Some((key, string_after(colon)?))
}

/// An open container, or the top level.
#[derive(Clone, Copy)]
struct Frame {
    mark: usize,
    /// The bracket that closes it; 0 at the top level.
    closer: u8,
}

/// Reads the value that starts at `start`, and returns the position after it.
#[inline(never)]
pub fn parse_value<U: Unit, S: Sink>(text: &[U], start: usize, sink: &mut S) -> Result<usize, Error> {
    let mut outer_frames = ArrayVec::<Frame, MAX_DEPTH>::new();
    let mut frame = Frame { mark: 0, closer: 0 };
    let mut at = start;
    'values: loop {
        let first;
        (first, at) = skip_blanks(text, at);
        let here = move |kind: ErrorKind| kind.at(at);
        at = match first {
            b'"' => string::<false, _, _>(text, at, sink)?,
            b'{' | b'[' => 'container: {
                if let Some(end) = sink.takes_container(at, first == b'{').map_err(here)? {
                    break 'container end;
                }
                outer_frames.try_push(frame).map_err(|_| here(ErrorKind::TooDeep))?;
                // In ASCII each closing bracket comes two after its opener.
                frame = Frame { mark: sink.open(at, first == b'{').map_err(here)?, closer: first + 2 };
                let (next, next_at) = skip_blanks(text, at + 1);
                if next != frame.closer {
                    at = if first == b'{' { key(text, next_at, sink)? } else { next_at };
                    continue 'values;
                }
                next_at
            }
            b't' => constant(text, at, b"true", Constant::True, sink)?,
            b'f' => constant(text, at, b"false", Constant::False, sink)?,
            b'n' => constant(text, at, b"null", Constant::Null, sink)?,
            b'0'..=b'9' | b'-' if first != b'-' || byte_at(text, at + 1) != b'I' => {
                let number = number::scan(text, at)?;
                sink.number(text, number).map_err(here)?;
                number.end
            }
            _ => non_finite(text, at, sink)?,
        };
        // A value has ended: close what closes here, then go on to the next value.
        loop {
            if frame.closer == 0 {
                return Ok(at);
            }
            let (next, next_at) = skip_blanks(text, at);
            let in_object = frame.closer == b'}';
            at = next_at + 1;
            if next == b',' {
                if in_object {
                    at = key(text, at, sink)?;
                }
                break;
            }
            if next != frame.closer {
                let kind = if in_object {
                    ErrorKind::ExpectedCommaOrBrace
                } else {
                    ErrorKind::ExpectedCommaOrBracket
                };
                return Err(kind.or_truncated(text, next_at));
            }
            let closed = if in_object { sink.close_object(frame.mark) } else { sink.close_array(frame.mark) };
            closed.map_err(|kind| kind.at(next_at))?;
            frame = outer_frames.pop().unwrap_or(frame);
        }
    }
}

/// The first byte from `at` that is not white space, and its position.
#[inline(always)]
fn skip_blanks<U: Unit>(text: &[U], at: usize) -> (u8, usize) {
    let byte = byte_at(text, at);
    if byte > b' ' {
        return (byte, at);
    }
    if byte == b' '
        && let next @ b'!'.. = byte_at(text, at + 1)
    {
        return (next, at + 1);
    }
    let at = simd::find(text, at, Stop::NonBlank);
    (byte_at(text, at), at)
}

/// Reads a key and its colon.
#[inline(always)]
fn key<U: Unit, S: Sink>(text: &[U], at: usize, sink: &mut S) -> Result<usize, Error> {
    let (quote, at) = skip_blanks(text, at);
    if quote != b'"' {
        return Err(ErrorKind::ExpectedKey.or_truncated(text, at));
    }
    match skip_blanks(text, string::<true, _, _>(text, at, sink)?) {
        (b':', colon) => Ok(colon + 1),
        (_, other) => Err(ErrorKind::ExpectedColon.or_truncated(text, other)),
    }
}

/// Reads a key or a string value. Plain ones stay in the caller's loop, with their flags constant.
#[inline(always)]
fn string<const KEY: bool, U: Unit, S: Sink>(text: &[U], quote: usize, sink: &mut S) -> Result<usize, Error> {
    #[inline(always)]
    fn deliver<const KEY: bool, U: Unit>(
        text: &[U],
        string: RawString,
        sink: &mut impl Sink,
    ) -> Result<usize, Error> {
        // SAFETY: both callers, just below, pass what they have scanned in `text`.
        let scanned = unsafe { ScannedString::new(text, string) };
        let flow = if KEY { sink.key(scanned) } else { sink.string(scanned) };
        flow.map(|()| string.end + 1).map_err(|kind| kind.at(string.start - 1))
    }

    #[inline(never)]
    fn finish<const KEY: bool, U: Unit, S: Sink>(
        text: &[U],
        start: usize,
        end: usize,
        sink: &mut S,
    ) -> Result<usize, Error> {
        let so_far = RawString::plain(start, end);
        deliver::<KEY, U>(text, string::scan_on(text, so_far, sink.allows_raw_line_breaks())?, sink)
    }

    let plain = string::scan_plain(text, quote);
    if byte_at(text, plain.end) == b'"' {
        deliver::<KEY, U>(text, plain, sink)
    } else {
        finish::<KEY, U, S>(text, plain.start, plain.end, sink)
    }
}

fn constant<U: Unit>(
    text: &[U],
    at: usize,
    word: &[u8],
    value: Constant,
    sink: &mut impl Sink,
) -> Result<usize, Error> {
    if !has_word_at(text, at, word) {
        return Err(misspelled(text, at, word));
    }
    sink.constant(value, at).map_err(|kind| kind.at(at))?;
    Ok(at + word.len())
}

#[cold]
fn misspelled<U: Unit>(text: &[U], at: usize, word: &[u8]) -> Error {
    let cut_off = word.get(..text.len() - at).is_some_and(|start| has_word_at(text, at, start));
    if cut_off { ErrorKind::Truncated.at(text.len()) } else { ErrorKind::ExpectedValue.at(at) }
}

#[cold]
fn non_finite<U: Unit>(text: &[U], at: usize, sink: &mut impl Sink) -> Result<usize, Error> {
    let (word, value): (&[u8], _) = match byte_at(text, at) {
        b'N' => (b"NaN", Constant::NaN),
        b'I' => (b"Infinity", Constant::Infinity),
        b'-' => (b"-Infinity", Constant::NegativeInfinity),
        _ => return Err(ErrorKind::ExpectedValue.or_truncated(text, at)),
    };
    constant(text, at, word, value, sink)
}

/// The sink that keeps nothing.
pub struct Checker(pub Limits);

impl Sink for Checker {
    fn constant(&mut self, _: Constant, _: usize) -> Flow {
        Ok(())
    }

    fn number<U: Unit>(&mut self, _: &[U], number: RawNumber) -> Flow {
        self.0.check_digits(number.integer_digits())
    }

    fn string<U: Unit>(&mut self, _: ScannedString<'_, U>) -> Flow {
        Ok(())
    }

    fn key<U: Unit>(&mut self, _: ScannedString<'_, U>) -> Flow {
        Ok(())
    }

    fn open(&mut self, _: usize, _: bool) -> Flow<usize> {
        Ok(0)
    }

    fn close_array(&mut self, _: usize) -> Flow {
        Ok(())
    }

    fn close_object(&mut self, _: usize) -> Flow {
        Ok(())
    }
}
