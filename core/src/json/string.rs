//! Finds the end of a string, and checks it on the way.

use super::escape::{basic_escape_at, escape_at, short_escape_at};
use super::simd::{self, Finder, Stop};
use super::{Error, ErrorKind};
use crate::text::{Ascii, Unit, byte_at};

/// A well-formed string, still in its source.
#[derive(Clone, Copy, Debug)]
pub struct RawString {
    /// The position after the opening quote.
    pub start: usize,
    /// The position of the closing quote.
    pub end: usize,
    /// How many units shorter it is with one for each escape; 0 if it has none.
    pub shrinkage: usize,
    /// The bits of every `\u` escape together, and of a raw character beyond ASCII if there is any.
    pub bits: u32,
}

/// A string together with the text that it was scanned in. Only the parser makes one, so what it says of its
/// characters can be relied on for safety.
#[derive(Clone, Copy)]
pub struct ScannedString<'t, U> {
    text: &'t [U],
    raw: RawString,
}

impl<'t, U: Unit> ScannedString<'t, U> {
    /// # Safety
    /// `raw` is what scanning `text` gave.
    pub(super) unsafe fn new(text: &'t [U], raw: RawString) -> Self {
        Self { text, raw }
    }

    /// The text, and the string's place in it.
    pub fn parts(self) -> (&'t [U], RawString) {
        (self.text, self.raw)
    }

    /// Its characters, if they are ASCII and have no escapes.
    pub fn as_ascii(self) -> Option<Ascii<'t, U>> {
        // SAFETY: the scan has seen every character, so they are inside the text, and `raw` tells the truth.
        (self.raw.is_ascii() && self.raw.shrinkage == 0)
            .then(|| unsafe { Ascii::new_unchecked(self.text.get_unchecked(self.raw.start..self.raw.end)) })
    }
}

impl<'t> From<Ascii<'t, u8>> for ScannedString<'t, u8> {
    /// The string that has just these characters.
    fn from(ascii: Ascii<'t, u8>) -> Self {
        Self { text: ascii.units(), raw: RawString::plain(0, ascii.units().len()) }
    }
}

impl RawString {
    /// A string, or the start of one, that is all ASCII and has no escapes.
    pub fn plain(start: usize, end: usize) -> Self {
        Self { start, end, shrinkage: 0, bits: 0 }
    }

    /// Whether it is all ASCII without its escapes.
    pub fn is_ascii(self) -> bool {
        self.bits < 0x80
    }

    /// The characters between the quotes.
    pub fn body<U>(self, text: &[U]) -> &[U] {
        &text[self.start..self.end]
    }

    /// Its length without its escapes, unless it is UTF-8 that goes beyond ASCII.
    pub fn decoded_len(self) -> usize {
        self.end - self.start - self.shrinkage
    }
}

/// Reads from `quote` to the first character that is not plain ASCII. If that is the closing quote,
/// the result is the whole string; otherwise [`scan_on`] finishes it.
#[inline(always)]
pub fn scan_plain<U: Unit>(text: &[U], quote: usize) -> RawString {
    RawString::plain(quote + 1, simd::find(text, quote + 1, Stop::SpecialOrNonAscii))
}

/// Reads the rest of a string.
#[inline(always)]
pub fn scan_on<U: Unit>(
    text: &[U],
    mut string: RawString,
    raw_line_breaks: bool,
) -> Result<RawString, Error> {
    if byte_at(text, string.end) < 0x80 {
        string = scan_while::<true, U>(text, string, raw_line_breaks)?;
    }
    if byte_at(text, string.end) >= 0x80 {
        string.bits |= text[string.end].code();
        string.end = simd::find(text, string.end + 1, Stop::Special);
        string = scan_while::<false, U>(text, string, raw_line_breaks)?;
    }
    Ok(string)
}

/// Reads on to the closing quote, or with `ASCII` to a raw character beyond ASCII if that comes first.
#[inline(always)]
fn scan_while<const ASCII: bool, U: Unit>(
    text: &[U],
    mut string: RawString,
    raw_line_breaks: bool,
) -> Result<RawString, Error> {
    let mut finder = Finder::default();
    loop {
        let resume = match byte_at(text, string.end) {
            b'\\' if short_escape_at(text, string.end).is_some() => {
                string.shrinkage += 1;
                string.end + 2
            }
            b'\\' => {
                let (code, mut next) = escape_at(text, string.end)?;
                string.bits |= code;
                string.shrinkage += next - string.end - 1;
                while let Some(code) = basic_escape_at(text, next) {
                    (string.bits, string.shrinkage, next) =
                        (string.bits | code, string.shrinkage + 5, next + 6);
                }
                next
            }
            b'"' | 0x80.. => return Ok(string),
            b'\n' | b'\r' | b'\t' if raw_line_breaks => string.end + 1,
            _ => return Err(ErrorKind::ControlCharacter.or_truncated(text, string.end)),
        };
        string.end = finder.find(text, resume, if ASCII { Stop::SpecialOrNonAscii } else { Stop::Special });
    }
}
