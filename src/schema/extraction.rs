//! Picks the values out of a reply that fit a schema.

use std::fmt::{self, Display};
use std::ptr;

use super::coercer::{Coercer, Misfit};
use super::from_text::Obstacle;
use super::plan::ROOT;
use super::refusal::Refusal;
use super::types::Types;
use crate::json::{Error, Locator, Problem};
use crate::reply::{self, Candidate, Reply, Standing};
use crate::text::Text;
use crate::value::{Arena, Kind, Node};

/// A value from a reply.
#[derive(Clone, Copy)]
pub struct Extracted<'a> {
    /// As it fits the schema.
    pub value: &'a Node<'a>,
    /// Whether that took a repair or a conversion.
    pub is_changed: bool,
}

/// Why a reply gives no answer, if not because of how a value breaks the schema.
enum ReplyFault<'a> {
    TooLarge(Problem),
    NoValue(Types),
    Broken(Text<'a>, usize, Error),
    Unrepresentable(Obstacle<'a>),
    TwoAnswers(Text<'a>, [usize; 2]),
    ListOfAnswers(Text<'a>, usize),
}

impl Display for ReplyFault<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = |text, offset| {
            let (line, column) = Locator::new(text).position(offset);
            format!("at line {line}, column {column}")
        };
        match *self {
            Self::TooLarge(ref problem) => write!(out, "it is {problem}"),
            Self::NoValue(Types::OBJECT) => write!(out, "it holds no JSON object"),
            Self::NoValue(Types::ARRAY) => write!(out, "it holds no JSON array"),
            Self::NoValue(_) => write!(out, "it holds no value of the wanted type"),
            Self::Broken(text, start, error) => {
                write!(
                    out,
                    "the value {} is not valid JSON: {}",
                    place(text, start),
                    Problem::at(text, error)
                )
            }
            Self::Unrepresentable(obstacle) => obstacle.fmt(out),
            Self::TwoAnswers(text, [first, second]) => {
                write!(
                    out,
                    "two different values fit, {} and {}; give only one",
                    place(text, first),
                    place(text, second)
                )
            }
            Self::ListOfAnswers(text, start) => {
                write!(
                    out,
                    "the values {} are in an array, which the schema does not allow",
                    place(text, start)
                )
            }
        }
    }
}

impl From<ReplyFault<'_>> for Box<Refusal> {
    #[cold]
    fn from(fault: ReplyFault<'_>) -> Self {
        let mut refusal = Refusal::single(Vec::new(), fault.to_string());
        refusal.is_of_reply = true;
        Self::new(refusal)
    }
}

