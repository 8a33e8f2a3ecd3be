//! What is wrong with a text, in words and as a kind that a program can branch on.

use std::fmt::{self, Display};

use super::guard::{Outline, outline};
use super::{Error, ErrorKind, Limits, MAX_DEPTH, validate};
use crate::text::{BYTE_ORDER_MARK, Text, message};
use crate::with_units;

/// A line and a column, both counted from 1.
pub type Position = (usize, usize);

/// Why a value did not parse. The alternate form, `{:#}`, is for one line of a file, and names only the column.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)] // `Display` spells each one out.
pub enum Problem {
    NotText { type_name: String },
    Blank,
    TooLarge { len: usize, limit: usize },
    ByteOrderMark(Position),
    Syntax { kind: ErrorKind, position: Position, found: String },
}

impl Problem {
    /// Why `text` is not one JSON value, unless it is.
    pub fn of(text: Text<'_>, limits: Limits) -> Option<Self> {
        let span = text.stripped_span();
        let stripped = text.slice(span.clone());
        if span.is_empty() {
            return Some(Self::Blank);
        }
        if let Err(too_large) = Self::check_size(stripped, limits.size) {
            return Some(too_large);
        }
        if stripped.code_at(0) == Some(BYTE_ORDER_MARK) {
            return Some(Self::ByteOrderMark(text.line_and_column(span.start)));
        }
        let checked = match outline(stripped) {
            Outline::NotJson => Err(ErrorKind::ExpectedValue.at(0)),
            _ => with_units!(stripped, |units| validate(units, limits)),
        };
        checked.err().map(|error| Self::at(text, error.shifted(span.start)))
    }

    /// Refuses a text of more than `limit` characters.
    pub fn check_size(text: Text<'_>, limit: usize) -> Result<(), Self> {
        if text.len() > limit && text.char_count() > limit {
            return Err(Self::TooLarge { len: text.char_count(), limit });
        }
        Ok(())
    }

    /// The problem that `error` is in `text`.
    #[cold]
    pub fn at(text: Text<'_>, error: Error) -> Self {
        Locator::new(text).problem(error)
    }

    /// The same problem, without any of the text, which may be a secret.
    #[must_use]
    pub fn without_excerpt(mut self) -> Self {
        if let Self::Syntax { found, .. } = &mut self {
            found.clear();
        }
        self
    }

    /// The name that `JsonProblem.kind` gives it.
    pub fn kind_name(&self) -> &'static str {
        match self {
            Self::NotText { .. } => "not_text",
            Self::Blank => "blank",
            Self::TooLarge { .. } | Self::Syntax { kind: ErrorKind::TooLargeToIndex, .. } => "too_large",
            Self::ByteOrderMark(_) => "byte_order_mark",
            Self::Syntax { kind: ErrorKind::Truncated, .. } => "truncated",
            Self::Syntax { kind: ErrorKind::ExtraData, .. } => "extra_data",
            Self::Syntax { kind: ErrorKind::TooDeep, .. } => "too_deep",
            Self::Syntax { kind: ErrorKind::IntegerTooLong, .. } => "integer_too_long",
            Self::Syntax { .. } => "syntax",
        }
    }

    /// Where it is, if it has a place.
    pub fn position(&self) -> Option<Position> {
        match *self {
            Self::ByteOrderMark(position) | Self::Syntax { position, .. } => Some(position),
            _ => None,
        }
    }
}

