//! An object or an array that a reply holds.

use std::ops::Range;

use super::repairs::Repairs;
use crate::json::Error;
use crate::value::{Kind, Node};

/// Where a candidate stands, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Standing {
    FillsJsonFence,
    FillsOtherFence,
    InProse,
    /// Beside something else in a fence that is marked `json`, or not marked.
    InData,
    InCode,
}

/// An outermost object or array, whole or not.
#[derive(Clone)]
pub struct Candidate<'a> {
    /// Where it is in the reply.
    pub span: Range<usize>,
    /// Its value, or why it has none.
    pub value: Result<&'a Node<'a>, Error>,
    /// What it took to read it.
    pub repairs: Repairs,
    /// See [`Standing`].
    pub standing: Standing,
    /// Whether it is a citation, a checkbox, a subscript or a link, and so counts only if nothing else does.
    pub(super) is_incidental: bool,
    /// Whether it reads like `[1, 2]` after a word, which may be a citation or data.
    pub(super) may_be_citation: bool,
}

impl<'a> Candidate<'a> {
    pub(super) fn new(
        span: Range<usize>,
        value: Result<&'a Node<'a>, Error>,
        repairs: Repairs,
        standing: Standing,
    ) -> Self {
        Self { span, value, repairs, standing, is_incidental: false, may_be_citation: false }
    }
}

/// The first candidate of the best kind that has a value, unless a better kind is broken: then that one.
pub fn first_of_best_kind<'c, 'a>(candidates: &'c [Candidate<'a>]) -> Option<&'c Candidate<'a>> {
    let is_numbers = |candidate: &Candidate<'_>| matches!(candidate.value.map(|it| it.kind), Ok(Kind::Array(items)) if items.iter().all(|it| matches!(it.kind, Kind::Int(_))));
    let best = candidates.iter().map(|it| it.standing).min()?;
    let of_best_kind = || candidates.iter().filter(move |it| it.standing == best);
    let has_more_than_numbers = !of_best_kind().all(is_numbers);
    of_best_kind()
        .filter(|it| !(it.may_be_citation && has_more_than_numbers))
        .min_by_key(|it| it.value.is_err())
}
