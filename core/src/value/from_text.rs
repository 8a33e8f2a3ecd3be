//! JSON text to nodes, with the one parser. Strings and literals stay in the text where they can.

use std::borrow::Cow;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use smallvec::SmallVec;

use super::decimal::Decimal;
use super::{Arena, Kind, Member, Node};
use crate::json::number::RawNumber;
use crate::json::string::{RawString, ScannedString};
use crate::json::tape::{Tape, TokenId};
use crate::json::unescape::{SLACK, decode_into, decode_utf8_into};
use crate::json::{self, Constant, Error, ErrorKind, Flow, Limits, Sink};
use crate::text::{Text, Unit, Utf8};
use crate::with_units;

/// The value of a stripped text.
pub fn parse<'a>(arena: &'a Arena, text: Text<'a>, limits: Limits) -> Result<&'a Node<'a>, Error> {
    TreeBuilder::new(arena, text, limits).parse()
}

/// The value that starts at `start`, and the position after it.
pub fn parse_at<'a>(
    arena: &'a Arena,
    text: Text<'a>,
    start: usize,
    limits: Limits,
) -> Result<(&'a Node<'a>, usize), Error> {
    let mut builder = TreeBuilder::new(arena, text, limits);
    let end = with_units!(text, |units| json::parse_value(units, start, &mut builder))?;
    Ok((builder.take().ok_or_else(|| ErrorKind::ExpectedValue.at(start))?, end))
}

/// The value of a token. A string is not scanned again, since the tape knows its end.
pub fn parse_token<'a>(
    arena: &'a Arena,
    text: Text<'a>,
    tape: &Tape,
    token: TokenId,
) -> Result<&'a Node<'a>, Error> {
    let (Text::Utf8(units), Some((body, has_escapes))) = (text, tape.string(text, token)) else {
        return Ok(parse_at(arena, text, tape.start(token), Limits::NONE)?.0);
    };
    let bytes = if has_escapes {
        unescaped(arena, units, RawString::plain(body.start, body.end))
    } else {
        Utf8::bytes(&units[body])
    };
    Ok(Node::alloc(arena, Kind::Text(Text::from_utf8(bytes))))
}

fn unescaped<'a>(arena: &'a Arena, units: &[Utf8], string: RawString) -> &'a [u8] {
    let out = arena.filled(string.end - string.start + SLACK, 0);
    let (_, len) = decode_utf8_into(units, string.start, out, true).unwrap_or_default();
    &out[..len]
}

/// The characters of a `string` that has been scanned in `text`, whose units are `units`.
#[inline(always)]
pub fn string_text<'a, U: Unit>(
    arena: &'a Arena,
    text: Text<'a>,
    units: &[U],
    string: RawString,
) -> Text<'a> {
    match (text.slice(string.start..string.end), string.shrinkage, string.is_ascii()) {
        // ASCII is always made Latin-1, which compares and converts quickest.
        (Text::Utf8(body), 0, true) => Text::Latin1(Utf8::bytes(body)),
        (body @ Text::Latin1(_), 0, _) | (body, 0, false) => body,
        _ => copied(arena, units, string),
    }
}

fn copied<'a, U: Unit>(arena: &'a Arena, units: &[U], string: RawString) -> Text<'a> {
    if let Some(utf8) = Utf8::units(U::text(units)) {
        let bytes = unescaped(arena, utf8, string);
        return if string.is_ascii() { Text::Latin1(bytes) } else { Text::Utf8(Utf8::from_bytes(bytes)) };
    }
    if string.is_ascii() || size_of::<U>() == 1 && string.bits <= 0xFF {
        let out = arena.filled(string.decoded_len(), 0);
        decode_into(units, string, out);
        return Text::Latin1(out);
    }
    let out = arena.filled(string.decoded_len(), 0);
    decode_into(units, string, out);
    Text::Ucs4(out)
}

/// A sink that also takes values that have been made already.
pub trait NodeSink<'a>: Sink {
    /// A whole value.
    fn node(&mut self, node: &'a Node<'a>) -> Flow;
    /// How many members the object that was closed last has been left with, once equal keys are merged.
    fn last_object_len(&self) -> Option<usize>;
}

/// The sink that makes nodes.
pub struct TreeBuilder<'a> {
    arena: &'a Arena,
    text: Text<'a>,
    limits: Limits,
    raw_line_breaks: bool,
    values: SmallVec<[&'a Node<'a>; 32]>,
    keys: SmallVec<[Text<'a>; 16]>,
}

impl<'a> TreeBuilder<'a> {
    /// A builder for the parts of `text`.
    pub fn new(arena: &'a Arena, text: Text<'a>, limits: Limits) -> Self {
        Self { arena, text, limits, raw_line_breaks: false, values: SmallVec::new(), keys: SmallVec::new() }
    }

    /// Lets strings hold raw tabs and line breaks.
    pub fn allow_raw_line_breaks(&mut self) -> &mut Self {
        self.raw_line_breaks = true;
        self
    }

    /// The value of the whole text, which is stripped.
    pub fn parse(&mut self) -> Result<&'a Node<'a>, Error> {
        with_units!(self.text, |units| json::parse(units, self))?;
        self.take().ok_or_else(|| ErrorKind::ExpectedValue.at(0))
    }

    /// Removes the value that was finished last.
    pub fn take(&mut self) -> Option<&'a Node<'a>> {
        self.values.pop()
    }

    /// Adds a finished value.
    #[inline(always)]
    pub fn push(&mut self, kind: Kind<'a>) {
        self.push_node(Node::alloc(self.arena, kind));
    }

