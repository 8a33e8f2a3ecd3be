//! Gives a value its declared type. Text is read by the coercer's own conversions.

use super::declared::{Declared, DeclaredSchema};
use super::error::{Found, ValueError};
use super::scope::{Scope, Shape};
use crate::json::Problem;
use crate::json::guard::{opens_container, starts_like_json};
use crate::json::writer::Style;
use crate::schema::{Types, read_as_json};
use crate::text::Text;
use crate::value::pointer::Step;

/// What takes the place of a value, if anything does, or why nothing can.
type Conformed<S> = Result<Result<Option<<S as Scope>::Value>, Misfit>, <S as Scope>::Error>;

/// What `json.dumps` writes, but for the digits of numbers that came as text.
pub const DECLARED_TEXT: Style = Style { keeps_literals: true, ..Style::ASCII };

impl Declared {
    /// Gives `value` this type.
    pub(super) fn conform<S: Scope>(&self, scope: &S, value: &S::Value) -> Conformed<S> {
        let converted = match (self, scope.shape(value)?) {
            (Self::Any | Self::PartOfText, _)
            | (Self::Null, Shape::Null)
            | (Self::Boolean, Shape::Boolean)
            | (Self::Integer | Self::Number, Shape::Integer)
            | (Self::Float | Self::Number, Shape::Float)
            | (Self::Text | Self::Command, Shape::Text(_)) => return Ok(Ok(None)),
            (Self::Union(members), _) => return self.conform_to_any(members, scope, value),
            (Self::Schema(schema), _) => return self.conform_to_schema(schema, scope, value),
            (Self::List(child), Shape::List | Shape::Tuple) => {
                return conform_children(child, false, scope, value);
            }
            (Self::Dict(child), Shape::Dict | Shape::Mapping) => {
                return conform_children(child, true, scope, value);
            }
            (Self::List(child) | Self::Dict(child), Shape::Text(text)) => {
                let is_dict = matches!(self, Self::Dict(_));
                match read_container(scope, value, text, is_dict, matches!(**child, Self::Any))? {
                    Some(read) => {
                        let conformed = conform_children(child, is_dict, scope, &read)?;
                        return Ok(conformed.map(|changed| changed.or(Some(read))));
                    }
                    None => None,
                }
            }
            (Self::Text, Shape::Null | Shape::Bytes | Shape::Other) => None,
            (Self::Text, _) => {
                let text = scope.to_json(value, DECLARED_TEXT)?;
                return Ok(text.map(Some).map_err(|unwritable| here(ValueError::Unwritable(unwritable))));
            }
            (Self::Null, Shape::Text(text)) => read(scope, text, Types::NULL)?,
            (Self::Boolean, Shape::Text(text)) => read(scope, text, Types::BOOLEAN)?,
            (Self::Integer | Self::Float | Self::Number, Shape::Text(text)) => {
                read(scope, text, self.numbers())?
            }
            (Self::Integer | Self::Float, Shape::Integer | Shape::Float) => {
                match scope.to_json(value, DECLARED_TEXT)? {
                    Ok(digits) => self.read_number(scope, &digits)?,
                    Err(_) => None,
                }
            }
            _ => None,
        };
        match converted {
            Some(converted) => Ok(Ok(Some(converted))),
            None => self.misfit(scope, value).map(Err),
        }
    }

    /// Reads the `digits` of a number. Unlike text, `48.000` as a number has one reading, which another zero shows.
    fn read_number<S: Scope>(&self, scope: &S, digits: &S::Value) -> Result<Option<S::Value>, S::Error> {
        let Shape::Text(digits) = scope.shape(digits)? else { return Ok(None) };
        let digits = digits.to_utf8();
        let zero = if digits.ends_with(".000") { "0" } else { "" };
        read(scope, format!("{digits}{zero}").as_str().into(), self.numbers())
    }

    fn numbers(&self) -> Types {
        match self {
            Self::Integer => Types::INTEGER,
            Self::Float => Types::FLOAT,
            _ => Types::NUMBER,
        }
    }

    /// A value that has one of the types stays as it is.
    fn conform_to_any<S: Scope>(&self, members: &[Self], scope: &S, value: &S::Value) -> Conformed<S> {
        if matches!(scope.shape(value)?, Shape::Text(_)) && self.admits_text() {
            return Ok(Ok(None));
        }
        let (mut converted, mut inner_misfit) = (None, None);
        for member in members {
            // A list with a wrong element is not made into text instead.
            if matches!(member, Self::Text) && (converted.is_some() || inner_misfit.is_some()) {
                break;
            }
            match member.conform(scope, value)? {
                Ok(None) => return Ok(Ok(None)),
                Ok(changed) => converted = converted.or(changed),
                Err(misfit) if misfit.0.is_empty() => {}
                Err(misfit) => inner_misfit = inner_misfit.or(Some(misfit)),
            }
        }
        match (converted, inner_misfit) {
            (None, Some(misfit)) => Ok(Err(misfit)),
            (None, None) => self.misfit(scope, value).map(Err),
            (converted, _) => Ok(Ok(converted)),
        }
    }

