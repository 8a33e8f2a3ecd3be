//! Templates with their names and literals in the form that a scope wants.

use std::ops::Range;

use super::error::Cause;
use super::filter::Filter;
use super::scanner::{part_at_fault, scan};
use super::syntax::{Interpreter, Language, Operand, Path, Segment, SegmentKind, Step};
use crate::json::unescape::decoded;
use crate::text::{OwnedText, Text};
use crate::with_units;

/// Makes the constants of one kind of scope.
pub trait Compiler: Interpreter {
    /// A name, a literal, or a template's source.
    type Constant;
    /// Why one could not be made.
    type Error;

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

/// A stretch of a template's source.
pub(super) enum Part<C> {
    Text(Range<usize>),
    Issue(Range<usize>),
    Expression(Expression<C>),
}

/// One `${...}`.
pub struct Expression<C> {
    /// From `${` to `}`, both included.
    pub span: Range<usize>,
    pub(super) operands: Box<[Operand<C>]>,
    pub(super) filters: Box<[Filter]>,
}

impl<C> Template<C> {
    /// Scans and compiles `text`, which is that of `source`.
    pub fn new<M: Compiler<Constant = C>>(
        source: C,
        text: Text<'_>,
        language: Language,
        compiler: &M,
    ) -> Result<Self, M::Error> {
        let (mut parts, mut lone) = (Vec::new(), false);
        for segment in scan(text, language, compiler) {
            lone |= segment.stands_alone(text);
            let Segment { span, kind } = segment;
            match kind {
                SegmentKind::Text(pieces) => parts.extend(pieces.into_iter().map(Part::Text)),
                SegmentKind::Issue => parts.push(Part::Issue(span)),
                SegmentKind::Expression(operands, filters) => {
                    let operands = operands.iter().map(|operand| operand.compile(text, compiler));
                    parts.push(Part::Expression(Expression {
                        span,
                        operands: operands.collect::<Result<_, _>>()?,
                        filters: filters.into(),
                    }));
                }
            }
        }
        Ok(Self { source, parts: parts.into(), lone, language })
    }

    /// Refuses it if a part is malformed. `text` is that of its source.
    pub fn check(&self, text: Text<'_>, interpreter: &dyn Interpreter) -> Result<(), Cause> {
        let Some(Part::Issue(span)) = self.parts.iter().find(|part| matches!(part, Part::Issue(_))) else {
            return Ok(());
        };
        let written = text.slice(span.clone());
        let part = part_at_fault(written, interpreter);
        let before = written.slice(0..part.start).content();
        Err(Cause::Malformed {
            is_filter: before.byte_at(before.len() - 1) == b'|'
                && written.byte_at(part.start).is_ascii_alphabetic(),
            written: OwnedText::new(written),
            part: OwnedText::new(written.slice(part)),
        })
    }

    /// The path that is all of it, if there is one.
    pub fn lone_path(&self) -> Option<&Path<C>> {
        match self.parts.first() {
            Some(Part::Expression(Expression { operands, filters, .. }))
                if self.lone && filters.is_empty() =>
            {
                if let [Operand::Path(path)] = &**operands {
                    Some(path)
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    /// Each of its paths, those that give an index too.
    pub fn paths(&self) -> impl Iterator<Item = &Path<C>> {
        let operands = self.parts.iter().flat_map(|part| match part {
            Part::Expression(expression) => &*expression.operands,
            _ => &[],
        });
        let outer =
            operands.filter_map(|operand| if let Operand::Path(path) = operand { Some(path) } else { None });
        outer.flat_map(|path| {
            let inner = path
                .steps
                .iter()
                .filter_map(|step| if let Step::Indirect(it) = step { Some(&**it) } else { None });
            std::iter::once(path).chain(inner)
        })
    }

    /// About how many bytes it holds, on the high side.
    pub fn size(&self, source: Text<'_>) -> usize {
        /// A part, an operand or a step, with the object or allocation that it may own.
        const PIECE: usize = 128;
        let operands = |part: &Part<C>| {
            if let Part::Expression(expression) = part { expression.operands.len() } else { 0 }
        };
        let steps: usize = self.paths().map(|path| path.steps.len()).sum();
        2 * source.size()
            + PIECE * (2 + steps + self.parts.iter().map(|part| 1 + operands(part)).sum::<usize>())
    }
}

impl<C> Expression<C> {
    /// The span between `${` and `}`.
    pub fn body(&self) -> Range<usize> {
        self.span.start + 2..self.span.end - 1
    }
}

impl Operand<Range<usize>> {
    fn compile<M: Compiler>(&self, source: Text<'_>, compiler: &M) -> Result<Operand<M::Constant>, M::Error> {
        Ok(match self {
            Self::Scalar(span) => Operand::Scalar(compiler.scalar(source.slice(span.clone()))?),
            &Self::Empty { is_object } => Operand::Empty { is_object },
            Self::Path(path) => Operand::Path(path.compile(source, compiler)?),
        })
    }
}

impl Path<Range<usize>> {
    /// Compiles a path that was found in `source`.
    pub fn compile<M: Compiler>(
        &self,
        source: Text<'_>,
        compiler: &M,
    ) -> Result<Path<M::Constant>, M::Error> {
        let steps = self.steps.iter().map(|step| {
            Ok(match step {
                Step::Field(key)
                    if key.start > 0 && source.slice(key.start - 1..key.end).starts_with(b"[\"") =>
                {
                    let body = source.slice(key.start + 1..key.end - 1);
                    Step::Field(compiler.name(Text::Ucs4(&with_units!(body, |units| {
                        decoded(units).collect::<Vec<_>>()
                    })))?)
                }
                Step::FromEnd(count) => Step::FromEnd(*count),
                Step::Field(name) => Step::Field(compiler.name(source.slice(name.clone()))?),
                Step::Index(index) => Step::Index(*index),
                Step::Indirect(inner) => Step::Indirect(Box::new(inner.compile(source, compiler)?)),
            })
        });
        Ok(Path { steps: steps.collect::<Result<_, _>>()?, bounds: self.bounds.clone() })
    }
}

impl<C> crate::cache::Cacheable for Template<C> {
    fn is_abandoned(&self) -> bool {
        // An equal string may come at any time.
        false
    }
}
