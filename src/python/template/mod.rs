//! Templates over Python values, in the order that data passes: compile, walk, spell, render, resolve.

pub mod cache;
pub mod compile;
pub mod inspect;
pub mod render;
pub mod resolution;
pub mod resolve;
mod spell;
pub mod walk;

use pyo3::prelude::*;

use super::host;
use super::tree::{Nesting, TreeCopy};

/// A walk over a value that may hold templates.
#[inline]
pub fn tree_of<'py>(value: &Bound<'py, PyAny>) -> TreeCopy<'py> {
    TreeCopy::new(value, |py, nesting: Nesting| {
        host::template_error(py, nesting.describe("the value to resolve"))
    })
}
