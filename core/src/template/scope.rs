//! What a template is evaluated in.

use super::declared::DeclaredSchema;
use super::error::{Error, Found, ValueError};
use super::number::Number;
use super::syntax::{Comparison, Step};
use crate::json::tape::{Tape, TokenId};
use crate::json::writer::Style;
use crate::json::{Limits, Problem, WriteError};
use crate::schema::CoercionError;
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::{OwnedText, Text};

/// How values are read and written into text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    /// As pflow does: null is written as nothing, and `??` moves on from whatever cannot be read.
    Reference,
    /// For a workflow's steps: values are written as JSON has them, and nothing hides a mistake.
    Steps,
}

/// What a value is, as far as conversions care.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Shape<'a> {
    Null,
    Boolean,
    Integer,
    Float,
    Text(Text<'a>),
    List,
    Dict,
    Tuple,
    /// One that is no dict.
    Mapping,
    Bytes,
    Other,
}

/// Where a path found nothing.
#[derive(Clone, Copy)]
pub struct Stop {
    /// The position of the step that failed.
    pub at: usize,
    /// Whether the value may well be there, in something that could not be read: broken JSON, or bytes.
    pub is_unreadable: bool,
}

impl Stop {
    /// There is nothing at this step.
    pub fn absent(at: usize) -> Self {
        Self { at, is_unreadable: false }
    }
}

/// An element of a list, or with its key a member of a dict.
pub type Child<V> = (Option<V>, V);

/// The values that paths start from, and the ways to read and make such values.
pub trait Scope: Sized {
    /// A name, a literal, or a template's source.
    type Constant;
    /// What a path finds.
    type Value: Clone;
    /// What ends an evaluation.
    type Error: From<OutOfMemory> + From<Error>;

    /// See [`Rules`].
    fn rules(&self) -> Rules;
    /// The characters of a name or a source.
    fn text<'a>(&'a self, constant: &'a Self::Constant) -> Result<Text<'a>, Self::Error>;
    /// The value of a literal.
    fn scalar(&self, constant: &Self::Constant) -> Result<Self::Value, Self::Error>;
    /// A new list or dict.
    fn container(&self, is_dict: bool, children: Vec<Child<Self::Value>>)
    -> Result<Self::Value, Self::Error>;
    /// A new list, whose numbers keep their digits.
    fn list(&self, elements: Vec<Self::Value>) -> Result<Self::Value, Self::Error>;
    /// True or false.
    fn boolean(&self, flag: bool) -> Result<Self::Value, Self::Error>;
    /// An integer.
    fn integer(&self, count: usize) -> Result<Self::Value, Self::Error>;
    /// The string that `write` puts together.
    fn string(
        &self,
        write: impl FnOnce(&mut TextBuffer) -> Result<(), Self::Error>,
    ) -> Result<Self::Value, Self::Error>;