    fn conform_to_schema<S: Scope>(
        &self,
        schema: &DeclaredSchema,
        scope: &S,
        value: &S::Value,
    ) -> Conformed<S> {
        let coerced = match (scope.coerce(value, schema)?, scope.shape(value)?) {
            (Ok(coerced), _) => coerced,
            (Err(_), Shape::Text(text))
                if starts_like_json(text) && Problem::of(text, scope.limits(text)?).is_some() =>
            {
                return self.misfit(scope, value).map(Err);
            }
            (Err(refusal), _) => return Ok(Err(here(ValueError::Schema(refusal.without_values())))),
        };
        // A coercer takes these for a call without arguments. From a step, they are an output that is missing.
        let is_nothing = matches!(scope.shape(value)?, Shape::Text(text) if text.content().is_empty() || text.content() == "null".into());
        if is_nothing && matches!(scope.shape(&coerced)?, Shape::Dict) {
            return self.misfit(scope, value).map(Err);
        }
        Ok(Ok(Some(coerced)))
    }

    /// That `value` is not of this type.
    #[cold]
    pub(super) fn misfit<S: Scope>(&self, scope: &S, value: &S::Value) -> Result<Misfit, S::Error> {
        let wants_container =
            self.members().iter().any(|member| matches!(member, Self::List(_) | Self::Dict(_)));
        let found = match scope.shape(value)? {
            Shape::Text(text) if !wants_container && !opens_container(text) && !text.content().is_empty() => {
                Found::Text
            }
            // A record is described by its fields, as if it were the dict that is wanted.
            Shape::Other => match scope.describe(value, None)? {
                Found::Dict { .. } => Found::Other { type_name: "dataclass or model".into() },
                other => other,
            },
            _ => unfolded(scope, value, None)?,
        };
        Ok(here(ValueError::WrongType { expected: self.to_string(), found }))
    }
}

/// The JSON Pointer of the part of a value that is at fault, and what is wrong there.
type Misfit = (String, ValueError);

fn here(kind: ValueError) -> Misfit {
    (String::new(), kind)
}

/// Gives each child of `container` the type `declared`, in a dict or a list.
fn conform_children<S: Scope>(
    declared: &Declared,
    is_dict: bool,
    scope: &S,
    container: &S::Value,
) -> Conformed<S> {
    let mut is_changed = matches!(scope.shape(container)?, Shape::Tuple | Shape::Mapping);
    if !is_changed && matches!(declared, Declared::Any) {
        return Ok(Ok(None));
    }
    let mut children = scope.children(container)?;
    for (index, (key, child)) in children.iter_mut().enumerate() {
        match declared.conform(scope, child)? {
            Ok(None) => {}
            Ok(Some(converted)) => (*child, is_changed) = (converted, true),
            Err(misfit) => {
                let step = match key.as_ref().map(|key| scope.shape(key)).transpose()? {
                    Some(Shape::Text(name)) => Step::Key(name),
                    _ => Step::Index(index),
                };
                return Ok(Err((step.segment() + &misfit.0, misfit.1)));
            }
        }
    }
    is_changed.then(|| scope.container(is_dict, children)).transpose().map(Ok)
}

/// The dict or the list that `value`, whose characters are `text`, holds. With `is_opaque`, nothing will look into it.
pub(super) fn read_container<S: Scope>(
    scope: &S,
    value: &S::Value,
    text: Text<'_>,
    is_dict: bool,
    is_opaque: bool,
) -> Result<Option<S::Value>, S::Error> {
    let (opening, wanted) = if is_dict { (b'{', Types::OBJECT) } else { (b'[', Types::ARRAY) };
    // Plain JSON goes through the cache. The coercer also reads it encoded twice, or with raw line breaks.
    let plain = match text.content().byte_at(0) == opening {
        true if is_opaque => scope.parse_container(value)?,
        true => scope.parse(value)?,
        false => None,
    };
    plain.map_or_else(|| read(scope, text, wanted), |plain| Ok(Some(plain)))
}

/// What the coercer reads `text` as, if that has one of the `wanted` types.
pub(super) fn read<S: Scope>(scope: &S, text: Text<'_>, wanted: Types) -> Result<Option<S::Value>, S::Error> {
    let Some(json) = read_as_json(text, wanted, scope.limits(text)?)? else { return Ok(None) };
    scope.parse(&scope.string(|out| Ok(out.push(json.text())?))?)
}

/// `value` for a message, taking text as the container that it holds or fails to hold.
#[cold]
pub(super) fn unfolded<S: Scope>(
    scope: &S,
    value: &S::Value,
    wanted: Option<Text<'_>>,
) -> Result<Found, S::Error> {
    let Shape::Text(text) = scope.shape(value)? else { return scope.describe(value, wanted) };
    if let Some(problem) = scope.shared_problem(value)? {
        return Ok(Found::Unparsed(problem.without_excerpt()));
    }
    match scope.silenced().parse(value)? {
        Some(parsed) if matches!(scope.shape(&parsed)?, Shape::Dict | Shape::List) => {
            scope.describe(&parsed, wanted)
        }
        Some(_) => Ok(Found::Text),
        None => Ok(Problem::of(text, scope.limits(text)?)
            .map_or(Found::Text, |problem| Found::Unparsed(problem.without_excerpt()))),
    }
}
