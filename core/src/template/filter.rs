//! The filters of the extended language.

use percent_encoding::percent_encode_byte;

use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::{Text, Unit, Utf8};

/// What `${x | name}` does to its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)] // `docs/templates.md` describes each.
pub enum Filter {
    Json,
    Parse,
    Lines,
    Text(TextFilter),
}

/// A filter from text to text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum TextFilter {
    Url,
    Shell,
    Html,
    Trim,
}

impl Filter {
    /// Every filter, by its name.
    pub const ALL: [(&str, Self); 7] = [
        ("json", Self::Json),
        ("url", Self::Text(TextFilter::Url)),
        ("shell", Self::Text(TextFilter::Shell)),
        ("html", Self::Text(TextFilter::Html)),
        ("trim", Self::Text(TextFilter::Trim)),
        ("parse", Self::Parse),
        ("lines", Self::Lines),
    ];

    /// The filter called `name`.
    pub fn named(name: Text<'_>) -> Option<Self> {
        Self::ALL.into_iter().find(|&(known, _)| name == known.into()).map(|(_, filter)| filter)
    }

    /// Whether its result is always text.
    pub fn gives_text(self) -> bool {
        matches!(self, Self::Json | Self::Text(_))
    }
}

impl TextFilter {
    /// Appends what it makes of `text`.
    pub(super) fn write(self, out: &mut TextBuffer, text: Text<'_>) -> Result<(), OutOfMemory> {
        let is_among =
            |code: u32, others: &[u8]| code.byte().is_ascii_alphanumeric() || others.contains(&code.byte());
        match self {
            Self::Trim => out.push(text.slice(text.stripped_span())),
            Self::Url => text.codes().try_for_each(|code| match Utf8::encode(code) {
                _ if is_among(code, b"-._~") => out.push_char(code),
                (bytes, len) => {
                    bytes[..len].iter().try_for_each(|&byte| out.push_ascii(percent_encode_byte(byte)))
                }
            }),
            Self::Html => replacing(
                out,
                text,
                &[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#x27;")],
            ),
            Self::Shell if !text.is_empty() && text.codes().all(|code| is_among(code, b"_@%+=:,./-")) => {
                out.push(text)
            }
            Self::Shell => {
                out.push_ascii("'")?;
                replacing(out, text, &[('\'', r#"'"'"'"#)])?;
                out.push_ascii("'")
            }
        }
    }
}

fn replacing(out: &mut TextBuffer, text: Text<'_>, replacements: &[(char, &str)]) -> Result<(), OutOfMemory> {
    text.codes().try_for_each(|code| {
        match replacements.iter().find(|&&(special, _)| u32::from(special) == code) {
            Some((_, replacement)) => out.push_ascii(replacement),
            None => out.push_char(code),
        }
    })
}
