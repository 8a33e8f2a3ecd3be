//! The departures from JSON that are read, each of which has exactly one reading.
#![allow(missing_docs)] // `docs/replies.md` has an example of each.

bitflags::bitflags! {
    /// A set of repairs.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Repairs: u32 {
        const TRAILING_COMMA = 1 << 0;
        const MISSING_COMMA = 1 << 1;
        const COMMENT = 1 << 2;
        const BARE_KEY = 1 << 3;
        const SINGLE_QUOTES = 1 << 4;
        const CURLY_QUOTES = 1 << 5;
        const PYTHON_KEYWORD = 1 << 6;
        const PYTHON_ESCAPE = 1 << 7;
        const TUPLE = 1 << 8;
        const RAW_LINE_BREAK = 1 << 9;
        const LITERAL_BACKSLASH = 1 << 10;
        const ENCODED_TWICE = 1 << 11;
        const FULL_WIDTH = 1 << 12;
        const ODD_SPACE = 1 << 13;
        const LEADING_POINT = 1 << 14;
        const DOUBLED_BRACES = 1 << 15;
    }
}

impl Repairs {
    /// What shows that a value was written as Python.
    pub(super) const SIGNS_OF_PYTHON: Self =
        Self::SINGLE_QUOTES.union(Self::PYTHON_KEYWORD).union(Self::TUPLE);
    /// What a Python literal may need.
    pub const PYTHON: Self = Self::SIGNS_OF_PYTHON
        .union(Self::PYTHON_ESCAPE)
        .union(Self::TRAILING_COMMA)
        .union(Self::RAW_LINE_BREAK);

    /// The public name of each.
    pub fn names(self) -> impl Iterator<Item = String> {
        self.iter_names().map(|(name, _)| name.to_ascii_lowercase())
    }
}
