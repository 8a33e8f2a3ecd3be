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
//! expression = "${" value "}"
//! value      = operand ("??" operand)* ("|" name ("(" value ("," value)* ")")?)*
//! path       = (name | "[" string "]") ("." name | index)*
//! index      = "[" ("-"? digit+ | "*" | string | "${" value "}") "]"
//! ```

use std::ops::Range;

use super::{
    Call, Interpreter, Language, Lexeme, Path, ScannedStep, Segment, SegmentKind, Start, Step, Term,
    index_from,
};
use crate::json::Limits;
use crate::template::error::{Cause, Malformed};
use crate::template::filter::Filter;
use crate::text::message::{list, nearest, single_quoted};
use crate::text::{OwnedText, Text, Unit, byte_at, has_word_at, is_space, skip_while};
use crate::with_units;

/// The most brackets and `not`s around a term.
const DEEPEST: usize = 32;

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
        let segment = Scanner::new(source, start, language, interpreter).segment()?;
        start = segment.span.end;
        Some(segment)
    })
}

/// Whether `source` is one expression, and so resolves to a value of any type.
pub fn is_lone(source: Text<'_>, language: Language, interpreter: &dyn Interpreter) -> bool {
    scan(source, language, interpreter).next().is_some_and(|first| first.stands_alone(source))
}

/// The path without `[*]` that all of `source` is, in the extended language.
pub fn whole_path(source: Text<'_>, interpreter: &dyn Interpreter) -> Option<Path<Lexeme>> {
    match Scanner::new(source, 0, Language::Extended, interpreter).path()? {
        Term::Path(path) if path.span().end == source.len() => Some(path),
        _ => None,
    }
}

/// What is wrong with the `issue` in a template.
pub fn malformed(source: Text<'_>, issue: Range<usize>, interpreter: &dyn Interpreter) -> Cause {
    let mut scanner =
        Scanner::new(source.slice(0..issue.end), issue.start + 2, Language::Extended, interpreter);
    scanner.expression();
    scanner.malformed(issue)
}

pub(super) struct Scanner<'a> {
    pub source: Text<'a>,
    pub at: usize,
    pub language: Language,
    pub interpreter: &'a dyn Interpreter,
    depth: usize,
    /// Why it has stopped, if there is more to say than that something is out of place.
    complaint: Option<String>,
    suggestion: Option<OwnedText>,
}

impl<'a> Scanner<'a> {
    pub fn new(source: Text<'a>, at: usize, language: Language, interpreter: &'a dyn Interpreter) -> Self {
        Self { source, at, language, interpreter, depth: 0, complaint: None, suggestion: None }
    }

    /// Why it has stopped inside `whole`. The part at fault is a name, or else one character.
    pub fn malformed(mut self, whole: Range<usize>) -> Cause {
        let (source, start) = (self.source, self.at);
        let part = self.name().map_or(source.slice(start..source.len()).head(1), |name| source.slice(name));
        let reason = self.complaint.unwrap_or_else(|| {
            let what = if part.is_empty() { if self.language == Language::Condition { "it stops too soon" } else { "it is not closed" }.into() } else { format!("{} is out of place", single_quoted(part)) };
            let advice = r#"; write a path, defaults and filters, as in ${a.b[0] ?? "x" | url}, or $${ for a literal ${"#;
            what + if self.language == Language::Condition { "" } else { advice }
        });
        Cause::Malformed(Malformed {
            written: OwnedText::new(source.slice(whole)),
            position: source.line_and_column(start),
            part: OwnedText::new(part),
            reason,
            suggestion: self.suggestion,
        })
    }

    /// Stops at `at`, for this reason.
    pub fn refuse<T>(&mut self, at: usize, reason: impl Into<String>) -> Option<T> {
        (self.at, self.complaint) = (at, Some(reason.into()));
        None
    }

