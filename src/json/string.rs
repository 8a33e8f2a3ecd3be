//! Strings: finding their end, and undoing their escapes.

use super::simd::{self, Finder, Stop};
use super::{Error, ErrorKind};
use crate::text::{Unit, Utf8, byte_at, char_at, has_word_at};

/// A well-formed string, still in its source.
#[derive(Clone, Copy, Debug)]
pub struct RawString {
    /// The position after the opening quote.
    pub start: usize,
    /// The position of the closing quote.
    pub end: usize,
    /// How many units shorter it is with one for each escape; 0 if it has none.
    pub shrinkage: usize,
    /// The bits of every `\u` escape together, and of a raw character beyond ASCII if there is any.
    pub bits: u32,
}

impl RawString {
    /// A string, or the start of one, that is all ASCII and has no escapes.
    #[inline(always)]
    pub fn plain(start: usize, end: usize) -> Self {
        Self { start, end, shrinkage: 0, bits: 0 }
    }

    /// Whether it is all ASCII without its escapes.
    #[inline(always)]
    pub fn is_ascii(self) -> bool {
        self.bits < 0x80
    }

    /// The characters between the quotes.
    #[inline(always)]
    pub fn body<U>(self, text: &[U]) -> &[U] {
        &text[self.start..self.end]
    }

    /// Its length without its escapes, unless it is UTF-8 that goes beyond ASCII.
    #[inline(always)]
    pub fn decoded_len(self) -> usize {
        self.end - self.start - self.shrinkage
    }
}

/// Reads from `quote` to the first character that is not plain ASCII. If that is the closing quote,
/// the result is the whole string; otherwise [`scan_on`] finishes it.
#[inline(always)]
pub fn scan_plain<U: Unit>(text: &[U], quote: usize) -> RawString {
    RawString::plain(quote + 1, simd::find(text, quote + 1, Stop::SpecialOrNonAscii))
}

/// Reads the rest of a string.
#[inline(always)]
pub fn scan_on<U: Unit>(
    text: &[U],
    mut string: RawString,
    raw_line_breaks: bool,
) -> Result<RawString, Error> {
    if byte_at(text, string.end) < 0x80 {
        string = scan_while::<true, U>(text, string, raw_line_breaks)?;
    }
    if byte_at(text, string.end) >= 0x80 {
        string.bits |= text[string.end].code();
        string.end = simd::find(text, string.end + 1, Stop::Special);
        string = scan_while::<false, U>(text, string, raw_line_breaks)?;
    }
    Ok(string)
}

/// Reads on to the closing quote, or with `ASCII` to a raw character beyond ASCII if that comes first.
#[inline(always)]
fn scan_while<const ASCII: bool, U: Unit>(
    text: &[U],
    mut string: RawString,
    raw_line_breaks: bool,
) -> Result<RawString, Error> {
    let mut finder = Finder::default();
    loop {
        let resume = match byte_at(text, string.end) {
            b'\\' if short_escape_at(text, string.end).is_some() => {
                string.shrinkage += 1;
                string.end + 2
            }
            b'\\' => {
                let (code, mut next) = escape_at(text, string.end)?;
                string.bits |= code;
                string.shrinkage += next - string.end - 1;
                while let Some(code) = basic_escape_at(text, next) {
                    (string.bits, string.shrinkage, next) =
                        (string.bits | code, string.shrinkage + 5, next + 6);
                }
                next
            }
            b'"' | 0x80.. => return Ok(string),
            b'\n' | b'\r' | b'\t' if raw_line_breaks => string.end + 1,
            _ => return Err(ErrorKind::ControlCharacter.or_truncated(text, string.end)),
        };
        string.end = finder.find(text, resume, if ASCII { Stop::SpecialOrNonAscii } else { Stop::Special });
    }
}

/// What the escape that starts at `backslash` stands for, if it is two characters long.
#[inline(always)]
fn short_escape_at<U: Unit>(text: &[U], backslash: usize) -> Option<u8> {
    static MEANINGS: [u8; 256] = {
        let (mut meanings, mut pairs) = ([0; 256], b"\"\"\\\\//b\x08f\x0Cn\nr\rt\t".as_slice());
        while let [letter, meaning, rest @ ..] = pairs {
            (meanings[*letter as usize], pairs) = (*meaning, rest);
        }
        meanings
    };
    Some(MEANINGS[usize::from(byte_at(text, backslash + 1))]).filter(|&meaning| meaning != 0)
}

