//! The departures from JSON that are read, each of which has exactly one reading.

use std::ops::{BitOr, BitOrAssign};

/// A set of repairs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Repairs(u32);

#[allow(missing_docs)] // `docs/replies.md` has an example of each.
impl Repairs {
    const NAMES: [&str; 16] = [
        "trailing_comma",
        "missing_comma",
        "comment",
        "bare_key",
        "single_quotes",
        "curly_quotes",
        "python_keyword",
        "python_escape",
        "tuple",
        "raw_line_break",
        "literal_backslash",
        "encoded_twice",
        "full_width",
        "odd_space",
        "leading_point",
        "doubled_braces",
    ];

    pub const NONE: Self = Self(0);
    pub const TRAILING_COMMA: Self = Self(1);
    pub const MISSING_COMMA: Self = Self(1 << 1);
    pub const COMMENT: Self = Self(1 << 2);
    pub const BARE_KEY: Self = Self(1 << 3);
    pub const SINGLE_QUOTES: Self = Self(1 << 4);
    pub const CURLY_QUOTES: Self = Self(1 << 5);
    pub const PYTHON_KEYWORD: Self = Self(1 << 6);
    pub const PYTHON_ESCAPE: Self = Self(1 << 7);
    pub const TUPLE: Self = Self(1 << 8);
    pub const RAW_LINE_BREAK: Self = Self(1 << 9);
    pub const LITERAL_BACKSLASH: Self = Self(1 << 10);
    pub const ENCODED_TWICE: Self = Self(1 << 11);
    pub const FULL_WIDTH: Self = Self(1 << 12);
    pub const ODD_SPACE: Self = Self(1 << 13);
    pub const LEADING_POINT: Self = Self(1 << 14);
    pub const DOUBLED_BRACES: Self = Self(1 << 15);

    pub const ALL: Self = Self((1 << Self::NAMES.len()) - 1);
    /// What shows that a value was written as Python.
    pub(super) const SIGNS_OF_PYTHON: Self =
        Self(Self::SINGLE_QUOTES.0 | Self::PYTHON_KEYWORD.0 | Self::TUPLE.0);
    /// What a Python literal may need.
    pub const PYTHON: Self = Self(
        Self::SIGNS_OF_PYTHON.0 | Self::PYTHON_ESCAPE.0 | Self::TRAILING_COMMA.0 | Self::RAW_LINE_BREAK.0,
    );

    /// Whether the two sets share a repair.
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether `other` has every repair of this set.
    pub fn is_within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    /// The name of each.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        (0..).zip(Self::NAMES).filter(move |(bit, _)| self.meets(Self(1 << bit))).map(|(_, name)| name)
    }
}

impl BitOr for Repairs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Repairs {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
