//! The kinds of failure that a program can branch on.

use super::{ErrorKind, Problem};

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
