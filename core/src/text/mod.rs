//! Text as Python stores it, with one, two or four bytes a character, or as UTF-8.
//!
//! Lone surrogates are allowed in all four. Positions count units, and so bytes in UTF-8.

pub mod buffer;
mod bytes;
pub mod message;
mod names;
mod unit;

use std::borrow::Cow;
use std::ops::Range;

pub use self::bytes::{Ascii, is_ascii, same_bytes, short_words};
pub use self::names::Names;
use self::unit::is_continuation;
pub use self::unit::{
    Slot, Unit, Utf8, before_surrogate, byte_at, char_at, char_before, chunk_at, copy_narrowing, has_word_at,
    positions, seldom, skip_back_while, skip_while,
};

/// A borrowed string of any width.
#[derive(Clone, Copy, Debug)]
pub enum Text<'a> {
    /// One byte a character.
    Latin1(&'a [u8]),
    /// Two bytes a character. Surrogates do not pair up.
    Ucs2(&'a [u16]),
    /// Four bytes a character.
    Ucs4(&'a [u32]),
    /// One to four bytes a character.
    Utf8(&'a [Utf8]),
}

/// Evaluates `$body` with `$units` bound to the text's slice, compiled once for each width.
#[macro_export]
macro_rules! with_units {
    ($text:expr, |$units:ident| $body:expr) => {
        match $text {
            $crate::text::Text::Latin1($units) => $body,
            $crate::text::Text::Ucs2($units) => $body,
            $crate::text::Text::Ucs4($units) => $body,
            $crate::text::Text::Utf8($units) => $body,
        }
    };
}

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self::from_utf8(text.as_bytes())
    }
}

impl<'a> Text<'a> {
    /// The text of UTF-8 `bytes`. ASCII counts as Latin-1, which is quicker to work with.
    pub fn from_utf8(bytes: &'a [u8]) -> Self {
        if is_ascii(bytes) { Self::Latin1(bytes) } else { Self::Utf8(Utf8::from_bytes(bytes)) }
    }

    /// Its units, if they are bytes.
    #[inline]
    pub fn narrow_bytes(self) -> Option<&'a [u8]> {
        match self {
            Self::Latin1(bytes) => Some(bytes),
            Self::Utf8(units) => Some(Utf8::bytes(units)),
            _ => None,
        }
    }

    /// The length in characters.
    pub fn char_count(self) -> usize {
        match self {
            Self::Utf8(units) => {
                // Sums that fit in a byte are made many at a time.
                let count = |chunk: &[Utf8]| {
                    chunk.iter().map(|&unit| u8::from(!is_continuation(unit))).fold(0, u8::wrapping_add)
                };
                units.chunks(192).map(|chunk| usize::from(count(chunk))).sum()
            }
            _ => self.len(),
        }
    }

    /// The length in units.
    pub fn len(self) -> usize {
        with_units!(self, |units| units.len())
    }

    /// Whether there are no characters.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// Whether every character is ASCII.
    #[inline(always)]
    pub fn is_ascii(self) -> bool {
        match self {
            Self::Latin1(bytes) => is_ascii(bytes),
            Self::Utf8(units) => is_ascii(Utf8::bytes(units)),
            _ => self.codes().all(|code| code < 0x80),
        }
    }

    /// Whether it has a lone surrogate, which UTF-8 proper cannot hold.
    pub fn has_surrogate(self) -> bool {
        with_units!(self, |units| before_surrogate(units) < units.len())
    }

    /// The size in bytes.
    pub fn size(self) -> usize {
        with_units!(self, |units| size_of_val(units))
    }

    /// The characters in `span`.
    #[inline(always)]
    #[must_use]
    pub fn slice(self, span: Range<usize>) -> Self {
        with_units!(self, |units| Unit::text(&units[span]))
    }

    /// The code point at `at`.
    pub fn code_at(self, at: usize) -> Option<u32> {
        with_units!(self, |units| char_at(units, at).map(|(code, _)| code))
    }

    /// See [`byte_at`].
    pub fn byte_at(self, at: usize) -> u8 {
        with_units!(self, |units| byte_at(units, at))
    }

    /// Every code point, in order.
    pub fn codes(self) -> impl Iterator<Item = u32> + 'a {
        let mut at = 0;
        std::iter::from_fn(move || {
            let code;
            (code, at) = with_units!(self, |units| char_at(units, at))?;
            Some(code)
        })
    }

    /// The span that Python's `str.strip()` keeps.
    #[inline(always)]
    pub fn stripped_span(self) -> Range<usize> {
        with_units!(self, |units| {
            let end = skip_back_while(units, units.len(), is_space);
            skip_while(&units[..end], 0, is_space)..end
        })
    }

    /// The span that is left without white space, and without byte order marks at the start.
    pub fn content_span(self) -> Range<usize> {
        with_units!(self, |units| {
            let end = skip_back_while(units, units.len(), is_space);
            skip_while(&units[..end], 0, |code| is_space(code) || code == BYTE_ORDER_MARK)..end
        })
    }

    /// The text in [`Text::content_span`].
    #[must_use]
    pub fn content(self) -> Self {
        self.slice(self.content_span())
    }

    /// The first `count` characters, or all if there are fewer.
    #[must_use]
    pub fn head(self, count: usize) -> Self {
        self.slice(
            0..with_units!(self, |units| {
                (0..count).try_fold(0, |at, _| Some(char_at(units, at)?.1)).unwrap_or(units.len())
            }),
        )
    }

    /// The position of the first line feed from `start`, or else the end.
    pub fn line_end(self, start: usize) -> usize {
        match self {
            Self::Latin1(bytes) => {
                memchr::memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |at| start + at)
            }
            _ => with_units!(self, |units| skip_while(units, start, |code| code != 0x0A)),
        }
    }

    /// Whether it starts with the ASCII `word`.
    pub fn starts_with(self, word: &[u8]) -> bool {
        with_units!(self, |units| has_word_at(units, 0, word))
    }

    /// The text as UTF-8, with U+FFFD for each surrogate.
    pub fn to_utf8(self) -> Cow<'a, str> {
        match self {
            Self::Latin1(bytes) if is_ascii(bytes) => {
                // SAFETY: ASCII is UTF-8.
                Cow::Borrowed(unsafe { str::from_utf8_unchecked(bytes) })
            }
            _ => self.transcode(),
        }
    }

    #[inline(never)]
    fn transcode(self) -> Cow<'a, str> {
        if let Self::Utf8(units) = self
            && let Ok(text) = str::from_utf8(Utf8::bytes(units))
        {
            return Cow::Borrowed(text);
        }
        self.codes().map(|code| char::from_u32(code).unwrap_or('\u{FFFD}')).collect()
    }

    /// The line and column of the character at `offset`, both counted from 1.
    pub fn line_and_column(self, offset: usize) -> (usize, usize) {
        with_units!(self, |units| {
            let before = &units[..offset];
            let line_start = before.iter().rposition(|unit| unit.byte() == b'\n').map_or(0, |at| at + 1);
            let line = before.iter().filter(|unit| unit.byte() == b'\n').count() + 1;
            (line, self.slice(line_start..offset).char_count() + 1)
        })
    }
}

