//! What a piece of text can be read as, given the types that are wanted. The text's form decides,
//! so there is never more than one reading.

use super::error::ConversionError;
use super::lenient::Lenient;
use super::numbers::Consumer;
use crate::json::guard::opens_container;
use crate::json::writer::Style;
use crate::json::{Error, Limits, Problem};
use crate::reply::{self, Repairs};
use crate::schema::compile::Types;
use crate::text::Text;
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::value::decimal::Decimal;
use crate::value::{Arena, Kind, Node, SPARSE_FLOATS, TreeBuilder, catch_out_of_memory};

/// How a coercer works, whatever its schema.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Options {
    pub lenient: Lenient,
    pub limits: Limits,
    pub consumer: Consumer,
    pub extra: Extra,
}

/// What becomes of a key that the schema does not declare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extra {
    /// It stays as it is wherever taking it for a declared key would make a valid value fail.
    Tolerate,
    /// It stays, unless it is recognised as a declared key or a wrapper. A wrong value under it is then a fault.
    Keep,
    /// The same, but one that is not recognised is a fault.
    Refuse,
}

/// A reading, or the obstacle to one.
pub type Reading<'a> = Result<&'a Node<'a>, ConversionError<'a>>;

/// Reads `text`, which is that of `source`, as one of the `wanted` types.
pub fn read<'a>(
    arena: &'a Arena,
    source: &'a Node<'a>,
    text: Text<'a>,
    wanted: Types,
    options: &Options,
) -> Reading<'a> {
    let content = text.content();
    if content.is_empty() {
        return Err(ConversionError::Blank);
    }
    if let Err(Problem::TooLarge { len, limit }) = Problem::check_size(content, options.limits.size) {
        return Err(ConversionError::TooLarge { len, limit });
    }
    let (mut node, rule) = match content.byte_at(0) {
        b'[' | b'{' | b'(' | b'"' if wanted.intersects(Types::CONTAINER) => container(arena, text, options)?,
        b'`' | b'~' | b'/' | b'#'
            if wanted.intersects(Types::CONTAINER) && options.lenient.intersects(Lenient::REPAIR_SYNTAX) =>
        {
            container(arena, text, options)?
        }
        b'0'..=b'9' | b'-' | b'+' | b'.' if wanted.intersects(Types::NUMBER) => {
            let number = number(arena, content, options.consumer)?;
            if matches!(number.kind, Kind::Float(..))
                && !wanted.intersects(Types::FLOAT)
                && may_be_grouped(content)
            {
                return Err(ConversionError::Grouped);
            }
            (number, Lenient::TYPE)
        }
        _ => {
            let (kind, rule) = word(content, options.lenient).ok_or(ConversionError::SpellsNone(wanted))?;
            (Node::alloc(arena, kind), rule)
        }
    };
    // A plain conversion of what the caller gave needs no record: it shows as a difference.
    if rule != Lenient::TYPE || source.origin().is_some() {
        node = rule.mark(arena, source, node);
    }
    if wanted.intersects(Types::of(node)) {
        Ok(node)
    } else if Types::of(node) == Types::FLOAT && wanted.intersects(Types::INTEGER) {
        Err(ConversionError::NotWhole)
    } else {
        Err(ConversionError::ReadsAs(node))
    }
}

/// Whether a number reads like `48.000`, which is 48 to some and 48,000 to others.
pub fn may_be_grouped(number: Text<'_>) -> bool {
    let literal = number.to_utf8();
    let Some((whole, group)) = literal.trim_start_matches(['+', '-']).split_once('.') else { return false };
    matches!(whole.as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 3)
        && group.len() == 3
        && group.bytes().all(|byte| byte.is_ascii_digit())
}

/// The JSON text of what a coercer without options reads `text` as, if that has one of the `wanted` types.
///
/// Where only floats are wanted, an integer becomes the float that is exactly the same.
pub fn read_as_json(
    text: Text<'_>,
    wanted: Types,
    limits: Limits,
) -> Result<Option<TextBuffer>, OutOfMemory> {
    let (arena, options) = (
        &Arena::default(),
        &Options { lenient: Lenient::default(), limits, consumer: Consumer::Python, extra: Extra::Tolerate },
    );
    catch_out_of_memory(|| {
        let node = read(
            arena,
            &Node::NULL,
            text,
            if wanted == Types::FLOAT { Types::NUMBER } else { wanted },
            options,
        )
        .ok()?;
        let kind = match (wanted, node.kind) {
            (Types::INTEGER, Kind::Float(_, literal)) => Decimal::parse(literal)?.to_integer(arena)?,
            (Types::FLOAT, Kind::Int(_) | Kind::BigInt(_)) => Kind::Float(node.exact_float()?, ""),
            (_, kind) => kind,
        };
        Some(Arena::expect(Node::new(kind, None).to_text(Style { compact: true, ..Style::FILE })))
    })
}

