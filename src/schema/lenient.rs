//! The conversions that users disagree about, each off unless it is asked for by name.

/// A set of options.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Lenient(u8);

impl Lenient {
    /// The options' names, in the order of their bits.
    pub const NAMES: [&str; 6] =
        ["wrap_scalars", "drop_empty", "stringify", "yes_no", "enum_case", "python_literals"];

    pub(super) const WRAP_SCALARS: Self = Self(1);
    pub(super) const DROP_EMPTY: Self = Self(1 << 1);
    pub(super) const STRINGIFY: Self = Self(1 << 2);
    pub(super) const YES_NO: Self = Self(1 << 3);
    pub(super) const ENUM_CASE: Self = Self(1 << 4);
    pub(super) const PYTHON_LITERALS: Self = Self(1 << 5);

    /// This set and the option called `name`, if there is one.
    pub fn with(self, name: &str) -> Option<Self> {
        Self::NAMES.iter().position(|&known| known == name).map(|bit| Self(self.0 | 1 << bit))
    }

    /// The names of the options that are on.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        (0..).zip(Self::NAMES).filter(move |(bit, _)| self.has(Self(1 << bit))).map(|(_, name)| name)
    }

    #[inline]
    pub(super) fn has(self, option: Self) -> bool {
        self.0 & option.0 != 0
    }
}
