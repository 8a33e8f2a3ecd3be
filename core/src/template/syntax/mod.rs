//! What templates and conditions are made of. Every span counts units of the source.
//!
//! `C` stands for a name or a literal: at first a [`Lexeme`], and then whatever a scope looks up or returns.

mod condition;
mod literals;
mod raw_path;
mod scanner;

use std::ops::Range;

pub use self::condition::parse_condition;
pub use self::raw_path::{path_from_root, split_raw_path};
pub use self::scanner::{find_opening, is_lone, malformed, scan, whole_path};
use super::filter::Filter;
use crate::text::{OwnedText, Text};

/// The parts of the grammar that depend on the running Python.
pub trait Interpreter {
    /// Whether `\w` matches this character beyond ASCII.
    fn is_word(&self, code: u32) -> bool;
    /// The value of this character beyond ASCII, if `\d` matches it.
    fn digit(&self, code: u32) -> Option<u32>;
    /// Whether `int` converts this many digits.
    fn converts_digits(&self, count: usize) -> bool;
    /// The character that Unicode calls `name`.
    fn character_named(&self, name: &str) -> Option<u32>;
    /// The names of the engine's own filters.
    fn own_filters(&self) -> &[OwnedText];
}

/// Which templates are well formed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Just pflow's.
    Basic,
    /// Also any key in quotes, negative indexes, one index after another, `[*]` and filters.
    Extended,
    /// Also comparisons, lists and calls, with literals and white space as Python has them.
    Condition,
}

impl Language {
    /// The one that the argument `extended` asks for.
    pub fn new(extended: bool) -> Self {
        if extended { Self::Extended } else { Self::Basic }
    }
}

/// A stretch of a template. Together, a template's segments cover it exactly.
pub struct Segment {
    /// Where it stands, delimiters included.
    pub span: Range<usize>,
    /// What it is.
    pub kind: SegmentKind,
}

/// The three things that a template is made of.
pub enum SegmentKind {
    /// Plain text: these spans joined, which leave out the first `$` of each `$${`.
    Text(Vec<Range<usize>>),
    /// `${...}`.
    Expression(Term<Lexeme>),
    /// A `${` that starts no expression, up to the next `}` or the end.
    Issue,
}

/// A key, or the JSON text of a literal.
pub enum Lexeme {
    /// As the source has it.
    Span(Range<usize>),
    /// The source spells it otherwise.
    Made(OwnedText),
}

impl Lexeme {
    /// Its characters.
    pub fn text<'a>(&'a self, source: Text<'a>) -> Text<'a> {
        match self {
            Self::Span(span) => source.slice(span.clone()),
            Self::Made(text) => text.text(),
        }
    }
}

/// Something that has a value.
#[allow(missing_docs)]
pub enum Term<C> {
    /// A path from the context, without `[*]`.
    Path(Path<C>),
    /// Any other path.
    Walk(Start<C>, Path<C>),
    /// A JSON scalar.
    Scalar(C),
    List(Box<[Self]>),
    EmptyObject,
    /// `a ?? b`.
    Default(Box<[Self]>),
    /// A value, through each filter in turn.
    Filtered {
        subject: Box<Self>,
        calls: Vec<Call<C>>,
        span: Range<usize>,
    },
    /// `a < b <= c`.
    Compared {
        first: Box<Self>,
        rest: Box<[(Comparison, Self)]>,
        span: Range<usize>,
    },
    Not(Box<Self>),
    All(Box<[Self]>),
    Any(Box<[Self]>),
}

/// What the first step of a path is.
pub enum Start<C> {
    /// A key of the context.
    Context,
    /// In a condition: that, or else a name for the value being tested.
    Subject,
    /// The source of this term, whose value it stands for.
    Term(Box<Term<C>>),
}

/// A filter, with its arguments.
#[allow(missing_docs)]
pub struct Call<C> {
    pub filter: Filter,
    pub arguments: Box<[Term<C>]>,
}

/// An operator between two values.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
}

/// The steps to a value.
pub struct Path<C> {
    /// The first is always a field.
    pub steps: Box<[Step<C>]>,
    /// Where it starts, then where each step ends.
    pub bounds: Box<[usize]>,
    /// Whether another path of its condition goes on from its end, which shows that text there is JSON.
    pub is_read_into: bool,
}

