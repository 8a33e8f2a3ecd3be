//! One escape in a string.

use super::{Error, ErrorKind};
use crate::text::{Unit, byte_at, has_word_at};

/// What the escape that starts at `backslash` stands for, if it is two characters long.
pub(super) fn short_escape_at<U: Unit>(text: &[U], backslash: usize) -> Option<u8> {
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
pub(super) fn basic_escape_at<U: Unit>(text: &[U], at: usize) -> Option<u32> {
    let escape: &[U; 6] = text.get(at..at + 6)?.first_chunk()?;
    has_word_at(escape, 0, b"\\u").then(|| hex_at(escape, 2))?.filter(|code| !(0xD800..0xE000).contains(code))
}

#[inline(always)]
pub(super) fn unicode_escape_at<U: Unit>(text: &[U], backslash: usize) -> Result<(u32, usize), Error> {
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
