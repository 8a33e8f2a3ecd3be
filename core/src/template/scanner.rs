//! Splits a template into text, expressions and issues.
//!
//! One character decides every choice in the grammar, so an attempt never backtracks:
//!
//! ```text
//! expression = "${" operand (space* "??" space* operand)* "}"
//! operand    = literal | path
//! path       = name index? ("." name index?)*
//! index      = "[" (digit+ | "${" path "}") "]"
//! ```
//!
//! The extended language has more:
//!
//! ```text
//! expression = "${" operand (space* "??" space* operand)* (space* "|" space* filter)* "}"
//! path       = (name | key) ("." name | index | key)*
//! index      = "[" ("-"? digit+ | "${" path "}") "]"
//! key        = "[" string "]"
//! ```

use std::ops::Range;

use super::filter::Filter;
use super::syntax::{Interpreter, Language, Operand, Path, Segment, SegmentKind, Step, index_from};
use crate::json::{Limits, escape_at};
use crate::text::{Text, Unit, byte_at, has_word_at, is_space, skip_while};
use crate::with_units;

/// The position of the first `${` from `from`.
#[inline(always)]
pub fn find_opening(source: Text<'_>, from: usize) -> Option<usize> {
    let found = match source {
        // Most templates open at once, and a search costs more to start than this check.
        Text::Latin1(bytes) if has_word_at(bytes, from, b"${") => Some(0),
        Text::Latin1(bytes) => {
            memchr::memchr_iter(b'$', &bytes[from..]).find(|at| byte_at(bytes, from + at + 1) == b'{')
        }
        _ => {
            with_units!(source, |units| units[from..].windows(2).position(|pair| has_word_at(pair, 0, b"${")))
        }
    };
    found.map(|at| from + at)
}

/// The segments of `source`, in order.
pub fn scan<'a>(
    source: Text<'a>,
    language: Language,
    interpreter: &'a dyn Interpreter,
) -> impl Iterator<Item = Segment> + 'a {
    let mut start = 0;
    std::iter::from_fn(move || {
        let segment =
            with_units!(source, |units| Scanner { source: units, at: start, language, interpreter }
                .segment())?;
        start = segment.span.end;
        Some(segment)
    })
}

/// Whether `source` is one expression, and so resolves to a value of any type.
pub fn is_lone(source: Text<'_>, language: Language, interpreter: &dyn Interpreter) -> bool {
    scan(source, language, interpreter).next().is_some_and(|first| first.stands_alone(source))
}

/// The path that all of `source` is, in the extended language.
pub fn whole_path(source: Text<'_>, interpreter: &dyn Interpreter) -> Option<Path<Range<usize>>> {
    let path = with_units!(source, |units| Scanner {
        source: units,
        at: 0,
        language: Language::Extended,
        interpreter
    }
    .path(false));
    path.filter(|path| path.span().end == source.len())
}

/// The part of a malformed `${...}` at which it stops being an expression: a name, or else one character.
pub(super) fn part_at_fault(issue: Text<'_>, interpreter: &dyn Interpreter) -> Range<usize> {
    with_units!(issue, |units| {
        let mut scanner = Scanner { source: units, at: 2, language: Language::Extended, interpreter };
        scanner.expression();
        let start = scanner.at;
        scanner.name().unwrap_or(start..start + issue.slice(start..issue.len()).head(1).len())
    })
}

struct Scanner<'a, U> {
    source: &'a [U],
    at: usize,
    language: Language,
    interpreter: &'a dyn Interpreter,
}

