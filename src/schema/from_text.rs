//! What a piece of text can be read as, given the types that are wanted. The text's form decides,
//! so there is never more than one reading.

use bumpalo::Bump;

use super::lenient::Lenient;
use super::types::Types;
use super::{messages, python_literal};
use crate::json::ErrorKind;
use crate::text::{BYTE_ORDER_MARK, Text};
use crate::value::decimal::{Decimal, MOST_DIGITS};
use crate::value::from_text::decode;
use crate::value::node::{Kind, Node, text_in};

/// A reading, or the obstacle to one.
pub type Reading<'a> = Result<&'a Node<'a>, String>;

/// The span that is left without white space and a byte order mark.
pub fn content_span(text: Text<'_>) -> std::ops::Range<usize> {
    let start = usize::from(text.code_at(0) == Some(BYTE_ORDER_MARK));
    let span = text.slice(start..text.len()).stripped_span();
    start + span.start..start + span.end
}

/// Whether the text starts as an array or an object does, or as one that is encoded twice.
pub fn looks_like_container(content: Text<'_>) -> bool {
    let inner = content.slice(usize::from(content.byte_at(0) == b'"')..content.len());
    matches!(inner.byte_at(inner.stripped_span().start), b'[' | b'{')
}

/// Reads `text` as one of the `wanted` types.
pub fn read<'a>(arena: &'a Bump, text: Text<'a>, wanted: Types, lenient: Lenient) -> Reading<'a> {
    let content = text.slice(content_span(text));
    if content.is_empty() {
        return Err("it is blank".into());
    }
    let node = match content.byte_at(0) {
        b'[' | b'{' | b'(' | b'"' if wanted.meets(Types::CONTAINER) => container(arena, text, lenient)?,
        b'0'..=b'9' | b'-' | b'+' | b'.' if wanted.meets(Types::NUMBER) => number(arena, content)?,
        _ => Node::alloc(arena, word(content, lenient).ok_or_else(|| unreadable(wanted))?),
    };
    if wanted.meets(Types::of(node)) {
        Ok(node)
    } else if Types::of(node) == Types::FLOAT && wanted.meets(Types::INTEGER) {
        Err("it is not a whole number".into())
    } else {
        Err(format!("it reads as {}", messages::describe(node)))
    }
}

fn unreadable(wanted: Types) -> String {
    let forms = [
        (Types::CONTAINER, "a JSON array or object"),
        (Types::NUMBER, "a finite decimal number"),
        (Types::BOOLEAN, "true or false"),
        (Types::NULL, "null"),
    ];
    let forms: Vec<_> =
        forms.into_iter().filter(|&(types, _)| wanted.meets(types)).map(|(_, form)| form).collect();
    format!("it does not spell {}", forms.join(", or "))
}

fn word<'a>(content: Text<'_>, lenient: Lenient) -> Option<Kind<'a>> {
    let is = |word: &str| content == Text::Latin1(word.as_bytes());
    let is_in_any_case = |word: &str| {
        content.len() == word.len()
            && (0..).zip(word.bytes()).all(|(at, byte)| content.byte_at(at).to_ascii_lowercase() == byte)
    };
    let is_extra = |words: [&str; 3]| lenient.has(Lenient::YES_NO) && words.into_iter().any(is_in_any_case);
    if is_in_any_case("true") || is_extra(["yes", "y", "on"]) {
        Some(Kind::Bool(true))
    } else if is_in_any_case("false") || is_extra(["no", "n", "off"]) {
        Some(Kind::Bool(false))
    } else {
        (is("null") || lenient.has(Lenient::PYTHON_LITERALS) && is("None")).then_some(Kind::Null)
    }
}

fn number<'a>(arena: &'a Bump, content: Text<'a>) -> Reading<'a> {
    /// From here on, not every integer is a float.
    const SPARSE: f64 = 9_007_199_254_740_992.0;
    let literal = content.to_utf8();
    if let Ok(small) = literal.parse() {
        return Ok(Node::alloc(arena, Kind::Int(small)));
    }
    let exact = Decimal::parse(&literal).ok_or_else(|| unreadable(Types::NUMBER))?;
    let integer = || exact.to_integer(arena).ok_or_else(|| format!("it has more than {MOST_DIGITS} digits"));
    if exact.is_plain_integer {
        return Ok(Node::alloc(arena, integer()?));
    }
    let kind = match exact.to_float(&literal) {
        nearest
            if !exact.is_scientific && exact.is_whole() && nearest.is_none_or(|it| it.abs() >= SPARSE) =>
        {
            integer()?
        }
        Some(nearest) => Kind::Float(nearest, arena.alloc_str(&literal)),
        None => return Err("it is out of the range of a float".into()),
    };
    Ok(Node::alloc(arena, kind))
}

fn container<'a>(arena: &'a Bump, text: Text<'a>, lenient: Lenient) -> Reading<'a> {
    let outer = document(arena, text, lenient).map_err(|why| format!("it is not valid JSON: {why}"))?;
    match outer.kind {
        Kind::Text(inner) if looks_like_container(inner) => document(arena, inner, lenient)
            .map_err(|why| format!("the JSON that is encoded in it is not valid: {why}")),
        _ => Ok(outer),
    }
}

fn document<'a>(arena: &'a Bump, text: Text<'a>, lenient: Lenient) -> Reading<'a> {
    let span = content_span(text);
    let content = text.slice(span.clone());
    decode(arena, content).or_else(|error| {
        let respelled =
            lenient.has(Lenient::PYTHON_LITERALS).then(|| python_literal::to_json(content)).flatten();
        let node = respelled.and_then(|json| decode(arena, text_in(arena, json.text())).ok());
        node.ok_or_else(|| match error.kind {
            ErrorKind::IntegerTooLong => format!("an integer in it has more than {MOST_DIGITS} digits"),
            _ => error.shifted(span.start).describe(text),
        })
    })
}
