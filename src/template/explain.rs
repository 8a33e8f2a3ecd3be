//! Finds out why a path found nothing.

use super::error::{Found, Key, Miss};
use super::scope::{Scope, Shape};
use super::syntax::{Path, Step};
use crate::json::Problem;
use crate::text::message::{nearest, single_quoted};
use crate::text::{OwnedText, Text};

/// Why `path`, which stands in `source`, finds nothing. A context that changes as it is read may no longer fail.
#[cold]
pub fn miss<S: Scope>(
    scope: &S,
    source: Text<'_>,
    path: &Path<S::Constant>,
) -> Result<Option<Miss>, S::Error> {
    let scope = &scope.silenced();
    let Err(failed) = scope.walk(&path.steps)? else { return Ok(None) };
    let Ok(holder) = scope.walk(&path.steps[..failed])? else { return Ok(None) };
    let asked = match &path.steps[failed] {
        Step::Field(name) => Ok(OwnedText::new(scope.text(name)?)),
        Step::Index(index) => Err(Found::Integer(index.to_string())),
        Step::FromEnd(count) => Err(Found::Integer(format!("-{count}"))),
        Step::Indirect(inner) => match scope.walk(&inner.steps)? {
            Ok(index) => Err(scope.describe(&index)?),
            Err(_) => return miss(scope, source, inner),
        },
    };
    let (mut holder, mut suggestion) = (unfolded(scope, &holder)?, None);
    if let (Found::Dict(keys), Ok(wanted)) = (&mut holder, &asked) {
        for local in scope.local_names()?.into_iter().map(Key::Text) {
            if failed == 0 && !keys.contains(&local) {
                keys.push(local);
            }
        }
        let names =
            || keys.iter().filter_map(|key| if let Key::Text(name) = key { Some(name) } else { None });
        suggestion =
            nearest(wanted.text(), names().map(OwnedText::text)).and_then(|at| names().nth(at)).cloned();
    }
    let between = |from: usize, to: usize| source.slice(path.bounds[from]..path.bounds[to]);
    let segment = between(failed, failed + 1);
    Ok(Some(Miss {
        path: OwnedText::new(source.slice(path.span())),
        reached: OwnedText::new(between(0, failed)),
        segment: OwnedText::new(segment.slice(usize::from(segment.byte_at(0) == b'.')..segment.len())),
        asked,
        holder,
        suggestion,
    }))
}

/// `value` for a message, taking text as the container that it holds or fails to hold.
#[cold]
pub(super) fn unfolded<S: Scope>(scope: &S, value: &S::Value) -> Result<Found, S::Error> {
    let Shape::Text(text) = scope.shape(value)? else { return scope.describe(value) };
    if let Some(problem) = Problem::of(text, scope.limits(text)?) {
        return Ok(Found::Unparsed { excerpt: single_quoted(text), problem });
    }
    scope.describe(scope.parse_container(value)?.as_ref().unwrap_or(value))
}
