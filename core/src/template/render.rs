//! Gives one template its value.

use std::ops::Range;

use super::compile::{Expression, Part, Template};
use super::error::{Cause, Place, ValueError};
use super::explain::{miss, unfolded};
use super::filter::{Filter, TextFilter};
use super::scope::{Rules, Scope, Shape, Stop};
use super::syntax::{Operand, Path, Step};
use crate::json::Problem;
use crate::json::writer::{Escape, write_string_body};
use crate::text::buffer::TextBuffer;
use crate::text::{BYTE_ORDER_MARK, OwnedText, Text, skip_while};
use crate::with_units;

/// Appends a value to a text.
type WriteValue<'a, S> = &'a dyn Fn(&mut TextBuffer, &<S as Scope>::Value) -> Result<(), <S as Scope>::Error>;

/// Hears of each part that stays as it was written, and may end the rendering.
type OnUnresolved<'a, S> =
    &'a mut dyn FnMut(Unresolved<'_, <S as Scope>::Constant>) -> Result<(), <S as Scope>::Error>;

/// A result, or why the value is of no use for it.
type Usable<T, S> = Result<Result<T, ValueError>, <S as Scope>::Error>;

/// What becomes of the values that are found.
pub enum Mode<'a, S: Scope> {
    /// A lone expression gives its value as it is.
    Raw,
    /// A lone expression whose value is an object or array as text gives it parsed.
    AutoParse,
    /// The text is to be read as JSON, so no value may change its structure.
    Json,
    /// The result is always text, and this function writes each value.
    Text(WriteValue<'a, S>),
}

