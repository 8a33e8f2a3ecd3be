//! Respells a Python literal as JSON, for the parser to judge. Nothing is evaluated.

use crate::json::writer::write_escape;
use crate::text::buffer::TextBuffer;
use crate::text::{Text, Unit};

/// JSON text for `source`, unless it uses more of Python than strings, keywords, tuples and
/// trailing commas.
pub fn to_json(source: Text<'_>) -> Option<TextBuffer> {
    let mut out = TextBuffer::default();
    // For each open bracket: the one that closes it, and whether it has had a comma.
    let mut open: Vec<(u8, bool)> = Vec::new();
    let (mut at, mut previous) = (0, 0);
    while at < source.len() {
        let (start, byte) = (at, source.byte_at(at));
        at += 1;
        if byte.is_ascii_whitespace() {
            out.push_ascii(" ").ok()?;
            continue;
        }
        // A comma is held back until it is known not to be a trailing one.
        if previous == b',' && !matches!(byte, b')' | b']' | b'}') {
            out.push_ascii(",").ok()?;
        }
        let respelled = match byte {
            b'\'' | b'"' => {
                at = copy_string(source, start, &mut out)?;
                ""
            }
            b'(' | b'[' | b'{' => {
                open.push((if byte == b'(' { b')' } else { byte + 2 }, false));
                if byte == b'{' { "{" } else { "[" }
            }
            b')' | b']' | b'}' => {
                // `(1)` is no tuple.
                open.pop().filter(|&(closer, comma)| {
                    closer == byte && (byte != b')' || comma || previous == b'(')
                })?;
                if byte == b'}' { "}" } else { "]" }
            }
            b',' => {
                open.last_mut().filter(|_| !matches!(previous, b'(' | b'[' | b'{' | b','))?.1 = true;
                ""
            }
            b'T' | b'F' | b'N' => {
                let is_here =
                    |word: &str| word.bytes().zip(start..).all(|(byte, at)| source.byte_at(at) == byte);
                let words = [("True", "true"), ("False", "false"), ("None", "null")];
                let (word, json) = words.into_iter().find(|(word, _)| is_here(word))?;
                at = start + word.len();
                json
            }
            _ => {
                out.push(source.slice(start..at)).ok()?;
                ""
            }
        };
        out.push_ascii(respelled).ok()?;
        previous = byte;
    }
    Some(out)
}

/// Copies the string that opens at `quote`, and returns the position after it.
fn copy_string(source: Text<'_>, quote: usize, out: &mut TextBuffer) -> Option<usize> {
    out.push_ascii("\"").ok()?;
    let mut at = quote + 1;
    while source.byte_at(at) != source.byte_at(quote) {
        let code;
        (code, at) =
            if source.byte_at(at) == b'\\' { escape_at(source, at)? } else { (source.code_at(at)?, at + 1) };
        match code.byte() {
            b'"' | b'\\' | ..b' ' => write_escape(out, code),
            byte @ ..0x80 => out.push(Text::Latin1(&[byte])),
            _ => out.push(Text::Ucs4(&[code])),
        }
        .ok()?;
    }
    out.push_ascii("\"").ok().map(|()| at + 1)
}

/// The escapes that `repr` writes.
fn escape_at(source: Text<'_>, backslash: usize) -> Option<(u32, usize)> {
    let start = backslash + 2;
    let digits = match source.byte_at(backslash + 1) {
        byte @ (b'\\' | b'\'' | b'"') => return Some((byte.into(), start)),
        b'n' => return Some((0x0A, start)),
        b'r' => return Some((0x0D, start)),
        b't' => return Some((0x09, start)),
        b'x' => 2,
        b'u' => 4,
        b'U' => 8,
        _ => return None,
    };
    let code = (start..start + digits)
        .try_fold(0, |code, at| Some(code << 4 | char::from(source.byte_at(at)).to_digit(16)?))?;
    (code <= 0x10_FFFF).then_some((code, start + digits))
}
