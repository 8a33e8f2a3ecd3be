//! Strings: finding their end, and undoing their escapes.

use super::simd::{self, Stop};
use super::{Error, ErrorKind};
use crate::text::{Unit, byte_at};

/// A well-formed string, still in its source.
#[derive(Clone, Copy, Debug)]
pub struct RawString {
    /// The position after the opening quote.
    pub start: usize,
    /// The position of the closing quote.
    pub end: usize,
    /// How many characters shorter it is without its escapes; 0 if it has none.
    pub shrinkage: usize,
    /// Whether it is all ASCII without its escapes.
    pub ascii: bool,
}

impl RawString {
    /// The characters between the quotes.
    #[inline(always)]
    pub fn body<U>(self, text: &[U]) -> &[U] {
        &text[self.start..self.end]
    }

    /// Its length without its escapes.
    #[inline(always)]
    pub fn decoded_len(self) -> usize {
        self.end - self.start - self.shrinkage
    }
}

/// Reads from `quote` to the first character that is not plain ASCII. If that is the closing quote,
/// the result is the whole string; otherwise [`scan_on`] finishes it.
#[inline(always)]
pub fn scan_plain<U: Unit>(text: &[U], quote: usize) -> RawString {
    let start = quote + 1;
    RawString { start, end: simd::find(text, start, Stop::SpecialOrNonAscii), shrinkage: 0, ascii: true }
}

/// Reads the rest of a string.
#[inline(always)]
pub fn scan_on<U: Unit>(
    text: &[U],
    mut string: RawString,
    raw_line_breaks: bool,
) -> Result<RawString, Error> {
    loop {
        let resume = match byte_at(text, string.end) {
            b'"' => return Ok(string),
            b'\\' => {
                let (code, next) = escape_at(text, string.end)?;
                string.ascii &= code < 0x80;
                string.shrinkage += next - string.end - 1;
                next
            }
            0x80.. => {
                string.ascii = false;
                string.end + 1
            }
            b'\n' | b'\r' | b'\t' if raw_line_breaks => string.end + 1,
            _ => return Err(ErrorKind::ControlCharacter.or_truncated(text, string.end)),
        };
        string.end = if byte_at(text, resume) == b'\\' {
            resume
        } else if string.ascii {
            simd::find(text, resume, Stop::SpecialOrNonAscii)
        } else {
            simd::find(text, resume, Stop::Special)
        };
    }
}

/// The code point of the escape that starts at `backslash`, and the position after it.
#[inline(always)]
pub fn escape_at<U: Unit>(text: &[U], backslash: usize) -> Result<(u32, usize), Error> {
    let byte = match byte_at(text, backslash + 1) {
        byte @ (b'"' | b'\\' | b'/') => byte,
        b'b' => 0x08,
        b'f' => 0x0C,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'u' => return unicode_escape_at(text, backslash),
        _ if backslash + 1 == text.len() => return Err(ErrorKind::Truncated.at(text.len())),
        _ => return Err(ErrorKind::BadEscape.at(backslash)),
    };
    Ok((byte.into(), backslash + 2))
}

#[inline(always)]
fn unicode_escape_at<U: Unit>(text: &[U], backslash: usize) -> Result<(u32, usize), Error> {
    let Some(code) = hex_at(text, backslash + 2) else {
        let cut_off = text[backslash + 2..].iter().all(|unit| unit.byte().is_ascii_hexdigit());
        return Err(if cut_off {
            ErrorKind::Truncated.at(text.len())
        } else {
            ErrorKind::BadEscape.at(backslash)
        });
    };
    let next = backslash + 6;
    // Only two escapes join. Any other surrogate stays as it is.
    if (0xD800..0xDC00).contains(&code)
        && byte_at(text, next) == b'\\'
        && byte_at(text, next + 1) == b'u'
        && let Some(low @ 0xDC00..0xE000) = hex_at(text, next + 2)
    {
        return Ok((0x1_0000 + ((code - 0xD800) << 10) + (low - 0xDC00), next + 6));
    }
    Ok((code, next))
}

#[inline(always)]
fn hex_at<U: Unit>(text: &[U], at: usize) -> Option<u32> {
    // Anything but a digit has every bit set, which survives the shifts and shows in the result.
    static VALUES: [u32; 256] = {
        let mut values = [u32::MAX; 256];
        let mut byte = 0_u8;
        while byte < 0x80 {
            if let Some(value) = (byte as char).to_digit(16) {
                values[byte as usize] = value;
            }
            byte += 1;
        }
        values
    };
    let digits: &[U; 4] = text.get(at..)?.first_chunk()?;
    let code = digits.iter().fold(0, |code, unit| code << 4 | VALUES[usize::from(unit.byte())]);
    (code <= 0xFFFF).then_some(code)
}

/// The code points of a well-formed string's `body`.
pub fn decoded<U: Unit>(body: &[U]) -> impl Iterator<Item = u32> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let code = body.get(at)?.code();
        let (code, next) = if code == u32::from(b'\\') { escape_at(body, at).ok()? } else { (code, at + 1) };
        at = next;
        Some(code)
    })
}

/// Writes a well-formed string's `body` to `out`, which is as long as the result and wide enough.
#[inline]
pub fn decode_into<U: Unit, Out: Unit>(body: &[U], mut out: &mut [Out]) {
    let mut at = 0;
    while at < body.len() {
        let (code, next) = if body[at].byte() == b'\\' {
            let Ok(escape) = escape_at(body, at) else { return };
            escape
        } else {
            let end = simd::find(body, at + 1, Stop::Special);
            let (run, rest) = out.split_at_mut(end - at);
            copy_narrowing(&body[at..end], run);
            (at, out) = (end, rest);
            continue;
        };
        out[0] = Out::narrow(code);
        (at, out) = (next, &mut out[1..]);
    }
}

/// Copies between slices of one length. Every character fits the destination's width.
#[inline(always)]
pub fn copy_narrowing<U: Unit, Out: Unit>(source: &[U], out: &mut [Out]) {
    // Two overlapping moves of a fixed size beat both a loop and a call to `memcpy`.
    #[inline(always)]
    fn both_ends<const N: usize, U: Unit, Out: Unit>(source: &[U], out: &mut [Out]) {
        for at in [0, source.len() - N] {
            let mut chunk = [Out::default(); N];
            for (slot, unit) in chunk.iter_mut().zip(&source[at..at + N]) {
                *slot = Out::narrow(unit.code());
            }
            out[at..at + N].copy_from_slice(&chunk);
        }
    }
    let out = &mut out[..source.len()];
    match source.len() {
        0 => {}
        1 => both_ends::<1, _, _>(source, out),
        2..4 => both_ends::<2, _, _>(source, out),
        4..8 => both_ends::<4, _, _>(source, out),
        8..16 => both_ends::<8, _, _>(source, out),
        16..32 => both_ends::<16, _, _>(source, out),
        32..=64 => both_ends::<32, _, _>(source, out),
        _ => out.iter_mut().zip(source).for_each(|(slot, unit)| *slot = Out::narrow(unit.code())),
    }
}