impl<U: Unit> Scanner<'_, U> {
    fn segment(mut self) -> Option<Segment> {
        let start = Some(self.at).filter(|&at| at < self.source.len())?;
        let kind = if self.eat(b"${") { self.expression_or_issue() } else { self.text() };
        Some(Segment { span: start..self.at, kind })
    }

    /// Reads up to the next `${` that is not escaped.
    fn text(&mut self) -> SegmentKind {
        let mut pieces = Vec::new();
        let mut start = self.at;
        loop {
            let opening = find_opening(U::text(self.source), self.at);
            let Some(escaped) = opening.filter(|&at| at > self.at && self.source[at - 1].byte() == b'$')
            else {
                self.at = opening.unwrap_or(self.source.len());
                pieces.push(start..self.at);
                return SegmentKind::Text(pieces);
            };
            pieces.push(start..escaped - 1);
            start = escaped;
            self.at = self.end_of_escaped_body(escaped + 2).unwrap_or(escaped + 2);
        }
    }

    /// An escape covers its whole body if the braces there balance, at most one level deep.
    fn end_of_escaped_body(&self, start: usize) -> Option<usize> {
        let mut nested = false;
        for (at, unit) in self.source.iter().enumerate().skip(start) {
            match (unit.byte(), nested) {
                (b'{', true) => return None,
                (b'}', false) => return Some(at + 1),
                (b'{' | b'}', _) => nested = !nested,
                _ => {}
            }
        }
        None
    }

    fn expression_or_issue(&mut self) -> SegmentKind {
        let body = self.at;
        if let Some(expression) = self.expression() {
            return expression;
        }
        self.at = body;
        self.eat_while(|code| code != u32::from(b'}'));
        self.eat(b"}");
        SegmentKind::Issue
    }

    fn expression(&mut self) -> Option<SegmentKind> {
        let (mut operands, mut filters) = (vec![self.operand()?], Vec::new());
        while !self.eat(b"}") {
            self.eat_while(is_space);
            if self.language == Language::Extended && self.eat(b"|") {
                self.eat_while(is_space);
                filters.push(self.filter()?);
            } else {
                filters.is_empty().then(|| self.expect(b"??"))??;
                self.eat_while(is_space);
                operands.push(self.operand()?);
            }
        }
        Some(SegmentKind::Expression(operands, filters))
    }

    fn filter(&mut self) -> Option<Filter> {
        let name = self.name()?;
        let filter = Filter::named(U::text(&self.source[name.clone()]));
        if filter.is_none() {
            self.at = name.start;
        }
        filter
    }

    fn operand(&mut self) -> Option<Operand<Range<usize>>> {
        let start = self.at;
        match self.peek() {
            b'"' => self.string(false)?,
            b'-' | b'0'..=b'9' => self.number()?,
            b'[' if !self.is_at_key() => {
                return self.expect(b"[]").map(|()| Operand::Empty { is_object: false });
            }
            b'{' => return self.expect(b"{}").map(|()| Operand::Empty { is_object: true }),
            _ => {
                let path = self.path(true)?;
                let spelling = U::text(&self.source[path.span()]);
                if ![b"true".as_slice(), b"false", b"null"].map(Text::Latin1).contains(&spelling) {
                    return Some(Operand::Path(path));
                }
            }
        }
        (self.at - start <= Limits::DEFAULT.size).then_some(Operand::Scalar(start..self.at))
    }

    /// A JSON string. Unless it is a key, it has no `??` in it.
    fn string(&mut self, is_key: bool) -> Option<()> {
        self.at += 1;
        while !self.eat(b"\"") {
            self.at = match self.peek() {
                b'\\' => escape_at(self.source, self.at).ok()?.1,
                b'?' if !is_key && byte_at(self.source, self.at + 1) == b'?' => return None,
                ..b' ' => return None,
                _ => self.at + 1,
            };
        }
        Some(())
    }

    /// A JSON number without an exponent.
    fn number(&mut self) -> Option<()> {
        self.eat(b"-");
        let digit_count = if self.eat(b"0") { 1 } else { self.digits()?.len() };
        if self.eat(b".") {
            return self.digits().map(drop);
        }
        self.interpreter.converts_digits(digit_count).then_some(())
    }

    fn path(&mut self, indirection: bool) -> Option<Path<Range<usize>>> {
        let start = self.at;
        let mut steps = Vec::new();
        loop {
            if !(steps.is_empty() && self.is_at_key()) {
                steps.push((Step::Field(self.name()?), self.at));
            }
            while self.eat(b"[") {
                let index = self.index(indirection)?;
                self.expect(b"]")?;
                steps.push((index, self.at));
                if self.language == Language::Basic {
                    break;
                }
            }
            if !self.eat(b".") {
                return Some(Path::new(start, steps));
            }
        }
    }

    fn index(&mut self, indirection: bool) -> Option<Step<Range<usize>>> {
        if indirection && self.eat(b"${") {
            let path = self.path(false)?;
            return self.expect(b"}").map(|()| Step::Indirect(Box::new(path)));
        }
        let (start, is_extended) = (self.at, self.language == Language::Extended);
        if is_extended && self.peek() == b'"' {
            return self.string(true).map(|()| Step::Field(start..self.at));
        }
        let is_from_end = is_extended && self.eat(b"-");
        let digits = self.digits().filter(|digits| self.interpreter.converts_digits(digits.len()))?;
        match index_from(self.source[digits].iter().map(|unit| unit.code() & 0xF)) {
            index if is_from_end => (index > 0).then_some(Step::FromEnd(index)),
            index => Some(Step::Index(index)),
        }
    }

    fn is_at_key(&self) -> bool {
        self.language == Language::Extended && has_word_at(self.source, self.at, b"[\"")
    }

    fn name(&mut self) -> Option<Range<usize>> {
        let interpreter = self.interpreter;
        matches!(self.peek(), b'a'..=b'z' | b'A'..=b'Z' | b'_').then(|| {
            self.eat_while(|code| match u8::try_from(code) {
                Ok(byte @ ..0x80) => byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'),
                _ => interpreter.is_word(code),
            })
        })
    }

    fn digits(&mut self) -> Option<Range<usize>> {
        Some(self.eat_while(|code| code.byte().is_ascii_digit())).filter(|digits| !digits.is_empty())
    }

    fn peek(&self) -> u8 {
        byte_at(self.source, self.at)
    }

    fn eat(&mut self, word: &[u8]) -> bool {
        self.expect(word).is_some()
    }

    fn expect(&mut self, word: &[u8]) -> Option<()> {
        has_word_at(self.source, self.at, word).then(|| self.at += word.len())
    }

    fn eat_while(&mut self, wanted: impl Fn(u32) -> bool) -> Range<usize> {
        let start = self.at;
        self.at = skip_while(self.source, start, wanted);
        start..self.at
    }
}