/// Why one candidate is no answer.
enum Rejection<'a> {
    /// It is an array where an object is wanted, or the reverse.
    OtherKind,
    Misfit(Misfit<'a>),
    Unrepresentable(Obstacle<'a>),
}

/// One that fills a fence beats the rest. Only code stands below prose.
fn rank(candidate: &Candidate<'_>) -> u8 {
    match candidate.standing {
        Standing::FillsJsonFence | Standing::FillsOtherFence => 0,
        Standing::InProse | Standing::InData => 1,
        Standing::InCode => 2,
    }
}

impl<'a> Coercer<'a> {
    /// The one candidate of `text` that fits once coerced.
    pub fn extract(self, arena: &'a Arena, text: Text<'a>) -> Result<Extracted<'a>, Box<Refusal>> {
        let reply = self.search(arena, text)?;
        let mut rejection = Rejection::OtherKind;
        for standing in 0..=2 {
            let (mut answer, mut canonical): (Option<(usize, Extracted<'a>)>, _) = (None, None);
            for candidate in reply.candidates.iter().filter(|it| rank(it) == standing) {
                let start = candidate.span.start;
                match (self.judge(arena, text, candidate)?, answer) {
                    (Ok(found), None) => answer = Some((start, found)),
                    (Ok(found), Some((first, known))) => {
                        if found.value.canonical()
                            != *canonical.get_or_insert_with(|| known.value.canonical())
                        {
                            return Err(ReplyFault::TwoAnswers(text, [first, start]).into());
                        }
                    }
                    (Err(first), _) if matches!(rejection, Rejection::OtherKind) => rejection = first,
                    (Err(_), _) => {}
                }
            }
            if let Some((_, answer)) = answer {
                return Ok(answer);
            }
        }
        match rejection {
            Rejection::OtherKind => self.bare_scalar(arena, &reply).unwrap_or(Err(rejection)),
            _ => Err(rejection),
        }
        .map_err(|rejection| self.word(arena, rejection))
    }

    /// Every candidate of `text` that fits once coerced, unless any that was meant to does not.
    pub fn extract_all(self, arena: &'a Arena, text: Text<'a>) -> Result<&'a Node<'a>, Box<Refusal>> {
        let reply = self.search(arena, text)?;
        let mut values = smallvec::SmallVec::<[_; 8]>::new();
        for candidate in &reply.candidates {
            match (self.judge(arena, text, candidate)?, candidate.value.map(|it| it.kind)) {
                (Ok(found), _) => values.push(found.value),
                // Passing over a list of calls would lose them unseen.
                (Err(Rejection::OtherKind), Ok(Kind::Array(items)))
                    if items.iter().any(|it| it.height() > 0 && self.fit(arena, it).is_ok()) =>
                {
                    return Err(ReplyFault::ListOfAnswers(text, candidate.span.start).into());
                }
                (Err(Rejection::OtherKind), _) => {}
                (Err(rejection), _) => return Err(self.word(arena, rejection)),
            }
        }
        match values.is_empty().then(|| self.bare_scalar(arena, &reply)).flatten() {
            Some(Ok(scalar)) => values.push(scalar.value),
            // Text that was not even converted is prose.
            Some(Err(Rejection::Misfit(misfit))) if !ptr::eq(misfit.arguments, misfit.best_effort) => {
                return Err(self.word(arena, Rejection::Misfit(misfit)));
            }
            _ => {}
        }
        Ok(Node::alloc(arena, Kind::Array(arena.copy(&values))))
    }

    fn search(self, arena: &'a Arena, text: Text<'a>) -> Result<Reply<'a>, Box<Refusal>> {
        Problem::check_size(text.content(), self.options.limits.size).map_err(ReplyFault::TooLarge)?;
        Ok(reply::find(arena, text, self.options.limits, true))
    }

    /// The types that the schema asks for. One that only names keys or items asks for an object or an array.
    pub(super) fn wanted(self) -> Types {
        let (plan, root) = (&self.schema.plan, &self.schema.plan.rules[ROOT]);
        if root.wants != Types::NONE {
            return root.wants;
        }
        let family = plan.family(ROOT);
        match (
            !family.is_empty() || family.has_open_keys,
            family.rules.iter().any(|&id| !plan.rules[id].item(0).is_empty()),
        ) {
            (true, false) => Types::OBJECT,
            (false, true) => Types::ARRAY,
            _ => Types::CONTAINER,
        }
    }

    /// Whether a candidate fits, unless it is broken.
    #[inline]
    fn judge(
        self,
        arena: &'a Arena,
        text: Text<'a>,
        candidate: &Candidate<'a>,
    ) -> Result<Result<Extracted<'a>, Rejection<'a>>, Box<Refusal>> {
        let node = candidate.value.map_err(|error| ReplyFault::Broken(text, candidate.span.start, error))?;
        let is_repaired = candidate.repairs != reply::Repairs::NONE;
        Ok(self
            .fit(arena, node)
            .map(|value| Extracted { value, is_changed: is_repaired || !ptr::eq(value, node) }))
    }

    #[inline]
    fn fit(self, arena: &'a Arena, node: &'a Node<'a>) -> Result<&'a Node<'a>, Rejection<'a>> {
        let wanted = self.wanted();
        let fitted = match self.options.consumer.accept(arena, node) {
            Ok(accepted) => self.coerce(arena, accepted).map_err(Rejection::Misfit),
            Err(number) => Err(Rejection::Unrepresentable(Obstacle::Holds(number))),
        };
        let judged = *fitted.as_ref().unwrap_or(&node);
        if wanted.meets(Types::of(judged)) { fitted } else { Err(Rejection::OtherKind) }
    }

    /// The reply as one scalar, if the schema asks for one.
    fn bare_scalar(
        self,
        arena: &'a Arena,
        reply: &Reply<'a>,
    ) -> Option<Result<Extracted<'a>, Rejection<'a>>> {
        let scalars = self.wanted() & Types::SCALAR;
        let text = reply.answer.slice(reply::without_fence(reply.answer));
        if scalars == Types::NONE || text.is_empty() {
            return None;
        }
        let node = Node::alloc(arena, Kind::Text(text));
        match self.coerce(arena, node) {
            Ok(value) => scalars
                .meets(Types::of(value))
                .then_some(Ok(Extracted { value, is_changed: !ptr::eq(value, node) })),
            Err(misfit) => Some(Err(Rejection::Misfit(misfit))),
        }
    }

    #[cold]
    #[allow(clippy::unnecessary_box_returns)] // It is the error of results that should stay small.
    fn word(self, arena: &'a Arena, rejection: Rejection<'a>) -> Box<Refusal> {
        match rejection {
            Rejection::OtherKind => ReplyFault::NoValue(self.wanted()).into(),
            Rejection::Unrepresentable(obstacle) => ReplyFault::Unrepresentable(obstacle).into(),
            Rejection::Misfit(misfit) => {
                let mut refusal = self.refusal(arena, &misfit);
                refusal.is_of_reply = true;
                Box::new(refusal)
            }
        }
    }
}
