//! Gives one template its value.

use std::ops::Range;

use super::compile::{Expression, Part, Template};
use super::error::{Cause, Malformed, Place, ValueError};
use super::evaluate::{Evaluator, Halt, write_text};
use super::json_text::JsonSpot;
use super::scope::Scope;
use crate::text::OwnedText;
use crate::text::buffer::TextBuffer;

/// Appends a value to a text.
type WriteValue<'a, S> = &'a dyn Fn(&mut TextBuffer, &<S as Scope>::Value) -> Result<(), <S as Scope>::Error>;

/// Hears of each part that stays as it was written, and may end the rendering.
type OnUnresolved<'a, S> = &'a mut dyn FnMut(Unresolved<'_, S>) -> Result<(), <S as Scope>::Error>;

/// What becomes of the values that are found.
pub enum Mode<'a, S: Scope> {
    /// A lone expression gives its value as it is.
    Raw,
    /// A lone expression whose value is an object or array as text gives it parsed.
    AutoParse,
    /// The result is always text, and this function writes each value.
    Text(WriteValue<'a, S>),
}

/// A part of a template that stays as it was written.
pub enum Unresolved<'a, S: Scope> {
    /// It has no value, or one that cannot go through a filter or into text.
    Expression(&'a Expression<S::Constant>, Halt<'a, S>),
    /// It is malformed.
    Issue(Range<usize>),
}

impl<C> Template<C> {
    /// The template's value in `scope`.
    #[inline(always)]
    pub fn render<S: Scope<Constant = C>>(
        &self,
        scope: &S,
        mode: &Mode<'_, S>,
        on_unresolved: OnUnresolved<'_, S>,
    ) -> Result<S::Value, S::Error> {
        let expression = match (self.parts.first(), mode) {
            (Some(Part::Expression(expression)), Mode::Raw | Mode::AutoParse) if self.lone => expression,
            _ => return self.interpolate(scope, mode, on_unresolved),
        };
        match Evaluator::new(scope).value(&expression.term) {
            Ok(value) if matches!(mode, Mode::AutoParse) && expression.term.calls().is_empty() => {
                Ok(scope.parse_container(&value)?.unwrap_or(value))
            }
            Ok(value) => Ok(value),
            Err(Halt::Fatal(error)) => Err(error),
            Err(halt) => on_unresolved(Unresolved::Expression(expression, halt))
                .and_then(|()| scope.scalar(&self.source)),
        }
    }

    /// The template's value, or the error for the first part that does not resolve.
    #[inline(always)]
    pub fn resolve<S: Scope<Constant = C>>(
        &self,
        scope: &S,
        mode: &Mode<'_, S>,
        place: Place<'_>,
    ) -> Result<S::Value, S::Error> {
        self.render(scope, mode, &mut |part| Err(place.error(self.explain(scope, part)?).into()))
    }

    #[inline(never)]
    fn interpolate<S: Scope<Constant = C>>(
        &self,
        scope: &S,
        mode: &Mode<'_, S>,
        on_unresolved: OnUnresolved<'_, S>,
    ) -> Result<S::Value, S::Error> {
        let source = scope.text(&self.source)?;
        scope.string(
            #[inline(always)]
            |out| {
                for part in &self.parts {
                    let verbatim = match part {
                        Part::Text(span) => span,
                        Part::Issue(span, _) => {
                            on_unresolved(Unresolved::Issue(span.clone())).map(|()| span)?
                        }
                        Part::Expression(expression) => match expression.write(scope, out, mode) {
                            Ok(()) => continue,
                            Err(Halt::Fatal(error)) => return Err(error),
                            Err(halt) => on_unresolved(Unresolved::Expression(expression, halt))
                                .map(|()| &expression.span)?,
                        },
                    };
                    out.push(source.slice(verbatim.clone()))?;
                }
                Ok(())
            },
        )
    }

    /// Why `part` did not resolve.
    #[cold]
    fn explain<S: Scope<Constant = C>>(&self, scope: &S, part: Unresolved<'_, S>) -> Result<Cause, S::Error> {
        let source = scope.text(&self.source)?;
        match part {
            Unresolved::Issue(span) => Ok(Malformed::whole(source, span, "it is no expression".into())),
            Unresolved::Expression(expression, halt) => {
                let written = OwnedText::new(source.slice(expression.span.clone()));
                halt.explain(scope, source, Some(written), source.slice(expression.body()).content())
            }
        }
    }
}

impl<C> Expression<C> {
    /// Appends its value to a text.
    fn write<S: Scope<Constant = C>>(
        &self,
        scope: &S,
        out: &mut TextBuffer,
        mode: &Mode<'_, S>,
    ) -> Result<(), Halt<'_, S>> {
        let value = Evaluator::new(scope).value(&self.term)?;
        let written = match (mode, self.json_spot) {
            (Mode::Text(write), _) => write(out, &value).map(Ok),
            (_, Some(spot)) => write_into_json(scope, out, &value, spot),
            _ => write_text(scope, out, &value),
        };
        written.map_err(Halt::Fatal)?.map_err(|fault| Halt::Unusable(Box::new((self.body(), fault))))
    }
}

#[inline(never)]
fn write_into_json<S: Scope>(
    scope: &S,
    out: &mut TextBuffer,
    value: &S::Value,
    spot: JsonSpot,
) -> Result<Result<(), ValueError>, S::Error> {
    let mut piece = TextBuffer::default();
    if let Err(fault) = write_text(scope, &mut piece, value)? {
        return Ok(Err(fault));
    }
    let limits = scope.limits(piece.text())?;
    Ok(if spot.write(out, piece, limits)? { Ok(()) } else { Err(ValueError::NotOneValue) })
}
