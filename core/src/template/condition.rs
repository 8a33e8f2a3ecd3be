//! A test of some values, in the language of templates.

use std::fmt::Write;

use foldhash::HashSet;

use super::compile::{Compiler, Lowering};
use super::error::{Cause, Error, Place};
use super::evaluate::Evaluator;
use super::filter::Filter;
use super::scope::Scope;
use super::syntax::{Lexeme, Path, Step, Term, parse_condition};
use crate::json::writer::{Style, Writer};
use crate::text::buffer::TextBuffer;
use crate::text::{OwnedText, Text};
use crate::value::Arena;

/// A condition, ready to test.
pub struct Condition<C> {
    source: OwnedText,
    /// What it tests.
    pub term: Term<C>,
    /// The paths that it reads, as a template would write them.
    pub variables: Vec<String>,
    /// The positions, among its paths, of those that it treats as text.
    pub text_paths: Vec<usize>,
}

impl<C> Condition<C> {
    /// Compiles `source`, or says why it is no condition.
    pub fn new<M: Compiler<Constant = C>>(
        source: Text<'_>,
        compiler: &M,
    ) -> Result<Result<Self, Error>, M::Error> {
        let own = OwnedText::new(source);
        let (source, term) = match parse_condition(own.text(), compiler.interpreter()) {
            Ok(term) => (own.text(), term),
            Err(cause) => return Ok(Err(Place::ITEMS.error(Cause::InCondition { expression: own, cause }))),
        };
        let paths: Vec<_> = term.paths().into_iter().map(|(path, _)| path).collect();
        let key = |path: &Path<Lexeme>, len: usize| spelled(source, &path.steps[..len], false);
        let read_into: HashSet<_> =
            paths.iter().flat_map(|path| (1..path.steps.len()).map(|len| key(path, len))).collect();
        let is_read_into = &|path: &Path<Lexeme>| read_into.contains(&key(path, path.steps.len()));
        let texts = texts_in(&term, source);
        let is_text = |at: &usize| {
            texts.iter().any(|text| text.path().is_some_and(|path| std::ptr::eq(path, paths[*at])))
        };
        Ok(Ok(Self {
            term: Lowering { source, compiler, is_read_into }.term(&term)?,
            variables: paths.iter().map(|path| spelled(source, &path.steps, true)).collect(),
            text_paths: (0..paths.len()).filter(is_text).collect(),
            source: own.clone(),
        }))
    }

    /// Whether it holds in `scope`. `index` is the batch item's, for errors.
    pub fn holds<S: Scope<Constant = C>>(&self, scope: &S, index: Option<usize>) -> Result<bool, S::Error> {
        let evaluator = Evaluator::new(scope);
        evaluator.holds(&self.term).or_else(|halt| {
            let (source, test) = (self.source.text(), evaluator.latest_test.get().unwrap_or(&self.term));
            let path = test.paths().first().map_or(source, |(path, _)| source.slice(path.span()));
            let cause = Box::new(halt.explain(scope, source, None, path)?);
            Err(Place { parameter: None, index }
                .error(Cause::InCondition { expression: self.source.clone(), cause })
                .into())
        })
    }

    /// The comparison, or other test, that cannot be made in `scope`.
    pub fn failing_test<S: Scope<Constant = C>>(&self, scope: &S) -> Result<Option<&Term<C>>, S::Error> {
        let evaluator = Evaluator::new(scope);
        match evaluator.holds(&self.term) {
            Err(super::evaluate::Halt::Fatal(error)) => Err(error),
            verdict => Ok(verdict.err().and(evaluator.latest_test.get())),
        }
    }
}

/// A path as a template would write it, up to any step that only a condition can take. Without `keeps_dots`, each key is quoted.
fn spelled(source: Text<'_>, steps: &[Step<Lexeme>], keeps_dots: bool) -> String {
    let mut out = String::new();
    for step in steps {
        _ = match step {
            Step::Field(name) if out.is_empty() => write!(out, "{}", name.text(source).to_utf8()),
            Step::Field(name @ Lexeme::Span(_)) if keeps_dots => {
                write!(out, ".{}", name.text(source).to_utf8())
            }
            Step::Field(key) => {
                let mut json = TextBuffer::default();
                Arena::expect(Writer::new(&mut json, Style::UNICODE).string(key.text(source)));
                write!(out, "[{}]", json.text().to_utf8())
            }
            Step::Index(index) => write!(out, "[{index}]"),
            Step::FromEnd(count) => write!(out, "[-{count}]"),
            Step::Each => write!(out, "[*]"),
            Step::Computed { by, .. } => match by.path() {
                Some(path) => write!(out, "[${{{}}}]", spelled(source, &path.steps, keeps_dots)),
                None if keeps_dots => break,
                None => write!(out, "[{by:p}]"),
            },
        };
    }
    out
}

/// The terms that are given to a function of text, or compared with JSON in quotes.
fn texts_in<'t>(term: &'t Term<Lexeme>, source: Text<'_>) -> Vec<&'t Term<Lexeme>> {
    use Filter::{EndsWith, Lower, StartsWith, Trim, Upper, WordCount};
    let is_json = |term: &Term<Lexeme>| {
        let Term::Scalar(literal) = term else { return false };
        let literal = literal.text(source).to_utf8();
        literal == "\"null\"" || literal.contains(['[', ']', '{', '}']) || literal.contains("\\\"")
    };
    let own = match term {
        Term::Filtered { subject, calls, .. } => {
            matches!(calls[0].filter, Lower | Upper | Trim | WordCount | StartsWith | EndsWith)
                .then_some(&**subject)
        }
        Term::Compared { first, rest, .. } => match &**rest {
            [(_, other)] if is_json(other) => Some(&**first),
            [(_, other)] if is_json(first) => Some(other),
            _ => None,
        },
        _ => None,
    };
    term.parts().into_iter().flat_map(|part| texts_in(part, source)).chain(own).collect()
}
