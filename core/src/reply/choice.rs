//! Picks a reply's answer from among its examples, drafts and asides, or says why there is none.

use smallvec::SmallVec;

use super::candidate::{Candidate, Role, Standing};
use super::search::Reply;
use crate::json::{Error, ErrorKind};
use crate::text::Text;
use crate::value::{Arena, Kind, Node};

/// What a whole value is to whoever asked.
pub enum Verdict<'a, M> {
    /// It would do, as this value.
    Fits(&'a Node<'a>),
    /// It is of the wanted sort, but would not do.
    Misfit {
        /// Why not.
        why: M,
        /// Whether it was evidently meant as the answer.
        is_attempt: bool,
    },
    /// It is an object where one is wanted, but has none of the wanted keys.
    Foreign,
    /// It is about something else.
    Unrelated,
}

/// Whoever asked for a value.
pub trait Judge<'a> {
    /// Why a value would not do.
    type Misfit;

    /// See [`Verdict`]. `node` is the candidate's value.
    fn judge(&self, candidate: &Candidate<'a>, node: &'a Node<'a>) -> Verdict<'a, Self::Misfit>;
    /// Whether an array without objects may be a rival of `answer`.
    fn takes_arrays(&self, answer: &Node<'_>) -> bool;
}

/// Takes any object or array.
pub struct AnyValue;

impl<'a> Judge<'a> for AnyValue {
    type Misfit = std::convert::Infallible;

    fn judge(&self, _: &Candidate<'a>, node: &'a Node<'a>) -> Verdict<'a, Self::Misfit> {
        Verdict::Fits(node)
    }

    fn takes_arrays(&self, answer: &Node<'_>) -> bool {
        answer.members().is_empty()
    }
}

/// Why a reply has no answer.
#[allow(missing_docs)]
pub enum ChoiceError<'a, M> {
    Nothing,
    StillReasoning,
    /// The value that starts here is cut off or broken.
    Broken(usize, Error),
    KeyTwice(&'a Node<'a>),
    /// With where the value starts, if the reply has others.
    Misfit(M, Option<usize>),
    /// Different values fit, which start at these two places.
    TwoAnswers([usize; 2]),
}

/// A candidate, and its value as it fits.
pub type Answer<'r, 'a> = (&'r Candidate<'a>, &'a Node<'a>);

/// A candidate that gives no answer, and whether it casts doubt on one.
struct Objection<'r, 'a, M> {
    candidate: &'r Candidate<'a>,
    reason: ChoiceError<'a, M>,
    is_attempt: bool,
}

type Sorted<'r, 'a, M> = (SmallVec<[Answer<'r, 'a>; 2]>, Vec<Objection<'r, 'a, M>>);

impl<'a> Reply<'a> {
    /// The one answer.
    pub fn answer<J: Judge<'a>>(&self, judge: &J) -> Result<Answer<'_, 'a>, ChoiceError<'a, J::Misfit>> {
        let (fitting, objections) = self.sort(judge)?;
        // Of equals, the last is taken.
        let best = fitting.iter().rev().min_by_key(|(candidate, _)| {
            (candidate.role == Role::Citation, candidate.standing, candidate.role == Role::Numbers)
        });
        let Some(&(answer, value)) = best else { return Err(gravest(objections)) };
        // What is no answer itself is still a likelier one than a citation.
        let is_empty_value = |other: &Candidate<'a>| {
            other.role == Role::SpokenOf
                && other.value.is_ok_and(|node| matches!(judge.judge(other, node), Verdict::Fits(_)))
        };
        if answer.role == Role::Citation && self.candidates.iter().any(is_empty_value) {
            return Err(ChoiceError::Nothing);
        }
        // A fence is where an answer goes, whatever its keys. A sentence beside it only mentions a value.
        let is_fenced_stranger = |other: &Candidate<'a>| {
            other.fills_fence()
                && other.value.is_ok_and(|node| matches!(judge.judge(other, node), Verdict::Foreign))
        };
        if answer.role == Role::Mentioned && self.candidates.iter().any(is_fenced_stranger) {
            return Err(ChoiceError::Nothing);
        }
        let is_superseded =
            |other: &Candidate<'_>| other.span.start < answer.span.start && other.standing > answer.standing;
        // A `{}` that ends a sentence corrects nothing.
        let may_correct = !(answer.role == Role::Mentioned && answer.is_empty() && answer.has_object);
        let casts_doubt = |Objection { candidate, reason, is_attempt }: &Objection<'_, 'a, _>| match reason {
            ChoiceError::Broken(_, Error { kind: ErrorKind::Truncated, .. }) => true,
            // Code and brackets in prose need not be JSON.
            ChoiceError::Broken(..) if candidate.standing > answer.standing => {
                let may_be_meant = candidate.standing != Standing::InCode
                    && (candidate.has_object || judge.takes_arrays(value));
                may_be_meant && !is_superseded(candidate)
            }
            ChoiceError::Broken(..) => true,
            _ => {
                let is_later = candidate.span.start > answer.span.start;
                *is_attempt && (is_later || candidate.standing < answer.standing || !may_correct)
            }
        };
        let objections: Vec<_> = objections.into_iter().filter(casts_doubt).collect();
        if !objections.is_empty() {
            return Err(gravest(objections));
        }
        let mut canonical = None;
        for &(other, other_value) in &fitting {
            let is_rival =
                !std::ptr::eq(other, answer) && !is_superseded(other) && !is_citation_beside(other, answer);
            if is_rival && other_value.canonical() != *canonical.get_or_insert_with(|| value.canonical()) {
                let (own, rival) = (answer.span.start, other.span.start);
                return Err(ChoiceError::TwoAnswers([own.min(rival), own.max(rival)]));
            }
        }
        Ok((answer, value))
    }

    /// Every value that fits, unless any that was meant to does not.
    pub fn answers<J: Judge<'a>>(
        &self,
        judge: &J,
    ) -> Result<Vec<Answer<'_, 'a>>, ChoiceError<'a, J::Misfit>> {
        let (fitting, objections) = self.sort(judge)?;
        if !objections.is_empty() {
            return Err(gravest(objections));
        }
        let first = fitting
            .iter()
            .map(|&(candidate, _)| candidate)
            .find(|candidate| candidate.role != Role::Citation);
        let is_citation = |other: &Candidate<'_>| {
            other.role == Role::Citation && first.is_some_and(|first| is_citation_beside(other, first))
        };
        Ok(fitting.iter().copied().filter(|(candidate, _)| !is_citation(candidate)).collect())
    }

    /// Makes one list of each run of items that have only white space between them in `text`.
    pub fn join_items(&mut self, arena: &'a Arena, text: Text<'a>, is_item: impl Fn(&Node<'a>) -> bool) {
        let is_item = |candidate: &Candidate<'a>| candidate.counts() && candidate.value.is_ok_and(&is_item);
        let are_adjacent = |first: &Candidate<'a>, next: &Candidate<'a>| {
            // The values in a reply that is encoded twice all have one span.
            let gap =
                (first.span.end <= next.span.start).then(|| text.slice(first.span.end..next.span.start));
            gap.is_some_and(|gap| gap.content().is_empty()) && is_item(first) && is_item(next)
        };
        if self.candidates.len() < 2 {
            return;
        }
        let joined = self.candidates.chunk_by(are_adjacent).map(|run| {
            let (first, items) = (run[0].clone(), run.iter().filter_map(|item| item.value.ok()));
            let [_, .., last] = run else { return first };
            Candidate {
                span: first.span.start..last.span.end,
                value: Ok(Node::alloc(arena, Kind::Array(arena.copy(&items.collect::<Vec<_>>())))),
                repairs: run.iter().map(|item| item.repairs).collect(),
                is_joined: true,
                ..first
            }
        });
        self.candidates = joined.collect();
    }

    fn sort<J: Judge<'a>>(&self, judge: &J) -> Result<Sorted<'_, 'a, J::Misfit>, ChoiceError<'a, J::Misfit>> {
        if self.is_still_reasoning {
            return Err(ChoiceError::StillReasoning);
        }
        let (mut fitting, mut objections) = (SmallVec::new(), Vec::new());
        for candidate in self.candidates.iter().filter(|candidate| candidate.counts()) {
            let mut object =
                |reason, is_attempt| objections.push(Objection { candidate, reason, is_attempt });
            match candidate.value.map(|node| (node, judge.judge(candidate, node))) {
                Err(_) | Ok((_, Verdict::Misfit { .. })) if candidate.role == Role::Citation => {}
                Ok((_, Verdict::Foreign | Verdict::Unrelated)) => {}
                Err(error) => object(ChoiceError::Broken(candidate.span.start, error), true),
                Ok((node, _)) if node.has_key_twice() => object(ChoiceError::KeyTwice(node), true),
                Ok((_, Verdict::Misfit { why, is_attempt })) => {
                    let start = (self.candidates.len() > 1).then_some(candidate.span.start);
                    object(ChoiceError::Misfit(why, start), is_attempt);
                }
                Ok((_, Verdict::Fits(value))) => fitting.push((candidate, value)),
            }
        }
        Ok((fitting, objections))
    }
}

