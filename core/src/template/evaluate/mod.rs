//! Gives a term its value, in a template and in a condition alike.

mod compare;
mod explain;
mod filters;
mod paths;

use std::cell::Cell;
use std::ops::Range;

pub use self::explain::miss;
pub(super) use self::filters::write_text;
use super::error::ValueError;
use super::filter::Filter;
use super::scope::{Rules, Scope, Shape};
use super::syntax::{Start, Term};

/// Why a term has no value.
pub enum Halt<'t, S: Scope> {
    /// This path, or each of these alternatives, found nothing.
    Miss {
        term: &'t Term<S::Constant>,
        /// Whether that is for a reason that a default must not hide.
        is_mistake: bool,
    },
    /// A value is of no use to what stands there in the source.
    Unusable(Box<(Range<usize>, ValueError)>),
    Fatal(S::Error),
}

pub type Evaluated<'t, T, S> = Result<T, Halt<'t, S>>;

/// Passes on an error that ends the evaluation.
trait OrHalt<T, S: Scope> {
    fn or_halt<'t>(self) -> Evaluated<'t, T, S>;
}

impl<T, S: Scope> OrHalt<T, S> for Result<T, S::Error> {
    #[inline(always)]
    fn or_halt<'t>(self) -> Evaluated<'t, T, S> {
        self.map_err(Halt::Fatal)
    }
}

#[cold]
fn unusable<'t, S: Scope>(span: &Range<usize>, fault: ValueError) -> Halt<'t, S> {
    Halt::Unusable(Box::new((span.clone(), fault)))
}

/// What the source says about a value, should that be text.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    /// Nothing, so JSON text has two readings.
    Unknown,
    /// JSON text is its value.
    Json,
    /// The author wrote it.
    Literal,
    Characters,
    Version,
}

impl Meaning {
    fn of<C>(term: &Term<C>) -> Self {
        match term {
            Term::Path(path) | Term::Walk(_, path) if path.is_read_into => Self::Json,
            Term::Scalar(_) | Term::List(_) => Self::Literal,
            Term::Filtered { subject, calls, .. } => {
                calls.iter().fold(Self::of(subject), |meaning, call| meaning.after(&call.filter))
            }
            _ => Self::Unknown,
        }
    }

    fn after(self, filter: &Filter) -> Self {
        match filter {
            Filter::Trim => self,
            Filter::Lower | Filter::Upper if self != Self::Json => self,
            Filter::Version => Self::Version,
            _ if filter.escapes() || matches!(filter, Filter::Text | Filter::Join) => Self::Characters,
            _ => Self::Unknown,
        }
    }
}

/// Which reading is being tried for JSON text of an unknown meaning.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Trial {
    /// None. Whatever meets such text starts one.
    None,
    Characters,
    /// The same, and there has been such text.
    CharactersOfJson,
    Value,
}

pub struct Evaluator<'s, 't, S: Scope> {
    scope: &'s S,
    trial: Cell<Trial>,
    /// The comparison, or other test, that was begun last.
    pub latest_test: Cell<Option<&'t Term<S::Constant>>>,
}

impl<C> Term<C> {
    /// Its value, where the reason for having none does not matter yet.
    #[inline(never)]
    pub(super) fn value_if_any<S: Scope<Constant = C>>(
        &self,
        scope: &S,
    ) -> Result<Option<S::Value>, S::Error> {
        match Evaluator::new(scope).value(self) {
            Ok(value) => Ok(Some(value)),
            Err(Halt::Fatal(error)) => Err(error),
            Err(_) => Ok(None),
        }
    }
}

impl<'s, 't, S: Scope> Evaluator<'s, 't, S> {
    pub fn new(scope: &'s S) -> Self {
        Self { scope, trial: Cell::new(Trial::None), latest_test: Cell::new(None) }
    }

