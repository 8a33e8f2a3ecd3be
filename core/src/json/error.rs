//! Why a text is not JSON.

use crate::text::buffer::OutOfMemory;

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// A whole word, so that results travel in registers and are never stored a byte at a time.
#[repr(usize)]
#[allow(missing_docs)] // `Problem` spells each one out.
pub enum ErrorKind {
    Truncated,
    ExtraData,
    TooDeep,
    IntegerTooLong,
    TooLargeToIndex,
    ExpectedValue,
    ExpectedKey,
    ExpectedColon,
    ExpectedCommaOrBracket,
    ExpectedCommaOrBrace,
    ExpectedDigit,
    BadEscape,
    ControlCharacter,
    NotUtf8,
    Ambiguous,
    KeyTwice,
    Elided,
    Piece,
    Unreadable,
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
    /// Where, in units of the text.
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
    pub fn or_truncated<U>(self, text: &[U], offset: usize) -> Error {
        if offset >= text.len() { Self::Truncated.at(text.len()) } else { self.at(offset) }
    }
}

impl Error {
    /// The same fault, for a text that started `start` characters into another.
    #[must_use]
    pub fn shifted(self, start: usize) -> Self {
        self.kind.at(self.offset + start)
    }
}