impl Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = match self.position() {
            Some((1, column)) if out.alternate() => format!("at column {column}"),
            Some((line, column)) => format!("at line {line}, column {column}"),
            None => String::new(),
        };
        let (kind, found) = match self {
            Self::NotText { type_name } => return write!(out, "expected a str, found {type_name}"),
            Self::Blank => return write!(out, "blank: empty, or nothing but white space"),
            Self::TooLarge { len, limit } => {
                return write!(out, "too large: {len} characters exceeds the size limit of {limit}");
            }
            Self::ByteOrderMark(_) => {
                return write!(
                    out,
                    "starts with a byte order mark (BOM) {place}; decode the bytes as 'utf-8-sig'"
                );
            }
            Self::Syntax { kind, found, .. } => (kind, found),
        };
        let expected = match kind {
            ErrorKind::Truncated => return write!(out, "cut off {place}"),
            ErrorKind::ExtraData => return write!(out, "extra data after the value {place}"),
            ErrorKind::TooDeep => return write!(out, "nested deeper than {MAX_DEPTH} levels {place}"),
            ErrorKind::IntegerTooLong => {
                return write!(out, "an integer {place} has more digits than sys.get_int_max_str_digits()");
            }
            ErrorKind::TooLargeToIndex => {
                return write!(out, "too large: a path reads at most 2 GiB of text");
            }
            ErrorKind::OutOfMemory => return write!(out, "out of memory {place}"),
            ErrorKind::NotUtf8 => return write!(out, "the bytes {place} are not UTF-8"),
            ErrorKind::Ambiguous => return write!(out, "{found} {place} can be read in two ways"),
            ErrorKind::KeyTwice => {
                return write!(out, "the value {place} has a key twice, with different values");
            }
            ErrorKind::Elided => return write!(out, "something is left out {place}"),
            ErrorKind::Piece => {
                return write!(out, "what stands {place} shows it to be a piece of a broken value");
            }
            ErrorKind::Unreadable => {
                return write!(out, "the brackets {place} hold members, but no JSON value");
            }
            ErrorKind::ExpectedValue => "a JSON value",
            ErrorKind::ExpectedKey => "a key in double quotes",
            ErrorKind::ExpectedColon => "':'",
            ErrorKind::ExpectedCommaOrBracket => "',' or ']'",
            ErrorKind::ExpectedCommaOrBrace => "',' or '}'",
            ErrorKind::ExpectedDigit => "a digit",
            ErrorKind::BadEscape => r"an escape such as \\, \n or \u00e9",
            ErrorKind::ControlCharacter => "a control character to be escaped",
        };
        write!(out, "expected {expected} {place}")?;
        if found.is_empty() { Ok(()) } else { write!(out, ", found {found}") }
    }
}

/// Finds the lines and columns of errors. If they come in order, it reads the text once for all of them.
pub struct Locator<'a> {
    text: Text<'a>,
    offset: usize,
    position: Position,
}

impl<'a> Locator<'a> {
    /// Starts at the beginning of `text`.
    pub fn new(text: Text<'a>) -> Self {
        Self { text, offset: 0, position: (1, 1) }
    }

    /// The line and column of the character at `offset`.
    pub fn position(&mut self, offset: usize) -> Position {
        if offset < self.offset {
            *self = Self::new(self.text);
        }
        let (lines, column) = self.text.slice(self.offset..offset).line_and_column(offset - self.offset);
        let (line, start) = self.position;
        (self.offset, self.position) =
            (offset, (line + lines - 1, if lines == 1 { start + column - 1 } else { column }));
        self.position
    }

    /// The problem that `error` is.
    pub fn problem(&mut self, Error { kind, offset }: Error) -> Problem {
        let found = message::double_quoted(self.text.slice(offset..self.text.len()).head(12));
        Problem::Syntax { kind, position: self.position(offset), found }
    }
}

/// Why there is no value. `docs/failures.md` says what a caller does about each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum FailureKind {
    #[default]
    Invalid,
    Truncated,
    Syntax,
    NoValue,
    Ambiguous,
    TooLarge,
    Declined,
    ProviderError,
    Paused,
    Duplicate,
}

impl FailureKind {
    /// Its name in Python and in files of rejects.
    pub fn name(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Truncated => "truncated",
            Self::Syntax => "syntax",
            Self::NoValue => "no_value",
            Self::Ambiguous => "ambiguous",
            Self::TooLarge => "too_large",
            Self::Declined => "declined",
            Self::ProviderError => "provider_error",
            Self::Paused => "paused",
            Self::Duplicate => "duplicate",
        }
    }
}

impl From<ErrorKind> for FailureKind {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::Truncated => Self::Truncated,
            ErrorKind::Ambiguous | ErrorKind::KeyTwice => Self::Ambiguous,
            ErrorKind::TooDeep
            | ErrorKind::IntegerTooLong
            | ErrorKind::TooLargeToIndex
            | ErrorKind::OutOfMemory => Self::TooLarge,
            _ => Self::Syntax,
        }
    }
}

impl From<&Problem> for FailureKind {
    fn from(problem: &Problem) -> Self {
        match problem {
            Problem::NotText { .. } | Problem::Blank => Self::NoValue,
            Problem::TooLarge { .. } => Self::TooLarge,
            Problem::ByteOrderMark(_) => Self::Syntax,
            Problem::Syntax { kind, .. } => Self::from(*kind),
        }
    }
}
