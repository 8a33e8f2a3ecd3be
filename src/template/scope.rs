//! What a template is evaluated in.

use super::compile::Expression;
use super::error::{Error, Found};
use super::syntax::{Operand, Step};
use crate::json::tape::{ROOT, Tape, TokenId};
use crate::json::writer::Style;
use crate::json::{Limits, Unwritable};
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::{OwnedText, Text};

/// What a value is, as far as conversions care.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Shape<'a> {
    Dict,
    List,
    Text(Text<'a>),
    Other,
}

/// The values that paths start from, and the ways to read and make such values.
pub trait Scope: Sized {
    /// A name, a literal, or a template's source.
    type Constant;
    /// What a path finds.
    type Value;
    /// What ends an evaluation.
    type Error: From<OutOfMemory> + From<Error>;

    /// The characters of a name or a source.
    fn text<'a>(&'a self, constant: &'a Self::Constant) -> Result<Text<'a>, Self::Error>;
    /// The value of a literal.
    fn scalar(&self, constant: &Self::Constant) -> Result<Self::Value, Self::Error>;
    /// A new, empty list or dict.
    fn empty(&self, is_object: bool) -> Result<Self::Value, Self::Error>;
    /// The string that `write` puts together.
    fn string(
        &self,
        write: impl FnOnce(&mut TextBuffer) -> Result<(), Self::Error>,
    ) -> Result<Self::Value, Self::Error>;

    /// The value at the end of a path, or the position of the step that failed.
    fn walk(&self, steps: &[Step<Self::Constant>]) -> Result<Result<Self::Value, usize>, Self::Error>;
    /// The index that `value` is, if a list could have it.
    fn as_index(&self, value: &Self::Value) -> Result<Option<usize>, Self::Error>;
    /// See [`Shape`].
    fn shape<'a>(&self, value: &'a Self::Value) -> Result<Shape<'a>, Self::Error>;
    /// The dict or list that `value` holds, if it is text that does.
    fn parse_container(&self, value: &Self::Value) -> Result<Option<Self::Value>, Self::Error>;

    /// Appends `value` as it reads in text: null as nothing, any zero as `0`, and a container as JSON.
    fn write_text(&self, out: &mut TextBuffer, value: &Self::Value) -> Result<(), Self::Error>;
    /// Appends `value` as JSON.
    fn write_json(
        &self,
        out: &mut TextBuffer,
        value: &Self::Value,
        style: Style,
    ) -> Result<Result<(), Unwritable>, Self::Error>;

    /// `value` for a message, taking text as text.
    fn describe(&self, value: &Self::Value) -> Result<Found, Self::Error>;
    /// The names that hide the context's.
    fn local_names(&self) -> Result<Vec<OwnedText>, Self::Error>;
    /// The limits on reading `text` as JSON.
    fn limits(&self, text: Text<'_>) -> Result<Limits, Self::Error>;
    /// The same scope, without warnings, for walking a path again to explain it.
    #[must_use]
    fn silenced(&self) -> Self;

    /// The value of the first operand that has one.
    #[inline(always)]
    fn evaluate(&self, expression: &Expression<Self::Constant>) -> Result<Option<Self::Value>, Self::Error> {
        for operand in &expression.operands {
            return Ok(Some(match operand {
                Operand::Path(path) => match self.walk(&path.steps)? {
                    Ok(value) => value,
                    Err(_) => continue,
                },
                Operand::Scalar(constant) => self.scalar(constant)?,
                &Operand::Empty { is_object } => self.empty(is_object)?,
            }));
        }
        Ok(None)
    }

    /// The index that a step gives, if a list could have it. `len` is asked only for one from the end.
    fn index(
        &self,
        step: &Step<Self::Constant>,
        len: impl FnOnce() -> usize,
    ) -> Result<Option<usize>, Self::Error> {
        match step {
            Step::Field(_) => Ok(None),
            Step::Index(index) => Ok(Some(*index)),
            Step::FromEnd(count) => Ok(len().checked_sub(*count)),
            Step::Indirect(path) => self.walk(&path.steps)?.map_or(Ok(None), |value| self.as_index(&value)),
        }
    }

    /// Takes steps inside JSON text until the path ends or comes to a string, moving `at` past them.
    #[inline]
    fn walk_tape(
        &self,
        reader: &impl TapeReader,
        steps: &[Step<Self::Constant>],
        at: &mut usize,
    ) -> Result<Option<TokenId>, Self::Error> {
        let (text, tape) = reader.parts();
        let mut token = ROOT;
        while let Some(step) = steps.get(*at) {
            let child = match (text.byte_at(tape.start(token)), step) {
                (b'"', _) => break,
                (b'{', Step::Field(name)) => reader.member(token, self.text(name)?),
                (first, _) => self
                    .index(step, || if first == b'[' { reader.element_count(token) } else { 0 })?
                    .filter(|_| first == b'[')
                    .and_then(|at| reader.element(token, at)),
            };
            let Some(child) = child else { return Ok(None) };
            (token, *at) = (child, *at + 1);
        }
        Ok(Some(token))
    }
}

/// A checked text and its tape.
pub trait TapeReader {
    /// The two.
    fn parts(&self) -> (Text<'_>, &Tape);

    /// The value under `name` in an object.
    #[inline]
    fn member(&self, object: TokenId, name: Text<'_>) -> Option<TokenId> {
        let (text, tape) = self.parts();
        tape.member(text, object, name)
    }

    /// The length of an array.
    fn element_count(&self, array: TokenId) -> usize {
        self.parts().1.elements(array).count()
    }

    /// The element at `index` in an array.
    #[inline]
    fn element(&self, array: TokenId, index: usize) -> Option<TokenId> {
        self.parts().1.elements(array).nth(index)
    }
}

impl TapeReader for (Text<'_>, &Tape) {
    #[inline]
    fn parts(&self) -> (Text<'_>, &Tape) {
        *self
    }
}
