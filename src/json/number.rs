//! Numbers: finding their end, and their value.

use super::simd::{self, Stop};
use super::{Error, ErrorKind};
use crate::text::{Unit, byte_at};

/// A well-formed number, still in its source.
#[derive(Clone, Copy, Debug)]
pub struct RawNumber {
    /// The position of its first character.
    pub start: usize,
    /// The position after its last.
    pub end: usize,
    /// Whether it starts with a minus sign.
    pub negative: bool,
    /// Whether it has neither a fraction nor an exponent.
    pub integer: bool,
}

/// The longest float that [`RawNumber::to_f64`] converts. Fast converters cap the exponent, which
/// is only right while a run of zeros cannot make up for it.
const LONGEST_FLOAT: usize = 64;

impl RawNumber {
    /// Its characters.
    #[inline(always)]
    pub fn literal<U>(self, text: &[U]) -> &[U] {
        &text[self.start..self.end]
    }

    /// How many digits it has if it is an integer, and 0 otherwise.
    #[inline(always)]
    pub fn integer_digits(self) -> usize {
        if self.integer { self.end - self.start - usize::from(self.negative) } else { 0 }
    }

    /// The value of an integer, if it fits.
    #[inline(always)]
    pub fn to_i64<U: Unit>(self, text: &[U]) -> Option<i64> {
        let digits = &text[self.start + usize::from(self.negative)..self.end];
        if digits.len() > 19 {
            return None;
        }
        let magnitude = digits.iter().fold(0, |value, unit| value * 10 + u64::from(unit.code() & 0xF));
        if self.negative { 0_i64.checked_sub_unsigned(magnitude) } else { i64::try_from(magnitude).ok() }
    }

    /// The nearest float, unless the literal is unusually long.
    #[inline(always)]
    pub fn to_f64<U: Unit>(self, text: &[U]) -> Option<f64> {
        let literal = self.literal(text);
        let mut narrowed = [0; LONGEST_FLOAT];
        let narrowed = narrowed.get_mut(..literal.len())?;
        if let crate::text::Text::Latin1(bytes) = U::text(literal) {
            return fast_float2::parse(bytes).ok();
        }
        super::string::copy_narrowing(literal, narrowed);
        fast_float2::parse(narrowed).ok()
    }
}

/// Reads the number that starts at `start`.
#[inline(always)]
pub fn scan<U: Unit>(text: &[U], start: usize) -> Result<RawNumber, Error> {
    let negative = byte_at(text, start) == b'-';
    let first_digit = start + usize::from(negative);
    let integer_end =
        if byte_at(text, first_digit) == b'0' { first_digit + 1 } else { digits(text, first_digit)? };
    let mut end = integer_end;
    if byte_at(text, end) == b'.' {
        end = digits(text, end + 1)?;
    }
    if matches!(byte_at(text, end), b'e' | b'E') {
        let sign = matches!(byte_at(text, end + 1), b'+' | b'-');
        end = digits(text, end + 1 + usize::from(sign))?;
    }
    Ok(RawNumber { start, end, negative, integer: end == integer_end })
}

#[inline(always)]
fn digits<U: Unit>(text: &[U], start: usize) -> Result<usize, Error> {
    let end = simd::find(text, start, Stop::NonDigit);
    if end == start { Err(ErrorKind::ExpectedDigit.or_truncated(text, start)) } else { Ok(end) }
}

/// Python's limit on the digits of an integer that is read from text.
#[derive(Clone, Copy)]
pub struct DigitLimit<'a>(pub &'a dyn Fn() -> usize);

impl DigitLimit<'_> {
    /// No limit.
    pub const NONE: DigitLimit<'static> = DigitLimit(&|| usize::MAX);

    /// Python accepts no lower limit, so a shorter integer needs no look-up.
    const LOWEST: usize = 640;

    /// Refuses an integer of too many digits.
    #[inline(always)]
    pub fn check(self, digits: usize) -> Result<(), ErrorKind> {
        if digits > Self::LOWEST && digits > (self.0)() { Err(ErrorKind::IntegerTooLong) } else { Ok(()) }
    }
}
