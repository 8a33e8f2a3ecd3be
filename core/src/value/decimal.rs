//! Decimal text, read exactly.

use std::cmp::Ordering;

use num_bigint::BigUint;

use super::{Arena, Kind};
use crate::json::{Limits, number};

/// A number as people write it: JSON's grammar, and also `+1`, `007`, `.5` and `5.`.
pub struct Decimal<'a> {
    negative: bool,
    whole: &'a str,
    fraction: &'a str,
    exponent: i64,
    literal: &'a str,
    /// Whether it has neither a point nor an exponent.
    pub is_plain_integer: bool,
    /// Whether it has an exponent.
    pub is_scientific: bool,
}

impl<'a> Decimal<'a> {
    /// The number that all of `literal` spells.
    pub fn parse(literal: &'a str) -> Option<Self> {
        let unsigned = |text: &'a str| (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text));
        let digits = |text: &'a str| text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
        let (negative, rest) = unsigned(literal);
        let (whole, rest) = digits(rest);
        let is_plain_integer = rest.is_empty();
        let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), digits);
        let exponent = match rest.strip_prefix(['e', 'E']).map(unsigned) {
            None if rest.is_empty() => 0,
            Some((below_one, power)) if !power.is_empty() && digits(power).1.is_empty() => {
                let power = i64::from(power.parse().unwrap_or(u32::MAX));
                if below_one { -power } else { power }
            }
            _ => return None,
        };
        let is_scientific = !rest.is_empty();
        (whole.len() + fraction.len() > 0).then_some(Self {
            negative,
            whole,
            fraction,
            exponent,
            literal,
            is_plain_integer,
            is_scientific,
        })
    }

    fn digits(&self) -> impl DoubleEndedIterator<Item = u8> {
        self.whole.bytes().chain(self.fraction.bytes())
    }

    /// Whether all its digits are zeros.
    pub fn is_zero(&self) -> bool {
        self.digits().all(|digit| digit == b'0')
    }

    /// How many of its digits, and of the zeros that follow them, stand before the point.
    fn point(&self) -> usize {
        usize::try_from(self.exponent.saturating_add_unsigned(self.whole.len() as u64)).unwrap_or(0)
    }

    /// Whether it has no fraction.
    pub fn is_whole(&self) -> bool {
        self.digits().skip(self.point()).all(|digit| digit == b'0')
    }

    /// The integer that a whole number is, unless it has too many digits.
    pub fn to_integer<'b>(&self, arena: &'b Arena) -> Option<Kind<'b>> {
        if self.is_zero() {
            return Some(Kind::Int(0));
        }
        let padded = self.digits().chain(std::iter::repeat(b'0')).take(self.point());
        let significant = padded.skip_while(|&digit| digit == b'0').take(Limits::DEFAULT.digits + 1);
        let digits: smallvec::SmallVec<[u8; 24]> =
            self.negative.then_some(b'-').into_iter().chain(significant).collect();
        let digits = std::str::from_utf8(&digits)
            .ok()
            .filter(|digits| digits.len() - usize::from(self.negative) <= Limits::DEFAULT.digits)?;
        Some(digits.parse().map_or_else(|_| Kind::BigInt(arena.str(digits)), Kind::Int))
    }

    /// The integer that it is once its point is moved `places` to the right, if it then is one.
    pub fn scaled(&self, places: u8) -> Option<i128> {
        let moved = Self { exponent: self.exponent + i64::from(places), ..*self };
        if self.is_zero() || !moved.is_whole() {
            return self.is_zero().then_some(0);
        }
        let mut digits = self.digits().chain(std::iter::repeat(b'0')).take(moved.point());
        let magnitude =
            digits.try_fold(0_i128, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))?;
        Some(if self.negative { -magnitude } else { magnitude })
    }

    /// Its digits without zeros at either end, and the power of ten that 0.digits is multiplied by.
    fn normalised(&self) -> (String, i64) {
        let digits = [self.whole, self.fraction].concat();
        let significant = digits.trim_start_matches('0');
        let point = self.whole.len().cast_signed() - (digits.len() - significant.len()).cast_signed();
        let power = if significant.is_empty() { 0 } else { self.exponent + point as i64 };
        (significant.trim_end_matches('0').to_owned(), power)
    }

    /// How it compares with `other`.
    pub fn compare(&self, other: &Decimal<'_>) -> Ordering {
        let magnitude = |number: &Decimal<'_>| {
            let (digits, power) = number.normalised();
            (!digits.is_empty(), power, digits)
        };
        match (self.negative && !self.is_zero(), other.negative && !other.is_zero()) {
            (false, false) => magnitude(self).cmp(&magnitude(other)),
            (true, true) => magnitude(other).cmp(&magnitude(self)),
            (is_negative, other_is_negative) => other_is_negative.cmp(&is_negative),
        }
    }

    /// Whether it is a whole multiple of `divisor`.
    pub fn is_multiple_of(&self, divisor: &Decimal<'_>) -> bool {
        // Each is an integer that does not end in 0, times a power of ten.
        let split = |number: &Decimal<'_>| {
            let (digits, power) = number.normalised();
            (BigUint::parse_bytes(digits.as_bytes(), 10), power - digits.len().cast_signed() as i64)
        };
        let ((Some(own), own_power), (Some(divisor), power)) = (split(self), split(divisor)) else {
            return self.is_zero();
        };
        u64::try_from(own_power - power).is_ok_and(|zeros| {
            own * BigUint::from(10_u8).modpow(&zeros.into(), &divisor) % divisor == BigUint::ZERO
        })
    }

    /// A spelling that is the same for all numbers that are equal, and is a JSON number.
    pub fn canonical(&self) -> String {
        match self.normalised() {
            (digits, _) if digits.is_empty() => "0.0".into(),
            (digits, power) => format!("{}0.{digits}e{power}", if self.negative { "-" } else { "" }),
        }
    }

    /// The nearest float, which is infinite or zero if it is out of range.
    pub fn nearest_float(&self) -> f64 {
        // The standard library caps an exponent, so a run of zeros could make a huge one look right.
        if self.exponent.abs() < 1000 {
            return self.literal.parse().unwrap_or(f64::NAN);
        }
        let magnitude = self.canonical().parse().map_or(f64::NAN, f64::abs);
        if self.negative { -magnitude } else { magnitude }
    }

    /// Its own digits, as JSON spells a number that has a point or an exponent.
    pub fn to_json_literal<'b>(&self, arena: &'b Arena) -> &'b str {
        if number::scan(self.literal.as_bytes(), 0).is_ok_and(|number| number.end == self.literal.len()) {
            return arena.str(self.literal);
        }
        let or_zero = |digits: &'a str| if digits.is_empty() { "0" } else { digits };
        let (whole, fraction) = (or_zero(self.whole.trim_start_matches('0')), or_zero(self.fraction));
        let exponent = self.literal.find(['e', 'E']).map_or("", |at| &self.literal[at..]);
        arena.str(&format!("{}{whole}.{fraction}{exponent}", if self.negative { "-" } else { "" }))
    }

    /// Whether the shortest spelling of `float` is this number.
    pub fn is_spelled_by(&self, float: f64) -> bool {
        let mut buffer = zmij::Buffer::new();
        Decimal::parse(buffer.format(float)).is_some_and(|shortest| {
            (shortest.whole, shortest.fraction, shortest.exponent)
                == (self.whole, self.fraction, self.exponent)
                || shortest.normalised() == self.normalised()
        })
    }
}
