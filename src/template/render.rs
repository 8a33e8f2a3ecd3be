//! Gives one template its value.

use std::ops::Range;

use super::compile::{Expression, Part, Template};
use super::error::{FilterFault, Place, Reason};
use super::explain::miss;
use super::filter::Filter;
use super::scope::{Scope, Shape};
use super::syntax::Operand;
use crate::json::writer::Style;
use crate::text::OwnedText;
use crate::text::buffer::TextBuffer;

/// Appends a value to a text.
type WriteValue<'a, S> = &'a dyn Fn(&mut TextBuffer, &<S as Scope>::Value) -> Result<(), <S as Scope>::Error>;

/// Hears of each part that stays as it was written, and may end the rendering.
type OnUnresolved<'a, S> =
    &'a mut dyn FnMut(Unresolved<'_, <S as Scope>::Constant>) -> Result<(), <S as Scope>::Error>;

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
pub enum Unresolved<'a, C> {
    /// It found nothing.
    Miss(&'a Expression<C>),
    /// It is malformed.
    Issue(Range<usize>),
    /// A filter refused its value.
    Unfiltered(&'a Expression<C>, FilterFault),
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
            (Some(Part::Expression(expression)), Mode::Raw | Mode::AutoParse)
                if self.lone && expression.filters.is_empty() =>
            {
                expression
            }
            _ => return self.interpolate(scope, mode, on_unresolved),
        };
        let Some(value) = scope.evaluate(expression)? else {
            on_unresolved(Unresolved::Miss(expression))?;
            return scope.scalar(&self.source);
        };
        match mode {
            Mode::AutoParse => Ok(scope.parse_container(&value)?.unwrap_or(value)),
            _ => Ok(value),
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
                        Part::Issue(span) => on_unresolved(Unresolved::Issue(span.clone())).map(|()| span)?,
                        Part::Expression(expression) => {
                            let found = match scope.evaluate(expression)? {
                                Some(value) if expression.filters.is_empty() => Ok(value),
                                Some(value) => filtered(scope, expression, value)?,
                                None => Err(Unresolved::Miss(expression)),
                            };
                            match (found, mode) {
                                (Ok(value), Mode::Text(write)) => write(out, &value)?,
                                (Ok(value), _) => scope.write_text(out, &value)?,
                                (Err(part), _) => {
                                    on_unresolved(part)?;
                                    out.push(source.slice(expression.span.clone()))?;
                                }
                            }
                            continue;
                        }
                    };
                    out.push(source.slice(verbatim.clone()))?;
                }
                Ok(())
            },
        )
    }

    /// Why `part` did not resolve.
    #[cold]
    pub fn explain<S: Scope<Constant = C>>(
        &self,
        scope: &S,
        part: Unresolved<'_, C>,
    ) -> Result<Reason, S::Error> {
        /// No more would fit in a message, and each may read a large text again.
        const MOST_MISSES: usize = 20;
        let source = scope.text(&self.source)?;
        let expression = match part {
            Unresolved::Issue(span) => {
                return Ok(Reason::Malformed { written: OwnedText::new(source.slice(span)) });
            }
            Unresolved::Unfiltered(expression, fault) => {
                return Ok(Reason::Unfiltered {
                    written: OwnedText::new(source.slice(expression.span.clone())),
                    fault,
                });
            }
            Unresolved::Miss(expression) => expression,
        };
        let mut misses = Vec::new();
        for operand in expression.operands.iter().take(MOST_MISSES) {
            if let Operand::Path(path) = operand {
                misses.extend(miss(scope, source, path)?);
            }
        }
        let written = OwnedText::new(source.slice(expression.span.clone()));
        Ok(Reason::Unresolved { written, misses, alternatives: expression.operands.len() })
    }
}

type Outcome<'e, S> = Result<<S as Scope>::Value, Unresolved<'e, <S as Scope>::Constant>>;

/// The text that the filters of `expression` make of `value`, unless one refuses it.
#[inline(never)]
fn filtered<'e, S: Scope>(
    scope: &S,
    expression: &'e Expression<S::Constant>,
    mut value: S::Value,
) -> Result<Outcome<'e, S>, S::Error> {
    for &filter in &expression.filters {
        let mut fault = None;
        if !matches!(scope.shape(&value)?, Shape::Text(_)) && filter != Filter::Json {
            value = scope.string(|out| scope.write_text(out, &value))?;
        }
        value = scope.string(|out| {
            match scope.shape(&value)? {
                Shape::Text(text) if filter == Filter::Shell && text.codes().any(|code| code == 0) => {
                    fault = Some(FilterFault::Nul);
                }
                Shape::Text(text) => filter.write(out, text)?,
                _ => {
                    fault = scope.write_json(out, &value, Style::UNICODE)?.err().map(FilterFault::Unwritable);
                }
            }
            Ok(())
        })?;
        if let Some(fault) = fault {
            return Ok(Err(Unresolved::Unfiltered(expression, fault)));
        }
    }
    Ok(Ok(value))
}
