//! The spellings of decimals, dates and times that every tested version of pydantic reads alike.

use std::fmt::{self, Display};

/// How many digits a decimal has before its point and after it, if Python would write it just so.
pub fn decimal_digits(literal: &[u8]) -> Option<(usize, usize)> {
    /// Within this, no context rounds it.
    const LONGEST: usize = 28;
    let bare = literal.strip_prefix(b"-").unwrap_or(literal);
    let (whole, rest) = bare.split_at(bare.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let fraction = match rest {
        [] => rest,
        [b'.', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => digits,
        _ => return None,
    };
    let whole_digits = match whole {
        _ if bare.len() > LONGEST || literal == b"-0" => return None,
        // Python writes a smaller number with an exponent.
        b"0" if fraction.len() > 6 && fraction.starts_with(b"000000") => return None,
        b"0" => usize::from(fraction.is_empty()),
        [b'1'..=b'9', ..] => whole.len(),
        _ => return None,
    };
    Some((whole_digits, fraction.len()))
}

fn number<T: TryFrom<u32>>(digits: &[u8], most: u32) -> Option<T> {
    let add = |number: u32, digit: &u8| digit.is_ascii_digit().then(|| number * 10 + u32::from(digit - b'0'));
    digits.iter().try_fold(0, add).filter(|&number| number <= most)?.try_into().ok()
}

/// A day of the years 1 to 9999.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Date {
    pub year: i32,
    pub month: u8,
    pub day: u8,
}

impl Date {
    pub(super) fn parse(text: &[u8]) -> Option<Self> {
        let [year @ .., b'-', m, n, b'-', d, e]: &[u8; 10] = text.try_into().ok()? else { return None };
        let date =
            Self { year: number(year, 9999)?, month: number(&[*m, *n], 12)?, day: number(&[*d, *e], 31)? };
        let days = time::Month::try_from(date.month).ok()?.length(date.year);
        (date.year > 0 && (1..=days).contains(&date.day)).then_some(date)
    }
}

/// A date with a time of day.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Moment {
    pub date: Date,
    pub hour: u8,
    pub minute: u8,
    pub second: u8,
    pub microsecond: u32,
    /// The seconds east of UTC, if it has a time zone.
    pub offset: Option<i32>,
}

impl Moment {
    pub(super) fn parse(text: &[u8]) -> Option<Self> {
        let (date, [b'T' | b' ', h1, h2, b':', m1, m2, b':', s1, s2, rest @ ..]) =
            text.split_at_checked(10)?
        else {
            return None;
        };
        let places =
            rest.strip_prefix(b".").map(|rest| rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let (microsecond, zone) = match places {
            None => (0, rest),
            Some(places @ 1..=6) => (
                number::<u32>(&rest[1..=places], 999_999)? * [100_000, 10_000, 1000, 100, 10, 1][places - 1],
                &rest[1 + places..],
            ),
            Some(_) => return None,
        };
        let offset = match *zone {
            [] => None,
            [b'Z'] => Some(0),
            [sign @ (b'+' | b'-'), h1, h2, b':', m1, m2] => {
                let seconds = 3600 * number::<i32>(&[h1, h2], 23)? + 60 * number::<i32>(&[m1, m2], 59)?;
                Some(if sign == b'-' { -seconds } else { seconds })
            }
            _ => return None,
        };
        let (hour, minute, second) =
            (number(&[*h1, *h2], 23)?, number(&[*m1, *m2], 59)?, number(&[*s1, *s2], 59)?);
        Some(Self { date: Date::parse(date)?, hour, minute, second, microsecond, offset })
    }
}

/// As pydantic writes it.
impl Display for Moment {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { date: Date { year, month, day }, hour, minute, second, microsecond, offset } = *self;
        write!(out, "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")?;
        if microsecond > 0 {
            write!(out, ".{microsecond:06}")?;
        }
        match offset {
            None => Ok(()),
            Some(0) => write!(out, "Z"),
            Some(east) => write!(
                out,
                "{}{:02}:{:02}",
                if east < 0 { '-' } else { '+' },
                east.abs() / 3600,
                east.abs() / 60 % 60
            ),
        }
    }
}