    /// What `read` gives, one level further in.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == DEEPEST {
            return self.refuse(self.at, format!("it is nested deeper than {DEEPEST} levels"));
        }
        self.depth += 1;
        let found = read(self);
        self.depth -= 1;
        found
    }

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
            let opening = find_opening(self.source, self.at);
            let Some(escaped) = opening.filter(|&at| at > self.at && self.source.byte_at(at - 1) == b'$')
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
        for at in start..self.source.len() {
            match (self.source.byte_at(at), nested) {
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
            return SegmentKind::Expression(expression);
        }
        self.at = body;
        self.eat_while(|code| code != u32::from(b'}'));
        self.eat(b"}");
        SegmentKind::Issue
    }

    /// What follows a `${`, with its `}`.
    pub fn expression(&mut self) -> Option<Term<Lexeme>> {
        let term = if self.language == Language::Basic { self.value()? } else { self.padded(Self::value)? };
        self.expect(b"}").map(|()| term)
    }

    /// What `read` gives, without the white space around it.
    pub fn padded<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.skip_space();
        read(self).inspect(|_| self.skip_space())
    }

    /// Operands with `??` between them, and filters.
    pub fn value(&mut self) -> Option<Term<Lexeme>> {
        let (start, mut term) = (self.at, self.operand()?);
        let mut others = Vec::new();
        while self.eat_operator(b"??") {
            others.push(self.operand()?);
        }
        if !others.is_empty() {
            term = Term::Default(std::iter::once(term).chain(others).collect());
        }
        while self.language != Language::Basic && !self.is_before(b"||") && self.eat_operator(b"|") {
            let name = self.name()?;
            let filter = self.filter(name.clone())?;
            let arguments = if self.eat_operator(b"(") { self.terms(b")")?.0 } else { Vec::new() };
            term = term.through(self.call(name, filter, arguments, 0)?, start..self.at);
        }
        Some(term)
    }

    /// The filter called `name`.
    pub fn filter(&mut self, name: Range<usize>) -> Option<Filter> {
        let (written, own) = (self.source.slice(name.clone()), self.interpreter.own_filters());
        Filter::named(written, own).or_else(|| {
            let names = Filter::names(own);
            self.suggestion = nearest(written, names.iter().copied()).map(|at| OwnedText::new(names[at]));
            let advice = match &self.suggestion {
                Some(meant) => format!("did you mean {}?", single_quoted(meant.text())),
                None => format!(
                    "known: {}",
                    list(names.iter().map(|name| name.to_utf8()), names.len(), ", ", 600)
                ),
            };
            let what = if self.language == Language::Condition { "function" } else { "filter" };
            self.refuse(name.start, format!("unknown {what} {} ({advice})", single_quoted(written)))
        })
    }

    /// The call of `filter`, if it takes these `arguments`. So many `others` were written with them.
    pub fn call(
        &mut self,
        name: Range<usize>,
        filter: Filter,
        arguments: Vec<Term<Lexeme>>,
        others: usize,
    ) -> Option<Call<Lexeme>> {
        match filter.argument_count() {
            Some(count) if count != arguments.len() => {
                self.refuse_count(name, count + others, arguments.len() + others)
            }
            _ => Some(Call { filter, arguments: arguments.into() }),
        }
    }

    pub fn refuse_count<T>(&mut self, name: Range<usize>, wanted: usize, given: usize) -> Option<T> {
        let (written, plural) =
            (self.source.slice(name.clone()).to_utf8(), if wanted == 1 { "" } else { "s" });
        self.refuse(name.start, format!("{written} takes {wanted} argument{plural}, not {given}"))
    }

    /// Terms up to `closer`, and whether a comma follows the last.
    pub fn terms(&mut self, closer: &[u8]) -> Option<(Vec<Term<Lexeme>>, bool)> {
        let term = if self.language == Language::Condition { Self::test } else { Self::value };
        let (mut terms, mut has_comma) = (Vec::new(), true);
        self.skip_space();
        while has_comma && !self.is_before(closer) {
            terms.push(self.nested(|scanner| scanner.padded(term))?);
            has_comma = self.eat_operator(b",");
        }
        self.expect(closer).map(|()| (terms, has_comma))
    }

    fn operand(&mut self) -> Option<Term<Lexeme>> {
        let start = self.at;
        match self.peek() {
            _ if self.language == Language::Condition => return self.primary(),
            b'\'' if self.language == Language::Extended => {
                return self.string().map(|text| Term::of_text(&text));
            }
            b'"' => self.json_string(self.language == Language::Extended)?,
            b'-' | b'0'..=b'9' => self.json_number()?,
            b'[' if !self.is_at_key() => return self.expect(b"[]").map(|()| Term::List(Box::default())),
            b'{' => return self.expect(b"{}").map(|()| Term::EmptyObject),
            _ => {
                let path = self.path()?;
                if !["true", "false", "null"].map(Text::from).contains(&self.source.slice(start..self.at)) {
                    return Some(path);
                }
            }
        }
        (self.at - start <= Limits::DEFAULT.size).then_some(Term::Scalar(Lexeme::Span(start..self.at)))
    }

    fn path(&mut self) -> Option<Term<Lexeme>> {
        let start = self.at;
        let root = if self.is_at_key() {
            Vec::new()
        } else {
            vec![(Step::Field(Lexeme::Span(self.name()?)), self.at)]
        };
        self.steps(start, Start::Context, root)
    }

    /// The path that goes on from its first `steps`.
    pub fn steps(
        &mut self,
        at: usize,
        start: Start<Lexeme>,
        mut steps: Vec<ScannedStep>,
    ) -> Option<Term<Lexeme>> {
        let eat = if self.language == Language::Condition { Self::eat_operator } else { Self::eat };
        loop {
            let takes_index =
                self.language != Language::Basic || matches!(steps.last(), Some((Step::Field(_), _)));
            let step = if eat(self, b".") {
                Step::Field(Lexeme::Span(self.name()?))
            } else if takes_index && eat(self, b"[") {
                self.index().filter(|_| self.eat(b"]"))?
            } else {
                break;
            };
            steps.push((step, self.at));
        }
        let is_plain =
            matches!(start, Start::Context) && !steps.iter().any(|(step, _)| matches!(step, Step::Each));
        let path = Path::new(at, steps);
        Some(if is_plain { Term::Path(path) } else { Term::Walk(start, path) })
    }

    fn index(&mut self) -> Option<Step<Lexeme>> {
        let is_extended = self.language != Language::Basic;
        if is_extended && self.eat(b"*") {
            return Some(Step::Each);
        } else if self.language == Language::Condition {
            return self.any_index();
        } else if (is_extended || self.depth == 0) && self.eat(b"${") {
            let by = if is_extended {
                self.nested(Self::expression)?
            } else {
                self.nested(Self::path).filter(|_| self.eat(b"}"))?
            };
            return Some(Step::Computed { by: Box::new(by), may_be_key: is_extended });
        } else if is_extended && matches!(self.peek(), b'"' | b'\'') {
            return self.string().map(|key| Step::Field(Lexeme::Made(OwnedText::new(Text::Ucs4(&key)))));
        }
        let is_from_end = is_extended && self.eat(b"-");
        let digits = self.digits().filter(|digits| self.interpreter.converts_digits(digits.len()))?;
        match index_from(self.source.slice(digits).codes().map(|code| code & 0xF)) {
            index if is_from_end => (index > 0).then_some(Step::FromEnd(index)),
            index => Some(Step::Index(index)),
        }
    }

    fn is_at_key(&self) -> bool {
        self.language == Language::Extended && (self.is_at(b"[\"") || self.is_at(b"['"))
    }

    /// Whether a name may start at `at`.
    pub fn starts_name(&self, at: usize) -> bool {
        match self.source.code_at(at) {
            Some(code @ ..0x80) => code.byte().is_ascii_alphabetic() || code.byte() == b'_',
            Some(code) => {
                self.language != Language::Basic
                    && self.interpreter.is_word(code)
                    && self.interpreter.digit(code).is_none()
            }
            None => false,
        }
    }

    pub fn is_word(interpreter: &dyn Interpreter, code: u32) -> bool {
        if code < 0x80 {
            code.byte().is_ascii_alphanumeric() || code.byte() == b'_'
        } else {
            interpreter.is_word(code)
        }
    }

    pub fn name(&mut self) -> Option<Range<usize>> {
        let interpreter = self.interpreter;
        self.starts_name(self.at)
            .then(|| self.eat_while(|code| code == u32::from(b'-') || Self::is_word(interpreter, code)))
    }

    pub fn digits(&mut self) -> Option<Range<usize>> {
        Some(self.eat_while(|code| code.byte().is_ascii_digit())).filter(|digits| !digits.is_empty())
    }

    /// In a condition, comments count as white space, and so does a backslash at a line's end.
    pub fn skip_space(&mut self) {
        self.eat_while(is_space);
        while self.language == Language::Condition
            && (self.is_at(b"#") || self.is_at(b"\\\n") || self.is_at(b"\\\r"))
        {
            self.eat_while(|code| !matches!(code, 0x0A | 0x0D));
            self.eat_while(is_space);
        }
    }

    /// Whether `word` is next but for white space.
    pub fn is_before(&mut self, word: &[u8]) -> bool {
        let start = self.at;
        let is_next = self.eat_operator(word);
        self.at = start;
        is_next
    }

    /// Takes `word` and the white space around it, or nothing.
    pub fn eat_operator(&mut self, word: &[u8]) -> bool {
        let start = self.at;
        self.padded(|scanner| scanner.expect(word))
            .or_else(|| {
                self.at = start;
                None
            })
            .is_some()
    }

    pub fn peek(&self) -> u8 {
        self.source.byte_at(self.at)
    }

    pub fn is_at(&self, word: &[u8]) -> bool {
        with_units!(self.source, |units| has_word_at(units, self.at, word))
    }

    pub fn eat(&mut self, word: &[u8]) -> bool {
        self.expect(word).is_some()
    }

    pub fn expect(&mut self, word: &[u8]) -> Option<()> {
        self.is_at(word).then(|| self.at += word.len())
    }

    pub fn eat_while(&mut self, wanted: impl Fn(u32) -> bool) -> Range<usize> {
        let start = self.at;
        self.at = with_units!(self.source, |units| skip_while(units, start, wanted));
        start..self.at
    }
}
