//! Strings and floats, spelled as Python's `json.dumps` spells them.

use super::simd::{self, Stop};
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::{Text, Unit};
use crate::with_units;

/// Appends `text` in quotes. With `ensure_ascii`, everything but printable ASCII is escaped.
pub fn write_string(out: &mut TextBuffer, text: Text<'_>, ensure_ascii: bool) -> Result<(), OutOfMemory> {
    out.push_ascii("\"")?;
    with_units!(text, |units| write_body(out, units, ensure_ascii))?;
    out.push_ascii("\"")
}

fn write_body<U: Unit>(out: &mut TextBuffer, mut rest: &[U], ensure_ascii: bool) -> Result<(), OutOfMemory> {
    loop {
        let plain = if ensure_ascii {
            rest.iter().take_while(|unit| unit.byte() < 0x7F && !Stop::Special.matches(unit.byte())).count()
        } else {
            simd::find(rest, 0, Stop::Special)
        };
        out.push(U::text(&rest[..plain]))?;
        let Some(special) = rest.get(plain) else { return Ok(()) };
        write_escape(out, special.code())?;
        rest = &rest[plain + 1..];
    }
}

/// Appends the escape for any code point.
pub fn write_escape(out: &mut TextBuffer, code: u32) -> Result<(), OutOfMemory> {
    match code {
        0x22 => out.push_ascii(r#"\""#),
        0x5C => out.push_ascii(r"\\"),
        0x08 => out.push_ascii(r"\b"),
        0x09 => out.push_ascii(r"\t"),
        0x0A => out.push_ascii(r"\n"),
        0x0C => out.push_ascii(r"\f"),
        0x0D => out.push_ascii(r"\r"),
        0x1_0000.. => {
            write_escape(out, 0xD800 + ((code - 0x1_0000) >> 10))?;
            write_escape(out, 0xDC00 + (code & 0x3FF))
        }
        _ => {
            let hex = |shift: u32| b"0123456789abcdef"[(code >> shift & 0xF) as usize];
            out.push(Text::Latin1(&[b'\\', b'u', hex(12), hex(8), hex(4), hex(0)]))
        }
    }
}

/// Appends a float as `repr` does, or by its JSON name if it is not finite.
pub fn write_float(out: &mut TextBuffer, value: f64) -> Result<(), OutOfMemory> {
    if value.is_nan() {
        return out.push_ascii("NaN");
    }
    if value.is_sign_negative() {
        out.push_ascii("-")?;
    }
    if value.is_infinite() {
        return out.push_ascii("Infinity");
    }
    // The digits are Python's already. It leaves plain notation one power of ten sooner, and gives
    // an exponent a sign and two digits.
    let mut buffer = zmij::Buffer::new();
    let shortest = buffer.format_finite(value.abs());
    if let Some((digits, exponent)) = shortest.split_once('e') {
        let sign = if exponent.starts_with('-') { '-' } else { '+' };
        out.push_ascii(&format!("{digits}e{sign}{:0>2}", exponent.trim_start_matches(['+', '-'])))
    } else if let Some(digits) = shortest.strip_prefix("0.0000") {
        let (first, rest) = digits.split_at(1);
        out.push_ascii(&format!("{first}{}{rest}e-05", if rest.is_empty() { "" } else { "." }))
    } else {
        out.push_ascii(shortest)
    }
}
