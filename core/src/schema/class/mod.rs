//! Asks a class for its verdict on a value, and mends only the places that it refuses.
//!
//! The class is the one judge. Its schema, which has no constraints, is only a guide to its keys and types.

mod forms;
mod inspection;
mod keys;
mod mending;
mod verdict;

use std::io;

use super::coerce::Coercer;
use super::plain::Plain;
use crate::text::Text;
use crate::value::pointer::Step;
use crate::value::{Arena, Node};

/// The number by which a class knows an instance that it has made.
pub type Instance = usize;

/// The caller's own type, while one reply or one row is read.
pub trait Class: Sync {
    /// The same class, for another thread.
    fn fork(&self) -> Box<dyn Class + '_>;
    /// The rules by which its values may be read without it. For a bulk job, it has them only if they know its rows.
    fn plain(&self) -> Option<&Plain>;
    /// Its verdict on JSON text.
    fn judge<'a>(&self, arena: &'a Arena, json: Text<'_>) -> Judgement<'a>;
    /// What the place at `path` in the text has become in `instance`.
    fn find(&self, instance: Instance, path: &[Step<'_>]) -> Became;
    /// Notes that `instance` is the result if `value` is chosen as the answer. If that `is_plain`, it is only to be compared with.
    fn keep(&self, instance: Instance, value: &Node<'_>, is_plain: bool);
    /// Makes the last crash the result, whatever else is found.
    fn fail(&self);
    /// The JSON text of the instance that was kept for `value`, or the crash that is the result. Forgets all else.
    fn finish<'a>(&self, arena: &'a Arena, value: Option<&Node<'_>>) -> io::Result<Option<Text<'a>>>;
}

/// What a class makes of a value.
#[allow(missing_docs)]
pub enum Judgement<'a> {
    Accepted(Instance),
    Refused(&'a [Complaint<'a>]),
    /// A validator has raised an exception that is no verdict.
    Crashed,
}

/// One reason for which a class refuses a value.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Complaint<'a> {
    pub path: &'a [Step<'a>],
    /// Pydantic's name for the error.
    pub keyword: &'a str,
    pub message: &'a str,
    /// Whether it is about the value that stands there, and not one that a validator has made.
    pub is_as_written: bool,
}

/// What a place in a value has become in an instance.
#[derive(PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Became {
    pub sort: Sort,
    /// The types on the way to it, which tell the branches that were taken.
    pub trail: String,
}

/// See [`Became`].
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Sort {
    Absent,
    /// The way to it cannot be followed.
    Unknown,
    Integer,
    Float,
    Decimal,
    Temporal,
    Other,
}

/// A class's schema, during one call.
#[derive(Clone, Copy)]
pub struct Guide<'a> {
    pub coercer: Coercer<'a>,
    pub arena: &'a Arena,
}
