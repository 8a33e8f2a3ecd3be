//! Values as people want to read them.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::python::convert::tree::TreeCopy;
use crate::python::errors::warnings::WarningMode;
use crate::python::eval::parse;

/// Return a copy for printing, with JSON objects and arrays that are held as text unfolded.
#[pyfunction]
pub fn for_display<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let mut tree =
        TreeCopy::new(value, |_, nesting| PyValueError::new_err(nesting.describe("the value to display")));
    while let Some(leaf) = tree.next_leaf()? {
        if let Ok(text) = leaf.cast::<PyString>()
            && let Some(container) = parse::container(text, WarningMode::Log)?
        {
            tree.graft(container)?;
        }
    }
    Ok(tree.root())
}
