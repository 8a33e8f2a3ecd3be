//! Numbers: finding their end, and their value.

use super::simd::block_at;
use super::{Error, ErrorKind};
use crate::text::{Text, Unit, byte_at, chunk_at, copy_narrowing, seldom};

/// A well-formed number, still in its source.
#[derive(Clone, Copy, Debug)]
pub struct RawNumber {
    /// The position of its first character.
    pub start: usize,
    /// The position after its last.
    pub end: usize,
    /// The position of its first digit.
    first_digit: usize,
    /// The position after the digits before the point.
    whole_end: usize,
    /// The position after the digits behind the point; `whole_end` if there is none.
    fraction_end: usize,
    /// Its digits up to there as one number, which is right if there are at most [`MOST_DIGITS`].
    digits: u64,
}

/// The most digits that always fit 64 bits.
pub const MOST_DIGITS: usize = 19;

/// The longest float that [`RawNumber::to_f64`] converts. Fast converters cap the exponent, which
/// is only right while a run of zeros cannot make up for it.
const LONGEST_FLOAT: usize = 64;

static POWERS_OF_TEN: [u64; MOST_DIGITS + 1] = {
    let mut powers = [1; MOST_DIGITS + 1];
    let mut exponent = 1;
    while exponent <= MOST_DIGITS {
        powers[exponent] = 10 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

static EXACT_POWERS: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

impl RawNumber {
    /// Its characters.
    #[inline(always)]
    pub fn literal<U>(self, text: &[U]) -> &[U] {
        &text[self.start..self.end]
    }

    /// Whether it has neither a fraction nor an exponent.
    #[inline(always)]
    pub fn is_integer(self) -> bool {
        self.end == self.whole_end
    }

    /// Whether it has no exponent, and so few digits that both 64 bits and a float hold them all.
    pub fn is_short(self) -> bool {
        self.end == self.fraction_end && self.end - self.first_digit <= 15
    }

    /// How many digits it has if it is an integer, and 0 otherwise.
    #[inline(always)]
    pub fn integer_digits(self) -> usize {
        if self.is_integer() { self.end - self.first_digit } else { 0 }
    }

    /// The value of an integer, if it fits.
    #[inline(always)]
    pub fn to_i64(self) -> Option<i64> {
        let magnitude = (self.end - self.first_digit <= MOST_DIGITS).then_some(self.digits)?;
        if self.first_digit > self.start {
            0_i64.checked_sub_unsigned(magnitude)
        } else {
            magnitude.try_into().ok()
        }
    }

    /// The nearest float, unless the literal is unusually long.
    #[inline(always)]
    pub fn to_f64<U: Unit>(self, text: &[U]) -> Option<f64> {
        match self.plain_decimal(text) {
            None => any_float(self.literal(text)),
            plain => plain,
        }
    }

    /// The nearest float, for most literals that have a point and no exponent.
    #[inline(always)]
    #[allow(clippy::cast_precision_loss)] // Not of so few digits.
    fn plain_decimal<U: Unit>(self, text: &[U]) -> Option<f64> {
        if self.end != self.fraction_end || self.is_integer() {
            return None;
        }
        let (places, count) = (self.end - self.whole_end - 1, self.end - self.first_digit - 1);
        let magnitude = if count < EXACT_POWERS.len() - 1 {
            // Both operands are exact, so the division rounds correctly.
            self.digits.cast_signed() as f64 / EXACT_POWERS[places % EXACT_POWERS.len()]
        } else if count <= MOST_DIGITS || (places == MOST_DIGITS && byte_at(text, self.first_digit) == b'0') {
            scaled_down(self.digits, places)?
        } else {
            return None;
        };
        // Without a branch, since signs are hard to predict.
        let sign = ((self.first_digit - self.start) as u64) << 63;
        Some(f64::from_bits(magnitude.to_bits() | sign))
    }
}

/// The float nearest to `digits` over ten to the power of `places`, unless it is a close call.
#[inline(always)]
#[allow(clippy::cast_precision_loss, clippy::cast_possible_truncation)]
pub fn scaled_down(digits: u64, places: usize) -> Option<f64> {
    /// For each power of ten, its reciprocal times the power of two that makes it fill 64 bits,
    /// rounded down, and that power's exponent.
    static RECIPROCALS: [(u64, u32); 28] = {
        let mut reciprocals = [(0, 0); 28];
        let mut places = 1;
        while places < 28 {
            let fives = 5_u128.pow(places);
            let exponent = 64 + fives.ilog2();
            reciprocals[places as usize] = (((1 << exponent) / fives) as u64, exponent + places);
            places += 1;
        }
        reciprocals
    };
    let (&(reciprocal, exponent), shift) = (RECIPROCALS.get(places)?, (digits | 1).leading_zeros());
    // This has 62 or 63 bits, and is short of the true product by less than 2. Floats, and the points
    // halfway between them, are multiples of 256 here: away from those, both round alike.
    let product = ((u128::from(digits << shift) * u128::from(reciprocal)) >> 65) as i64;
    let scale = f64::from_bits(u64::from(1023 + 65 - exponent - shift) << 52);
    (1..=254).contains(&(product & 255)).then_some(product as f64 * scale)
}

#[cold]
fn any_float<U: Unit>(literal: &[U]) -> Option<f64> {
    if let Text::Latin1(bytes) = U::text(literal) {
        return (bytes.len() <= LONGEST_FLOAT).then(|| fast_float2::parse(bytes).ok())?;
    }
    let mut narrowed = [0; LONGEST_FLOAT];
    let narrowed = narrowed.get_mut(..literal.len())?;
    copy_narrowing(literal, narrowed);
    fast_float2::parse(narrowed).ok()
}

/// Reads the number that starts at `start`.
#[inline(always)]
pub fn scan<U: Unit>(text: &[U], start: usize) -> Result<RawNumber, Error> {
    let first_digit = start + usize::from(byte_at(text, start) == b'-');
    // The processor runs ahead of a branch, so one digit, or two before a point, are quicker by themselves.
    let digit_at = |at| byte_at(text, at).wrapping_sub(b'0');
    let (whole_end, whole) = match (digit_at(first_digit), digit_at(first_digit + 1)) {
        (only @ 0..=9, 10..) | (only @ 0, _) => (first_digit + 1, only.into()),
        (tens @ 0..=9, ones) if byte_at(text, first_digit + 2) == b'.' => {
            (first_digit + 2, (tens * 10 + ones).into())
        }
        _ => read_digits(text, first_digit, 0)?,
    };
    let (fraction_end, digits) = if byte_at(text, whole_end) == b'.' {
        read_digits(text, whole_end + 1, whole)?
    } else {
        (whole_end, whole)
    };
    let mut end = fraction_end;
    if matches!(byte_at(text, end), b'e' | b'E') {
        seldom();
        let sign = matches!(byte_at(text, end + 1), b'+' | b'-');
        (end, _) = read_digits(text, end + 1 + usize::from(sign), 0)?;
    }
    Ok(RawNumber { start, end, first_digit, whole_end, fraction_end, digits })
}

/// Reads one or more digits, eight at a time. Gives their end, and `value` with them appended, wrapped to 64 bits.
#[inline(always)]
fn read_digits<U: Unit>(text: &[U], start: usize, mut value: u64) -> Result<(usize, u64), Error> {
    const EACH: u64 = u64::MAX / 0xFF;
    let mut at = start;
    loop {
        let digits = eight_at(text, at) ^ (u64::from(b'0') * EACH);
        // The top bit of the first byte that is above nine, and perhaps of later ones.
        let others = (digits.wrapping_add(0x76 * EACH) | digits) & (0x80 * EACH);
        if others == 0 {
            (at, value) = (at + 8, value.wrapping_mul(POWERS_OF_TEN[8]).wrapping_add(joined(digits)));
            continue;
        }
        let count = others.trailing_zeros() as usize / 8;
        if at + count == start {
            return Err(ErrorKind::ExpectedDigit.or_truncated(text, start));
        }
        let last = joined(digits << (56 - 8 * count) << 8);
        return Ok((at + count, value.wrapping_mul(POWERS_OF_TEN[count]).wrapping_add(last)));
    }
}

/// The number that eight digits spell, one in each byte and the first in the lowest.
#[inline(always)]
fn joined(digits: u64) -> u64 {
    // Each multiplication joins neighbours: into pairs, fours, and the eight.
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8;
    let fours = (pairs & 0x00FF_00FF_00FF_00FF).wrapping_mul(100 << 16 | 1) >> 16;
    (fours & 0xFFFF_0000_FFFF).wrapping_mul(10_000 << 32 | 1) >> 32
}

/// The [`Unit::byte`] of eight characters from `at`, the first in the lowest byte, and zeros past the end.
#[inline(always)]
#[allow(clippy::cast_possible_truncation)] // The first half.
fn eight_at<U: Unit>(text: &[U], at: usize) -> u64 {
    #[inline(never)]
    fn one_by_one<U: Unit>(text: &[U], at: usize) -> u64 {
        text.iter().skip(at).take(8).rfold(0, |word, unit| word << 8 | u64::from(unit.byte()))
    }
    let word = if size_of::<U>() == 1 {
        chunk_at(text, at).map(|units| u64::from_le_bytes(units.map(Unit::byte)))
    } else {
        block_at(text, at).map(|block| u128::from_le_bytes(block.bytes()) as u64)
    };
    word.unwrap_or_else(|| one_by_one(text, at))
}