    #[inline(always)]
    pub fn value(&self, term: &'t Term<S::Constant>) -> Evaluated<'t, S::Value, S> {
        let Term::Path(path) = term else { return self.compound(term) };
        self.scope.walk(&path.steps).or_halt()?.map_err(|stop| self.missed(term, path, None, stop))
    }

    #[inline(never)]
    fn compound(&self, term: &'t Term<S::Constant>) -> Evaluated<'t, S::Value, S> {
        let scope = self.scope;
        match term {
            Term::Path(path) => self.follow(term, &Start::Context, path),
            Term::Walk(start, path) => self.follow(term, start, path),
            Term::Scalar(constant) => scope.scalar(constant).or_halt(),
            Term::EmptyObject => scope.container(true, Vec::new()).or_halt(),
            Term::List(terms) => scope.list(self.values(terms)?).or_halt(),
            Term::Default(alternatives) => self.first_of(term, alternatives),
            Term::Filtered { subject, calls, span } => {
                let (mut value, mut meaning) = (self.value(subject)?, Meaning::of(subject));
                for call in calls {
                    (value, meaning) =
                        (self.filtered(value, meaning, call, span)?, meaning.after(&call.filter));
                }
                Ok(value)
            }
            Term::Compared { .. } | Term::Not(_) | Term::All(_) | Term::Any(_) => {
                scope.boolean(self.holds(term)?).or_halt()
            }
        }
    }

    fn values(&self, terms: &'t [Term<S::Constant>]) -> Evaluated<'t, Vec<S::Value>, S> {
        terms.iter().map(|term| self.compound(term)).collect()
    }

    /// By the rules for steps, null is only the last resort.
    fn first_of(
        &self,
        term: &'t Term<S::Constant>,
        alternatives: &'t [Term<S::Constant>],
    ) -> Evaluated<'t, S::Value, S> {
        let (is_for_steps, mut null) = (self.scope.rules() == Rules::Steps, None);
        for alternative in alternatives {
            match self.value(alternative) {
                Ok(value) if is_for_steps && matches!(self.scope.shape(&value).or_halt()?, Shape::Null) => {
                    null = Some(value);
                }
                Err(Halt::Miss { is_mistake: true, .. }) if is_for_steps => {
                    return Err(Halt::Miss { term, is_mistake: true });
                }
                Err(Halt::Miss { .. }) => {}
                found => return found,
            }
        }
        null.ok_or(Halt::Miss { term, is_mistake: false })
    }

    /// Whether `term` is true.
    pub fn holds(&self, term: &'t Term<S::Constant>) -> Evaluated<'t, bool, S> {
        let is_any = |terms: &'t [Term<S::Constant>], wanted: bool| {
            let mut verdicts = terms.iter().map(|term| self.holds(term));
            verdicts
                .find(|verdict| !matches!(verdict, Ok(holds) if *holds != wanted))
                .transpose()
                .map(|found| found.is_some())
        };
        match term {
            Term::Not(negated) => return self.holds(negated).map(|holds| !holds),
            Term::All(terms) => return is_any(terms, false).map(|has_false| !has_false),
            Term::Any(terms) => return is_any(terms, true),
            _ => self.latest_test.set(Some(term)),
        }
        let span = match term {
            Term::Compared { first, rest, span } => {
                return self.either_way(span, || self.chain(first, rest, span));
            }
            Term::Filtered { span, .. } => span.clone(),
            _ => term.path().map_or(0..0, super::syntax::Path::span),
        };
        self.either_way(&span, || self.is_true(&self.compound(term)?, Meaning::of(term), &span))
    }

    /// What `answer` gives, if that is the same whether JSON text is read as characters or as its value.
    #[inline(always)]
    fn either_way<T: PartialEq>(
        &self,
        span: &Range<usize>,
        answer: impl Fn() -> Evaluated<'t, T, S>,
    ) -> Evaluated<'t, T, S> {
        let (outer, mut first) = (self.trial.replace(Trial::Characters), None);
        let agreed = loop {
            match (answer(), first.take()) {
                (Ok(found), None) if self.trial.get() == Trial::CharactersOfJson => first = Some(found),
                (Ok(found), Some(first)) if found != first => {
                    break Err(unusable(span, ValueError::TwoReadings));
                }
                (found, _) => break found,
            }
            self.trial.set(Trial::Value);
        };
        self.trial.set(outer);
        agreed
    }
}
