//! The checks that come before parsing. None of them copies the string or reads its middle.

use crate::text::Text;

/// What the two ends of a stripped text say about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outline {
    /// No JSON value that we accept starts this way.
    NotJson,
    /// It may be a string, a number or a keyword.
    Scalar,
    /// It may be an object or an array.
    Container,
    /// It opens an object or an array that its last character does not close, so it cannot parse.
    Unclosed,
}

/// Judges a stripped text by its first and last character.
///
/// `NaN` and `Infinity` are refused here although the parser knows them: alone, they are words.
pub fn outline(stripped: Text<'_>) -> Outline {
    let closer = match stripped.byte_at(0) {
        b'{' => b'}',
        b'[' => b']',
        b'"' | b't' | b'f' | b'n' | b'-' | b'0'..=b'9' => return Outline::Scalar,
        _ => return Outline::NotJson,
    };
    if stripped.byte_at(stripped.len() - 1) == closer { Outline::Container } else { Outline::Unclosed }
}

/// Whether its producer evidently meant `text` as an object or an array, whether or not it parses.
pub fn opens_container(text: Text<'_>) -> bool {
    matches!(text.content().byte_at(0), b'{' | b'[')
}

/// The same, for an object or an array that has been encoded as a JSON string.
pub fn opens_encoded_container(text: Text<'_>) -> bool {
    let content = text.content();
    content.byte_at(0) == b'"' && opens_container(content.slice(1..content.len()))
}

/// Whether `text` starts as an object or an array does, encoded or not. A log line such as `[INFO] ready` does not.
pub fn starts_like_json(text: Text<'_>) -> bool {
    const KEYWORDS: [&[u8]; 8] =
        [b"true", b"false", b"null", b"NaN", b"Infinity", b"True", b"False", b"None"];
    let content = text.content();
    if content.byte_at(0) != b'[' {
        return opens_container(content) || opens_encoded_container(content);
    }
    let first = content.slice(1..content.len()).content();
    let starts_with_part_of = |keyword: &[u8]| first.starts_with(&keyword[..keyword.len().min(first.len())]);
    !first.byte_at(0).is_ascii_alphabetic() || KEYWORDS.into_iter().any(starts_with_part_of)
}
