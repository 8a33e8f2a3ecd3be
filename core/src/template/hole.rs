//! The parts of a step's parameters that differ from one resolution to the next.

use super::compile::Template;
use super::declared::Declared;
use super::error::{Cause, Error, Location, Place};
use super::render::Mode;
use super::scope::{Scope, Shape};
use super::syntax::{Interpreter, Path};
use crate::json::guard::opens_container;
use crate::text::{OwnedText, Text};

/// A place among a step's parameters, and the type that is declared for it.
#[derive(Clone)]
pub struct Position {
    location: Location,
    declared: Declared,
    /// Whether it is inside a parameter's dict or list.
    is_inline: bool,
}

impl Position {
    /// That of a whole parameter.
    pub fn of_parameter(name: Text<'_>, declared: Declared) -> Self {
        Self { location: Location::default().key(name), declared, is_inline: false }
    }

    /// That of a member of the dict which stands here.
    #[must_use]
    pub fn key(self, key: Text<'_>) -> Self {
        Self { location: self.location.key(key), declared: self.declared.child(true), is_inline: true }
    }

    /// That of an element of the list which stands here.
    #[must_use]
    pub fn index(self, index: usize) -> Self {
        Self { location: self.location.index(index), declared: self.declared.child(false), is_inline: true }
    }

    /// The error for `reason` here, in the batch item at `index`.
    pub fn error(&self, index: Option<usize>, reason: Cause) -> Error {
        Place { parameter: Some(&self.location), index }.error(reason)
    }

    /// `value` with the type that is declared here. It came from `template`, if from any.
    #[inline(never)]
    fn conform<S: Scope>(
        &self,
        scope: &S,
        value: S::Value,
        template: Option<&Template<S::Constant>>,
        index: Option<usize>,
    ) -> Result<S::Value, S::Error> {
        // Whether a parameter may be left without a value is the engine's business.
        if !self.is_inline && matches!(scope.shape(&value)?, Shape::Null) {
            return Ok(value);
        }
        let (pointer, fault) = match self.declared.conform(scope, &value)? {
            Ok(converted) => return Ok(converted.unwrap_or(value)),
            Err(misfit) => misfit,
        };
        let is_lone = template.is_some_and(|template| template.lone);
        let template =
            template.map(|template| scope.text(&template.source).map(OwnedText::new)).transpose()?;
        Err(self.error(index, Cause::WrongType { template, is_lone, pointer, fault }).into())
    }
}

/// A template among a step's parameters.
pub struct Hole<C> {
    /// The template.
    pub template: Template<C>,
    /// Where it stands.
    pub position: Position,
    reading: Reading,
}

/// What its result is read as.
#[derive(Clone, Copy)]
enum Reading {
    AsItIs,
    AutoParse,
    Json,
}

impl<C> Hole<C> {
    /// Refuses a `template` that is malformed. `text` is that of its source.
    pub fn new(
        template: Template<C>,
        text: Text<'_>,
        position: Position,
        auto_parse: bool,
        interpreter: &dyn Interpreter,
    ) -> Result<Self, Error> {
        template.check(text, interpreter).map_err(|reason| position.error(None, reason))?;
        let reading = match position.declared {
            Declared::Any | Declared::PartOfText if auto_parse && position.is_inline => Reading::AutoParse,
            _ if opens_container(text) && !position.declared.admits_text() => Reading::Json,
            _ => Reading::AsItIs,
        };
        Ok(Self { template, position, reading })
    }

    /// The same hole, with another copy of its template.
    #[must_use]
    pub fn with_template(&self, template: Template<C>) -> Self {
        Self { template, position: self.position.clone(), reading: self.reading }
    }

    /// The path whose value, whatever that is, fills it.
    pub fn plain_path(&self) -> Option<&Path<C>> {
        let is_plain = matches!((self.reading, &self.position.declared), (Reading::AsItIs, Declared::Any));
        if is_plain { self.template.lone_path() } else { None }
    }

    /// Whether its value goes into a dict or list that then becomes JSON text.
    pub fn is_part_of_text(&self) -> bool {
        matches!(self.position.declared, Declared::PartOfText)
    }

    /// Its value, with its declared type. `index` is the batch item's, for errors.
    #[inline(always)]
    pub fn value<S: Scope<Constant = C>>(
        &self,
        scope: &S,
        index: Option<usize>,
    ) -> Result<S::Value, S::Error> {
        let mode = match self.reading {
            Reading::AsItIs => Mode::Raw,
            Reading::AutoParse => Mode::AutoParse,
            Reading::Json => Mode::Json,
        };
        let value =
            self.template.resolve(scope, &mode, Place { parameter: Some(&self.position.location), index })?;
        match self.position.declared {
            Declared::Any => Ok(value),
            _ => self.position.conform(scope, value, Some(&self.template), index),
        }
    }
}

/// A parameter with a declared type that is more than one template, and so is checked as a whole.
pub struct TypedParameter(Position);

impl TypedParameter {
    /// `None` if nothing is declared at `position`.
    pub fn at(position: &Position) -> Option<Self> {
        (!matches!(position.declared, Declared::Any)).then(|| Self(position.clone()))
    }

    /// Where it stands.
    pub fn position(&self) -> &Position {
        &self.0
    }

    /// `value` with the declared type. `index` is the batch item's, for errors.
    pub fn conform<S: Scope>(
        &self,
        scope: &S,
        value: S::Value,
        index: Option<usize>,
    ) -> Result<S::Value, S::Error> {
        self.0.conform(scope, value, None, index)
    }
}
