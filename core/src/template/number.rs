//! Numbers and versions, in order.

use std::cmp::Ordering;

use crate::text::Text;
use crate::value::decimal::Decimal;

/// A number of any kind. A float stands for its shortest spelling, so `0.1` equals the decimal `0.10`.
#[allow(missing_docs)]
pub enum Number {
    Integer(i64),
    Float(f64),
    Digits(Box<str>),
}

impl Number {
    /// The number that all of `literal` spells.
    pub fn parse(literal: &str) -> Option<Self> {
        /// A float holds any number that is written with so few characters and no exponent.
        const SHORT: usize = 15;
        if let Ok(integer) = literal.parse() {
            return Some(Self::Integer(integer));
        }
        let decimal = Decimal::parse(literal)?;
        let is_short = literal.len() <= SHORT && !decimal.is_scientific;
        Some(if is_short { Self::Float(decimal.nearest_float()) } else { Self::Digits(literal.into()) })
    }

    /// `None` if one is NaN.
    #[allow(clippy::cast_precision_loss)] // An integer below this bound is exactly a float.
    pub(super) fn compare(&self, other: &Self) -> Option<Ordering> {
        let float = |number: &Self| match *number {
            Self::Integer(integer) => (integer.unsigned_abs() < 1 << 53).then_some(integer as f64),
            Self::Float(float) => Some(float),
            Self::Digits(_) => None,
        };
        let digits = |number: &Self| match number {
            Self::Integer(integer) => integer.to_string(),
            Self::Float(float) => zmij::Buffer::new().format(*float).into(),
            Self::Digits(digits) => digits.to_string(),
        };
        match (float(self), float(other)) {
            (Some(left), Some(right)) => left.partial_cmp(&right),
            (Some(left), None) if !left.is_finite() => left.partial_cmp(&0.0),
            (None, Some(right)) if !right.is_finite() => 0.0.partial_cmp(&right),
            _ => Some(Decimal::parse(&digits(self))?.compare(&Decimal::parse(&digits(other))?)),
        }
    }
}

/// A version such as `v1.10.0` or `2.0rc1`, in the order on which semantic versions and Python's agree.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// Without zeros at the end.
    release: Vec<u64>,
    stage: u8,
    number: u64,
}

impl Version {
    /// The version that all of `text` is. What follows a `+` does not count.
    pub fn parse(text: Text<'_>) -> Option<Self> {
        let text = text.content().to_utf8().to_lowercase();
        let text = text.strip_prefix('v').unwrap_or(&text).split('+').next()?;
        let (numbers, suffix) =
            text.split_at(text.find(|letter: char| letter.is_ascii_alphabetic()).unwrap_or(text.len()));
        let numbers =
            if suffix.is_empty() { numbers } else { numbers.strip_suffix(['-', '.']).unwrap_or(numbers) };
        let mut release = numbers.split('.').map(|number| number.parse().ok()).collect::<Option<Vec<_>>>()?;
        while release.pop_if(|number| *number == 0).is_some() {}
        let (word, number) = suffix
            .split_at(suffix.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(suffix.len()));
        let stage = match word {
            "dev" => 0,
            "a" | "alpha" => 1,
            "b" | "beta" => 2,
            "rc" => 3,
            "" => 4,
            "post" => 5,
            _ => return None,
        };
        // `1.1.1a` is OpenSSL's release after 1.1.1, and Python's before it.
        let number = if number.is_empty() && word.len() != 1 {
            0
        } else {
            number.trim_start_matches('.').parse().ok()?
        };
        Some(Self { release, stage, number })
    }
}
