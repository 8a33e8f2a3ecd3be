//! The characters that a well-formed string stands for.

use super::escape::{basic_escape_at, escape_at, short_escape_at, unicode_escape_at};
use super::simd::{Block, Finder, LANES, Stop};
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

/// How much longer than a string's body the room for [`decode_utf8_into`] must be.
pub const SLACK: usize = 2 * LANES;

/// Checks and decodes the UTF-8 string whose body starts at `at`, in one pass. It gives the position of the closing quote and the
/// bytes used. If a parser has seen it, and so it `is_checked`, it may hold raw line breaks and end with the text.
pub fn decode_utf8_into(
    text: &[Utf8],
    mut at: usize,
    out: &mut [u8],
    is_checked: bool,
) -> Option<(usize, usize)> {
    let (bytes, mut len) = (Utf8::bytes(text), 0);
    loop {
        // Copying more than counts takes no branch on the length. What follows overwrites the excess.
        if let Some(block) = bytes.get(at..at + LANES).and_then(<[u8]>::first_chunk::<LANES>) {
            out.get_mut(len..len + LANES)?.copy_from_slice(block);
            let plain = Block::load(block).first(Stop::Special).unwrap_or(LANES);
            (at, len) = (at + plain, len + plain);
            if plain == LANES {
                continue;
            }
        }
        let Some(&byte) = bytes.get(at) else { return is_checked.then_some((at, len)) };
        if byte == b'"' {
            return Some((at, len));
        } else if byte != b'\\' {
            *out.get_mut(len).filter(|_| byte >= b' ' || is_checked)? = byte;
            (at, len) = (at + 1, len + 1);
        } else if let Some(meaning) = short_escape_at(text, at) {
            *out.get_mut(len)? = meaning;
            (at, len) = (at + 2, len + 1);
        } else {
            let code;
            (code, at) = escape_at(text, at).ok()?;
            let (encoded, count) = Utf8::encode(code);
            out.get_mut(len..len + 4)?.copy_from_slice(&encoded);
            len += count;
        }
    }
}

/// Writes a well-formed string's body to `out`, which is as long as the result and wide enough.
///
/// From UTF-8, only ASCII can be decoded this way.
#[inline(never)]
pub fn decode_into<U: Unit, Out: Slot>(text: &[U], string: RawString, out: &mut [Out]) {
    const SHORT_RUN: usize = 32;
    if string.shrinkage == 0 {
        return copy_narrowing(string.body(text), out);
    }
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
            return;
        }
        if text[at].byte() != b'\\' {
            // A raw line break stands for itself.
            out[written] = Out::holding(text[at].code());
            (written, at) = (written + 1, at + 1);
        } else if let Some(byte) = short_escape_at(text, at) {
            out[written] = Out::holding(byte.into());
            (written, at) = (written + 1, at + 2);
        } else {
            let code;
            (code, at) = unicode_escape_at(text, at).unwrap_or((0xFFFD, string.end));
            out[written] = Out::holding(code);
            written += 1;
            while let Some(code) = basic_escape_at(text, at) {
                out[written] = Out::holding(code);
                (written, at) = (written + 1, at + 6);
            }
        }
    }
}
