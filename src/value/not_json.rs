//! Why a caller's value cannot be made into nodes.

use std::fmt::{self, Display};

use super::pointer::Step;
use super::stack::with_stack_for;
use super::{Kind, Node};
use crate::json::Unwritable;

/// A part of a value that JSON cannot express.
#[derive(Debug)]
pub struct NotJson {
    /// The JSON Pointer to it, a step at a time.
    pub segments: Vec<String>,
    /// What it is.
    pub kind: NotJsonKind,
}

/// See [`NotJson`].
#[derive(Debug)]
#[allow(missing_docs)] // `Display` spells each one out.
pub enum NotJsonKind {
    Nesting(Unwritable),
    Key,
    NotFinite(f64),
    LongInteger,
    Foreign { type_name: String },
}

impl Display for NotJsonKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nesting(nesting) => write!(out, "the value {nesting}"),
            Self::Key => write!(out, "expected a string as its key"),
            Self::NotFinite(float) => write!(out, "expected a finite number, got {float}"),
            Self::LongInteger => {
                write!(out, "expected an integer of no more digits than sys.get_int_max_str_digits()")
            }
            Self::Foreign { type_name } => {
                write!(out, "expected a JSON value, got an object of type {type_name}")
            }
        }
    }
}

impl Node<'_> {
    /// Refuses a value that holds `NaN` or `Infinity`, which only Python takes for JSON.
    #[inline]
    pub fn check_finite(&self) -> Result<(), NotJson> {
        if !self.has_inexact_float() {
            return Ok(());
        }
        let below = |step: Step<'_>, child: &Node<'_>| {
            with_stack_for(0, || child.check_finite()).map_err(|mut fault| {
                fault.segments.insert(0, step.segment());
                fault
            })
        };
        match self.kind {
            Kind::Float(float, "NaN" | "Infinity" | "-Infinity") => {
                Err(NotJson { segments: Vec::new(), kind: NotJsonKind::NotFinite(float) })
            }
            Kind::Array(items) => {
                items.iter().enumerate().try_for_each(|(at, item)| below(Step::Index(at), item))
            }
            Kind::Object(members) => members.iter().try_for_each(|it| below(Step::Key(it.key), it.value)),
            _ => Ok(()),
        }
    }
}
