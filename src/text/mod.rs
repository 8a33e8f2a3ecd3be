//! Text as Python stores it: one, two or four bytes a character, lone surrogates allowed.

pub mod buffer;

use std::borrow::Cow;
use std::ops::{BitOr, Range};

/// One character of a string, in that string's width.
pub trait Unit: Copy + Eq + Default + BitOr<Output = Self> + sealed::Sealed + 'static {
    /// The code point.
    fn code(self) -> u32;
    /// The unit for a code point that the caller knows to fit.
    fn narrow(code: u32) -> Self;
    /// Forgets the width at compile time, keeping it at run time.
    fn text(units: &[Self]) -> Text<'_>;

    /// The units of `text`, if it has this width.
    fn units(text: Text<'_>) -> Option<&[Self]>;

    /// The character if it is Latin-1 and 0xFF otherwise, which is enough to match ASCII syntax.
    #[inline(always)]
    fn byte(self) -> u8 {
        u8::try_from(self.code()).unwrap_or(0xFF)
    }
}

mod sealed {
    // The vector loads rely on there being no other widths.
    pub trait Sealed {}
}

macro_rules! impl_unit {
    ($unit:ty, $variant:ident) => {
        impl sealed::Sealed for $unit {}

        impl Unit for $unit {
            #[inline(always)]
            fn code(self) -> u32 {
                self.into()
            }

            #[inline(always)]
            #[allow(clippy::cast_possible_truncation)]
            fn narrow(code: u32) -> Self {
                code as Self
            }

            #[inline(always)]
            fn text(units: &[Self]) -> Text<'_> {
                Text::$variant(units)
            }

            #[inline(always)]
            fn units(text: Text<'_>) -> Option<&[Self]> {
                if let Text::$variant(units) = text { Some(units) } else { None }
            }
        }
    };
}

impl_unit!(u8, Latin1);
impl_unit!(u16, Ucs2);
impl_unit!(u32, Ucs4);

/// A borrowed string of any width.
#[derive(Clone, Copy, Debug)]
pub enum Text<'a> {
    /// One byte a character.
    Latin1(&'a [u8]),
    /// Two bytes a character. Surrogates do not pair up.
    Ucs2(&'a [u16]),
    /// Four bytes a character.
    Ucs4(&'a [u32]),
}

/// Evaluates `$body` with `$units` bound to the text's slice, compiled once for each width.
#[macro_export]
macro_rules! with_units {
    ($text:expr, |$units:ident| $body:expr) => {
        match $text {
            $crate::text::Text::Latin1($units) => $body,
            $crate::text::Text::Ucs2($units) => $body,
            $crate::text::Text::Ucs4($units) => $body,
        }
    };
}

impl<'a> Text<'a> {
    /// The length in characters.
    #[inline]
    pub fn len(self) -> usize {
        with_units!(self, |units| units.len())
    }

    /// Whether there are no characters.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The size in bytes.
    pub fn size(self) -> usize {
        with_units!(self, |units| size_of_val(units))
    }

    /// The characters in `span`.
    #[inline]
    #[must_use]
    pub fn slice(self, span: Range<usize>) -> Self {
        with_units!(self, |units| Unit::text(&units[span]))
    }

    /// The code point at `at`.
    #[inline]
    pub fn code_at(self, at: usize) -> Option<u32> {
        with_units!(self, |units| units.get(at).map(|unit| unit.code()))
    }

    /// See [`byte_at`].
    #[inline]
    pub fn byte_at(self, at: usize) -> u8 {
        with_units!(self, |units| byte_at(units, at))
    }

    /// Every code point, in order.
    pub fn codes(self) -> impl Iterator<Item = u32> + 'a {
        (0..).map_while(move |at| self.code_at(at))
    }

    /// The span that Python's `str.strip()` keeps.
    #[inline(always)]
    pub fn stripped_span(self) -> Range<usize> {
        with_units!(self, |units| {
            let end = units.iter().rposition(|unit| !is_space(unit.code())).map_or(0, |last| last + 1);
            units[..end].iter().position(|unit| !is_space(unit.code())).unwrap_or(end)..end
        })
    }

    /// The text as UTF-8, with U+FFFD for each surrogate.
    #[inline(always)]
    pub fn to_utf8(self) -> Cow<'a, str> {
        match self {
            Self::Latin1(bytes) if is_ascii(bytes) => {
                // SAFETY: ASCII is UTF-8.
                Cow::Borrowed(unsafe { str::from_utf8_unchecked(bytes) })
            }
            _ => Cow::Owned(self.transcode()),
        }
    }

    #[inline(never)]
    fn transcode(self) -> String {
        self.codes().map(|code| char::from_u32(code).unwrap_or('\u{FFFD}')).collect()
    }

    /// The line and column of the character at `offset`, both counted from 1.
    pub fn line_and_column(self, offset: usize) -> (usize, usize) {
        with_units!(self, |units| {
            let before = &units[..offset];
            let line_start = before.iter().rposition(|unit| unit.byte() == b'\n').map_or(0, |at| at + 1);
            (before.iter().filter(|unit| unit.byte() == b'\n').count() + 1, offset - line_start + 1)
        })
    }
}