/// A part of a template that stays as it was written.
pub enum Unresolved<'a, C> {
    /// It found nothing.
    Miss(&'a Expression<C>),
    /// It is malformed.
    Issue(Range<usize>),
    /// Its value cannot go through a filter, or into text.
    Unusable(&'a Expression<C>, ValueError),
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
                if self.lone && expression.filters.last().is_none_or(|filter| !filter.gives_text()) =>
            {
                expression
            }
            _ => return self.interpolate(scope, mode, on_unresolved),
        };
        let unresolved = match expression.evaluate(scope, !expression.filters.is_empty())? {
            None => Unresolved::Miss(expression),
            Some(value) if expression.filters.is_empty() => {
                let parsed = if let Mode::AutoParse = mode { scope.parse_container(&value)? } else { None };
                return Ok(parsed.unwrap_or(value));
            }
            Some(value) => match expression.filtered(scope, value)? {
                Ok(value) => return Ok(value),
                Err(fault) => Unresolved::Unusable(expression, fault),
            },
        };
        on_unresolved(unresolved)?;
        scope.scalar(&self.source)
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
        let (source, mut quotes) = (scope.text(&self.source)?, Quotes::default());
        scope.string(
            #[inline(always)]
            |out| {
                for part in &self.parts {
                    let verbatim = match part {
                        Part::Text(span) => span,
                        Part::Issue(span) => on_unresolved(Unresolved::Issue(span.clone())).map(|()| span)?,
                        Part::Expression(expression) => {
                            match expression.write(scope, out, mode, &mut quotes)? {
                                Ok(()) => continue,
                                Err(part) => on_unresolved(part).map(|()| &expression.span)?,
                            }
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
    fn explain<S: Scope<Constant = C>>(&self, scope: &S, part: Unresolved<'_, C>) -> Result<Cause, S::Error> {
        /// No more would fit in a message, and each may read a large text again.
        const MOST_MISSES: usize = 20;
        let source = scope.text(&self.source)?;
        let written = |span: &Range<usize>| OwnedText::new(source.slice(span.clone()));
        let expression = match part {
            Unresolved::Issue(span) => {
                return Ok(Cause::Malformed {
                    written: written(&span),
                    part: written(&span),
                    is_filter: false,
                });
            }
            Unresolved::Unusable(expression, fault) => {
                return Ok(Cause::Unusable { written: written(&expression.span), fault });
            }
            Unresolved::Miss(expression) => expression,
        };
        let (mut misses, mut alternatives) = (Vec::new(), 0);
        for operand in &expression.operands {
            let Operand::Path(path) = operand else { break };
            let Err(stop) = scope.silenced().walk(&path.steps)? else { continue };
            let is_last = is_mistake(&scope.silenced(), path, stop)?;
            alternatives += 1;
            if misses.len() < MOST_MISSES || is_last {
                misses.extend(miss(scope, source, path)?);
            }
            if is_last {
                break;
            }
        }
        Ok(Cause::Unresolved { written: written(&expression.span), misses, alternatives })
    }
}

impl<C> Expression<C> {
    /// The value of the first operand that has one. With `skips_null`, null is only the last resort.
    #[inline(always)]
    fn evaluate<S: Scope<Constant = C>>(
        &self,
        scope: &S,
        skips_null: bool,
    ) -> Result<Option<S::Value>, S::Error> {
        let (has_default, mut null) = (self.operands.len() > 1 && scope.rules() == Rules::Steps, None);
        for operand in &self.operands {
            let value = match operand {
                Operand::Path(path) => match scope.walk(&path.steps)? {
                    Ok(value) => value,
                    Err(stop) if has_default && is_mistake(scope, path, stop)? => return Ok(None),
                    Err(_) => continue,
                },
                Operand::Scalar(constant) => scope.scalar(constant)?,
                &Operand::Empty { is_object } => scope.container(is_object, Vec::new())?,
            };
            if !(skips_null && has_default && matches!(scope.shape(&value)?, Shape::Null)) {
                return Ok(Some(value));
            }
            null = Some(value);
        }
        Ok(null)
    }

    /// Appends its value to a text.
    fn write<S: Scope<Constant = C>>(
        &self,
        scope: &S,
        out: &mut TextBuffer,
        mode: &Mode<'_, S>,
        quotes: &mut Quotes,
    ) -> Result<Result<(), Unresolved<'_, C>>, S::Error> {
        let Some(mut value) = self.evaluate(scope, true)? else { return Ok(Err(Unresolved::Miss(self))) };
        if !self.filters.is_empty() {
            value = match self.filtered(scope, value)? {
                Ok(value) => value,
                Err(fault) => return Ok(Err(Unresolved::Unusable(self, fault))),
            };
        }
        let written = match mode {
            Mode::Text(write) => Ok(write(out, &value)?),
            Mode::Json => write_into_json(scope, out, &value, quotes)?,
            _ => write_text(scope, out, &value)?,
        };
        Ok(written.map_err(|fault| Unresolved::Unusable(self, fault)))
    }

    /// What its filters make of `value`.
    #[inline(never)]
    fn filtered<S: Scope>(&self, scope: &S, mut value: S::Value) -> Usable<S::Value, S> {
        for &filter in &self.filters {
            let next = match filter {
                Filter::Json => scope.to_json(&value, scope.text_style())?.map_err(ValueError::Unwritable),
                Filter::Parse => parse(scope, value)?,
                Filter::Lines => lines(scope, &value)?,
                Filter::Text(filter) => filter_text(scope, filter, value)?,
            };
            value = match next {
                Ok(next) => next,
                Err(fault) => return Ok(Err(fault)),
            };
        }
        Ok(Ok(value))
    }
}

/// Whether `path` stopped for a reason that a default must not hide.
fn is_mistake<S: Scope>(scope: &S, path: &Path<S::Constant>, stop: Stop) -> Result<bool, S::Error> {
    let Step::Indirect(index) = &path.steps[stop.at] else { return Ok(stop.is_unreadable) };
    Ok(stop.is_unreadable
        || match scope.walk(&index.steps)? {
            Ok(index) => !matches!(scope.shape(&index)?, Shape::Integer | Shape::Null),
            Err(stop) => stop.is_unreadable,
        })
}

#[inline(always)]
fn write_text<S: Scope>(scope: &S, out: &mut TextBuffer, value: &S::Value) -> Usable<(), S> {
    let Err(unwritable) = scope.write_text(out, value)? else { return Ok(Ok(())) };
    let is_null = matches!(scope.shape(value)?, Shape::Null);
    Ok(Err(if is_null { ValueError::Null } else { ValueError::Unwritable(unwritable) }))
}

/// `value` as a string.
fn to_text<S: Scope>(scope: &S, value: S::Value) -> Usable<S::Value, S> {
    if let Shape::Text(_) = scope.shape(&value)? {
        return Ok(Ok(value));
    }
    let mut outcome = Ok(());
    let text = scope.string(|out| write_text(scope, out, &value).map(|written| outcome = written))?;
    Ok(outcome.map(|()| text))
}

fn filter_text<S: Scope>(scope: &S, filter: TextFilter, value: S::Value) -> Usable<S::Value, S> {
    let value = match to_text(scope, value)? {
        Ok(value) => value,
        refused => return Ok(refused),
    };
    match scope.shape(&value)? {
        Shape::Text(text) if filter != TextFilter::Shell || text.codes().all(|code| code != 0) => {
            scope.string(|out| Ok(filter.write(out, text)?)).map(Ok)
        }
        _ => Ok(Err(ValueError::Nul)),
    }
}

/// The value that JSON text holds. A value that is parsed already stays as it is.
fn parse<S: Scope>(scope: &S, value: S::Value) -> Usable<S::Value, S> {
    let parsed = match scope.shape(&value)? {
        Shape::Text(_) => scope.parse(&value)?,
        Shape::Other => None,
        _ => return Ok(Ok(value)),
    };
    parsed.map_or_else(|| unreadable(scope, &value), |parsed| Ok(Ok(parsed)))
}

/// The lines of a text that are not blank.
fn lines<S: Scope>(scope: &S, value: &S::Value) -> Usable<S::Value, S> {
    let Shape::Text(text) = scope.shape(value)? else { return unreadable(scope, value) };
    let (mut lines, mut start) =
        (Vec::new(), with_units!(text, |units| skip_while(units, 0, |code| code == BYTE_ORDER_MARK)));
    while start < text.len() {
        let end = text.line_end(start);
        let line = text.slice(start..end - usize::from(end > start && text.byte_at(end - 1) == b'\r'));
        if !line.stripped_span().is_empty() {
            lines.push((None, scope.string(|out| Ok(out.push(line)?))?));
        }
        start = end + 1;
    }
    scope.container(false, lines).map(Ok)
}

#[cold]
fn unreadable<T, S: Scope>(scope: &S, value: &S::Value) -> Usable<T, S> {
    Ok(Err(ValueError::Unreadable(unfolded(scope, value, None)?)))
}

/// Follows JSON text as it grows, to tell whether its end is inside a string.
#[derive(Default)]
struct Quotes {
    seen: usize,
    is_open: bool,
    is_escaped: bool,
}

impl Quotes {
    fn are_open_after(&mut self, text: Text<'_>) -> bool {
        for at in std::mem::replace(&mut self.seen, text.len())..text.len() {
            self.is_open ^= text.byte_at(at) == b'"' && !self.is_escaped;
            self.is_escaped = text.byte_at(at) == b'\\' && !self.is_escaped;
        }
        self.is_open
    }
}

/// Appends `value` to JSON text: escaped inside a string, and elsewhere only if it is one value.
#[inline(never)]
fn write_into_json<S: Scope>(
    scope: &S,
    out: &mut TextBuffer,
    value: &S::Value,
    quotes: &mut Quotes,
) -> Usable<(), S> {
    let mut piece = TextBuffer::default();
    if let Err(fault) = write_text(scope, &mut piece, value)? {
        return Ok(Err(fault));
    }
    if quotes.are_open_after(out.text()) {
        write_string_body(out, piece.text(), Escape::Nothing)?;
    } else if Problem::of(piece.text(), scope.limits(piece.text())?).is_none() {
        out.push(piece.text())?;
    } else {
        return Ok(Err(ValueError::NotOneValue));
    }
    Ok(Ok(()))
}