/// The code point of the escape that starts at `backslash`, and the position after it.
#[inline(always)]
pub fn escape_at<U: Unit>(text: &[U], backslash: usize) -> Result<(u32, usize), Error> {
    if let Some(byte) = short_escape_at(text, backslash) {
        return Ok((byte.into(), backslash + 2));
    }
    match byte_at(text, backslash + 1) {
        b'u' => unicode_escape_at(text, backslash),
        _ if backslash + 1 == text.len() => Err(ErrorKind::Truncated.at(text.len())),
        _ => Err(ErrorKind::BadEscape.at(backslash)),
    }
}

/// The code point of a `\u` escape at `at` that is no surrogate. Text in most scripts is a run of them.
#[inline(always)]
fn basic_escape_at<U: Unit>(text: &[U], at: usize) -> Option<u32> {
    let escape: &[U; 6] = text.get(at..at + 6)?.first_chunk()?;
    has_word_at(escape, 0, b"\\u").then(|| hex_at(escape, 2))?.filter(|code| !(0xD800..0xE000).contains(code))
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
        let (code, next) =
            if byte_at(body, at) == b'\\' { escape_at(body, at).ok()? } else { char_at(body, at)? };
        at = next;
        Some(code)
    })
}

/// Writes the body of a well-formed UTF-8 string to `out`, which is as long, and returns the bytes used.
pub fn decode_utf8_into(text: &[Utf8], string: RawString, out: &mut [u8]) -> usize {
    decode(text, string, out, |code, out| match (Utf8::encode(code), out.first_chunk_mut()) {
        ((bytes, len), Some(room)) => {
            *room = bytes;
            len
        }
        ((bytes, len), None) => {
            out[..len].copy_from_slice(&bytes[..len]);
            len
        }
    })
}

/// Writes a well-formed string's body to `out`, which is as long as the result and wide enough.
///
/// From UTF-8, only ASCII can be decoded this way.
#[inline(never)]
pub fn decode_into<U: Unit, Out: Unit>(text: &[U], string: RawString, out: &mut [Out]) {
    if string.shrinkage == 0 {
        return copy_narrowing(string.body(text), out);
    }
    decode(text, string, out, |code, out| {
        out[0] = Out::narrow(code);
        1
    });
}

/// Copies the runs between escapes, and has `write` put each escape's code point in so many units.
#[inline(always)]
fn decode<U: Unit, Out: Unit>(
    text: &[U],
    string: RawString,
    out: &mut [Out],
    write: impl Fn(u32, &mut [Out]) -> usize,
) -> usize {
    const SHORT_RUN: usize = 32;
    let (mut at, mut written, mut finder) = (string.start, 0, Finder::default());
    loop {
        let end = finder.find(text, at, Stop::Special);
        // Copying more than counts takes no branch on the length. What follows overwrites the excess.
        match (text.get(at..at + SHORT_RUN), out.get_mut(written..written + SHORT_RUN)) {
            (Some(source), Some(room)) if end - at <= SHORT_RUN => copy_narrowing(source, room),
            _ => copy_narrowing(&text[at..end], &mut out[written..]),
        }
        (at, written) = (end, written + end - at);
        if at >= string.end {
            return written;
        }
        if text[at].byte() != b'\\' {
            // A raw line break stands for itself.
            (written, at) = (written + write(text[at].code(), &mut out[written..]), at + 1);
        } else if let Some(byte) = short_escape_at(text, at) {
            out[written] = Out::narrow(byte.into());
            (written, at) = (written + 1, at + 2);
        } else {
            let code;
            (code, at) = unicode_escape_at(text, at).unwrap_or((0xFFFD, string.end));
            written += write(code, &mut out[written..]);
            while let Some(code) = basic_escape_at(text, at) {
                (written, at) = (written + write(code, &mut out[written..]), at + 6);
            }
        }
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
        _ => match Out::units(U::text(source)) {
            Some(same_width) => out.copy_from_slice(same_width),
            None => out.iter_mut().zip(source).for_each(|(slot, unit)| *slot = Out::narrow(unit.code())),
        },
    }
}
