//! What a condition has besides a template's values.
//!
//! ```text
//! test       = all ("or" all)*
//! all        = negation ("and" negation)*
//! negation   = "not" negation | value (comparison value)*
//! operand    = (literal | name | name "(" tests ")" | "(" tests ")" | "[" tests "]") ("." name | "[" test "]")*
//! ```

use super::scanner::Scanner;
use super::{Comparison, Interpreter, Language, Lexeme, Path, Start, Step, Term, index_from};
use crate::json::unescape::decoded;
use crate::template::error::Cause;
use crate::template::filter::{DOMAIN_MATCHES, Filter};
use crate::text::{OwnedText, Text};
use crate::with_units;

/// The most characters in a condition.
const LONGEST: usize = 4000;

/// What other languages write, and what to write instead.
const RESPELLINGS: [(&str, &str); 8] = [
    ("&&", "and"),
    ("&", "and"),
    ("||", "or"),
    ("!", "not"),
    ("===", "=="),
    ("=", "=="),
    ("is not ", "!="),
    ("is ", "=="),
];

/// The term that all of `source` is.
pub fn parse_condition(source: Text<'_>, interpreter: &dyn Interpreter) -> Result<Term<Lexeme>, Box<Cause>> {
    let mut scanner = Scanner::new(source, 0, Language::Condition, interpreter);
    let term = if source.char_count() > LONGEST {
        scanner.refuse(0, format!("it is longer than {LONGEST} characters"))
    } else {
        scanner.padded(Scanner::test).filter(|_| scanner.at == source.len())
    };
    term.ok_or_else(|| {
        let respelling = RESPELLINGS.iter().find(|(theirs, _)| scanner.is_at(theirs.as_bytes()));
        if let Some((theirs, ours)) = respelling {
            scanner.refuse::<()>(scanner.at, format!("write '{ours}' in place of '{}'", theirs.trim()));
        } else if scanner.is_at(b"${") {
            scanner.refuse::<()>(scanner.at, "write a path without ${ and }");
        }
        Box::new(scanner.malformed(0..source.len()))
    })
}

