//! Follows the paths that are more than steps from the context: those with `[*]`, and those from another start.

use super::{Evaluated, Evaluator, Halt, OrHalt, unusable};
use crate::template::error::ValueError;
use crate::template::scope::{Rules, Scope, Shape, Stop};
use crate::template::syntax::{Path, Start, Step, Term};

/// A value and the position of the step to take from it, or `None` for the context and the first step.
pub(super) type Origin<V> = Option<(V, usize)>;

/// The value at the end of `steps`.
pub(super) fn walk<S: Scope>(
    scope: &S,
    origin: Option<&(S::Value, usize)>,
    steps: &[Step<S::Constant>],
) -> Result<Result<S::Value, Stop>, S::Error> {
    match origin {
        Some((start, at)) => scope.walk_from(start.clone(), steps, *at),
        None => scope.walk(steps),
    }
}

/// The position of the first `[*]` after `origin`, or else the path's length.
pub(super) fn next_each<V, C>(origin: Option<&(V, usize)>, path: &Path<C>) -> usize {
    (origin.map_or(0, |(_, at)| *at)..path.steps.len())
        .find(|&at| matches!(path.steps[at], Step::Each))
        .unwrap_or(path.steps.len())
}

/// The elements of the list that `value` is, or holds as text.
pub(super) fn elements<S: Scope>(scope: &S, value: &S::Value) -> Result<Option<Vec<S::Value>>, S::Error> {
    let parsed = scope.parse(value)?;
    let list = parsed.as_ref().unwrap_or(value);
    if !matches!(scope.shape(list)?, Shape::List | Shape::Tuple) {
        return Ok(None);
    }
    Ok(Some(scope.children(list)?.into_iter().map(|(_, element)| element).collect()))
}

impl<'t, S: Scope> Evaluator<'_, 't, S> {
    pub(super) fn follow(
        &self,
        term: &'t Term<S::Constant>,
        start: &'t Start<S::Constant>,
        path: &'t Path<S::Constant>,
    ) -> Evaluated<'t, S::Value, S> {
        self.follow_from(term, path, self.origin(start, path)?.as_ref())
    }

    fn follow_from(
        &self,
        term: &'t Term<S::Constant>,
        path: &'t Path<S::Constant>,
        origin: Option<&(S::Value, usize)>,
    ) -> Evaluated<'t, S::Value, S> {
        let (scope, each) = (self.scope, next_each(origin, path));
        let value = walk(scope, origin, &path.steps[..each])
            .or_halt()?
            .map_err(|stop| self.missed(term, path, origin, stop))?;
        if each == path.steps.len() {
            return Ok(value);
        }
        let Some(elements) = elements(scope, &value).or_halt()? else {
            return Err(Halt::Miss {
                term,
                is_mistake: !matches!(scope.shape(&value).or_halt()?, Shape::Null),
            });
        };
        let rest = elements.into_iter().map(|element| {
            match self.follow_from(term, path, Some(&(element, each + 1))) {
                // A default would stand in for the whole list.
                Err(Halt::Miss { .. }) => Err(Halt::Miss { term, is_mistake: true }),
                found => found,
            }
        });
        scope.list(rest.collect::<Result<_, _>>()?).or_halt()
    }

    pub(super) fn origin(
        &self,
        start: &'t Start<S::Constant>,
        path: &'t Path<S::Constant>,
    ) -> Evaluated<'t, Origin<S::Value>, S> {
        let scope = self.scope;
        let (Some((subject, fields)), Step::Field(name)) = (match start {
            Start::Context => return Ok(None),
            Start::Term(holder) => return Ok(Some((self.compound(holder)?, 1))),
            Start::Subject => (scope.subject(), &path.steps[0]),
        }) else {
            return Ok(None);
        };
        let name = scope.text(name).or_halt()?;
        let (is_text, is_output) =
            (matches!(scope.shape(&subject).or_halt()?, Shape::Text(_)), name == "output".into());
        let has = |steps| scope.silenced().walk(steps).map(|found| found.is_ok()).or_halt();
        let key = if let Some(Step::Field(key)) = path.steps.get(1) {
            Some(scope.text(key).or_halt()?)
        } else {
            None
        };
        if is_text || !has(&path.steps[..1])? {
            let is_own_name = is_text || is_output || name == "value".into();
            return Ok(is_own_name.then_some((if key.is_some() { fields } else { subject }, 1)));
        } else if !is_output || key.is_none() || !has(&path.steps[1..2])? {
            return Ok(None);
        }
        // `output.route` is `route`, unless a field that is really called `output` has it.
        if !has(&path.steps[..2])? {
            return Ok(Some((fields, 1)));
        }
        // A script can print such a field, and must not thereby hide that it failed.
        if key == Some("exit_code".into()) || key == Some("stderr".into()) {
            return Err(unusable(
                &path.span(),
                ValueError::Unfit(
                    "is a field, and is also in the field 'output': write its name alone".into(),
                ),
            ));
        }
        Ok(None)
    }

    #[cold]
    pub(super) fn missed(
        &self,
        term: &'t Term<S::Constant>,
        path: &'t Path<S::Constant>,
        origin: Option<&(S::Value, usize)>,
        stop: Stop,
    ) -> Halt<'t, S> {
        let scope = &self.scope.silenced();
        // An index of the wrong type is a mistake.
        let is_mistake = || {
            let Step::Computed { by, .. } = &path.steps[stop.at] else { return Ok(stop.is_unreadable) };
            if stop.is_unreadable || scope.rules() == Rules::Reference {
                return Ok(true);
            }
            let index = match Evaluator::new(scope).compound(by) {
                Ok(index) => index,
                Err(Halt::Fatal(error)) => return Err(error),
                Err(halt) => return Ok(!matches!(halt, Halt::Miss { is_mistake: false, .. })),
            };
            let Ok(holder) = walk(scope, origin, &path.steps[..stop.at])? else { return Ok(false) };
            let holder = scope.parse(&holder)?.unwrap_or(holder);
            Ok(match (scope.shape(&index)?, scope.shape(&holder)?) {
                (Shape::Null, _) => false,
                (Shape::Integer, holder) => matches!(holder, Shape::Dict | Shape::Mapping),
                (Shape::Text(_), holder) => matches!(holder, Shape::List | Shape::Tuple),
                _ => true,
            })
        };
        is_mistake().map_or_else(Halt::Fatal, |is_mistake| Halt::Miss { term, is_mistake })
    }
}
