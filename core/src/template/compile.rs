//! Templates with their names and literals in the form that a scope wants.

use std::ops::Range;

use super::error::{Cause, Malformed};
use super::filter::Filter;
use super::json_text::{self, JsonSpot, Spots};
use super::shell::{self, ShellSpot, VALUE};
use super::syntax::{
    Call, Interpreter, Language, Lexeme, Path, Segment, SegmentKind, Start, Step, Term, malformed, scan,
};
use crate::text::Text;

/// Makes the constants of one kind of scope.
pub trait Compiler {
    /// A name, a literal, or a template's source.
    type Constant;
    /// Why one could not be made.
    type Error;

    /// The Python whose grammar applies.
    fn interpreter(&self) -> &dyn Interpreter;
    /// A key to look up.
    fn name(&self, name: Text<'_>) -> Result<Self::Constant, Self::Error>;
    /// The scalar that `json` spells.
    fn scalar(&self, json: Text<'_>) -> Result<Self::Constant, Self::Error>;
}

/// A string that has `${` in it, ready to render.
pub struct Template<C> {
    /// The string.
    pub source: C,
    pub(super) parts: Box<[Part<C>]>,
    /// Whether the first part is an expression that stands alone, and so keeps its value's type.
    pub lone: bool,
    /// What it was read as.
    pub language: Language,
}

/// What a template's result is for, which says how a value is written into it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Nothing in particular.
    Text,
    /// A shell runs it.
    Command,
    /// It is read as JSON.
    Json {
        /// If not, it may be, should it look like JSON.
        is_sure: bool,
        /// Whether the strings in it may be read as JSON too.
        is_deep: bool,
    },
}

/// A stretch of a template's source.
pub(super) enum Part<C> {
    Text(Range<usize>),
    /// It is malformed, or stands in this place, for which there is no quoting.
    Issue(Range<usize>, Option<&'static str>),
    Expression(Expression<C>),
}

/// One `${...}`.
pub struct Expression<C> {
    /// From `${` to `}`, both included.
    pub span: Range<usize>,
    pub(super) term: Term<C>,
    pub(super) json_spot: Option<JsonSpot>,
}

impl<C> Template<C> {
    /// Scans and compiles `text`, which is that of `source`.
    pub fn new<M: Compiler<Constant = C>>(
        source: C,
        text: Text<'_>,
        (language, purpose): (Language, Purpose),
        compiler: &M,
    ) -> Result<Self, M::Error> {
        let segments: Vec<_> = scan(text, language, compiler.interpreter()).collect();
        let mut lone = segments.first().is_some_and(|first| first.stands_alone(text));
        let (mut parts, mut spots) = (Vec::new(), spots(text, &segments, purpose).into_iter());
        for Segment { span, kind } in segments {
            match kind {
                SegmentKind::Text(pieces) => parts.extend(pieces.into_iter().map(Part::Text)),
                SegmentKind::Issue => parts.push(Part::Issue(span, None)),
                SegmentKind::Expression(mut term) => {
                    if purpose == Purpose::Command && !term.calls().last().is_some_and(quotes) {
                        let call =
                            Call { filter: Filter::Shell(ShellSpot::ALONE), arguments: Box::default() };
                        term = term.through(call, span.clone());
                    }
                    lone &= !term.calls().last().is_some_and(|call| call.filter.gives_text());
                    let (in_json, in_command) = spots.next().unwrap_or((Ok(None), Ok(ShellSpot::ALONE)));
                    parts.push(match quote_for(&mut term, in_command).and(in_json) {
                        Ok(json_spot) => {
                            let term =
                                Lowering { source: text, compiler, is_read_into: &|_| false }.term(&term)?;
                            Part::Expression(Expression { span, term, json_spot })
                        }
                        Err(place) => Part::Issue(span, Some(place)),
                    });
                }
            }
        }
        Ok(Self { source, parts: parts.into(), lone, language })
    }

