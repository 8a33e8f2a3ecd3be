//! One pass over JSON text, led by the class's parts. It takes each value only in its own JSON type.

use std::cmp::Ordering;
use std::ops::{Bound, RangeBounds, RangeInclusive};

use smallvec::SmallVec;

use super::parts::{Absent, Bounds, DecimalRule, Field, Matcher, Part, PartId, Plain, Record};
use super::scalars::{Date, Moment, decimal_digits};
use crate::json::number::{self, RawNumber};
use crate::json::string::ScannedString;
use crate::json::{Checker, Limits, parse_value, scan_string, skip_blanks};
use crate::text::{Names, OwnedText, Text, Unit, Utf8, byte_at, has_word_at, same_bytes};
use crate::value::decimal::Decimal;
use crate::value::{Arena, string_text};
use crate::with_units;

/// It recurses, so a deeper value is left to pydantic.
const DEEPEST: usize = 32;

/// Makes the values that are read. `None` stops the reading.
#[allow(missing_docs)]
pub trait Maker<'a> {
    type Value;
    /// Whether a decimal may have been written as a number that does not survive being read as a float.
    const KEEPS_DIGITS: bool = true;

    fn null(&mut self) -> Option<Self::Value>;
    fn boolean(&mut self, flag: bool) -> Option<Self::Value>;
    fn integer(&mut self, integer: i64) -> Option<Self::Value>;
    /// `literal` is empty unless it is the float's shortest spelling.
    fn float(&mut self, float: f64, literal: Text<'a>) -> Option<Self::Value>;
    /// A string whose characters have passed their checks.
    fn text(&mut self, text: Text<'a>) -> Option<Self::Value>;
    /// The same, for one that is ASCII and has no escapes.
    fn ascii<U: Unit>(&mut self, _: ScannedString<'a, U>, text: Text<'a>) -> Option<Self::Value> {
        self.text(text)
    }
    /// A literal's or an enum's value, by its number, which `json` spells. It is a word if `is_text`.
    fn constant(&mut self, number: usize, json: Text<'a>, is_text: bool) -> Option<Self::Value>;
    fn decimal(&mut self, digits: &'a [u8]) -> Option<Self::Value>;
    fn date(&mut self, date: Date, written: &'a [u8]) -> Option<Self::Value>;
    fn moment(&mut self, moment: Moment, written: &'a [u8]) -> Option<Self::Value>;
    /// It takes `stack[mark..]`.
    fn list(&mut self, stack: &mut Vec<Self::Value>, mark: usize, is_tuple: bool) -> Option<Self::Value>;
    /// It takes `stack[mark..]`, which are keys and values in turn. No key comes twice.
    fn map(&mut self, stack: &mut Vec<Self::Value>, mark: usize) -> Option<Self::Value>;
    /// It takes the `values`, of which there is one for each field that was given.
    fn record(&mut self, record: &'a Record, values: &mut [Option<Self::Value>]) -> Option<Self::Value>;
}

impl Plain {
    /// What `maker` makes of `text`, if that is one value which surely fits.
    pub fn read<'a, M: Maker<'a>>(
        &'a self,
        arena: &'a Arena,
        text: Text<'a>,
        maker: &mut M,
    ) -> Option<M::Value> {
        with_units!(text, |units| {
            let (parts, spare) = (&self.parts[..], 4 * units.len() + 256);
            let mut reader = Reader { parts, arena, text: units, at: 0, spare, stack: Vec::new(), maker };
            reader.value(self.root, 0).filter(|_| skip_blanks(units, reader.at).1 == units.len())
        })
    }
}

struct Reader<'a, 'm, U, M: Maker<'a>> {
    parts: &'a [Part],
    arena: &'a Arena,
    text: &'a [U],
    at: usize,
    /// How many characters may still be read a second time, to find a union's branch.
    spare: usize,
    stack: Vec<M::Value>,
    maker: &'m mut M,
}

impl<'a, U: Unit, M: Maker<'a>> Reader<'a, '_, U, M> {
    #[inline(always)]
    fn value(&mut self, id: PartId, depth: usize) -> Option<M::Value> {
        let (first, mut part) = (self.peek(), &self.parts[id]);
        if let &Part::Nullable(inner) = part {
            if first == b'n' {
                return self.word(b"null").and_then(|()| self.maker.null());
            }
            part = &self.parts[inner];
        }
        match (part, first) {
            (Part::Text(len, matcher), b'"') => self.string(len, matcher.as_deref()),
            (Part::Integer(range), b'-' | b'0'..=b'9') => {
                let integer = self.number().filter(|number| number.is_integer())?.to_i64()?;
                range.contains(&integer).then(|| self.maker.integer(integer))?
            }
            (Part::Float(bounds), b'-' | b'0'..=b'9') => {
                self.number().and_then(|number| self.float(number, bounds))
            }
            _ => self.other(part, first, depth),
        }
    }

    #[inline(never)]
    fn other(&mut self, part: &'a Part, first: u8, depth: usize) -> Option<M::Value> {
        let depth = Some(depth + 1).filter(|&depth| depth <= DEEPEST)?;
        match (part, first) {
            (Part::Record(record), b'{') => self.record(record, depth),
            (Part::Boolean | Part::Any, b't') => self.word(b"true").and_then(|()| self.maker.boolean(true)),
            (Part::Boolean | Part::Any, b'f') => self.word(b"false").and_then(|()| self.maker.boolean(false)),
            (Part::Literal(words, _), b'"') => {
                let word = self.short_string()?;
                self.maker.constant(*words.get(word)?, word, true)
            }
            (Part::Literal(_, others), _) => {
                let (json, number) = others.iter().find(|(json, _)| {
                    let next = byte_at(self.text, self.at + json.len());
                    has_word_at(self.text, self.at, json.as_bytes())
                        && !next.is_ascii_alphanumeric()
                        && next != b'.'
                })?;
                self.at += json.len();
                self.maker.constant(*number, json.as_str().into(), false)
            }
            (Part::Decimal(rule), _) => self.decimal(rule, first),
            (Part::Date, b'"') => {
                let written = self.ascii()?;
                self.maker.date(Date::parse(written)?, written)
            }
            (Part::Moment(is_aware), b'"') => {
                let written = self.ascii()?;
                let moment = Moment::parse(written)
                    .filter(|moment| is_aware.is_none_or(|is| is == moment.offset.is_some()))?;
                self.maker.moment(moment, written)
            }
            (Part::Clock, b'"') => {
                let written =
                    self.ascii().filter(|written| written.contains(&b':') || written.starts_with(b"P"))?;
                self.maker.text(Text::Latin1(written))
            }
            (&Part::List { item, ref len, is_tuple }, b'[') => {
                self.list(|reader, _| reader.value(item, depth), len, is_tuple)
            }
            (Part::Tuple(items), b'[') => self.list(
                |reader, at| reader.value(*items.get(at)?, depth),
                &(items.len()..=items.len()),
                true,
            ),
            (&Part::Map { value, ref len }, b'{') => self.map(|reader| reader.value(value, depth), len),
            (Part::Tagged { keys, branches }, b'{') => {
                let branch = self.branch(keys, branches)?;
                self.other(&self.parts[branch], first, depth)
            }
            (Part::Union(branches), _) => self.union(branches, depth),
            (&Part::Nullable(inner), _) => self.value(inner, depth),
            (Part::Any, _) => self.any(part, first, depth),
            _ => None,
        }
    }

    #[inline(never)]
    fn any(&mut self, part: &'a Part, first: u8, depth: usize) -> Option<M::Value> {
        let any_len = &(0..=usize::MAX);
        let child = |reader: &mut Self| {
            let first = reader.peek();
            reader.other(part, first, depth)
        };
        match first {
            b'n' => self.word(b"null").and_then(|()| self.maker.null()),
            b'"' => self.string(any_len, None),
            b'[' => self.list(|reader, _| child(reader), any_len, false),
            b'{' => self.map(child, any_len),
            _ => match self.number()? {
                number if number.is_integer() => self.maker.integer(number.to_i64()?),
                number => self.float(number, &(Bound::Unbounded, Bound::Unbounded)),
            },
        }
    }

    /// Passes white space, and gives the byte after it.
    #[inline(always)]
    fn peek(&mut self) -> u8 {
        let first;
        (first, self.at) = skip_blanks(self.text, self.at);
        first
    }

    #[inline(always)]
    fn expect(&mut self, wanted: u8) -> Option<()> {
        (self.peek() == wanted).then(|| self.at += 1)
    }

    fn word(&mut self, word: &[u8]) -> Option<()> {
        has_word_at(self.text, self.at, word).then(|| self.at += word.len())
    }

    /// Passes the opening bracket, and says whether the container has a child.
    #[inline(always)]
    fn open(&mut self, closer: u8) -> bool {
        self.at += 1;
        self.expect(closer).is_none()
    }

    /// Passes a comma or the `closer`, and says whether it was a comma.
    #[inline(always)]
    fn has_next(&mut self, closer: u8) -> Option<bool> {
        let byte = self.peek();
        self.at += 1;
        (byte == b',' || byte == closer).then_some(byte == b',')
    }

    #[inline(always)]
    fn number(&mut self) -> Option<RawNumber> {
        number::scan(self.text, self.at).ok().inspect(|number| self.at = number.end)
    }

    #[inline(always)]
    #[allow(clippy::cast_precision_loss)] // The range is checked below.
    fn float(&mut self, number: RawNumber, bounds: &Bounds<f64>) -> Option<M::Value> {
        let float = if number.is_integer() { number.to_i64()? as f64 } else { number.to_f64(self.text)? };
        // Beyond this range, versions of pydantic write a float differently, and digits may be lost.
        let is_usual = (1e-5..1e15).contains(&float.abs()) || float == 0.0 && number.is_short();
        let is_shortest =
            number.is_short() && !number.is_integer() && self.text[number.end - 1].byte() != b'0';
        let literal = U::text(if is_shortest { number.literal(self.text) } else { &[] });
        (is_usual && bounds.contains(&float)).then(|| self.maker.float(float, literal))?
    }

    #[inline(always)]
    fn scan(&mut self) -> Option<ScannedString<'a, U>> {
        scan_string(self.text, self.at).inspect(|string| self.at = string.parts().1.end + 1)
    }

    #[inline(always)]
    fn string(&mut self, len: &RangeInclusive<usize>, matcher: Option<&Matcher>) -> Option<M::Value> {
        let scanned = self.scan()?;
        let Some(ascii) = scanned.as_ascii() else { return self.unusual_string(scanned, len, matcher) };
        let text = U::text(ascii.units());
        (len.contains(&ascii.units().len()) && matcher.is_none_or(|matcher| matcher.surely_matches(text)))
            .then(|| self.maker.ascii(scanned, text))?
    }

    #[inline(never)]
    fn unusual_string(
        &mut self,
        scanned: ScannedString<'a, U>,
        len: &RangeInclusive<usize>,
        matcher: Option<&Matcher>,
    ) -> Option<M::Value> {
        let text = self.decoded(scanned);
        let fits = !text.has_surrogate()
            && (*len == (0..=usize::MAX) || len.contains(&text.char_count()))
            && matcher.is_none_or(|matcher| matcher.surely_matches(text));
        fits.then(|| self.maker.text(text))?
    }

    fn decoded(&self, scanned: ScannedString<'a, U>) -> Text<'a> {
        string_text(self.arena, U::text(self.text), self.text, scanned.parts().1)
    }

    /// A key, a word or a date.
    #[inline(never)]
    fn short_string(&mut self) -> Option<Text<'a>> {
        (self.peek() == b'"').then(|| self.scan())?.map(|scanned| self.decoded(scanned))
    }

    fn ascii(&mut self) -> Option<&'a [u8]> {
        u8::units(self.short_string()?)
    }

    fn decimal(&mut self, rule: &DecimalRule, first: u8) -> Option<M::Value> {
        let digits = if first == b'"' {
            self.ascii()?
        } else {
            let number = self.number()?;
            let is_respelt =
                !number.is_integer() && (!number.is_short() || self.text[number.end - 1].byte() == b'0');
            let literal = (M::KEEPS_DIGITS || !is_respelt).then(|| number.literal(self.text))?;
            match U::text(literal) {
                Text::Latin1(bytes) => bytes,
                Text::Utf8(units) => Utf8::bytes(units),
                _ => self.arena.collect(literal.iter().map(|unit| unit.byte())),
            }
        };
        let (whole, places) = decimal_digits(digits)?;
        let is_within = |bound: &Bound<String>, wanted: Ordering| {
            let (Bound::Included(limit) | Bound::Excluded(limit)) = bound else { return Some(true) };
            let order = Decimal::parse(str::from_utf8(digits).ok()?)?.compare(&Decimal::parse(limit)?);
            Some(order == wanted || order.is_eq() && matches!(bound, Bound::Included(_)))
        };
        let fits = whole <= rule.most[0] && places <= rule.most[1] && whole + places <= rule.most[2];
        (fits && is_within(&rule.bounds.0, Ordering::Greater)? && is_within(&rule.bounds.1, Ordering::Less)?)
            .then(|| self.maker.decimal(digits))?
    }

    #[inline(always)]
    fn list(
        &mut self,
        item: impl Fn(&mut Self, usize) -> Option<M::Value>,
        len: &RangeInclusive<usize>,
        is_tuple: bool,
    ) -> Option<M::Value> {
        let (mark, mut has_item) = (self.stack.len(), self.open(b']'));
        while has_item {
            let value = item(self, self.stack.len() - mark)?;
            self.push(value)?;
            has_item = self.has_next(b']')?;
        }
        len.contains(&(self.stack.len() - mark)).then(|| self.maker.list(&mut self.stack, mark, is_tuple))?
    }

    #[inline(always)]
    fn push(&mut self, value: M::Value) -> Option<()> {
        if self.stack.len() == self.stack.capacity() {
            self.stack.try_reserve(32).ok()?;
        }
        self.stack.push(value);
        Some(())
    }

    #[inline(always)]
    fn map(
        &mut self,
        value: impl Fn(&mut Self) -> Option<M::Value>,
        len: &RangeInclusive<usize>,
    ) -> Option<M::Value> {
        const FEW: usize = 16;
        let (mark, mut keys, mut has_member) =
            (self.stack.len(), SmallVec::<[_; FEW]>::new(), self.open(b'}'));
        while has_member {
            let key = self.short_string().filter(|key| !key.has_surrogate())?;
            keys.try_reserve(1).ok().map(|()| keys.push(key))?;
            self.maker.text(key).and_then(|key| self.push(key))?;
            self.expect(b':').and_then(|()| value(self)).and_then(|value| self.push(value))?;
            has_member = self.has_next(b'}')?;
        }
        let are_distinct = if keys.len() <= FEW {
            (1..keys.len()).all(|at| !keys[..at].contains(&keys[at]))
        } else {
            let mut seen = foldhash::HashSet::default();
            seen.try_reserve(keys.len()).is_ok() && keys.iter().all(|key| seen.insert(key))
        };
        (are_distinct && len.contains(&keys.len())).then(|| self.maker.map(&mut self.stack, mark))?
    }

    #[inline(never)]
    fn record(&mut self, record: &'a Record, depth: usize) -> Option<M::Value> {
        let fields = &record.fields[..];
        let mut values: SmallVec<[Option<M::Value>; 16]> = SmallVec::new();
        values.resize_with(fields.len(), || None);
        let values = &mut values[..];
        let (mut next, mut given, mut has_member) = (0, 0, self.open(b'}'));
        while has_member {
            self.peek();
            // Models mostly keep the order of the fields.
            match fields
                .get(next)
                .and_then(|field| field.quoted.as_deref())
                .filter(|quoted| self.is_here(quoted))
            {
                Some(quoted) => self.at += quoted.len(),
                None => next = *record.by_key.get(self.short_string()?)?,
            }
            self.expect(b':')?;
            if values[next].replace(self.value(fields[next].part, depth)?).is_some() {
                return None;
            }
            (next, given, has_member) = (next + 1, given + 1, self.has_next(b'}')?);
        }
        let may_be_absent =
            |(field, value): (&Field, &Option<_>)| value.is_some() || field.absent != Absent::Refused;
        (given == fields.len() || fields.iter().zip(&*values).all(may_be_absent))
            .then(|| self.maker.record(record, values))?
    }

    #[inline(always)]
    fn is_here(&self, ascii: &[u8]) -> bool {
        match self.text.get(self.at..self.at + ascii.len()).map(U::text) {
            Some(Text::Latin1(bytes)) => same_bytes(bytes, ascii),
            Some(Text::Utf8(units)) => same_bytes(Utf8::bytes(units), ascii),
            _ => has_word_at(self.text, self.at, ascii),
        }
    }

    /// The branch that the tag of the object here names.
    fn branch(&mut self, keys: &[OwnedText], branches: &Names<PartId>) -> Option<PartId> {
        let start = self.at;
        self.at += 1;
        loop {
            let key = self.short_string()?;
            self.expect(b':')?;
            if keys.iter().any(|own| own.is(key)) {
                let branch = *branches.get(self.short_string()?)?;
                return self.go_back(start).map(|()| branch);
            }
            self.at = skip_value(self.text, self.at)?;
            self.expect(b',')?;
        }
    }

    fn union(&mut self, branches: &[PartId], depth: usize) -> Option<M::Value> {
        let (start, mark) = (self.at, self.stack.len());
        for &branch in branches {
            if let found @ Some(_) = self.value(branch, depth) {
                return found;
            }
            self.stack.truncate(mark);
            self.go_back(start)?;
        }
        None
    }

    fn go_back(&mut self, start: usize) -> Option<()> {
        self.spare = self.spare.saturating_sub(1 + self.at - start);
        (self.spare > 0).then(|| self.at = start)
    }
}

/// The parser's frame is large, so it stays out of those that recurse.
#[inline(never)]
fn skip_value<U: Unit>(text: &[U], at: usize) -> Option<usize> {
    parse_value(text, at, &mut Checker(Limits::NONE)).ok()
}