    #[inline(always)]
    fn push_node(&mut self, node: &'a Node<'a>) {
        if self.values.len() == self.values.capacity() {
            Arena::expect(self.values.try_reserve(1));
        }
        self.values.push(node);
    }

    /// Adds a key.
    #[inline(always)]
    pub fn push_key(&mut self, key: Text<'a>) {
        if self.keys.len() == self.keys.capacity() {
            Arena::expect(self.keys.try_reserve(1));
        }
        self.keys.push(key);
    }

    fn literal(&self, number: RawNumber) -> &'a str {
        let literal = match self.text.slice(number.start..number.end) {
            Text::Utf8(units) => Text::Latin1(Utf8::bytes(units)),
            other => other,
        };
        match literal.to_utf8() {
            Cow::Borrowed(literal) => literal,
            Cow::Owned(literal) => self.arena.str(&literal),
        }
    }
}

impl<'a> NodeSink<'a> for TreeBuilder<'a> {
    fn node(&mut self, node: &'a Node<'a>) -> Flow {
        self.push_node(node);
        Ok(())
    }

    fn last_object_len(&self) -> Option<usize> {
        Some(self.values.last()?.members().len())
    }
}

impl Sink for TreeBuilder<'_> {
    fn allows_raw_line_breaks(&self) -> bool {
        self.raw_line_breaks
    }

    fn constant(&mut self, constant: Constant, _: usize) -> Flow {
        self.push(match constant {
            Constant::Null => Kind::Null,
            Constant::True | Constant::False => Kind::Bool(constant == Constant::True),
            Constant::NaN => Kind::Float(f64::NAN, "NaN"),
            Constant::Infinity => Kind::Float(f64::INFINITY, "Infinity"),
            Constant::NegativeInfinity => Kind::Float(f64::NEG_INFINITY, "-Infinity"),
        });
        Ok(())
    }

    fn number<U: Unit>(&mut self, text: &[U], number: RawNumber) -> Flow {
        if !number.is_integer() {
            let literal = self.literal(number);
            let nearest = number.to_f64(text).or_else(|| Some(Decimal::parse(literal)?.nearest_float()));
            self.push(Kind::Float(nearest.ok_or(ErrorKind::ExpectedDigit)?, literal));
        } else if let Some(integer) = number.to_i64() {
            self.push(Kind::Int(integer));
        } else {
            self.limits.check_digits(number.integer_digits())?;
            self.push(Kind::BigInt(self.literal(number)));
        }
        Ok(())
    }

    #[inline(always)]
    fn string<U: Unit>(&mut self, scanned: ScannedString<'_, U>) -> Flow {
        let (text, string) = scanned.parts();
        self.push(Kind::Text(string_text(self.arena, self.text, text, string)));
        Ok(())
    }

    #[inline(always)]
    fn key<U: Unit>(&mut self, scanned: ScannedString<'_, U>) -> Flow {
        let (text, key) = scanned.parts();
        self.push_key(string_text(self.arena, self.text, text, key));
        Ok(())
    }

    fn open(&mut self, _: usize, _: bool) -> Flow<usize> {
        Ok(self.values.len())
    }

    fn close_array(&mut self, mark: usize) -> Flow {
        let items = self.arena.copy(&self.values[mark..]);
        self.values.truncate(mark);
        self.push(Kind::Array(items));
        Ok(())
    }

    fn close_object(&mut self, mark: usize) -> Flow {
        let key_mark = self.keys.len() - (self.values.len() - mark);
        let keys = &self.keys[key_mark..];
        let pairs = keys.iter().copied().zip(self.values[mark..].iter().copied());
        let member = |(key, value)| Member { key, key_handle: None, value };
        let object = if are_few_and_distinct(keys) {
            Node::alloc(self.arena, Kind::Object(self.arena.collect(pairs.map(member))))
        } else {
            // A key that comes twice keeps its first position and its last value.
            let (mut distinct, mut twice) = (IndexMap::with_hasher(RandomState::default()), None);
            Arena::expect(distinct.try_reserve(keys.len()));
            for (key, value) in pairs {
                if distinct
                    .insert(key, value)
                    .is_some_and(|earlier| twice.is_none() && !are_equal(earlier, value))
                {
                    twice = Some(key);
                }
            }
            let members = self.arena.collect(distinct.into_iter().map(member));
            match twice {
                Some(key) => Node::with_key_twice(self.arena, members, key),
                None => Node::alloc(self.arena, Kind::Object(members)),
            }
        };
        self.keys.truncate(key_mark);
        self.values.truncate(mark);
        self.push_node(object);
        Ok(())
    }
}

fn are_few_and_distinct(keys: &[Text<'_>]) -> bool {
    // A bit for each key seen, by its length and its ends, so that few need to be compared.
    let mut seen = 0_u64;
    keys.len() <= 32
        && keys.iter().enumerate().all(|(at, key)| {
            let bit = match key {
                Text::Latin1(bytes @ [first, .., last]) if key.is_ascii() => {
                    1 << ((7 * bytes.len() + 3 * usize::from(*first) + usize::from(*last)) % 63)
                }
                _ => 1 << 63,
            };
            let is_new = seen & bit == 0;
            seen |= bit;
            is_new || !keys[..at].contains(key)
        })
}

/// Each value is compared at most once for each of its copies, however deep such objects nest.
fn are_equal(left: &Node<'_>, right: &Node<'_>) -> bool {
    left.height() == right.height()
        && !left.has_key_twice()
        && !right.has_key_twice()
        && left.canonical() == right.canonical()
}