/// Whether `other` is taken for a citation. In `Of [1, 2], only [2].` it may as well be the answer.
fn is_citation_beside(other: &Candidate<'_>, answer: &Candidate<'_>) -> bool {
    match (other.role, answer.role) {
        (Role::Citation, Role::Numbers) => other.span.start < answer.span.start,
        (Role::Citation, Role::Mentioned) if answer.is_empty() => false,
        (Role::Citation, role) => role != Role::Citation,
        (Role::Numbers, role) => {
            answer.has_object
                || answer.has_words()
                || role == Role::Presented && other.span.start < answer.span.start
        }
        _ => false,
    }
}

/// The objection that says best why there is no answer.
#[cold]
fn gravest<'a, M>(objections: Vec<Objection<'_, 'a, M>>) -> ChoiceError<'a, M> {
    let order = |Objection { candidate, reason, is_attempt }: &Objection<'_, 'a, M>| {
        let is_cut_off = matches!(reason, ChoiceError::Broken(_, Error { kind: ErrorKind::Truncated, .. }));
        (!is_cut_off, !is_attempt, candidate.standing, !matches!(reason, ChoiceError::Broken(..)))
    };
    objections.into_iter().rev().min_by_key(order).map_or(ChoiceError::Nothing, |objection| objection.reason)
}
