//! The grammar. It does not recurse, and tells a [`Sink`] what it reads.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::number::{self, RawNumber};
use super::simd::{self, Block, LANES, Stop};
use super::string::{self, RawString, ScannedString};
use super::{Error, ErrorKind, Limits, MAX_DEPTH};
use crate::text::{Unit, byte_at, chunk_at, has_word_at, seldom};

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

/// Adds to what a sink has gathered, unless memory runs out.
#[inline(always)]
pub fn try_push<T>(items: &mut Vec<T>, item: T) -> Flow {
    let len = items.len();
    if len == items.capacity() {
        seldom();
        items.try_reserve(1).map_err(|_| ErrorKind::OutOfMemory)?;
    }
    // SAFETY: there is room for one more, which is written before it counts. `push` would check again.
    unsafe {
        items.as_mut_ptr().add(len).write(item);
        items.set_len(len + 1);
    }
    Ok(())
}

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
            b'0'..=b'9' | b'-' => numbers(text, at, frame.closer == b']', sink)?,
            _ => non_finite(text, at, sink)?,
        };
        // A value has ended: close what closes here, then go on to the next value.
        loop {
            let (closed, closer_at) = if frame.closer == b'}' {
                match skip_to(text, at, b',') {
                    Ok(comma) => break at = key(text, comma + 1, sink)?,
                    Err((b'}', brace)) => (sink.close_object(frame.mark), brace),
                    Err((_, other)) => return Err(ErrorKind::ExpectedCommaOrBrace.or_truncated(text, other)),
                }
            } else if frame.closer == b']' {
                match skip_to(text, at, b',') {
                    Ok(comma) => break at = comma + 1,
                    Err((b']', bracket)) => (sink.close_array(frame.mark), bracket),
                    Err((_, other)) => {
                        return Err(ErrorKind::ExpectedCommaOrBracket.or_truncated(text, other));
                    }
                }
            } else {
                return Ok(at);
            };
            closed.map_err(|kind| kind.at(closer_at))?;
            (at, frame) = (closer_at + 1, outer_frames.pop().unwrap_or(frame));
        }
    }
}

/// The position of `wanted` if it comes next but for white space, and otherwise what [`skip_blanks`] finds.
#[inline(always)]
fn skip_to<U: Unit>(text: &[U], at: usize, wanted: u8) -> Result<usize, (u8, usize)> {
    if byte_at(text, at) == wanted {
        return Ok(at);
    }
    let (byte, at) = skip_blanks(text, at);
    if byte == wanted { Ok(at) } else { Err((byte, at)) }
}

/// The first byte from `at` that is not white space, and its position.
#[inline(always)]
pub fn skip_blanks<U: Unit>(text: &[U], mut at: usize) -> (u8, usize) {
    #[cold]
    fn skip_any<U: Unit>(text: &[U], mut at: usize) -> usize {
        loop {
            at = match byte_at(text, at) {
                b'\n' => skip_space_pairs(text, at + 1),
                b' ' | b'\t' | b'\r' => at + 1,
                _ => return at,
            };
        }
    }

    // Nearly all white space is one character, or a line feed and an even indent.
    match chunk_at(text, at).map(|units| units.map(Unit::byte)) {
        Some([byte, _]) if byte > b' ' => return (byte, at),
        Some([b' ' | b'\n', byte]) if byte > b' ' => return (byte, at + 1),
        Some([b'\n', _]) => at = skip_space_pairs(text, at + 1),
        _ => {}
    }
    if let byte @ b'!'.. = byte_at(text, at) {
        return (byte, at);
    }
    at = skip_any(text, at);
    (byte_at(text, at), at)
}

/// Indents are regular, so the processor predicts these loops, where it would have to wait for a vector's answer.
#[inline(always)]
fn skip_space_pairs<U: Unit>(text: &[U], mut at: usize) -> usize {
    let space = U::narrow(b' '.into());
    while chunk_at(text, at) == Some(&[space; 8]) {
        at += 8;
    }
    while chunk_at(text, at) == Some(&[space; 2]) {
        at += 2;
    }
    at
}

