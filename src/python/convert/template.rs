//! Templates with their names and literals made into Python objects.

use std::ops::Range;

use pyo3::prelude::*;
use pyo3::types::PyString;

use super::builder;
use crate::python::cpython::interpreter::ThisPython;
use crate::python::cpython::{self, FfiResult, TryCast};
use crate::template as syntax;
use crate::template::SegmentKind;
use crate::text::Text;

/// A string that has `${` in it, ready to render.
pub struct Template {
    pub source: Py<PyString>,
    pub parts: Box<[Part]>,
    /// Whether the first part is an expression that stands alone, and so keeps its value's type.
    pub lone: bool,
}

/// A stretch of a template's source.
pub enum Part {
    Text(Range<usize>),
    Issue(Range<usize>),
    Expression(Expression),
}

pub struct Expression {
    /// From `${` to `}`, both included.
    pub span: Range<usize>,
    pub operands: Box<[Operand]>,
}

pub enum Operand {
    Scalar(Py<PyAny>),
    EmptyList,
    EmptyDict,
    Path(Path),
}

pub struct Path {
    pub steps: Box<[Step]>,
    /// Where it starts in the source, then where each step ends.
    pub bounds: Box<[usize]>,
}

pub enum Step {
    Field(Py<PyString>),
    Index(usize),
    Indirect(Box<Path>),
}

/// `value` as a string, if it is one that has `${` in it.
#[inline(always)]
pub fn template_source<'a, 'py>(value: &'a Bound<'py, PyAny>) -> FfiResult<Option<&'a Bound<'py, PyString>>> {
    let Some(string) = value.as_a::<PyString>() else { return Ok(None) };
    Ok(syntax::find_opening(cpython::text(string)?, 0).map(|_| string))
}

impl Template {
    /// Scans and compiles `source`.
    pub fn new(source: &Bound<'_, PyString>) -> PyResult<Self> {
        let (py, text) = (source.py(), cpython::text(source)?);
        let (mut parts, mut lone) = (Vec::new(), false);
        for segment in syntax::scan(text, &ThisPython(py)) {
            lone |= segment.stands_alone(text);
            let syntax::Segment { span, kind } = segment;
            match kind {
                SegmentKind::Text(pieces) => parts.extend(pieces.into_iter().map(Part::Text)),
                SegmentKind::Issue => parts.push(Part::Issue(span)),
                SegmentKind::Expression(operands) => {
                    let operands = operands.iter().map(|operand| Operand::new(py, text, operand));
                    parts.push(Part::Expression(Expression {
                        span,
                        operands: operands.collect::<PyResult<_>>()?,
                    }));
                }
            }
        }
        Ok(Self { source: source.clone().unbind(), parts: parts.into(), lone })
    }

    /// The name that each of its paths starts from.
    pub fn roots(&self) -> impl Iterator<Item = &Py<PyString>> {
        self.operands().filter_map(|operand| match operand {
            Operand::Path(Path { steps, .. }) => match steps.first() {
                Some(Step::Field(root)) => Some(root),
                _ => None,
            },
            _ => None,
        })
    }

    fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.parts.iter().flat_map(|part| match part {
            Part::Expression(expression) => &*expression.operands,
            _ => &[],
        })
    }

    /// About how many bytes it holds, on the high side.
    pub fn size(&self, source: Text<'_>) -> usize {
        // A part, an operand or a step, with the object or allocation that it may own.
        const PIECE: usize = 128;
        fn steps(path: &Path) -> usize {
            path.steps
                .iter()
                .map(|step| if let Step::Indirect(inner) = step { 1 + steps(inner) } else { 1 })
                .sum()
        }
        let own = |operand: &Operand| if let Operand::Path(path) = operand { 1 + steps(path) } else { 1 };
        let pieces: usize = self.operands().map(own).sum();
        2 * source.size() + PIECE * (2 + self.parts.len() + pieces)
    }
}

impl Expression {
    /// The span between `${` and `}`.
    pub fn body(&self) -> Range<usize> {
        self.span.start + 2..self.span.end - 1
    }
}

impl Operand {
    fn new(py: Python<'_>, source: Text<'_>, operand: &syntax::Operand) -> PyResult<Self> {
        Ok(match operand {
            syntax::Operand::Path(path) => Self::Path(Path::new(py, source, path)?),
            syntax::Operand::Literal(span) => match source.byte_at(span.start) {
                b'[' => Self::EmptyList,
                b'{' => Self::EmptyDict,
                _ => Self::Scalar(builder::checked_value_at(py, source.slice(span.clone()), 0)?.unbind()),
            },
        })
    }
}

impl Path {
    /// Compiles a path that was found in `source`.
    pub fn new(py: Python<'_>, source: Text<'_>, path: &syntax::Path) -> PyResult<Self> {
        let steps = path.steps.iter().map(|(step, _)| {
            Ok(match step {
                syntax::Step::Field(name) => {
                    Step::Field(cpython::interned(cpython::string(py, source.slice(name.clone()))?).unbind())
                }
                syntax::Step::Index(index) => Step::Index(*index),
                syntax::Step::Indirect(inner) => Step::Indirect(Box::new(Self::new(py, source, inner)?)),
            })
        });
        let bounds = std::iter::once(path.span.start).chain(path.steps.iter().map(|&(_, end)| end));
        Ok(Self { steps: steps.collect::<PyResult<_>>()?, bounds: bounds.collect() })
    }
}
