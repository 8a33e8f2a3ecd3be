//! The conversions that users disagree about, each off unless it is asked for by name.
#![allow(missing_docs)] // `docs/tool-arguments.md` has an example of each.

use std::num::NonZeroU8;

use crate::value::{Arena, Node};

bitflags::bitflags! {
    /// A set of options.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Lenient: u16 {
        const WRAP_SCALARS = 1 << 0;
        const DROP_EMPTY = 1 << 1;
        const STRINGIFY = 1 << 2;
        const YES_NO = 1 << 3;
        const ENUM_CASE = 1 << 4;
        const PYTHON_LITERALS = 1 << 5;
        const REPAIR_SYNTAX = 1 << 6;
        const STRINGIFY_INTEGERS = 1 << 7;
        const KEY_CASE = 1 << 8;
        const UNWRAP = 1 << 9;
        const WRAP_SINGLE = 1 << 10;
    }
}

impl Lenient {
    /// No option: the conversions that are always on.
    pub(crate) const TYPE: Self = Self::empty();
    /// The options that may change arguments that are valid, since a tool ignores keys that it does not know.
    pub(crate) const RESHAPING: Self = Self::KEY_CASE.union(Self::UNWRAP);
    /// The options that never have to choose between two readings.
    pub const RECOMMENDED: Self =
        Self::WRAP_SCALARS.union(Self::STRINGIFY).union(Self::PYTHON_LITERALS).complement();

    /// The option called `name`. `recommended` stands for several.
    pub fn named(name: &str) -> Option<Self> {
        let is_named = |flag: &str| flag.bytes().map(|byte| byte.to_ascii_lowercase()).eq(name.bytes());
        let option = Self::all().iter_names().find(|(flag, _)| is_named(flag)).map(|(_, option)| option);
        option.or((name == "recommended").then_some(Self::RECOMMENDED))
    }

    /// The names of the options that are on.
    pub fn names(self) -> impl Iterator<Item = String> {
        self.iter_names().map(|(name, _)| name.to_ascii_lowercase())
    }

    /// `made`, remembering that this option made it of `origin`.
    pub(crate) fn mark<'a>(self, arena: &'a Arena, origin: &'a Node<'a>, made: &Node<'a>) -> &'a Node<'a> {
        let bit = self.bits().trailing_zeros().try_into().unwrap_or(0);
        made.made_from(arena, origin, NonZeroU8::MIN.saturating_add(bit))
    }

    /// The option that left `mark`.
    pub(crate) fn of_mark(mark: NonZeroU8) -> Self {
        Self::from_bits_truncate(1_u16.unbounded_shl(u32::from(mark.get()) - 1))
    }

    /// The first of two options that is on, or else the second.
    pub(crate) fn either(self, first: Self, second: Self) -> Self {
        if self.contains(first) { first } else { second }
    }
}
