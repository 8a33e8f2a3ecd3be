//! Notices an argument that a string has swallowed, when a server split a model's `<parameter>` tags wrongly.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::schema::compile::{Plan, ROOT};
use crate::text::{Text, Unit, byte_at, has_word_at, skip_while};
use crate::value::stack::with_stack_for;
use crate::value::{Kind, Node};
use crate::with_units;

const TAG: &[u8] = b"parameter";

/// The position after each `parameter` in `units` that a space or `=` follows.
fn tag_ends<U: Unit>(units: &[U]) -> impl Iterator<Item = usize> {
    let starts =
        (0..units.len()).filter(move |&at| units[at].byte() == TAG[0] && has_word_at(units, at, TAG));
    starts.map(|at| at + TAG.len()).filter(|&end| matches!(byte_at(units, end), b' ' | b'='))
}

/// Whether `text`, or the JSON that it is, may hold such a tag.
pub fn may_be_in(text: Text<'_>) -> bool {
    static FINDERS: LazyLock<[Finder<'_>; 2]> = LazyLock::new(|| [Finder::new(br"\u003"), Finder::new(TAG)]);
    // Most text has neither a `<` nor an escape that may be one, and this search is quick.
    let may_have_tag = || match text.narrow_bytes() {
        Some(bytes) => memchr::memchr2(b'<', b'\\', bytes).is_some_and(|at| {
            let ([escape, tag], rest) = (&*FINDERS, &bytes[at..]);
            (memchr::memchr(b'<', rest).is_some() || escape.find(rest).is_some()) && tag.find(bytes).is_some()
        }),
        #[allow(clippy::needless_bitwise_bool)] // Without branches, it takes many characters at a time.
        None => {
            with_units!(text, |units| units.iter().zip(&units[1..]).fold(false, |is_found, (unit, next)| {
                is_found | (unit.code() == 0x3C) | (unit.code() == 0x5C) & (next.code() == 0x75)
            }))
        }
    };
    text.len() > TAG.len() && may_have_tag() && with_units!(text, |units| tag_ends(units).next().is_some())
}

/// A key that the schema declares and `arguments` lack, and whose tag is in one of their strings.
pub fn swallowed<'a>(plan: &Plan, arguments: &Node<'a>) -> Option<Text<'a>> {
    let is_absent = |name: Text<'_>| plan.family(ROOT).declares(name) && arguments.member(name).is_none();
    with_stack_for(arguments.height(), || {
        arguments.members().iter().find_map(|member| named_in(member.value, &is_absent))
    })
}

fn named_in<'a>(node: &Node<'a>, is_absent: &dyn Fn(Text<'_>) -> bool) -> Option<Text<'a>> {
    match node.kind {
        Kind::Text(text) if may_be_in(text) => with_units!(text, |units| {
            tag_ends(units)
                .filter_map(|end| name_span(units, end))
                .map(|span| text.slice(span))
                .find(|&name| is_absent(name))
        }),
        Kind::Array(items) => items.iter().find_map(|item| named_in(item, is_absent)),
        Kind::Object(members) => members.iter().find_map(|member| named_in(member.value, is_absent)),
        _ => None,
    }
}

/// Where `X` stands in `<parameter name="X">` or `<parameter=X>`, whose first word ends at `end`.
fn name_span<U: Unit>(units: &[U], end: usize) -> Option<std::ops::Range<usize>> {
    // The tag may have a namespace.
    if !matches!(byte_at(units, end.checked_sub(TAG.len() + 1)?), b'<' | b':') {
        return None;
    }
    let equals = if has_word_at(units, end, b" name=") { end + " name".len() } else { end };
    let start = (byte_at(units, equals) == b'=')
        .then(|| skip_while(units, equals + 1, |code| matches!(code.byte(), b'"' | b'\'')))?;
    Some(start..skip_while(units, start, |code| !b"\"'<> :".contains(&code.byte())))
}