impl Scanner<'_> {
    pub fn test(&mut self) -> Option<Term<Lexeme>> {
        self.joined("or", Term::Any, |scanner| scanner.joined("and", Term::All, Self::negation))
    }

    fn joined(
        &mut self,
        keyword: &str,
        join: fn(Box<[Term<Lexeme>]>) -> Term<Lexeme>,
        read: fn(&mut Self) -> Option<Term<Lexeme>>,
    ) -> Option<Term<Lexeme>> {
        let mut terms = vec![read(self)?];
        while self.eat_keyword(keyword) {
            terms.push(read(self)?);
        }
        if terms.len() == 1 { terms.pop() } else { Some(join(terms.into())) }
    }

    fn negation(&mut self) -> Option<Term<Lexeme>> {
        if self.eat_keyword("not") {
            return Some(Term::Not(Box::new(self.nested(Self::negation)?)));
        }
        let (start, first, mut rest) = (self.at, self.value()?, Vec::new());
        while let Some(comparison) = self.comparison() {
            rest.push((comparison, self.value()?));
        }
        Some(if rest.is_empty() {
            first
        } else {
            Term::Compared { first: Box::new(first), rest: rest.into(), span: start..self.at }
        })
    }

    fn comparison(&mut self) -> Option<Comparison> {
        use Comparison::{AtLeast, AtMost, Equal, Greater, In, Less, NotEqual, NotIn};
        let (start, signs) = (
            self.at,
            [("==", Equal), ("!=", NotEqual), ("<=", AtMost), (">=", AtLeast), ("<", Less), (">", Greater)],
        );
        let (is_negated, is_in) = (self.eat_keyword("not"), self.eat_keyword("in"));
        if is_in {
            return Some(if is_negated { NotIn } else { In });
        }
        self.at = start;
        let is_sign = !self.is_before(b"===");
        signs
            .into_iter()
            .find(|(sign, _)| is_sign && self.eat_operator(sign.as_bytes()))
            .map(|(_, comparison)| comparison)
    }

    /// Takes `keyword`, unless it is the start of a name such as `in-stock`.
    fn eat_keyword(&mut self, keyword: &str) -> bool {
        let start = self.at;
        self.skip_space();
        let is_keyword = self.eat(keyword.as_bytes())
            && !self.source.code_at(self.at).is_some_and(|code| Self::is_word(self.interpreter, code))
            && !(self.peek() == b'-' && self.starts_name(self.at + 1));
        if is_keyword {
            self.skip_space();
        } else {
            self.at = start;
        }
        is_keyword
    }

    /// An operand, with the steps into it.
    pub fn primary(&mut self) -> Option<Term<Lexeme>> {
        let start = self.at;
        let term = match self.peek() {
            _ if self.is_at_string() => Term::of_text(&self.strings()?),
            b'-' | b'.' | b'0'..=b'9' => Term::of_json(self.python_number()?.as_str().into()),
            b'{' => self.expect(b"{}").map(|()| Term::EmptyObject)?,
            _ if self.eat(b"[") => Term::List(self.terms(b"]")?.0.into()),
            _ if self.eat(b"(") => match self.terms(b")")? {
                (mut terms, false) if terms.len() == 1 => terms.pop()?,
                (terms, _) => Term::List(terms.into()),
            },
            _ => {
                let name = self.name()?;
                match &*self.source.slice(name.clone()).to_utf8() {
                    "true" | "True" => Term::of_json("true".into()),
                    "false" | "False" => Term::of_json("false".into()),
                    "null" | "None" => Term::of_json("null".into()),
                    "and" | "or" | "not" | "in" => return self.refuse(start, "a value is missing here"),
                    _ if self.eat_operator(b"(") => self.function(name)?,
                    root => {
                        let is_subject = matches!(root, "output" | "value" | "text" | "url");
                        let steps = vec![(Step::Field(Lexeme::Span(name)), self.at)];
                        let path = self.steps(
                            start,
                            if is_subject { Start::Subject } else { Start::Context },
                            steps,
                        );
                        if self.is_before(b"(") {
                            return self
                                .refuse(self.at, "a value has no methods; write a function, as in lower(a)");
                        }
                        return path;
                    }
                }
            }
        };
        if !self.is_before(b".") && !self.is_before(b"[") {
            return Some(term);
        }
        self.steps(
            start,
            Start::Term(Box::new(term)),
            vec![(Step::Field(Lexeme::Span(start..self.at)), self.at)],
        )
    }

    /// Strings that follow each other are one.
    fn strings(&mut self) -> Option<Vec<u32>> {
        let mut codes = self.string()?;
        loop {
            let end = self.at;
            self.skip_space();
            if !self.is_at_string() {
                self.at = end;
                return Some(codes);
            }
            codes.extend(self.string()?);
        }
    }

    /// `f(x, y)`, which is `x | f(y)`.
    fn function(&mut self, name: std::ops::Range<usize>) -> Option<Term<Lexeme>> {
        let (filter, (mut arguments, _)) = (self.filter(name.clone())?, self.terms(b")")?);
        let subject = match arguments.len() {
            0 => return self.refuse_count(name, filter.argument_count().unwrap_or(0) + 1, 0),
            1 if filter == Filter::Own(OwnedText::new(DOMAIN_MATCHES)) => {
                let url = (Step::Field(Lexeme::Made(OwnedText::new("url"))), name.start);
                Term::Walk(Start::Subject, Path::new(name.start, vec![url]))
            }
            _ => arguments.remove(0),
        };
        Some(subject.through(self.call(name.clone(), filter, arguments, 1)?, name.start..self.at))
    }

    /// What stands between the brackets of a step.
    pub fn any_index(&mut self) -> Option<Step<Lexeme>> {
        let by = if self.eat(b"${") {
            self.nested(|scanner| scanner.padded(Self::test)).filter(|_| self.eat(b"}"))?
        } else {
            self.nested(|scanner| scanner.padded(Self::test))?
        };
        if let Term::Scalar(literal) = &by {
            let json = literal.text(self.source);
            let digits = json.slice(usize::from(json.byte_at(0) == b'-')..json.len());
            if json.byte_at(0) == b'"' {
                let key: Vec<_> = with_units!(json.slice(1..json.len() - 1), |body| decoded(body).collect());
                return Some(Step::Field(Lexeme::Made(OwnedText::new(Text::Ucs4(&key)))));
            } else if digits.codes().all(|code| (0x30..=0x39).contains(&code)) {
                let index = index_from(digits.codes().map(|code| code & 0xF));
                return Some(if index > 0 && digits.len() < json.len() {
                    Step::FromEnd(index)
                } else {
                    Step::Index(index)
                });
            }
        }
        Some(Step::Computed { by: Box::new(by), may_be_key: true })
    }
}
