//! Why a caller's value cannot be made into nodes.

use super::pointer::Step;
use super::stack::with_stack_for;
use super::{Kind, Node};
use crate::json::WriteError;

/// A part of a value that JSON cannot express.
#[derive(Debug)]
pub struct NotJsonError {
    /// The JSON Pointer to it, a step at a time.
    pub segments: Vec<String>,
    /// What it is.
    pub kind: WriteError,
}

impl Node<'_> {
    /// Refuses a value that holds `NaN` or `Infinity`, which only Python takes for JSON.
    pub fn check_finite(&self) -> Result<(), NotJsonError> {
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
            Kind::Float(_, "NaN" | "Infinity" | "-Infinity") => {
                Err(NotJsonError { segments: Vec::new(), kind: WriteError::NotFinite })
            }
            _ => self.children().try_for_each(|(step, child)| below(step, child)),
        }
    }
}
