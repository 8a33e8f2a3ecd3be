//! Finds out why a path found nothing.

use super::error::{Found, Key, LISTED_KEYS, PathError};
use super::scope::{Scope, Shape, Stop};
use super::syntax::{Path, Step};
use crate::json::Problem;
use crate::text::message::nearest;
use crate::text::{OwnedText, Text};

/// Why `path`, which stands in `source`, finds nothing. A context that changes as it is read may no longer fail.
#[cold]
pub fn miss<S: Scope>(
    scope: &S,
    source: Text<'_>,
    path: &Path<S::Constant>,
) -> Result<Option<PathError>, S::Error> {
    let scope = &scope.silenced();
    let Err(Stop { at: failed, .. }) = scope.walk(&path.steps)? else { return Ok(None) };
    let Ok(holder) = scope.walk(&path.steps[..failed])? else { return Ok(None) };
    let asked = match &path.steps[failed] {
        Step::Field(name) => Ok(OwnedText::new(scope.text(name)?)),
        Step::Index(_) | Step::FromEnd(_) => Err(Found::Integer),
        Step::Indirect(inner) => match scope.walk(&inner.steps)? {
            Ok(index) => Err(scope.describe(&index, None)?),
            Err(_) => return miss(scope, source, inner),
        },
    };
    let (mut holder, mut suggestion) =
        (unfolded(scope, &holder, asked.as_ref().ok().map(OwnedText::text))?, None);
    if let Found::Dict { first_keys: keys, len } = &mut holder {
        for local in scope.local_names()?.into_iter().map(Key::Text) {
            if failed == 0 && !keys.contains(&local) {
                keys.push(local);
                *len += 1;
            }
        }
        let names =
            || keys.iter().filter_map(|key| if let Key::Text(name) = key { Some(name) } else { None });
        let nearest =
            asked.as_ref().ok().and_then(|wanted| nearest(wanted.text(), names().map(OwnedText::text)));
        suggestion = nearest.and_then(|at| names().nth(at)).cloned();
        keys.truncate(LISTED_KEYS);
        keys.shrink_to_fit();
    }
    let between = |from: usize, to: usize| source.slice(path.bounds[from]..path.bounds[to]);
    let segment = between(failed, failed + 1);
    Ok(Some(PathError {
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
