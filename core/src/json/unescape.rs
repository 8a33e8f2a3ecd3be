//! The characters that a well-formed string stands for.

use super::escape::{basic_escape_at, escape_at, short_escape_at, unicode_escape_at};
use super::simd::{Finder, Stop};
use super::string::RawString;
use crate::text::{Slot, Unit, Utf8, byte_at, char_at, copy_narrowing};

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
pub fn decode_into<U: Unit, Out: Slot>(text: &[U], string: RawString, out: &mut [Out]) {
    if string.shrinkage == 0 {
        return copy_narrowing(string.body(text), out);
    }
    decode(text, string, out, |code, out| {
        out[0] = Out::holding(code);
        1
    });
}

/// Copies the runs between escapes, and has `write` put each escape's code point in so many units.
fn decode<U: Unit, Out: Slot>(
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
            out[written] = Out::holding(byte.into());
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