/// One step of a path.
pub enum Step<C> {
    /// A key of a mapping.
    Field(C),
    /// An element of a list. An index that no list can reach is `usize::MAX`.
    Index(usize),
    /// An element counted from the end, the last being 1.
    FromEnd(usize),
    /// An element whose index a term gives.
    Computed {
        /// That term.
        by: Box<Term<C>>,
        /// Whether it may also give a key, which in pflow's language it may not.
        may_be_key: bool,
    },
    /// `[*]`.
    Each,
}

/// A step that has just been scanned, and the position where it ends.
type ScannedStep = (Step<Lexeme>, usize);

impl Path<Lexeme> {
    fn new(start: usize, steps: Vec<ScannedStep>) -> Self {
        let bounds = std::iter::once(start).chain(steps.iter().map(|&(_, end)| end)).collect();
        Self { steps: steps.into_iter().map(|(step, _)| step).collect(), bounds, is_read_into: false }
    }
}

impl<C> Path<C> {
    /// Where it stands.
    pub fn span(&self) -> Range<usize> {
        self.bounds[0]..self.bounds[self.steps.len()]
    }
}

impl<C> Term<C> {
    /// The terms that it is made of.
    pub fn parts(&self) -> Vec<&Self> {
        fn keys<C>(path: &Path<C>) -> impl Iterator<Item = &Term<C>> {
            path.steps
                .iter()
                .filter_map(|step| if let Step::Computed { by, .. } = step { Some(&**by) } else { None })
        }
        match self {
            Self::Scalar(_) | Self::EmptyObject => Vec::new(),
            Self::Walk(Start::Term(holder), path) => std::iter::once(&**holder).chain(keys(path)).collect(),
            Self::Path(path) | Self::Walk(_, path) => keys(path).collect(),
            Self::List(terms) | Self::Default(terms) | Self::All(terms) | Self::Any(terms) => {
                terms.iter().collect()
            }
            Self::Filtered { subject, calls, .. } => {
                std::iter::once(&**subject).chain(calls.iter().flat_map(|call| &call.arguments)).collect()
            }
            Self::Compared { first, rest, .. } => {
                std::iter::once(&**first).chain(rest.iter().map(|(_, side)| side)).collect()
            }
            Self::Not(negated) => vec![negated],
        }
    }

    /// The path from the context that it is, if it is one.
    pub fn path(&self) -> Option<&Path<C>> {
        match self {
            Self::Path(path) | Self::Walk(Start::Context | Start::Subject, path) => Some(path),
            _ => None,
        }
    }

    /// Each path from the context in it, and whether something else stands in if that finds nothing.
    pub fn paths(&self) -> Vec<(&Path<C>, bool)> {
        let (mut paths, mut pending) = (Vec::new(), vec![(self, false)]);
        while let Some((term, is_optional)) = pending.pop() {
            paths.extend(term.path().map(|path| (path, is_optional)));
            let has_fallback = |from_end: usize| from_end > 0 && matches!(term, Self::Default(_));
            let parts = term.parts().into_iter().rev().enumerate();
            pending.extend(parts.map(|(from_end, part)| (part, is_optional || has_fallback(from_end))));
        }
        paths
    }

    /// Its filters.
    pub fn calls(&self) -> &[Call<C>] {
        if let Self::Filtered { calls, .. } = self { calls } else { &[] }
    }

    /// It, through one more filter. `span` is that of the whole.
    #[must_use]
    pub fn through(self, call: Call<C>, span: Range<usize>) -> Self {
        match self {
            Self::Filtered { subject, mut calls, .. } => {
                calls.push(call);
                Self::Filtered { subject, calls, span }
            }
            subject => Self::Filtered { subject: Box::new(subject), calls: vec![call], span },
        }
    }
}

impl Segment {
    /// Whether it is an expression that is all of `source`, but for one newline at the end.
    pub fn stands_alone(&self, source: Text<'_>) -> bool {
        let rest = source.slice(self.span.end..source.len());
        matches!(self.kind, SegmentKind::Expression(..))
            && self.span.start == 0
            && (rest.is_empty() || rest == Text::Latin1(b"\n"))
    }
}

/// The index that these decimal digits spell.
fn index_from(digits: impl Iterator<Item = u32>) -> usize {
    digits.fold(0, |index: usize, digit| index.saturating_mul(10).saturating_add(digit as usize))
}