fn word<'a>(content: Text<'_>, lenient: Lenient) -> Option<(Kind<'a>, Lenient)> {
    let is = |word: &str| content == Text::Latin1(word.as_bytes());
    let is_in_any_case = |word: &str| {
        content.len() == word.len()
            && (0..).zip(word.bytes()).all(|(at, byte)| content.byte_at(at).to_ascii_lowercase() == byte)
    };
    let is_extra =
        |words: [&str; 3]| lenient.intersects(Lenient::YES_NO) && words.into_iter().any(is_in_any_case);
    let for_none = lenient.either(Lenient::PYTHON_LITERALS, Lenient::REPAIR_SYNTAX);
    Some(match () {
        () if is_in_any_case("true") => (Kind::Bool(true), Lenient::TYPE),
        () if is_in_any_case("false") => (Kind::Bool(false), Lenient::TYPE),
        () if is("null") => (Kind::Null, Lenient::TYPE),
        () if is_extra(["yes", "y", "on"]) => (Kind::Bool(true), Lenient::YES_NO),
        () if is_extra(["no", "n", "off"]) => (Kind::Bool(false), Lenient::YES_NO),
        () if is("None") && lenient.intersects(for_none) => (Kind::Null, for_none),
        () => return None,
    })
}

fn number<'a>(arena: &'a Arena, content: Text<'a>, consumer: Consumer) -> Reading<'a> {
    let literal = content.to_utf8();
    if let Ok(small) = literal.parse() {
        return Ok(Node::alloc(arena, Kind::Int(small)));
    }
    let exact = Decimal::parse(&literal).ok_or(ConversionError::SpellsNone(Types::NUMBER))?;
    let nearest = exact.nearest_float();
    let kind = if exact.is_plain_integer
        || !exact.is_scientific && exact.is_whole() && nearest.abs() >= SPARSE_FLOATS
    {
        exact.to_integer(arena).ok_or(ConversionError::TooManyDigits)?
    } else if consumer == Consumer::Text || nearest.is_finite() && (nearest != 0.0 || exact.is_zero()) {
        Kind::Float(nearest, exact.to_json_literal(arena))
    } else {
        return Err(ConversionError::OutOfRange);
    };
    Ok(Node::alloc(arena, kind))
}

/// The value, and the option that it took.
fn container<'a>(
    arena: &'a Arena,
    text: Text<'a>,
    options: &Options,
) -> Result<(&'a Node<'a>, Lenient), ConversionError<'a>> {
    let read = |text, is_encoded| {
        document(arena, text, options).map_err(|error| ConversionError::NotJson { text, error, is_encoded })
    };
    let (mut node, mut rule) = read(text, false)?;
    if let Kind::Text(text) = node.kind
        && opens_container(text)
    {
        let inner_rule;
        (node, inner_rule) = read(text, true)?;
        rule = if inner_rule == Lenient::TYPE { rule } else { inner_rule };
    }
    if node.has_key_twice() {
        return Err(ConversionError::KeyTwice(node));
    }
    Ok((options.consumer.accept(arena, node).map_err(ConversionError::Holds)?, rule))
}

fn document<'a>(
    arena: &'a Arena,
    text: Text<'a>,
    options: &Options,
) -> Result<(&'a Node<'a>, Lenient), Error> {
    let span = text.content_span();
    let error = match TreeBuilder::new(arena, text.slice(span.clone()), options.limits)
        .allow_raw_line_breaks()
        .parse()
    {
        Ok(node) => return Ok((node, Lenient::TYPE)),
        Err(error) => error,
    };
    let tolerant = |repairs| reply::read_lone_value(arena, text, options.limits, repairs);
    if let Some(Ok(literal)) =
        options.lenient.intersects(Lenient::PYTHON_LITERALS).then(|| tolerant(Repairs::PYTHON))
    {
        return Ok((literal, Lenient::PYTHON_LITERALS));
    }
    if !options.lenient.intersects(Lenient::REPAIR_SYNTAX) {
        return Err(error.shifted(span.start));
    }
    tolerant(Repairs::all()).map(|node| (node, Lenient::REPAIR_SYNTAX))
}
