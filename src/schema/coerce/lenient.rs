//! The conversions that users disagree about, each off unless it is asked for by name.

use std::num::NonZeroU8;

use crate::value::{Arena, Node};

/// A set of options.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Lenient(u16);

impl Lenient {
    /// The options' names, in the order of their bits.
    pub const NAMES: [&str; 11] = [
        "wrap_scalars",
        "drop_empty",
        "stringify",
        "yes_no",
        "enum_case",
        "python_literals",
        "repair_syntax",
        "stringify_integers",
        "key_case",
        "unwrap",
        "wrap_single",
    ];

    /// The conversions that are always on.
    pub(crate) const TYPE: Self = Self(1 << Self::NAMES.len());
    pub(crate) const WRAP_SCALARS: Self = Self(1);
    pub(crate) const DROP_EMPTY: Self = Self(1 << 1);
    pub(crate) const STRINGIFY: Self = Self(1 << 2);
    pub(crate) const YES_NO: Self = Self(1 << 3);
    pub(crate) const ENUM_CASE: Self = Self(1 << 4);
    pub(crate) const PYTHON_LITERALS: Self = Self(1 << 5);
    pub(crate) const REPAIR_SYNTAX: Self = Self(1 << 6);
    pub(crate) const STRINGIFY_INTEGERS: Self = Self(1 << 7);
    pub(crate) const KEY_CASE: Self = Self(1 << 8);
    pub(crate) const UNWRAP: Self = Self(1 << 9);
    pub(crate) const WRAP_SINGLE: Self = Self(1 << 10);

    /// The options that may change arguments that are valid, since a tool ignores keys that it does not know.
    pub(crate) const RESHAPING: Self = Self(Self::KEY_CASE.0 | Self::UNWRAP.0);

    /// The options that never have to choose between two readings.
    pub const RECOMMENDED: Self = Self(
        Self::DROP_EMPTY.0
            | Self::YES_NO.0
            | Self::ENUM_CASE.0
            | Self::REPAIR_SYNTAX.0
            | Self::STRINGIFY_INTEGERS.0
            | Self::RESHAPING.0
            | Self::WRAP_SINGLE.0,
    );

    /// This set and the option called `name`, if there is one. `recommended` stands for several.
    pub fn with(self, name: &str) -> Option<Self> {
        let named = Self::NAMES.iter().position(|&known| known == name).map(|bit| Self(1 << bit));
        named.or((name == "recommended").then_some(Self::RECOMMENDED)).map(|options| Self(self.0 | options.0))
    }

    /// `made`, remembering that this option made it of `origin`.
    pub(crate) fn mark<'a>(self, arena: &'a Arena, origin: &'a Node<'a>, made: &Node<'a>) -> &'a Node<'a> {
        made.made_from(
            arena,
            origin,
            NonZeroU8::MIN.saturating_add(self.0.trailing_zeros().try_into().unwrap_or(0)),
        )
    }

    /// The name of the option that left `mark`.
    pub(crate) fn name_of(mark: NonZeroU8) -> &'static str {
        Self::NAMES.get(usize::from(mark.get()) - 1).unwrap_or(&"type")
    }

    /// The first of two options that is on, or else the second.
    pub(crate) fn either(self, first: Self, second: Self) -> Self {
        if self.has(first) { first } else { second }
    }

    /// The names of the options that are on.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        (0..).zip(Self::NAMES).filter(move |(bit, _)| self.has(Self(1 << bit))).map(|(_, name)| name)
    }

    #[inline]
    pub(crate) fn has(self, option: Self) -> bool {
        self.0 & option.0 != 0
    }
}
