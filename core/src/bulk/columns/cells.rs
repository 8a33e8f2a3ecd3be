//! A value as the bytes that Arrow stores for it, cell after cell. Each is exact, or there is none.
//!
//! A cell is 0 for null, or else 1 and then: a number's bytes, a text's length and UTF-8, a list's length and cells, or a struct's cells.

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use crate::bulk::error::RowError;
use crate::json::writer::{Style, Writer};
use crate::schema::ColumnType;
use crate::text::OwnedText;
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::message::excerpt;
use crate::value::decimal::Decimal;
use crate::value::pointer::Step;
use crate::value::{Arena, Kind, Member, Node};

/// The members that a column has no field for, by their JSON Pointers.
pub type Extra<'a> = Vec<(String, &'a Node<'a>)>;

/// Appends the cell for `node`, unless the column cannot hold it. What that has no field for is added to `extra`.
#[inline(always)]
pub fn write<'a>(
    out: &mut TextBuffer,
    column: &ColumnType,
    node: &Node<'a>,
    extra: &mut Extra<'a>,
) -> Result<(), RowError> {
    #[inline(always)]
    fn number<const N: usize>(out: &mut TextBuffer, bytes: Option<[u8; N]>) -> Result<bool, OutOfMemory> {
        bytes.map_or(Ok(false), |bytes| out.push_array(bytes).map(|()| true))
    }
    let is_null = matches!(node.kind, Kind::Null);
    out.push_array([(!is_null).into()])?;
    let (is_held, held) = match (column, node.kind) {
        _ if is_null => return Ok(()),
        (ColumnType::Boolean, Kind::Bool(flag)) => return Ok(out.push_array([flag.into()])?),
        (ColumnType::Integer, _) => (number(out, integer(node).map(i64::to_ne_bytes))?, "64-bit integers"),
        (ColumnType::Float, _) => (
            number(out, node.exact_float().filter(|float| !float.is_infinite()).map(f64::to_ne_bytes))?,
            "64-bit floats",
        ),
        (ColumnType::Date, _) => (number(out, days(node).map(i32::to_ne_bytes))?, "dates"),
        (ColumnType::Timestamp, _) => (
            number(out, microseconds(node, false).map(i64::to_ne_bytes))?,
            "timestamps in microseconds, with a time zone",
        ),
        (ColumnType::LocalTimestamp, _) => (
            number(out, microseconds(node, true).map(i64::to_ne_bytes))?,
            "timestamps in microseconds, without a time zone",
        ),
        (&ColumnType::Decimal(places), _) => {
            (number(out, decimal(node, places).map(i128::to_ne_bytes))?, "decimals of this scale")
        }
        (ColumnType::Text | ColumnType::Digits, Kind::Text(text)) if text.has_surrogate() => {
            (false, "UTF-8 text")
        }
        (ColumnType::Text | ColumnType::Digits, Kind::Text(text)) => {
            return Ok(out.push_counted(|out| out.push(text))?);
        }
        (ColumnType::Digits | ColumnType::Json, _) => {
            return Ok(out.push_counted(|out| node.write(&mut Writer::new(out, Style::FILE)))?);
        }
        (ColumnType::List(column), Kind::Array(items)) => return write_items(out, column, items, extra),
        (ColumnType::Struct(fields), Kind::Object(members)) => {
            return write_fields(out, fields, members, extra);
        }
        _ => (false, "another type"),
    };
    if is_held { Ok(()) } else { Err(unholdable(node, held)) }
}

#[inline(never)]
fn write_items<'a>(
    out: &mut TextBuffer,
    column: &ColumnType,
    items: &[&Node<'a>],
    extra: &mut Extra<'a>,
) -> Result<(), RowError> {
    out.push_array(u32::try_from(items.len()).map_err(|_| OutOfMemory)?.to_ne_bytes())?;
    for (at, item) in items.iter().enumerate() {
        child(out, Step::Index(at), column, item, extra)?;
    }
    Ok(())
}