    /// Refuses it if a part is malformed. `text` is that of its source.
    pub fn check(&self, text: Text<'_>, interpreter: &dyn Interpreter) -> Result<(), Box<Cause>> {
        let refusal = self.parts.iter().find_map(|part| match part {
            Part::Issue(span, None) => Some(malformed(text, span.clone(), interpreter)),
            Part::Issue(span, Some(place)) => {
                Some(Malformed::whole(text, span.clone(), format!("it cannot be quoted safely {place}")))
            }
            _ => None,
        });
        refusal.map_or(Ok(()), |refusal| Err(Box::new(refusal)))
    }

    /// The term that is all of it, if there is one.
    pub fn lone_term(&self) -> Option<&Term<C>> {
        match self.parts.first() {
            Some(Part::Expression(expression)) if self.lone => Some(&expression.term),
            _ => None,
        }
    }

    /// Each of its paths, those that give an index too, and whether it has a default.
    pub fn paths(&self) -> impl Iterator<Item = (&Path<C>, bool)> {
        self.parts.iter().flat_map(|part| {
            if let Part::Expression(expression) = part { expression.term.paths() } else { Vec::new() }
        })
    }

    /// About how many bytes it holds, on the high side.
    pub fn size(&self, source: Text<'_>) -> usize {
        /// A part, a term or a step, with the object or allocation that it may own.
        const PIECE: usize = 128;
        fn pieces<C>(term: &Term<C>) -> usize {
            let own = 1 + term.calls().len() + term.path().map_or(0, |path| path.steps.len());
            own + term.parts().into_iter().map(pieces).sum::<usize>()
        }
        let of_part = |part: &Part<C>| {
            1 + if let Part::Expression(expression) = part { pieces(&expression.term) } else { 0 }
        };
        2 * source.size() + PIECE * (2 + self.parts.iter().map(of_part).sum::<usize>())
    }
}

impl<C> crate::cache::Cacheable for Template<C> {
    fn is_abandoned(&self) -> bool {
        // An equal string may come at any time.
        false
    }
}

impl<C> Expression<C> {
    /// The span between `${` and `}`.
    pub fn body(&self) -> Range<usize> {
        self.span.start + 2..self.span.end - 1
    }
}

fn quotes(call: &Call<Lexeme>) -> bool {
    matches!(call.filter, Filter::Shell(_) | Filter::Words(_))
}

/// The places of each expression, or none if they do not matter.
fn spots(text: Text<'_>, segments: &[Segment], purpose: Purpose) -> Vec<Spots> {
    let has_quoting = |segment: &Segment| matches!(&segment.kind, SegmentKind::Expression(term) if term.calls().iter().any(quotes));
    if purpose == Purpose::Text && !segments.iter().any(has_quoting) {
        return Vec::new();
    }
    let mut skeleton = Vec::new();
    for segment in segments {
        match &segment.kind {
            SegmentKind::Text(pieces) => {
                for piece in pieces {
                    skeleton.extend(text.slice(piece.clone()).to_utf8().bytes());
                }
            }
            SegmentKind::Expression(_) => skeleton.push(VALUE),
            SegmentKind::Issue => skeleton.extend(text.slice(segment.span.clone()).to_utf8().bytes()),
        }
    }
    let (has_bracket, is_json) =
        (memchr::memchr2(b'{', b'[', &skeleton).is_some(), json_text::is_json(&skeleton));
    match purpose {
        Purpose::Json { is_sure, is_deep } if is_json || is_sure && has_bracket => {
            json_text::spots(&skeleton, is_sure, is_deep)
        }
        _ => {
            let is_in_doubt =
                is_json && purpose != Purpose::Command && skeleton.contains(&b'"') && skeleton[0] != b'"';
            let doubt = Err("in what may be JSON or a command; declare it as a dict or a list");
            shell::spots(&skeleton)
                .into_iter()
                .map(|spot| (Ok(None), if is_in_doubt { doubt } else { spot }))
                .collect()
        }
    }
}

/// Gives its place in a command to the filter that escapes the value last, if that one quotes for a shell.
fn quote_for(term: &mut Term<Lexeme>, spot: shell::Spot) -> Result<(), &'static str> {
    let Term::Filtered { calls, .. } = term else { return Ok(()) };
    match calls.iter_mut().map(|call| &mut call.filter).rfind(|filter| filter.escapes()) {
        Some(Filter::Words(_)) if !spot?.takes_words => {
            return Err("where there must be one word; write | join(\" \") | shell");
        }
        Some(Filter::Shell(own) | Filter::Words(own)) => *own = spot?,
        _ => {}
    }
    Ok(())
}

impl Path<Lexeme> {
    /// Compiles a path that was found in `source`.
    pub fn compile<M: Compiler>(
        &self,
        source: Text<'_>,
        compiler: &M,
    ) -> Result<Path<M::Constant>, M::Error> {
        Lowering { source, compiler, is_read_into: &|_| false }.path(self)
    }
}

/// Turns lexemes into constants.
pub(super) struct Lowering<'a, M> {
    pub source: Text<'a>,
    pub compiler: &'a M,
    /// See [`Path::is_read_into`].
    pub is_read_into: &'a dyn Fn(&Path<Lexeme>) -> bool,
}

