//! Users' text inside a message: short, and safe to print or to send to a model.

use std::fmt::Write;

use rapidfuzz::fuzz::RatioBatchComparator;
use unicode_general_category::{GeneralCategory as Category, get_general_category};

use super::{Text, char_before};
use crate::with_units;

/// No message has more characters.
pub const LONGEST_MESSAGE: usize = 3900;

/// A name or a path is shown whole up to this many characters.
const LONGEST_NAME: usize = 200;

/// A value is shown whole up to this many characters.
const LONGEST_VALUE: usize = 60;

/// Whether Python's `str.isprintable` holds.
fn is_printable(character: char) -> bool {
    matches!(character, ' '..='~')
        || !matches!(
            get_general_category(character),
            Category::Control
                | Category::Format
                | Category::PrivateUse
                | Category::Unassigned
                | Category::LineSeparator
                | Category::ParagraphSeparator
                | Category::SpaceSeparator
        )
}

/// `text` with escapes for what is not printable. Given a `quote`, that and backslashes are escaped too.
fn escaped(text: Text<'_>, quote: Option<char>) -> String {
    let is_plain =
        |byte: &u8| matches!(byte, b' '..=b'~') && (quote.is_none() || !matches!(byte, b'"' | b'\'' | b'\\'));
    if matches!(text, Text::Latin1(bytes) if bytes.iter().fold(true, |all, byte| all & is_plain(byte))) {
        return text.to_utf8().into_owned();
    }
    text.codes().fold(String::with_capacity(2 * text.len()), |mut out, code| {
        // Writing to a `String` cannot fail.
        let _ = match char::from_u32(code) {
            Some(special) if quote.is_some_and(|quote| special == quote || special == '\\') => {
                out.write_char('\\').and(out.write_char(special))
            }
            Some(plain) if is_printable(plain) => out.write_char(plain),
            Some(blank @ ('\n' | '\r' | '\t')) => write!(out, "{}", blank.escape_default()),
            _ if code > 0xFFFF => write!(out, "\\U{code:08x}"),
            _ => write!(out, "\\u{code:04x}"),
        };
        out
    })
}

/// `text`, without its middle if it has more than `limit` characters.
fn clipped(text: Text<'_>, limit: usize, quote: Option<char>) -> String {
    if text.len() <= limit || text.head(limit).len() == text.len() {
        return escaped(text, quote);
    }
    let tail = with_units!(text, |units| {
        (0..limit / 3).try_fold(units.len(), |end, _| Some(char_before(units, end)?.1)).unwrap_or(0)
    });
    format!("{}...{}", escaped(text.head(limit * 3 / 5), quote), escaped(text.slice(tail..text.len()), quote))
}

/// About `limit` characters of `text` at most, made printable.
pub fn excerpt<'a>(text: impl Into<Text<'a>>, limit: usize) -> String {
    // Escapes may have made it ten times as long.
    cut(clipped(text.into(), limit, None), limit + limit / 2)
}

/// A name, a path or a template, as it was written.
pub fn name<'a>(text: impl Into<Text<'a>>) -> String {
    excerpt(text, LONGEST_NAME)
}

/// A short string as Python writes one.
pub fn single_quoted<'a>(text: impl Into<Text<'a>>) -> String {
    format!("'{}'", clipped(text.into(), LONGEST_VALUE, Some('\'')))
}

/// A short string as JSON writes one.
pub fn double_quoted<'a>(text: impl Into<Text<'a>>) -> String {
    ["\"", &clipped(text.into(), LONGEST_VALUE, Some('"')), "\""].concat()
}

/// `message`, cut to `limit` characters.
pub fn cut(mut message: String, limit: usize) -> String {
    if message.len() > limit
        && let Some((end, _)) = message.char_indices().nth(limit)
    {
        message.replace_range(end.., "...");
    }
    message
}

/// As many of `total` items as fit in `room` characters, at least one, and then how many are left out.
pub fn list(
    items: impl IntoIterator<Item = impl Into<String>>,
    total: usize,
    separator: &str,
    room: usize,
) -> String {
    let (mut out, mut shown, mut used) = (String::new(), 0, 0);
    for item in items {
        let item = cut(item.into(), room);
        used += item.chars().count() + separator.len();
        if shown == 0 {
            out = item;
        } else if used <= room {
            out.extend([separator, &item]);
        } else {
            break;
        }
        shown += 1;
    }
    out + &match (total - shown, separator) {
        (0, _) => String::new(),
        (left, ", ") => format!(" and {left} more"),
        (left, _) if separator.ends_with("or ") => format!("{separator}{left} more"),
        (left, _) => format!("{separator}and {left} more"),
    }
}

/// The position of the `known` name that `name` is most likely a slip for.
///
/// The work is linear in the names, and a few machine words for each character.
pub fn nearest<'a>(name: Text<'_>, known: impl IntoIterator<Item = Text<'a>>) -> Option<usize> {
    const LEAST_SIMILARITY: f64 = 0.6;
    let folded = |text: Text<'_>| text.head(LONGEST_NAME).to_utf8().to_lowercase();
    let comparator = RatioBatchComparator::new(folded(name).chars());
    let mut best = (None, LEAST_SIMILARITY - f64::EPSILON);
    for (position, other) in known.into_iter().enumerate() {
        let similarity = comparator.similarity(folded(other).chars());
        if similarity > best.1 {
            best = (Some(position), similarity);
        }
    }
    best.0
}