/// Reads a key and its colon.
#[inline(always)]
fn key<U: Unit, S: Sink>(text: &[U], at: usize, sink: &mut S) -> Result<usize, Error> {
    let (quote, at) = skip_blanks(text, at);
    if quote != b'"' {
        return Err(ErrorKind::ExpectedKey.or_truncated(text, at));
    }
    match skip_to(text, string::<true, _, _>(text, at, sink)?, b':') {
        Ok(colon) => Ok(colon + 1),
        Err((_, other)) => Err(ErrorKind::ExpectedColon.or_truncated(text, other)),
    }
}

/// Reads a key or a string value. Short plain ones stay in the caller's loop, compiled for just that case.
#[inline(always)]
fn string<const KEY: bool, U: Unit, S: Sink>(text: &[U], quote: usize, sink: &mut S) -> Result<usize, Error> {
    #[inline(always)]
    fn deliver<const KEY: bool, U: Unit>(
        text: &[U],
        string: RawString,
        sink: &mut impl Sink,
    ) -> Result<usize, Error> {
        // SAFETY: the callers, just below, pass what they have scanned in `text`.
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

    let start = quote + 1;
    let end = match chunk_at(text, start) {
        Some(block) => match Block::load(block).first(Stop::SpecialOrNonAscii) {
            Some(len) if block[len].byte() == b'"' => {
                return deliver::<KEY, U>(text, RawString::plain(start, start + len), sink);
            }
            Some(len) => start + len,
            None => simd::find(text, start + LANES, Stop::SpecialOrNonAscii),
        },
        None => string::scan_plain(text, quote).end,
    };
    if byte_at(text, end) == b'"' {
        deliver::<KEY, U>(text, RawString::plain(start, end), sink)
    } else {
        finish::<KEY, U, S>(text, start, end, sink)
    }
}

/// The string that opens at `quote`, for a reader that knows what comes next.
#[inline(always)]
pub fn scan_string<U: Unit>(text: &[U], quote: usize) -> Option<ScannedString<'_, U>> {
    #[inline(never)]
    fn finish<U: Unit>(text: &[U], so_far: RawString) -> Option<RawString> {
        string::scan_on(text, so_far, false).ok()
    }
    let plain = string::scan_plain(text, quote);
    let raw = if byte_at(text, plain.end) == b'"' { plain } else { finish(text, plain)? };
    // SAFETY: it has just been scanned in `text`.
    Some(unsafe { ScannedString::new(text, raw) })
}

/// Reads a number, and in an array the numbers that follow it, which need none of the main loop's steps.
#[inline(always)]
fn numbers<U: Unit>(text: &[U], mut at: usize, in_array: bool, sink: &mut impl Sink) -> Result<usize, Error> {
    loop {
        let number = match number::scan(text, at) {
            Ok(number) => number,
            Err(_) if has_word_at(text, at, b"-I") => return non_finite(text, at, sink),
            Err(error) => return Err(error),
        };
        sink.number(text, number).map_err(|kind| kind.at(at))?;
        if !in_array || byte_at(text, number.end) != b',' {
            return Ok(number.end);
        }
        let next;
        (next, at) = skip_blanks(text, number.end + 1);
        // One range, since signs are hard to predict.
        if !matches!(next, b'-'..=b'9') || matches!(next, b'.' | b'/') {
            return Ok(number.end);
        }
    }
}

#[inline(always)]
fn constant<const N: usize, U: Unit>(
    text: &[U],
    at: usize,
    word: &[u8; N],
    value: Constant,
    sink: &mut impl Sink,
) -> Result<usize, Error> {
    if chunk_at(text, at).is_none_or(|found| found.map(Unit::byte) != *word) {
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
    match byte_at(text, at) {
        b'N' => constant(text, at, b"NaN", Constant::NaN, sink),
        b'I' => constant(text, at, b"Infinity", Constant::Infinity, sink),
        b'-' => constant(text, at, b"-Infinity", Constant::NegativeInfinity, sink),
        _ => Err(ErrorKind::ExpectedValue.or_truncated(text, at)),
    }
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
