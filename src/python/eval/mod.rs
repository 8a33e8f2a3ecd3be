//! Templates over Python values, in the order that data passes: compile, walk, spell, render, resolve.

pub mod explain;
pub mod max_size;
pub mod parse;
pub mod render;
pub mod scope;
mod to_text;

use pyo3::prelude::*;

use super::convert::tree::{Nesting, TreeCopy};
use super::cpython::interpreter;

/// A walk over a value that may hold templates.
#[inline]
pub fn tree_of<'py>(value: &Bound<'py, PyAny>) -> TreeCopy<'py> {
    TreeCopy::new(value, |py, nesting: Nesting| {
        interpreter::template_error(py, nesting.describe("the value to resolve"))
    })
}
