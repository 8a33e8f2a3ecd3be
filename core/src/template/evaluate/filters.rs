//! What each filter does.

use std::ops::Range;

use percent_encoding::percent_encode_byte;

use super::paths::elements;
use super::{Evaluated, Evaluator, Meaning, OrHalt, Trial, unusable};
use crate::schema::Types;
use crate::template::conform::{read, unfolded};
use crate::template::error::ValueError;
use crate::template::filter::Filter;
use crate::template::number::Version;
use crate::template::scope::{Scope, Shape};
use crate::template::syntax::Call;
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::{BYTE_ORDER_MARK, Text, Unit, Utf8, is_space, skip_while};
use crate::with_units;

/// A result, or why the value is of no use for it.
type Usable<T, S> = Result<Result<T, ValueError>, <S as Scope>::Error>;

impl<'t, S: Scope> Evaluator<'_, 't, S> {
    /// What `call` makes of `value`. `span` is that of the whole term.
    pub(super) fn filtered(
        &self,
        value: S::Value,
        meaning: Meaning,
        call: &'t Call<S::Constant>,
        span: &Range<usize>,
    ) -> Evaluated<'t, S::Value, S> {
        let (scope, mut arguments) = (self.scope, self.values(&call.arguments)?);
        let is_in_test = self.trial.get() != Trial::None;
        let made = match &call.filter {
            Filter::Length => {
                let length = || self.length(&value, meaning, span);
                scope.integer(if is_in_test { length()? } else { self.either_way(span, length)? }).map(Ok)
            }
            Filter::Contains => {
                let contains = || {
                    self.contains((&value, meaning), (&arguments[0], Meaning::of(&call.arguments[0])), span)
                };
                scope.boolean(self.either_way(span, contains)?).map(Ok)
            }
            Filter::Own(name) => {
                arguments.insert(0, value);
                scope.call(name.text(), arguments)
            }
            Filter::Json => {
                scope.to_json(&value, scope.text_style()).map(|json| json.map_err(ValueError::Unwritable))
            }
            Filter::Parse => parse(scope, value),
            Filter::Number => number(scope, value),
            Filter::Join | Filter::Words(_) => joined(scope, &call.filter, &value, arguments.first()),
            Filter::Lines
            | Filter::WordCount
            | Filter::StartsWith
            | Filter::EndsWith
            | Filter::Lower
            | Filter::Upper => of_text(scope, &call.filter, &value, arguments.first()),
            filter => as_text(scope, filter, value),
        };
        made.or_halt()?.map_err(|fault| unusable(span, fault))
    }

    fn length(&self, value: &S::Value, meaning: Meaning, span: &Range<usize>) -> Evaluated<'t, usize, S> {
        let parsed = self.as_json((value, meaning), span)?;
        let value = parsed.as_ref().unwrap_or(value);
        if let Shape::Text(text) = self.scope.shape(value).or_halt()? {
            return Ok(text.char_count());
        }
        self.scope.length(value).or_halt()?.ok_or_else(|| self.unfit(span, value, "has no length"))
    }
}

/// Appends `value` as it reads in text.
#[inline(always)]
pub fn write_text<S: Scope>(scope: &S, out: &mut TextBuffer, value: &S::Value) -> Usable<(), S> {
    let Err(unwritable) = scope.write_text(out, value)? else { return Ok(Ok(())) };
    let is_null = matches!(scope.shape(value)?, Shape::Null);
    Ok(Err(if is_null { ValueError::Null } else { ValueError::Unwritable(unwritable) }))
}

#[cold]
fn wanted<T, S: Scope>(scope: &S, expected: &str, value: &S::Value) -> Usable<T, S> {
    Ok(Err(ValueError::Unfit(format!(
        "is {}, but the filter needs {expected}",
        scope.describe(value, None)?
    ))))
}

/// The string that `write` puts together, unless it refuses.
fn string<S: Scope>(scope: &S, write: impl FnOnce(&mut TextBuffer) -> Usable<(), S>) -> Usable<S::Value, S> {
    let mut outcome = Ok(());
    let text = scope.string(|out| write(out).map(|written| outcome = written))?;
    Ok(outcome.map(|()| text))
}

/// A filter that writes any value as text first.
fn as_text<S: Scope>(scope: &S, filter: &Filter, value: S::Value) -> Usable<S::Value, S> {
    match (scope.shape(&value)?, filter) {
        (Shape::Text(_), Filter::Text) => Ok(Ok(value)),
        (Shape::Text(text), _) => string(scope, |out| Ok(write_filtered(out, filter, text)?)),
        _ => string(scope, |out| write_through(scope, out, filter, &value)),
    }
}

fn write_through<S: Scope>(
    scope: &S,
    out: &mut TextBuffer,
    filter: &Filter,
    value: &S::Value,
) -> Usable<(), S> {
    let mut text = TextBuffer::default();
    match write_text(scope, &mut text, value)? {
        Ok(()) => Ok(write_filtered(out, filter, text.text())?),
        refused => Ok(refused),
    }
}

