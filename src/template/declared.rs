//! Conversion to the type that a consumer declares.

use super::error::{Location, Place, Reason};
use super::explain::unfolded;
use super::scope::{Scope, Shape};
use crate::json::Unwritable;
use crate::json::guard::opens_container;
use crate::json::writer::Style;
use crate::text::{OwnedText, Text};

/// The declared types that call for a conversion.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Declared {
    Dict,
    List,
    Text,
}

impl Declared {
    /// Reads a type's name in any letter case, as its outer type if it is generic.
    pub fn from_name(name: &str) -> Option<Self> {
        let mut depth = 0_usize;
        let outer: String = name
            .chars()
            .filter(|&character| {
                depth += usize::from(character == '[');
                let outside = depth == 0;
                depth = depth.saturating_sub(usize::from(character == ']'));
                outside
            })
            .collect();
        // `str[]` is no `str`, and a union matches no name here.
        match outer.trim().to_ascii_lowercase().as_str() {
            "dict" | "object" if !name.contains("[]") => Some(Self::Dict),
            "list" | "array" => Some(Self::List),
            "str" | "string" if !name.contains('[') => Some(Self::Text),
            _ => None,
        }
    }

    /// The known name that an unknown one is a slip of the fingers for.
    pub fn meant_by(name: &str) -> Option<&'static str> {
        let outer = name.split('[').next().filter(|it| it.len() < 12)?.trim().to_ascii_lowercase();
        let slips = |known: &str| rapidfuzz::distance::osa::distance(outer.chars(), known.chars());
        let names = ["dict", "object", "list", "array", "str", "string"];
        let nearest = names.into_iter().min_by_key(|known| slips(known))?;
        (1..=1 + nearest.len() / 6).contains(&slips(nearest)).then_some(nearest)
    }

    /// Whether a value of this shape has the type.
    pub fn admits(self, shape: Shape<'_>) -> bool {
        matches!(
            (self, shape),
            (Self::Dict, Shape::Dict) | (Self::List, Shape::List) | (Self::Text, Shape::Text(_))
        )
    }

    /// The container of this type that `value` holds, if it is text that does.
    pub fn parse<S: Scope>(self, scope: &S, value: &S::Value) -> Result<Option<S::Value>, S::Error> {
        let parsed = if self == Self::Text { None } else { scope.parse_container(value)? };
        let Some(parsed) = parsed else { return Ok(None) };
        Ok(self.admits(scope.shape(&parsed)?).then_some(parsed))
    }

    /// A container as `json.dumps` writes it.
    pub fn serialise<S: Scope>(
        scope: &S,
        container: &S::Value,
    ) -> Result<Result<S::Value, Unwritable>, S::Error> {
        let mut written = Ok(());
        let text =
            scope.string(|out| scope.write_json(out, container, Style::ASCII).map(|it| written = it))?;
        Ok(written.map(|()| text))
    }

    /// The reason for refusing a `value` that is not of this type. It came from `template`, if from any.
    #[cold]
    pub fn refusal<S: Scope>(
        self,
        scope: &S,
        value: &S::Value,
        template: Option<Text<'_>>,
        is_lone: bool,
    ) -> Result<Reason, S::Error> {
        let declared = if self == Self::Dict { "dict" } else { "list" };
        let found = unfolded(&scope.silenced(), value)?;
        Ok(Reason::WrongType { template: template.map(OwnedText::new), is_lone, declared, found })
    }
}

/// A parameter whose declared type calls for a conversion.
#[derive(Clone)]
pub struct TypedParameter {
    /// Its name.
    pub location: Location,
    /// Its type.
    pub declared: Declared,
    /// Its template, if that is a lone expression.
    pub lone: Option<OwnedText>,
}

impl TypedParameter {
    /// What takes the place of `value`, if anything does. `index` is that of the batch item.
    pub fn convert<S: Scope>(
        &self,
        scope: &S,
        value: &S::Value,
        index: Option<usize>,
    ) -> Result<Option<S::Value>, S::Error> {
        let (shape, place) = (scope.shape(value)?, Place { parameter: Some(&self.location), index });
        let was_meant_as_container = match shape {
            _ if self.declared.admits(shape) => return Ok(None),
            Shape::Dict | Shape::List if self.declared == Declared::Text => {
                let text = Declared::serialise(scope, value)?;
                return text.map(Some).map_err(|unwritable| place.error(Reason::NoText(unwritable)).into());
            }
            Shape::Dict | Shape::List => true,
            Shape::Text(text) if self.lone.is_some() => match self.declared.parse(scope, value)? {
                None => opens_container(text),
                parsed => return Ok(parsed),
            },
            _ => false,
        };
        if !was_meant_as_container {
            return Ok(None);
        }
        let template = self.lone.as_ref().map(OwnedText::text);
        Err(place.error(self.declared.refusal(scope, value, template, template.is_some())?).into())
    }
}
