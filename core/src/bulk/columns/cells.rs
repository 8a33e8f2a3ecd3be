//! The numbers that Arrow stores for values. Each is exact, or there is none.

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::schema::ColumnType;
use crate::value::decimal::Decimal;
use crate::value::{Kind, Node};

pub fn integer(node: &Node<'_>) -> Option<i64> {
    match node.kind {
        Kind::Int(integer) => Some(integer),
        _ => Decimal::parse(&node.decimal()?)?.scaled(0)?.try_into().ok(),
    }
}

/// A number or its text, times ten to the power of `places`.
pub fn decimal(node: &Node<'_>, places: u8) -> Option<i128> {
    let digits = match node.kind {
        Kind::Text(text) => text.content().to_utf8(),
        Kind::Float(_, literal) if !literal.is_empty() => literal.into(),
        _ => node.decimal()?,
    };
    Decimal::parse(&digits)?
        .scaled(places)
        .filter(|scaled| scaled.unsigned_abs() < 10_u128.pow(ColumnType::DECIMAL_DIGITS.into()))
}

/// The days from 1970 to a date.
pub fn days(node: &Node<'_>) -> Option<i32> {
    const SECONDS: i64 = 24 * 60 * 60;
    let Kind::Text(date) = node.kind else { return None };
    let midnight = readable(&format!("{}T00:00:00Z", date.to_utf8()))?;
    (midnight.unix_timestamp() / SECONDS).try_into().ok()
}

/// The microseconds from 1970 to a moment, which has a time zone unless it `is_local`.
pub fn microseconds(node: &Node<'_>, is_local: bool) -> Option<i64> {
    let Kind::Text(moment) = node.kind else { return None };
    let zoned = if is_local { moment.to_utf8() + "Z" } else { moment.to_utf8() };
    let nanoseconds = readable(&zoned)?.unix_timestamp_nanos();
    (nanoseconds % 1000 == 0).then_some(nanoseconds / 1000)?.try_into().ok()
}

/// Python, and so most readers of a table, has only the years 1 to 9999.
fn readable(moment: &str) -> Option<OffsetDateTime> {
    const SECONDS: std::ops::Range<i64> = -62_135_596_800..253_402_300_800;
    OffsetDateTime::parse(moment, &Rfc3339).ok().filter(|moment| SECONDS.contains(&moment.unix_timestamp()))
}
