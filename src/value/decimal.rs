//! Decimal text, read exactly.

use bumpalo::Bump;

use super::node::Kind;

/// The most digits that an integer made from text may have. It is Python's default limit too.
pub const MOST_DIGITS: usize = 4300;

/// A number as people write it: JSON's grammar, and also `+1`, `007`, `.5` and `5.`.
pub struct Decimal<'a> {
    negative: bool,
    whole: &'a str,
    fraction: &'a str,
    exponent: i64,
    /// Whether it has neither a point nor an exponent.
    pub is_plain_integer: bool,
    /// Whether it has an exponent.
    pub is_scientific: bool,
}

impl<'a> Decimal<'a> {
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
            is_plain_integer,
            is_scientific,
        })
    }

    fn digits(&self) -> impl DoubleEndedIterator<Item = u8> {
        self.whole.bytes().chain(self.fraction.bytes())
    }

    pub fn is_zero(&self) -> bool {
        self.digits().all(|digit| digit == b'0')
    }

    /// How many of its digits, and of the zeros that follow them, stand before the point.
    fn point(&self) -> usize {
        usize::try_from(self.exponent.saturating_add_unsigned(self.whole.len() as u64)).unwrap_or(0)
    }

    pub fn is_whole(&self) -> bool {
        self.digits().skip(self.point()).all(|digit| digit == b'0')
    }

    /// The integer that a whole number is, unless it has too many digits.
    pub fn to_integer<'b>(&self, arena: &'b Bump) -> Option<Kind<'b>> {
        if self.is_zero() {
            return Some(Kind::Int(0));
        }
        let padded = self.digits().chain(std::iter::repeat(b'0')).take(self.point());
        let significant = padded.skip_while(|&digit| digit == b'0').take(MOST_DIGITS + 1);
        let digits: smallvec::SmallVec<[u8; 24]> =
            self.negative.then_some(b'-').into_iter().chain(significant).collect();
        let digits = std::str::from_utf8(&digits)
            .ok()
            .filter(|it| it.len() - usize::from(self.negative) <= MOST_DIGITS)?;
        Some(digits.parse().map_or_else(|_| Kind::BigInt(arena.alloc_str(digits)), Kind::Int))
    }

    /// The nearest float to `literal`, which this was parsed from, unless it is out of range.
    pub fn to_float(&self, literal: &str) -> Option<f64> {
        // The standard library caps an exponent, so a run of zeros could make a huge one look right.
        if self.exponent.abs() > 0xFFFF && !self.is_zero() {
            return None;
        }
        literal.parse().ok().filter(|value: &f64| value.is_finite() && (*value != 0.0 || self.is_zero()))
    }
}