/// Appends the cells of a struct's fields, as [`write`] does.
#[inline(never)]
pub fn write_fields<'a>(
    out: &mut TextBuffer,
    fields: &[(OwnedText, ColumnType)],
    members: &[Member<'a>],
    extra: &mut Extra<'a>,
) -> Result<(), RowError> {
    let (mut taken, known) = (0, extra.len());
    for (name, column) in fields {
        // Models mostly keep the schema's order.
        let is_own = |member: &&Member<'_>| name.is(member.key);
        let rest = if taken < members.len() { members } else { &[] };
        let member = rest.get(taken).filter(is_own).or_else(|| rest.iter().find(is_own));
        child(out, Step::Key(name.text()), column, member.map_or(&Node::NULL, |member| member.value), extra)?;
        taken += usize::from(member.is_some());
    }
    let has_inner_extra = extra.len() > known;
    let others = members
        .iter()
        .filter(|member| taken < members.len() && !fields.iter().any(|(name, _)| name.is(member.key)));
    extra.extend(others.map(|member| (Step::Key(member.key).segment(), member.value)));
    if has_inner_extra {
        sort_as_written(&mut extra[known..], members);
    }
    Ok(())
}

#[cold]
fn sort_as_written(extra: &mut [(String, &Node<'_>)], members: &[Member<'_>]) {
    let places: foldhash::HashMap<_, _> =
        members.iter().map(|member| Step::Key(member.key).segment()).zip(0_usize..).collect();
    extra.sort_by_cached_key(|(pointer, _)| {
        let end = pointer[1..].find('/').map_or(pointer.len(), |len| len + 1);
        places.get(&pointer[..end]).copied()
    });
}

#[inline(always)]
fn child<'a>(
    out: &mut TextBuffer,
    step: Step<'_>,
    column: &ColumnType,
    node: &Node<'a>,
    extra: &mut Extra<'a>,
) -> Result<(), RowError> {
    let known = extra.len();
    let mut written = write(out, column, node, extra);
    if let Err(RowError::Unholdable { pointer, .. }) = &mut written {
        pointer.insert_str(0, &step.segment());
    }
    for (pointer, _) in &mut extra[known..] {
        pointer.insert_str(0, &step.segment());
    }
    written
}

#[cold]
fn unholdable(node: &Node<'_>, column: &'static str) -> RowError {
    let value = node.to_text(Style::FILE).map(|json| excerpt(json.text(), 60)).unwrap_or_default();
    RowError::Unholdable { pointer: String::new(), value, column }
}

/// Appends the cell that has `extra` as a JSON object, which is null if there is nothing.
pub fn write_extra(out: &mut TextBuffer, arena: &Arena, extra: &Extra<'_>) -> Result<(), RowError> {
    if extra.is_empty() {
        return Ok(out.push_array([0])?);
    }
    let members =
        extra.iter().map(|(pointer, value)| Member { key: pointer.as_str().into(), key_handle: None, value });
    write(out, &ColumnType::Json, &Node::new(Kind::Object(arena.collect(members)), None), &mut Vec::new())
}

fn integer(node: &Node<'_>) -> Option<i64> {
    match node.kind {
        Kind::Int(integer) => Some(integer),
        _ => Decimal::parse(&node.decimal()?)?.scaled(0)?.try_into().ok(),
    }
}

/// A number or its text, times ten to the power of `places`.
fn decimal(node: &Node<'_>, places: u8) -> Option<i128> {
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
fn days(node: &Node<'_>) -> Option<i32> {
    const SECONDS: i64 = 24 * 60 * 60;
    let Kind::Text(date) = node.kind else { return None };
    let mut midnight = arrayvec::ArrayString::<20>::new();
    midnight.try_push_str(&date.to_utf8()).ok().and_then(|()| midnight.try_push_str("T00:00:00Z").ok())?;
    let midnight = readable(&midnight)?;
    (midnight.unix_timestamp() / SECONDS).try_into().ok()
}

/// The microseconds from 1970 to a moment, which has a time zone unless it `is_local`.
fn microseconds(node: &Node<'_>, is_local: bool) -> Option<i64> {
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
