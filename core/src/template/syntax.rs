//! A scanned template. Every span counts units of the source.
//!
//! `C` stands for a name or a literal: at first its span, and then whatever a scope looks up or returns.

use std::ops::Range;

use super::filter::Filter;
use crate::text::Text;

/// The parts of the grammar that depend on the running Python.
pub trait Interpreter {
    /// Whether `\w` matches this character beyond ASCII.
    fn is_word(&self, code: u32) -> bool;
    /// The value of this character beyond ASCII, if `\d` matches it.
    fn digit(&self, code: u32) -> Option<u32>;
    /// Whether `int` converts this many digits.
    fn converts_digits(&self, count: usize) -> bool;
}

/// Which templates are well formed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Just pflow's.
    Basic,
    /// Also any key in quotes, negative indexes, one index after another, and filters.
    Extended,
}

impl Language {
    /// The one that the argument `extended` asks for.
    pub fn new(extended: bool) -> Self {
        if extended { Self::Extended } else { Self::Basic }
    }
}

/// A stretch of a template. Together, a template's segments cover it exactly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    /// Where it stands, delimiters included.
    pub span: Range<usize>,
    /// What it is.
    pub kind: SegmentKind,
}

/// The three things that a template is made of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SegmentKind {
    /// Plain text: these spans joined, which leave out the first `$` of each `$${`.
    Text(Vec<Range<usize>>),
    /// `${a ?? b}`: the first operand that exists, through each filter in turn.
    Expression(Vec<Operand<Range<usize>>>, Vec<Filter>),
    /// A `${` that starts no expression, up to the next `}` or the end.
    Issue,
}

/// One alternative of an expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operand<C> {
    /// A JSON scalar.
    Scalar(C),
    /// `[]` or `{}`.
    Empty {
        /// Whether it is `{}`.
        is_object: bool,
    },
    /// A path into the context.
    Path(Path<C>),
}

/// The steps from the context to a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path<C> {
    /// The first is always a field.
    pub steps: Box<[Step<C>]>,
    /// Where it starts, then where each step ends.
    pub bounds: Box<[usize]>,
}

/// One step of a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step<C> {
    /// A key of a mapping.
    Field(C),
    /// An element of a list. An index that no list can reach is `usize::MAX`.
    Index(usize),
    /// An element counted from the end, the last being 1.
    FromEnd(usize),
    /// An element whose index another path gives. That path has no such step of its own.
    Indirect(Box<Path<C>>),
}

/// A step that has just been scanned, and the position where it ends.
pub(super) type ScannedStep = (Step<Range<usize>>, usize);

impl Path<Range<usize>> {
    pub(super) fn new(start: usize, steps: Vec<ScannedStep>) -> Self {
        let bounds = std::iter::once(start).chain(steps.iter().map(|&(_, end)| end)).collect();
        Self { steps: steps.into_iter().map(|(step, _)| step).collect(), bounds }
    }
}

impl<C> Path<C> {
    /// Where it stands.
    pub fn span(&self) -> Range<usize> {
        self.bounds[0]..self.bounds[self.steps.len()]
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
pub(super) fn index_from(digits: impl Iterator<Item = u32>) -> usize {
    digits.fold(0, |index: usize, digit| index.saturating_mul(10).saturating_add(digit as usize))
}
