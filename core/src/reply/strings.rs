//! Strings in any quotes, whose backslashes are either all escapes or all meant as they stand.

use super::candidate::Repairs;
use crate::json::{Error, ErrorKind, escape_at};
use crate::text::buffer::TextBuffer;
use crate::text::{Text, Unit, Utf8, byte_at, char_at, has_word_at};
use crate::value::Arena;
use crate::with_units;

const LEFT_DOUBLE: u32 = 0x201C;
const RIGHT_DOUBLE: u32 = 0x201D;
const LEFT_SINGLE: u32 = 0x2018;
const RIGHT_SINGLE: u32 = 0x2019;

/// The quote that closes a string that `opener` opens, and the repair that it is.
pub fn closer_of(opener: u32) -> Option<(u32, Repairs)> {
    match opener {
        0x22 => Some((opener, Repairs::empty())),
        0x27 => Some((opener, Repairs::SINGLE_QUOTES)),
        LEFT_DOUBLE | RIGHT_DOUBLE => Some((RIGHT_DOUBLE, Repairs::CURLY_QUOTES)),
        LEFT_SINGLE | RIGHT_SINGLE => Some((RIGHT_SINGLE, Repairs::CURLY_QUOTES)),
        _ => None,
    }
}

/// A string that has been read.
pub struct Quoted<'a> {
    pub value: Text<'a>,
    /// The position after its closing quote.
    pub end: usize,
    pub repairs: Repairs,
    /// The position of an escape that is right only if the value around it is Python's.
    pub doubt: Option<usize>,
}

/// The position of the first backslash of each sort in a string.
#[derive(Default)]
struct Backslashes {
    json: Option<usize>,
    python: Option<usize>,
    invalid: Option<usize>,
}

/// Reads the string that opens at `quote`. With `is_python`, the value is known to be a Python literal.
pub fn read<'a, U: Unit>(
    arena: &'a Arena,
    text: &'a [U],
    quote: usize,
    is_python: bool,
) -> Result<Quoted<'a>, Error> {
    let (opener, start) = char_at(text, quote).unwrap_or_default();
    let (closer, mut repairs) = closer_of(opener).ok_or_else(|| ErrorKind::ExpectedValue.at(quote))?;
    let (mut at, mut found) = (start, Backslashes::default());
    let end = loop {
        at += text[at..].iter().take_while(|unit| !is_notable(unit.byte(), closer)).count();
        let (code, next) = char_at(text, at).ok_or_else(|| ErrorKind::Truncated.at(text.len()))?;
        at = match code {
            _ if code == closer => break next,
            0x5C => found.note(text, at, is_python || opener == 0x27)?,
            0x09 | 0x0A | 0x0D => {
                repairs |= Repairs::RAW_LINE_BREAK;
                next
            }
            ..0x20 => return Err(ErrorKind::ControlCharacter.at(at)),
            // Either a quotation inside the string, or the string's end written with the wrong quote.
            _ if code + 1 == closer && closer > 0x7F => return Err(ErrorKind::Ambiguous.at(at)),
            _ => next,
        };
    };
    let body = U::text(&text[start..at]);
    // `repr` uses double quotes only for a string with an apostrophe. Without one, `\x86` is a part of a path.
    let has_apostrophe = found.python.is_some() && body.codes().any(|code| code == 0x27);
    if !(is_python || opener == 0x27 || has_apostrophe) {
        found.invalid = found.invalid.or(found.python.take());
    }
    let doubt = found.python.filter(|_| !is_python && opener != 0x27);
    let value = match (found.json.or(found.python), found.invalid) {
        (Some(_), Some(invalid)) => return Err(ErrorKind::BadEscape.at(invalid)),
        (Some(_), None) => unescaped(arena, &text[start..at]),
        (None, _) => narrowed(arena, body),
    };
    repairs |= found.python.map_or(Repairs::empty(), |_| Repairs::PYTHON_ESCAPE);
    repairs |= found.invalid.map_or(Repairs::empty(), |_| Repairs::LITERAL_BACKSLASH);
    Ok(Quoted { value, end, repairs, doubt })
}

fn is_notable(byte: u8, closer: u32) -> bool {
    matches!(byte, b'"' | b'\'' | b'\\' | ..b' ') || byte >= 0x80 && closer >= 0x80
}

impl Backslashes {
    /// Sorts the backslash at `at`, and returns the position after what it escapes.
    fn note<U: Unit>(&mut self, text: &[U], at: usize, may_be_python: bool) -> Result<usize, Error> {
        let (sort, next) = match (escape_at(text, at), python_escape_at(text, at)) {
            (Ok((_, next)), _) => (&mut self.json, next),
            (Err(cut_off @ Error { kind: ErrorKind::Truncated, .. }), _) => return Err(cut_off),
            (_, Some((_, next))) => (&mut self.python, next),
            // Python and C read `\033` as one character.
            _ if matches!(
                [1, 2, 3].map(|ahead| byte_at(text, at + ahead)),
                [b'0'..=b'3', b'0'..=b'7', b'0'..=b'7']
            ) =>
            {
                return Err(ErrorKind::Ambiguous.at(at));
            }
            // Python has escapes that `repr` never writes, and they may as well be a path's or a pattern's backslash.
            _ if may_be_python
                && (b"01234567av\n".contains(&byte_at(text, at + 1)) || has_word_at(text, at + 1, b"N{")) =>
            {
                return Err(ErrorKind::Ambiguous.at(at));
            }
            _ => (&mut self.invalid, at + 1),
        };
        sort.get_or_insert(at);
        Ok(next)
    }
}

/// The escapes that `repr` writes and JSON lacks.
fn python_escape_at<U: Unit>(text: &[U], backslash: usize) -> Option<(u32, usize)> {
    let start = backslash + 2;
    let digits = match byte_at(text, backslash + 1) {
        b'\'' => return Some((0x27, start)),
        b'x' => 2,
        b'U' => 8,
        _ => return None,
    };
    let code = (start..start + digits)
        .try_fold(0, |code, at| Some(code << 4 | char::from(byte_at(text, at)).to_digit(16)?))?;
    (code <= 0x10_FFFF).then_some((code, start + digits))
}

fn unescaped<'a, U: Unit>(arena: &'a Arena, mut rest: &[U]) -> Text<'a> {
    let mut out = TextBuffer::default();
    loop {
        let plain = rest.iter().take_while(|unit| unit.byte() != b'\\').count();
        Arena::expect(out.push(U::text(&rest[..plain])));
        let escape = (plain < rest.len())
            .then(|| escape_at(rest, plain).ok().or_else(|| python_escape_at(rest, plain)));
        let Some((code, next)) = escape.flatten() else { return narrowed(arena, arena.text(out.text())) };
        Arena::expect(out.push_char(code));
        rest = &rest[next..];
    }
}

/// `text`, as Latin-1 if it is ASCII. The tree expects that of its strings.
pub fn narrowed<'a>(arena: &'a Arena, text: Text<'a>) -> Text<'a> {
    match text {
        Text::Utf8(units) => Text::from_utf8(Utf8::bytes(units)),
        Text::Ucs2(_) | Text::Ucs4(_) if text.is_ascii() => {
            Text::Latin1(with_units!(text, |units| arena.collect(units.iter().map(|unit| unit.byte()))))
        }
        _ => text,
    }
}
