//! Writes a value into a template that is read as JSON, so that it stays one value.

use super::shell::{self, VALUE};
use crate::json::writer::{Escape, write_string_body};
use crate::json::{Limits, Problem};
use crate::text::Text;
use crate::text::buffer::{OutOfMemory, TextBuffer};

/// The most strings of JSON, one inside the other.
const DEEPEST: u8 = 4;

/// The place of a value in JSON text.
#[derive(Clone, Copy)]
pub struct JsonSpot {
    /// How many strings it is in, each of which holds JSON text with the next.
    strings: u8,
    /// Whether it stands between the values of the innermost text.
    is_bare: bool,
    /// Whether that text is surely read as JSON.
    is_sure: bool,
}

/// The place of a value in the JSON, unless that has yet to start, and in a command that its string may be.
pub type Spots = (Result<Option<JsonSpot>, &'static str>, shell::Spot);

impl JsonSpot {
    /// Appends `piece`, unless it could add to the JSON around it.
    pub fn write(
        self,
        out: &mut TextBuffer,
        mut piece: TextBuffer,
        limits: Limits,
    ) -> Result<bool, OutOfMemory> {
        let is_inert = || !self.is_sure && !piece.text().to_utf8().contains([',', '"', '[', ']', '{', '}']);
        if self.is_bare && Problem::of(piece.text(), limits).is_some() && !is_inert() {
            return Ok(false);
        }
        for _ in 0..self.strings {
            let inner = std::mem::take(&mut piece);
            write_string_body(&mut piece, inner.text(), Escape::Nothing)?;
        }
        out.push(piece.text()).map(|()| true)
    }
}

/// Whether `skeleton` is an object or an array, perhaps encoded as a string, once its values are in it.
pub fn is_json(skeleton: &[u8]) -> bool {
    let (mut filled, mut rest) = (Vec::new(), skeleton.trim_ascii());
    while let Some((&byte, after)) = rest.split_first() {
        let len = if byte == b'"' { string_len(after).map_or(rest.len(), |len| len + 2) } else { 1 };
        match byte {
            VALUE => filled.extend(b"\"\""),
            _ => filled.extend(rest[..len].iter().map(|&byte| if byte == VALUE { b'x' } else { byte })),
        }
        rest = &rest[len..];
    }
    let opener = filled.iter().find(|&&byte| byte != b'"');
    matches!(opener, Some(b'{' | b'[')) && Problem::of(Text::from_utf8(&filled), Limits::NONE).is_none()
}

/// The places of each [`VALUE`] in `skeleton`. With `is_deep`, a string in it may be read as JSON in its turn.
pub fn spots(skeleton: &[u8], is_sure: bool, is_deep: bool) -> Vec<Spots> {
    let mut spots = Vec::new();
    add_spots(skeleton, JsonSpot { strings: 0, is_bare: true, is_sure }, is_deep, &mut spots);
    spots
}

fn add_spots(mut rest: &[u8], bare: JsonSpot, is_deep: bool, spots: &mut Vec<Spots>) {
    const NOT_JSON: &str = "in text that is read as JSON, but is not written as JSON";
    let (mut has_opened, mut is_broken) = (false, false);
    while let Some(byte) = rest.split_off_first() {
        match *byte {
            VALUE if is_broken => spots.push((Err(NOT_JSON), Err(NOT_JSON))),
            VALUE => spots
                .push((Ok((has_opened || bare.strings > 0).then_some(bare)), Ok(shell::ShellSpot::ALONE))),
            b'{' | b'[' => has_opened = true,
            // A repair may read these as other quotes, or as a comment.
            b'\'' | b'/' | b'#' | 0x80.. => is_broken |= has_opened,
            b'"' => {
                let body = rest.split_off(..string_len(rest).unwrap_or(rest.len())).unwrap_or_default();
                rest.split_off_first();
                let inside = JsonSpot {
                    strings: bare.strings + 1,
                    is_bare: false,
                    is_sure: bare.is_sure && !has_opened,
                };
                match unescaped(body).filter(|_| !is_broken && inside.strings <= DEEPEST) {
                    Some(text) if (is_deep || !has_opened) && is_json(&text) => {
                        add_spots(&text, JsonSpot { is_bare: true, ..inside }, is_deep, spots);
                    }
                    Some(text) => {
                        spots.extend(shell::spots(&text).into_iter().map(|spot| (Ok(Some(inside)), spot)));
                    }
                    None => {
                        spots
                            .extend(memchr::memchr_iter(VALUE, body).map(|_| (Err(NOT_JSON), Err(NOT_JSON))));
                    }
                }
            }
            _ => {}
        }
    }
}

/// The length of the body of a string whose opening quote is just before `rest`.
fn string_len(rest: &[u8]) -> Option<usize> {
    let mut is_escaped = false;
    rest.iter().position(|&byte| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    })
}

/// The characters of a string's `body`, with `x` for an escaped one beyond ASCII. `None` if a value is in an escape.
fn unescaped(mut body: &[u8]) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    while let Some(&byte) = body.split_off_first() {
        text.push(match (byte, body.split_off(..usize::from(byte == b'\\'))?) {
            (_, []) => byte,
            (_, b"u") => {
                let code = u16::from_str_radix(str::from_utf8(body.split_off(..4)?).ok()?, 16).ok()?;
                u8::try_from(code).ok().filter(u8::is_ascii).unwrap_or(b'x')
            }
            (_, [VALUE]) => return None,
            (_, [letter, ..]) => {
                b"bfnrt".iter().position(|known| known == letter).map_or(*letter, |at| b"\x08\x0C\n\r\t"[at])
            }
        });
    }
    Some(text)
}