impl PartialEq for Text<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        #[inline(never)]
        fn same_codes(left: Text<'_>, right: Text<'_>) -> bool {
            match (left, right) {
                (Text::Utf8(units), Text::Latin1(bytes)) | (Text::Latin1(bytes), Text::Utf8(units))
                    if is_ascii(bytes) =>
                {
                    same_bytes(Utf8::bytes(units), bytes)
                }
                (Text::Utf8(_), _) | (_, Text::Utf8(_)) => left.codes().eq(right.codes()),
                (Text::Latin1(bytes), wide) | (wide, Text::Latin1(bytes)) => {
                    with_units!(wide, |units| { units.len() == bytes.len() && has_word_at(units, 0, bytes) })
                }
                _ => left.len() == right.len() && left.codes().eq(right.codes()),
            }
        }
        match (*self, *other) {
            (Self::Latin1(left), Self::Latin1(right)) => same_bytes(left, right),
            (Self::Utf8(left), Self::Utf8(right)) => same_bytes(Utf8::bytes(left), Utf8::bytes(right)),
            (left, right) => same_codes(left, right),
        }
    }
}

impl Eq for Text<'_> {}

impl std::hash::Hash for Text<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.codes().for_each(|code| state.write_u32(code));
    }
}

/// A [`Text`] that owns its characters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OwnedText {
    utf8: Box<[u8]>,
    is_ascii: bool,
}

impl OwnedText {
    /// A copy of `text`.
    pub fn new<'a>(text: impl Into<Text<'a>>) -> Self {
        let utf8: Box<[u8]> = match text.into() {
            Text::Latin1(bytes) if is_ascii(bytes) => bytes.into(),
            text => {
                text.codes().map(Utf8::encode).flat_map(|(bytes, len)| bytes.into_iter().take(len)).collect()
            }
        };
        Self { is_ascii: utf8.is_ascii(), utf8 }
    }

    /// Whether it has just the characters of `text`.
    #[inline(always)]
    pub fn is(&self, text: Text<'_>) -> bool {
        if self.is_ascii && self.utf8.len() != text.len() {
            return false;
        }
        self.text() == text
    }

    /// Its UTF-8, in which a surrogate has three bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.utf8
    }

    /// Its characters.
    pub fn text(&self) -> Text<'_> {
        if self.is_ascii { Text::Latin1(&self.utf8) } else { Text::Utf8(Utf8::from_bytes(&self.utf8)) }
    }
}

/// Whether Python's `str.isspace` holds, which is also what `\s` matches.
pub fn is_space(code: u32) -> bool {
    if code < 0x80 {
        return code <= 0x20 && matches!(code, 0x09..=0x0D | 0x1C..=0x20);
    }
    matches!(code, 0x85 | 0xA0 | 0x1680 | 0x2000..=0x200A | 0x2028 | 0x2029 | 0x202F | 0x205F | 0x3000)
}

/// The byte order mark.
pub const BYTE_ORDER_MARK: u32 = 0xFEFF;

/// The code points of `text`, for tests and fuzzers that start from UTF-8.
pub fn codes_of(text: &str) -> Vec<u32> {
    text.chars().map(u32::from).collect()
}