impl PartialEq for Text<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        #[cold]
        #[inline(never)]
        fn same_codes(left: Text<'_>, right: Text<'_>) -> bool {
            left.len() == right.len() && left.codes().eq(right.codes())
        }
        match (*self, *other) {
            (Self::Latin1(left), Self::Latin1(right)) => left == right,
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

/// Sixteen bytes or fewer as little-endian words, padded with zeros. For names, which are seldom longer, two
/// overlapping loads beat both a loop and a call.
#[inline(always)]
pub fn short_words(bytes: &[u8]) -> Option<[u64; 2]> {
    let len = bytes.len();
    let word = |at: usize| bytes[at..].first_chunk().copied().map_or(0, u64::from_le_bytes);
    let half =
        |at: usize| u64::from(bytes[at..].first_chunk().copied().map_or(0, u32::from_le_bytes)) << (8 * at);
    let byte = |at: usize| u64::from(bytes[at]) << (8 * at);
    match len {
        0 => Some([0, 0]),
        1..4 => Some([byte(0) | byte(len / 2) | byte(len - 1), 0]),
        4..=8 => Some([half(0) | half(len - 4), 0]),
        9..=16 => Some([word(0), word(len - 8) >> (8 * (16 - len))]),
        _ => None,
    }
}

/// `bytes.is_ascii()`, which is slow on few bytes.
#[inline(always)]
pub fn is_ascii(bytes: &[u8]) -> bool {
    short_words(bytes)
        .map_or_else(|| bytes.is_ascii(), |[low, high]| (low | high) & 0x8080_8080_8080_8080 == 0)
}

/// The [`Unit::byte`] at `at`, or 0 past the end.
#[inline(always)]
pub fn byte_at<U: Unit>(units: &[U], at: usize) -> u8 {
    units.get(at).map_or(0, |unit| unit.byte())
}

/// Whether the ASCII `word` stands at `at`.
#[inline(always)]
pub fn has_word_at<U: Unit>(units: &[U], at: usize, word: &[u8]) -> bool {
    units.get(at..at + word.len()).is_some_and(|found| {
        found.iter().zip(word).fold(true, |same, (unit, &byte)| same & (unit.code() == u32::from(byte)))
    })
}

/// Whether Python's `str.isspace` holds, which is also what `\s` matches.
#[inline(always)]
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_text_is_judged_by_every_byte() {
        for len in 0..=20 {
            let plain: Vec<u8> = (b'a'..).take(len).collect();
            assert!(is_ascii(&plain));
            let padded = short_words(&plain).map(|words| words.map(u64::to_le_bytes).concat());
            assert_eq!(padded, (len <= 16).then(|| [&plain[..], &[0; 16][len..]].concat()));
            for at in 0..len {
                let mut other = plain.clone();
                other[at] |= 0x80;
                assert!(!is_ascii(&other), "byte {at} of {len}");
            }
        }
    }
}