fn write_filtered(
    out: &mut TextBuffer,
    filter: &Filter,
    text: Text<'_>,
) -> Result<Result<(), ValueError>, OutOfMemory> {
    match filter {
        Filter::Shell(_) | Filter::Words(_) if text.codes().any(|code| code == 0) => {
            return Ok(Err(ValueError::Nul));
        }
        Filter::Shell(spot) | Filter::Words(spot) => spot.write(out, text),
        Filter::Version if Version::parse(text).is_none() => {
            return Ok(Err(ValueError::Unfit("is no version such as 1.10.2 or v2.0rc1".into())));
        }
        Filter::Trim | Filter::Version => out.push(text.slice(text.stripped_span())),
        Filter::Url => text.codes().try_for_each(|code| match Utf8::encode(code) {
            _ if code.byte().is_ascii_alphanumeric() || b"-._~".contains(&code.byte()) => out.push_char(code),
            (bytes, len) => {
                bytes[..len].iter().try_for_each(|&byte| out.push_ascii(percent_encode_byte(byte)))
            }
        }),
        Filter::Html => text.codes().try_for_each(|code| match code.byte() {
            b'&' => out.push_ascii("&amp;"),
            b'<' => out.push_ascii("&lt;"),
            b'>' => out.push_ascii("&gt;"),
            b'"' => out.push_ascii("&quot;"),
            b'\'' => out.push_ascii("&#x27;"),
            _ => out.push_char(code),
        }),
        _ => out.push(text),
    }
    .map(Ok)
}

/// A filter that takes only text.
fn of_text<S: Scope>(
    scope: &S,
    filter: &Filter,
    value: &S::Value,
    argument: Option<&S::Value>,
) -> Usable<S::Value, S> {
    let Shape::Text(text) = scope.shape(value)? else { return wanted(scope, "text", value) };
    if let Some(argument) = argument {
        let is_several = matches!(scope.shape(argument)?, Shape::List | Shape::Tuple);
        let mut has_end = false;
        for end in if is_several { scope.children(argument)? } else { vec![(None, argument.clone())] } {
            let Shape::Text(end) = scope.shape(&end.1)? else {
                return wanted(scope, "text to look for", &end.1);
            };
            let before = if *filter == Filter::EndsWith {
                text.char_count().saturating_sub(end.char_count())
            } else {
                0
            };
            has_end |= text.slice(text.head(before).len()..text.len()).head(end.char_count()) == end;
        }
        return scope.boolean(has_end).map(Ok);
    }
    match filter {
        Filter::Lines => lines(scope, text),
        Filter::WordCount => {
            let mut follows_space = true;
            let starts_word =
                |code: &u32| std::mem::replace(&mut follows_space, is_space(*code)) && !is_space(*code);
            scope.integer(text.codes().filter(starts_word).count())
        }
        _ => scope.string(|out| {
            Ok(write_in_case(
                out,
                text,
                if *filter == Filter::Lower { str::to_lowercase } else { str::to_uppercase },
            )?)
        }),
    }
    .map(Ok)
}

fn write_in_case(
    out: &mut TextBuffer,
    text: Text<'_>,
    change: fn(&str) -> String,
) -> Result<(), OutOfMemory> {
    if !text.has_surrogate() {
        return out.push(change(&text.to_utf8()).as_str().into());
    }
    text.codes().try_for_each(|code| match char::from_u32(code) {
        Some(letter) => out.push(change(&letter.to_string()).as_str().into()),
        None => out.push_char(code),
    })
}

/// The lines of a text that are not blank.
fn lines<S: Scope>(scope: &S, text: Text<'_>) -> Result<S::Value, S::Error> {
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
    scope.container(false, lines)
}

/// The value that JSON text holds. A value that is parsed already stays as it is.
fn parse<S: Scope>(scope: &S, value: S::Value) -> Usable<S::Value, S> {
    let parsed = match scope.shape(&value)? {
        Shape::Text(_) => scope.parse(&value)?,
        Shape::Bytes | Shape::Other => None,
        _ => return Ok(Ok(value)),
    };
    parsed.map_or_else(
        || Ok(Err(ValueError::Unreadable(unfolded(scope, &value, None)?))),
        |parsed| Ok(Ok(parsed)),
    )
}

#[allow(clippy::needless_pass_by_value)] // Every filter has this signature.
fn number<S: Scope>(scope: &S, value: S::Value) -> Usable<S::Value, S> {
    let number = match scope.shape(&value)? {
        Shape::Text(text) => read(scope, text, Types::NUMBER)?,
        Shape::Boolean => None,
        _ => scope.number(&value)?.map(|_| value.clone()),
    };
    number.map_or_else(|| wanted(scope, "a number, or text that spells one", &value), |number| Ok(Ok(number)))
}

/// The elements of a list, with `separator` between them or as a shell's words.
fn joined<S: Scope>(
    scope: &S,
    filter: &Filter,
    list: &S::Value,
    separator: Option<&S::Value>,
) -> Usable<S::Value, S> {
    let Some(elements) = elements(scope, list)? else {
        return Ok(Err(ValueError::WrongType {
            expected: "a list".into(),
            found: unfolded(scope, list, None)?,
        }));
    };
    let separator = match separator
        .map(|separator| scope.shape(separator).map(|shape| (shape, separator)))
        .transpose()?
    {
        None => " ".into(),
        Some((Shape::Text(separator), _)) => separator,
        Some((_, other)) => return wanted(scope, "text to put between the elements", other),
    };
    string(scope, |out| {
        for (at, element) in elements.iter().enumerate() {
            out.push(if at == 0 { "".into() } else { separator })?;
            if let Err(fault) = write_through(scope, out, filter, element)? {
                return Ok(Err(ValueError::OfElement(at, Box::new(fault))));
            }
        }
        Ok(Ok(()))
    })
}
