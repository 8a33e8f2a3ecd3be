//! Finds out why a term has no value.

use super::paths::{Origin, elements, next_each, walk};
use super::{Evaluator, Halt};
use crate::template::conform::unfolded;
use crate::template::error::{Asked, Cause, Found, Key, LISTED_KEYS, PathError};
use crate::template::scope::Scope;
use crate::template::syntax::{Path, Start, Step, Term};
use crate::text::message::nearest;
use crate::text::{OwnedText, Text};

impl<S: Scope> Halt<'_, S> {
    /// It in words. `written` is the part of `source` that was evaluated, and `path` is what that is about.
    #[cold]
    pub fn explain(
        self,
        scope: &S,
        source: Text<'_>,
        written: Option<OwnedText>,
        path: Text<'_>,
    ) -> Result<Cause, S::Error> {
        /// No more would fit in a message, and each may read a large text again.
        const MOST_MISSES: usize = 20;
        let alternatives = match self {
            Self::Fatal(error) => return Err(error),
            Self::Unusable(unusable) => {
                let (span, fault) = *unusable;
                let subject = written.is_none().then(|| OwnedText::new(source.slice(span)));
                return Ok(Cause::Unusable { written, subject, path: OwnedText::new(path), fault });
            }
            Self::Miss { term: Term::Default(alternatives), .. } => alternatives,
            Self::Miss { term, .. } => std::slice::from_ref(term),
        };
        let (scope, mut misses, mut count) = (&scope.silenced(), Vec::new(), 0);
        let evaluator = Evaluator::new(scope);
        for alternative in alternatives {
            let (term, is_last) = match evaluator.compound(alternative) {
                Err(Halt::Miss { term, is_mistake }) => (term, is_mistake),
                Err(Halt::Fatal(error)) => return Err(error),
                _ => continue,
            };
            count += 1;
            let (start, own) = match term {
                _ if misses.len() >= MOST_MISSES && !is_last => continue,
                Term::Path(own) => (&Start::Context, own),
                Term::Walk(start, own) => (start, own),
                _ => return Halt::Miss { term, is_mistake: is_last }.explain(scope, source, written, path),
            };
            let Ok(origin) = evaluator.origin(start, own) else { continue };
            match failure(scope, source, own, origin)? {
                Some(Ok(miss)) => misses.push(miss),
                Some(Err(index)) => {
                    if let Err(halt) = Evaluator::new(scope).compound(index) {
                        return halt.explain(scope, source, written, path);
                    }
                }
                None => {}
            }
            if is_last {
                break;
            }
        }
        Ok(Cause::Unresolved { written, misses, alternatives: count })
    }
}

/// Why `path`, which stands in `source`, finds nothing. A context that changes as it is read may no longer fail.
#[cold]
pub fn miss<S: Scope>(
    scope: &S,
    source: Text<'_>,
    path: &Path<S::Constant>,
) -> Result<Option<PathError>, S::Error> {
    Ok(failure(&scope.silenced(), source, path, None)?.and_then(Result::ok))
}

/// What is wrong with a path, or else the term of one of its indexes, which has no value.
type Failure<'t, C> = Option<Result<PathError, &'t Term<C>>>;

fn failure<'t, S: Scope>(
    scope: &S,
    source: Text<'_>,
    path: &'t Path<S::Constant>,
    origin: Origin<S::Value>,
) -> Result<Failure<'t, S::Constant>, S::Error> {
    let between = |from: usize, to: usize| source.slice(path.bounds[from]..path.bounds[to]);
    // Each place that is yet to be tried, with how it is written.
    let mut pending =
        vec![(origin.as_ref().map_or(String::new(), |_| between(0, 1).to_utf8().into_owned()), origin)];
    while let Some((before, origin)) = pending.pop() {
        let (from, each) = (origin.as_ref().map_or(0, |(_, at)| *at), next_each(origin.as_ref(), path));
        let reached = |end| format!("{before}{}", between(from, end).to_utf8());
        let failed = match walk(scope, origin.as_ref(), &path.steps[..each])? {
            Err(stop) => stop.at,
            Ok(_) if each == path.steps.len() => continue,
            Ok(list) => match elements(scope, &list)? {
                Some(elements) => {
                    let places = elements.into_iter().enumerate().rev();
                    pending.extend(places.map(|(at, element)| {
                        (format!("{}[{at}]", reached(each)), Some((element, each + 1)))
                    }));
                    continue;
                }
                None => each,
            },
        };
        let Ok(holder) = walk(scope, origin.as_ref(), &path.steps[..failed])? else { continue };
        let asked = match &path.steps[failed] {
            Step::Field(name) => Asked::Key(OwnedText::new(scope.text(name)?)),
            Step::Index(_) | Step::FromEnd(_) | Step::Each => Asked::Index,
            Step::Computed { by, .. } => match by.value_if_any(scope)? {
                Some(index) => Asked::Other(scope.describe(&index, None)?),
                None => return Ok(Some(Err(by))),
            },
        };
        let (holder, suggestion) = described(scope, &holder, &asked, failed == 0)?;
        let segment = between(failed, failed + 1).content();
        return Ok(Some(Ok(PathError {
            path: OwnedText::new(source.slice(path.span())),
            reached: OwnedText::new(reached(failed).as_str()),
            segment: OwnedText::new(segment.slice(usize::from(segment.byte_at(0) == b'.')..segment.len())),
            asked,
            holder,
            suggestion,
        })));
    }
    Ok(None)
}

/// `holder` for a message, and its key that is nearest to what it was `asked`.
fn described<S: Scope>(
    scope: &S,
    holder: &S::Value,
    asked: &Asked,
    is_context: bool,
) -> Result<(Found, Option<OwnedText>), S::Error> {
    let wanted = if let Asked::Key(key) = asked { Some(key.text()) } else { None };
    let (mut holder, mut suggestion) = (unfolded(scope, holder, wanted)?, None);
    if let Found::Dict { first_keys: keys, len } = &mut holder {
        for local in scope.local_names()?.into_iter().map(Key::Text) {
            if is_context && !keys.contains(&local) {
                keys.push(local);
                *len += 1;
            }
        }
        let names =
            || keys.iter().filter_map(|key| if let Key::Text(name) = key { Some(name) } else { None });
        let nearest = wanted.and_then(|wanted| nearest(wanted, names().map(OwnedText::text)));
        suggestion = nearest.and_then(|at| names().nth(at)).cloned();
        keys.truncate(LISTED_KEYS);
        keys.shrink_to_fit();
    }
    Ok((holder, suggestion))
}