impl<M: Compiler> Lowering<'_, M> {
    pub fn term(&self, term: &Term<Lexeme>) -> Result<Term<M::Constant>, M::Error> {
        let all = |terms: &[Term<Lexeme>]| {
            terms.iter().map(|term| self.term(term)).collect::<Result<Box<[_]>, _>>()
        };
        let boxed = |term| self.term(term).map(Box::new);
        Ok(match term {
            Term::Path(path) => Term::Path(self.path(path)?),
            Term::Walk(Start::Context, path) => Term::Walk(Start::Context, self.path(path)?),
            Term::Walk(Start::Subject, path) => Term::Walk(Start::Subject, self.path(path)?),
            Term::Walk(Start::Term(holder), path) => {
                Term::Walk(Start::Term(boxed(holder)?), self.path(path)?)
            }
            Term::Scalar(json) => Term::Scalar(self.compiler.scalar(json.text(self.source))?),
            Term::List(terms) => Term::List(all(terms)?),
            Term::EmptyObject => Term::EmptyObject,
            Term::Default(terms) => Term::Default(all(terms)?),
            Term::Filtered { subject, calls, span } => {
                let calls = calls
                    .iter()
                    .map(|call| Ok(Call { filter: call.filter.clone(), arguments: all(&call.arguments)? }));
                Term::Filtered {
                    subject: boxed(subject)?,
                    calls: calls.collect::<Result<_, _>>()?,
                    span: span.clone(),
                }
            }
            Term::Compared { first, rest, span } => {
                let rest = rest.iter().map(|(comparison, side)| Ok((*comparison, self.term(side)?)));
                Term::Compared {
                    first: boxed(first)?,
                    rest: rest.collect::<Result<_, _>>()?,
                    span: span.clone(),
                }
            }
            Term::Not(negated) => Term::Not(boxed(negated)?),
            Term::All(terms) => Term::All(all(terms)?),
            Term::Any(terms) => Term::Any(all(terms)?),
        })
    }

    fn path(&self, path: &Path<Lexeme>) -> Result<Path<M::Constant>, M::Error> {
        let steps = path.steps.iter().map(|step| {
            Ok(match *step {
                Step::Field(ref name) => Step::Field(self.compiler.name(name.text(self.source))?),
                Step::Index(index) => Step::Index(index),
                Step::FromEnd(count) => Step::FromEnd(count),
                Step::Computed { ref by, may_be_key } => {
                    Step::Computed { by: Box::new(self.term(by)?), may_be_key }
                }
                Step::Each => Step::Each,
            })
        });
        Ok(Path {
            steps: steps.collect::<Result<_, _>>()?,
            bounds: path.bounds.clone(),
            is_read_into: (self.is_read_into)(path),
        })
    }
}