    /// The value at the end of a path.
    fn walk(&self, steps: &[Step<Self::Constant>]) -> Result<Result<Self::Value, Stop>, Self::Error>;
    /// The same for `steps[at..]`, from `start`.
    fn walk_from(
        &self,
        start: Self::Value,
        steps: &[Step<Self::Constant>],
        at: usize,
    ) -> Result<Result<Self::Value, Stop>, Self::Error>;
    /// The index that `value` is, if a list could have it.
    fn as_index(&self, value: &Self::Value) -> Result<Option<usize>, Self::Error>;
    /// See [`Shape`].
    fn shape<'a>(&self, value: &'a Self::Value) -> Result<Shape<'a>, Self::Error>;
    /// The children of a list, tuple, dict or mapping.
    fn children(&self, container: &Self::Value) -> Result<Vec<Child<Self::Value>>, Self::Error>;
    /// How many children it has, if it is no text and has a length.
    fn length(&self, value: &Self::Value) -> Result<Option<usize>, Self::Error>;
    /// Whether a dict or a mapping has this key.
    fn has_key(&self, dict: &Self::Value, key: &Self::Value) -> Result<bool, Self::Error>;
    /// The number that it is. A boolean is 0 or 1.
    fn number(&self, value: &Self::Value) -> Result<Option<Number>, Self::Error>;
    /// Whether the two are one and the same object.
    fn is_same(&self, left: &Self::Value, right: &Self::Value) -> bool;
    /// What the engine's own filter gives.
    fn call(
        &self,
        name: Text<'_>,
        arguments: Vec<Self::Value>,
    ) -> Result<Result<Self::Value, ValueError>, Self::Error>;

    /// The value that a condition is testing, and its fields.
    fn subject(&self) -> Option<(Self::Value, Self::Value)> {
        None
    }

    /// How an object that is no JSON value compares with another, or without one whether it is true. `None` if it does not say.
    fn ask(
        &self,
        _: &Self::Value,
        _: Option<(Comparison, &Self::Value)>,
    ) -> Result<Option<bool>, Self::Error> {
        Ok(None)
    }

    /// The value that `value` holds, if it is JSON text. Its numbers keep their digits.
    fn parse(&self, value: &Self::Value) -> Result<Option<Self::Value>, Self::Error>;
    /// The same for a dict or list alone, which nothing will look into. That can be quicker.
    fn parse_container(&self, value: &Self::Value) -> Result<Option<Self::Value>, Self::Error>;
    /// What the schema's coercer makes of `value`.
    fn coerce(
        &self,
        value: &Self::Value,
        schema: &DeclaredSchema,
    ) -> Result<Result<Self::Value, Box<CoercionError>>, Self::Error>;

    /// Appends `value` as it reads in text.
    fn write_text(
        &self,
        out: &mut TextBuffer,
        value: &Self::Value,
    ) -> Result<Result<(), WriteError>, Self::Error>;
    /// Appends `value` as JSON.
    fn write_json(
        &self,
        out: &mut TextBuffer,
        value: &Self::Value,
        style: Style,
    ) -> Result<Result<(), WriteError>, Self::Error>;

    /// `value` for a message, taking text as text. It has those of its keys that may be slips for `wanted`.
    fn describe(&self, value: &Self::Value, wanted: Option<Text<'_>>) -> Result<Found, Self::Error>;
    /// Why `value` is not JSON, if it is a long text that the whole batch reads and has found no container in.
    /// Each item may fail on it, so that is worked out once.
    fn shared_problem(&self, value: &Self::Value) -> Result<Option<Problem>, Self::Error>;
    /// The names that hide the context's.
    fn local_names(&self) -> Result<Vec<OwnedText>, Self::Error>;
    /// The limits on reading `text` as JSON.
    fn limits(&self, text: Text<'_>) -> Result<Limits, Self::Error>;
    /// The same scope, without warnings, for walking a path again to explain it.
    #[must_use]
    fn silenced(&self) -> Self;

    /// The JSON text of `value`, as a string.
    fn to_json(
        &self,
        value: &Self::Value,
        style: Style,
    ) -> Result<Result<Self::Value, WriteError>, Self::Error> {
        let mut outcome = Ok(());
        let text = self.string(|out| self.write_json(out, value, style).map(|written| outcome = written))?;
        Ok(outcome.map(|()| text))
    }

    /// The style in which a value is written into text.
    fn text_style(&self) -> Style {
        Style { keeps_literals: self.rules() == Rules::Steps, ..Style::UNICODE }
    }

    /// The index that a step gives, if a list could have it. `len` is asked only for one from the end.
    fn index(
        &self,
        step: &Step<Self::Constant>,
        len: impl FnOnce() -> usize,
    ) -> Result<Option<usize>, Self::Error> {
        match step {
            Step::Field(_) | Step::Each => Ok(None),
            Step::Index(index) => Ok(Some(*index)),
            Step::FromEnd(count) => Ok(len().checked_sub(*count)),
            Step::Computed { by, .. } => {
                by.value_if_any(self)?.map_or(Ok(None), |value| self.as_index(&value))
            }
        }
    }

    /// What `find` gives for the key that a computed step gives, if that is text.
    fn with_key<T>(
        &self,
        step: &Step<Self::Constant>,
        find: impl FnOnce(&Self::Value, Text<'_>) -> Result<Option<T>, Self::Error>,
    ) -> Result<Option<T>, Self::Error> {
        let Step::Computed { by, .. } = step else { return Ok(None) };
        let Some(key) = by.value_if_any(self)? else { return Ok(None) };
        if let Shape::Text(text) = self.shape(&key)? { find(&key, text) } else { Ok(None) }
    }

    /// Takes steps from `token` until the path ends or comes to a string, moving `at` past them.
    fn walk_tape(
        &self,
        reader: &impl TapeReader,
        mut token: TokenId,
        steps: &[Step<Self::Constant>],
        at: &mut usize,
    ) -> Result<Option<TokenId>, Self::Error> {
        let (text, tape) = reader.parts();
        while let Some(step) = steps.get(*at) {
            let child = match (text.byte_at(tape.start(token)), step) {
                (b'"', _) => break,
                (b'{', Step::Field(name)) => reader.member(token, self.text(name)?),
                (b'{', Step::Computed { may_be_key: true, .. }) => {
                    self.with_key(step, |_, key| Ok(reader.member(token, key)))?
                }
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
    fn member(&self, object: TokenId, name: Text<'_>) -> Option<TokenId> {
        let (text, tape) = self.parts();
        tape.member(text, object, name)
    }

    /// The length of an array.
    fn element_count(&self, array: TokenId) -> usize {
        self.parts().1.elements(array).count()
    }

    /// The element at `index` in an array.
    fn element(&self, array: TokenId, index: usize) -> Option<TokenId> {
        self.parts().1.elements(array).nth(index)
    }
}

impl TapeReader for (Text<'_>, &Tape) {
    fn parts(&self) -> (Text<'_>, &Tape) {
        *self
    }
}
