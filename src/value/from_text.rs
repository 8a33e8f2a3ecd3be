//! JSON text to nodes, with the one parser.

use bumpalo::Bump;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use smallvec::SmallVec;

use super::decimal::Decimal;
use super::node::{Kind, Member, Node};
use crate::json::number::RawNumber;
use crate::json::string::{RawString, decode_into};
use crate::json::{self, Constant, Error, ErrorKind, Flow, Sink};
use crate::text::{Text, Unit};
use crate::with_units;

/// The value of a stripped text. Strings may hold raw line breaks; numbers must be finite.
pub fn decode<'a>(arena: &'a Bump, text: Text<'a>) -> Result<&'a Node<'a>, Error> {
    let mut decoder = Decoder { arena, text, values: SmallVec::new(), keys: SmallVec::new() };
    with_units!(text, |units| json::parse(units, &mut decoder))?;
    decoder.values.pop().ok_or_else(|| ErrorKind::ExpectedValue.at(0))
}

struct Decoder<'a> {
    arena: &'a Bump,
    text: Text<'a>,
    values: SmallVec<[&'a Node<'a>; 32]>,
    keys: SmallVec<[Text<'a>; 16]>,
}

impl<'a> Decoder<'a> {
    #[inline(always)]
    fn push(&mut self, kind: Kind<'a>) -> Flow {
        let node = self.arena.try_alloc(Node::new(kind, None)).map_err(|_| ErrorKind::OutOfMemory)?;
        self.values.push(node);
        Ok(())
    }

    #[inline(always)]
    fn text_of<U: Unit>(&self, units: &[U], string: RawString) -> Text<'a> {
        if string.shrinkage == 0 {
            self.text.slice(string.start..string.end)
        } else if string.is_ascii() {
            self.unescaped::<U, u8>(units, string)
        } else {
            self.unescaped::<U, u32>(units, string)
        }
    }

    fn unescaped<U: Unit, Out: Unit>(&self, units: &[U], string: RawString) -> Text<'a> {
        let out = self.arena.alloc_slice_fill_default::<Out>(string.decoded_len());
        decode_into(units, string, out);
        Out::text(out)
    }
}

impl Sink for Decoder<'_> {
    const RAW_LINE_BREAKS: bool = true;

    fn constant(&mut self, constant: Constant, _: usize) -> Flow {
        match constant {
            Constant::Null => self.push(Kind::Null),
            Constant::True | Constant::False => self.push(Kind::Bool(constant == Constant::True)),
            Constant::NaN | Constant::Infinity | Constant::NegativeInfinity => Err(ErrorKind::NotFinite),
        }
    }

    fn number<U: Unit>(&mut self, text: &[U], number: RawNumber) -> Flow {
        if number.is_integer()
            && let Some(integer) = number.to_i64(text)
        {
            return self.push(Kind::Int(integer));
        }
        let literal = &*self.arena.alloc_str(&U::text(number.literal(text)).to_utf8());
        let exact = Decimal::parse(literal).ok_or(ErrorKind::ExpectedDigit)?;
        self.push(if number.is_integer() {
            exact.to_integer(self.arena).ok_or(ErrorKind::IntegerTooLong)?
        } else {
            Kind::Float(exact.to_float(literal).ok_or(ErrorKind::NotFinite)?, literal)
        })
    }

    #[inline(always)]
    fn string<U: Unit>(&mut self, text: &[U], string: RawString) -> Flow {
        self.push(Kind::Text(self.text_of(text, string)))
    }

    #[inline(always)]
    fn key<U: Unit>(&mut self, text: &[U], key: RawString) -> Flow {
        self.keys.push(self.text_of(text, key));
        Ok(())
    }

    fn open(&mut self, _: usize, _: bool) -> Flow<usize> {
        Ok(self.values.len())
    }

    fn close_array(&mut self, mark: usize) -> Flow {
        let items = self.arena.alloc_slice_copy(&self.values[mark..]);
        self.values.truncate(mark);
        self.push(Kind::Array(items))
    }

    fn close_object(&mut self, mark: usize) -> Flow {
        let key_mark = self.keys.len() - (self.values.len() - mark);
        let keys = &self.keys[key_mark..];
        let pairs = keys.iter().copied().zip(self.values[mark..].iter().copied());
        let member = |(key, value)| Member { key, key_handle: None, value };
        let members = if keys.len() <= 16 && (1..keys.len()).all(|at| !keys[..at].contains(&keys[at])) {
            self.arena.alloc_slice_fill_iter(pairs.map(member))
        } else {
            // A key that comes twice keeps its first position and its last value.
            self.arena
                .alloc_slice_fill_iter(pairs.collect::<IndexMap<_, _, RandomState>>().into_iter().map(member))
        };
        self.keys.truncate(key_mark);
        self.values.truncate(mark);
        self.push(Kind::Object(members))
    }
}
