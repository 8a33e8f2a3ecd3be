//! Why a text is not JSON.

use super::MAX_DEPTH;
use crate::text::Text;
use crate::text::buffer::OutOfMemory;

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// A whole word, so that results travel in registers and are never stored a byte at a time.
#[repr(usize)]
#[allow(missing_docs)] // `Error::describe` spells each one out.
pub enum ErrorKind {
    Truncated,
    ExtraData,
    TooDeep,
    IntegerTooLong,
    NotFinite,
    ExpectedValue,
    ExpectedKey,
    ExpectedColon,
    ExpectedCommaOrBracket,
    ExpectedCommaOrBrace,
    ExpectedDigit,
    BadEscape,
    ControlCharacter,
    OutOfMemory,
}

impl From<OutOfMemory> for ErrorKind {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

/// A fault and its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    /// What went wrong.
    pub kind: ErrorKind,
    /// Where, in characters.
    pub offset: usize,
}

impl ErrorKind {
    /// This fault at `offset`.
    #[cold]
    pub fn at(self, offset: usize) -> Error {
        Error { kind: self, offset }
    }

    /// This fault at `offset`, unless the text has ended there: then it is only cut off.
    #[cold]
    pub(super) fn or_truncated<U>(self, text: &[U], offset: usize) -> Error {
        if offset >= text.len() { Self::Truncated.at(text.len()) } else { self.at(offset) }
    }
}

impl Error {
    /// The same fault, for a text that started `start` characters into another.
    #[must_use]
    pub fn shifted(self, start: usize) -> Self {
        self.kind.at(self.offset + start)
    }

    /// A phrase that names the fault and its line and column in `text`.
    pub fn describe(self, text: Text<'_>) -> String {
        let (line, column) = text.line_and_column(self.offset);
        let place = format!("at line {line}, column {column}");
        let expected = match self.kind {
            ErrorKind::Truncated => return format!("cut off {place}"),
            ErrorKind::ExtraData => return format!("extra data after the value {place}"),
            ErrorKind::TooDeep => return format!("nested deeper than {MAX_DEPTH} levels {place}"),
            ErrorKind::IntegerTooLong => {
                return format!("an integer {place} has more digits than sys.get_int_max_str_digits()");
            }
            ErrorKind::NotFinite => return format!("a number {place} is NaN, infinite or out of range"),
            ErrorKind::OutOfMemory => return format!("out of memory {place}"),
            ErrorKind::ExpectedValue => "a JSON value",
            ErrorKind::ExpectedKey => "a key in double quotes",
            ErrorKind::ExpectedColon => "':'",
            ErrorKind::ExpectedCommaOrBracket => "',' or ']'",
            ErrorKind::ExpectedCommaOrBrace => "',' or '}'",
            ErrorKind::ExpectedDigit => "a digit",
            ErrorKind::BadEscape => r"an escape such as \\, \n or \u00e9",
            ErrorKind::ControlCharacter => "a control character to be escaped",
        };
        let found = text.slice(self.offset..text.len().min(self.offset + 12)).to_utf8();
        format!("expected {expected} {place}, found {found:?}")
    }
}
