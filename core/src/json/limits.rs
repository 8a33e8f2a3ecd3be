//! How much is read before a text is refused.

use super::ErrorKind;

/// The deepest nesting that is accepted, in text and in Python values alike.
pub const MAX_DEPTH: usize = 1024;

/// The limits that a caller can change. They are read once, and passed down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most characters in a text, after stripping.
    pub size: usize,
    /// The most digits in an integer.
    pub digits: usize,
}

impl Limits {
    /// Ten mebi-characters, and Python's default for digits.
    pub const DEFAULT: Self = Self { size: 10 * 1024 * 1024, digits: 4300 };

    /// For a text that has been checked already.
    pub const NONE: Self = Self { size: usize::MAX, digits: usize::MAX };

    /// Refuses an integer of too many digits.
    pub fn check_digits(self, digits: usize) -> Result<(), ErrorKind> {
        if digits > self.digits { Err(ErrorKind::IntegerTooLong) } else { Ok(()) }
    }
}
