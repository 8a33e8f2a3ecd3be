//! The parts of a step's parameters that differ from one resolution to the next.

use super::compile::{Compiler, Purpose, Template};
use super::declared::{Declared, DeclaredSchema};
use super::error::{Cause, Error, Location, Place};
use super::render::Mode;
use super::scope::{Scope, Shape};
use super::syntax::{Language, Path, Term};
use crate::schema::{Coercer, OpenRules};
use crate::text::{OwnedText, Text};
use crate::value::pointer::Step;

/// A place among a step's parameters, and the type that is declared for it.
#[derive(Clone)]
pub struct Position {
    location: Location,
    declared: Declared,
    above: Above,
    /// Whether it is inside a parameter's dict or list.
    is_inline: bool,
}

/// What converts a value later, as a part of its whole parameter.
#[derive(Clone)]
enum Above {
    Nothing,
    /// A schema, with these rules for the place.
    Schema(DeclaredSchema, OpenRules),
    /// Something that may or may not read text as JSON.
    Unknown,
}

impl DeclaredSchema {
    fn coercer(&self) -> Coercer<'_> {
        Coercer { schema: &self.schema, options: &self.options }
    }
}

impl Position {
    /// That of a whole parameter. With `is_converted_later`, its caller may read text in it as JSON.
    pub fn of_parameter(name: Text<'_>, declared: Declared, is_converted_later: bool) -> Self {
        let above = if is_converted_later { Above::Unknown } else { Above::Nothing };
        Self { location: Location::default().key(name), declared, above, is_inline: false }
    }

    /// That of a child of the dict or list which stands here.
    #[must_use]
    pub fn child(self, step: Step<'_>) -> Self {
        let (location, declared) = match step {
            Step::Key(key) => (self.location.key(key), self.declared.child(true)),
            Step::Index(index) => (self.location.index(index), self.declared.child(false)),
        };
        let above = match (self.declared, self.above) {
            (Declared::Schema(schema), _) => Above::Schema(schema, OpenRules::default()),
            (union @ Declared::Union(_), _)
                if matches!(declared, Declared::Any) && union.reads_containers(true) =>
            {
                Above::Unknown
            }
            (_, above) => above,
        };
        let above = match above {
            // An option may move a value to another place.
            Above::Schema(schema, _) if !schema.options.lenient.is_empty() => Above::Unknown,
            Above::Schema(schema, rules) => {
                let rules = schema.coercer().below(&rules, step);
                Above::Schema(schema, rules)
            }
            above => above,
        };
        Self { location, declared, above, is_inline: true }
    }

    /// The parameter, with the way into it.
    pub fn location(&self) -> &Location {
        &self.location
    }

    fn purpose(&self) -> Purpose {
        let declared = &self.declared;
        match &self.above {
            _ if declared.has_command(false) => Purpose::Command,
            _ if declared.reads_containers(false) && !declared.admits_text() => {
                Purpose::Json { is_sure: true, is_deep: declared.reads_containers(true) }
            }
            Above::Schema(schema, rules) if !schema.coercer().keeps_text(rules) => {
                Purpose::Json { is_sure: true, is_deep: true }
            }
            Above::Unknown => Purpose::Json { is_sure: false, is_deep: true },
            _ => Purpose::Text,
        }
    }

    /// Refuses a constant that cannot have the type that is declared here.
    pub fn check<S: Scope>(&self, scope: &S, constant: S::Value) -> Result<(), S::Error> {
        self.conform(scope, constant, None, None).map(drop)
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
    auto_parse: bool,
    /// Whether it is one `${...}` and a line break, and text is declared.
    keeps_line_break: bool,
}

impl<C> Hole<C> {
    /// Compiles `text`, which is that of `source`, or refuses it.
    pub fn new<M: Compiler<Constant = C>>(
        source: C,
        text: Text<'_>,
        position: Position,
        auto_parse: bool,
        compiler: &M,
    ) -> Result<Result<Self, Error>, M::Error> {
        let template = Template::new(source, text, (Language::Extended, position.purpose()), compiler)?;
        let is_open = matches!(position.declared, Declared::Any | Declared::PartOfText);
        if let Err(cause) = template.check(text, compiler.interpreter()) {
            return Ok(Err(position.error(None, *cause)));
        } else if position.declared.has_command(true) {
            let reason = "commands cannot come from a value, so write each one out in a list or a dict";
            return Ok(Err(position.error(None, Cause::Misdeclared(reason))));
        }
        let keeps_line_break = template.lone
            && text.byte_at(text.len() - 1) == b'\n'
            && !is_open
            && position.declared.admits_text();
        Ok(Ok(Self {
            template,
            auto_parse: auto_parse && is_open && position.is_inline,
            position,
            keeps_line_break,
        }))
    }

    /// Refuses a default that cannot have the declared type.
    pub fn check_default<S: Scope<Constant = C>>(&self, scope: &S) -> Result<(), S::Error> {
        let last = match self.template.lone_term() {
            Some(Term::Default(alternatives)) => alternatives.last(),
            term => term,
        };
        match last
            .filter(|term| matches!(term, Term::Scalar(_) | Term::List(_) | Term::EmptyObject))
            .map(|term| term.value_if_any(scope))
            .transpose()?
        {
            Some(Some(default)) => {
                self.position.conform(scope, default, Some(&self.template), None).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// The path whose value, whatever that is, fills it.
    pub fn plain_path(&self) -> Option<&Path<C>> {
        match self.template.lone_term() {
            Some(Term::Path(path)) if !self.auto_parse && matches!(self.position.declared, Declared::Any) => {
                Some(path)
            }
            _ => None,
        }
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
        let mode = if self.auto_parse { Mode::AutoParse } else { Mode::Raw };
        let value =
            self.template.resolve(scope, &mode, Place { parameter: Some(&self.position.location), index })?;
        match self.position.declared {
            Declared::Any => Ok(value),
            _ if self.keeps_line_break => self.with_line_break(scope, value, index),
            _ => self.position.conform(scope, value, Some(&self.template), index),
        }
    }

    #[inline(never)]
    fn with_line_break<S: Scope<Constant = C>>(
        &self,
        scope: &S,
        mut value: S::Value,
        index: Option<usize>,
    ) -> Result<S::Value, S::Error> {
        let conform = |value| self.position.conform(scope, value, Some(&self.template), index);
        if !matches!(scope.shape(&value)?, Shape::Text(_)) {
            value = conform(value)?;
        }
        let Shape::Text(text) = scope.shape(&value)? else { return Ok(value) };
        conform(scope.string(|out| Ok(out.push(text).and(out.push_ascii("\n"))?))?)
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
