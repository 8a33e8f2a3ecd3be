//! The one writer of JSON text. It spells values as Python's `json.dumps` does.

use std::fmt::{self, Display};

use super::MAX_DEPTH;
use super::simd::{self, Block, LANES, Stop};
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::{Text, Unit, before_surrogate, char_at, short_words};
use crate::with_units;

type Written = Result<(), OutOfMemory>;

/// Which characters beyond ASCII are written as escapes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Escape {
    /// None, as with `ensure_ascii=False`.
    Nothing,
    /// Lone surrogates, which a UTF-8 file cannot hold.
    Surrogates,
    /// All, as with `ensure_ascii=True`.
    NonAscii,
}

/// How the text is laid out.
#[derive(Clone, Copy)]
pub struct Style {
    /// Whether the space after each comma and colon is left out.
    pub compact: bool,
    /// See [`Escape`].
    pub escape: Escape,
    /// Whether a float's literal is kept even if the float's shortest spelling says as much.
    pub keeps_literals: bool,
}

impl Style {
    /// What `json.dumps` writes by default.
    pub const ASCII: Self = Self { compact: false, escape: Escape::NonAscii, keeps_literals: false };
    /// What it writes with `ensure_ascii=False`.
    pub const UNICODE: Self = Self { compact: false, escape: Escape::Nothing, keeps_literals: false };
    /// What a command prints.
    pub const FILE: Self = Self { compact: false, escape: Escape::Surrogates, keeps_literals: true };
}

/// Takes a value's parts in order, and puts the punctuation between them.
pub struct Writer<'a> {
    out: &'a mut TextBuffer,
    /// How it writes.
    pub style: Style,
    follows_value: bool,
}

impl<'a> Writer<'a> {
    /// Appends to `out`.
    pub fn new(out: &'a mut TextBuffer, style: Style) -> Self {
        Self { out, style, follows_value: false }
    }

    /// Makes way for a value, and gives the buffer to write it to.
    #[inline(always)]
    pub fn value(&mut self) -> Result<&mut TextBuffer, OutOfMemory> {
        if std::mem::replace(&mut self.follows_value, true) {
            if self.style.compact { self.out.push_ascii(",") } else { self.out.push_ascii(", ") }?;
        }
        Ok(self.out)
    }

    /// Starts an object or an array.
    pub fn open(&mut self, is_object: bool) -> Written {
        self.value()?.push_char(if is_object { b'{' } else { b'[' }.into())?;
        self.follows_value = false;
        Ok(())
    }

    /// Ends the innermost object or array.
    pub fn close(&mut self, is_object: bool) -> Written {
        self.follows_value = true;
        self.out.push_char(if is_object { b'}' } else { b']' }.into())
    }

    /// A member's key.
    pub fn key(&mut self, key: Text<'_>) -> Written {
        self.string(key)?;
        self.follows_value = false;
        if self.style.compact { self.out.push_ascii(":") } else { self.out.push_ascii(": ") }
    }

    /// A string.
    pub fn string(&mut self, text: Text<'_>) -> Written {
        self.value()?.push_ascii("\"")?;
        match padded_if_plain(text, self.style.escape) {
            Some(padded) => self.out.push_padded(padded, text.len())?,
            None => write_string_body(self.out, text, self.style.escape)?,
        }
        self.out.push_ascii("\"")
    }

    /// A number or a keyword that is spelled already.
    pub fn literal(&mut self, ascii: &str) -> Written {
        self.value()?.push_ascii(ascii)
    }

    /// `true` or `false`.
    pub fn boolean(&mut self, flag: bool) -> Written {
        self.literal(if flag { "true" } else { "false" })
    }
}

/// Appends what stands between the quotes of a string.
pub fn write_string_body(out: &mut TextBuffer, text: Text<'_>, escape: Escape) -> Written {
    with_units!(text, |units| write_body(out, units, escape))
}

/// `text` padded with zeros, if it is a little ASCII that needs no escape, as most keys and many values are.
fn padded_if_plain(text: Text<'_>, escape: Escape) -> Option<[u8; LANES]> {
    let [low, high] = short_words(u8::units(text)?)?;
    let padded = (u128::from(high) << 64 | u128::from(low)).to_le_bytes();
    let plain = Block::load(&padded).first(Stop::SpecialOrNonAscii).unwrap_or(LANES);
    // `ensure_ascii` escapes DEL too.
    (plain == text.len() && !(escape == Escape::NonAscii && padded.contains(&0x7F))).then_some(padded)
}

fn write_body<U: Unit>(out: &mut TextBuffer, mut rest: &[U], escape: Escape) -> Written {
    loop {
        let plain = match escape {
            Escape::NonAscii => rest
                .iter()
                .take_while(|unit| unit.byte() < 0x7F && !Stop::Special.matches(unit.byte()))
                .count(),
            Escape::Nothing => simd::find(rest, 0, Stop::Special),
            Escape::Surrogates => before_surrogate(&rest[..simd::find(rest, 0, Stop::Special)]),
        };
        out.push(U::text(&rest[..plain]))?;
        let Some((special, next)) = char_at(rest, plain) else { return Ok(()) };
        write_escape(out, special)?;
        rest = &rest[next..];
    }
}

/// Appends the escape for any code point.
pub fn write_escape(out: &mut TextBuffer, code: u32) -> Written {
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
pub fn write_float(out: &mut TextBuffer, value: f64) -> Written {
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
    if let Some((digits, exponent)) =
        shortest.bytes().any(|byte| byte == b'e').then(|| shortest.split_once('e')).flatten()
    {
        let sign = if exponent.starts_with('-') { '-' } else { '+' };
        out.push_ascii(&format!("{digits}e{sign}{:0>2}", exponent.trim_start_matches(['+', '-'])))
    } else if let Some(digits) = shortest.strip_prefix("0.0000") {
        let (first, rest) = digits.split_at(1);
        out.push_ascii(&format!("{first}{}{rest}e-05", if rest.is_empty() { "" } else { "." }))
    } else {
        out.push_ascii(shortest)
    }
}

/// Why a nested value cannot be walked or written. It reads as the rest of a sentence about the value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)] // `Display` spells each one out.
pub enum WriteError {
    Cyclic,
    TooDeep,
    LongInteger,
    NotFinite,
    Masked,
    NoText { type_name: String },
    ForeignKey { type_name: String },
    ForeignValue { type_name: String },
}

impl Display for WriteError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cyclic => return write!(out, "is cyclic: a container in it contains itself"),
            Self::TooDeep => return write!(out, "is nested too deep: the limit is {MAX_DEPTH} levels"),
            Self::NoText { type_name } => {
                return write!(out, "is of type {type_name}, which has no text of its own");
            }
            Self::Masked => {
                return write!(
                    out,
                    "is a secret, whose text is only a mask; pass what get_secret_value() gives"
                );
            }
            Self::NotFinite => write!(out, "holds NaN or infinity"),
            Self::LongInteger => {
                write!(out, "holds an integer with more digits than sys.get_int_max_str_digits()")
            }
            Self::ForeignKey { type_name } => write!(out, "holds a key of type {type_name}"),
            Self::ForeignValue { type_name } => write!(out, "holds a value of type {type_name}"),
        }?;
        write!(out, ", which JSON cannot express")
    }
}
