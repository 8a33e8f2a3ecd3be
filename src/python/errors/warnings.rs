//! Where warnings go.

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::python::cpython::interpreter::{import, method};

pyo3::create_exception!(
    fastcoerce._core,
    Deferred,
    PyException,
    "The call has something to report, and its caller asked to do the reporting."
);

/// What becomes of a warning.
#[derive(Clone, Copy)]
pub enum WarningMode {
    /// It goes to the logger `fastcoerce`.
    Log,
    /// It raises [`Deferred`], so that pflow can repeat the call and warn in its own words.
    Defer,
    /// It has been given already.
    Silent,
}

impl WarningMode {
    /// Gives a warning.
    #[cold]
    pub fn warn(self, py: Python<'_>, message: &str) -> PyResult<()> {
        match self {
            Self::Log => {
                let logger = method(&import(py, "logging")?, "getLogger", ("fastcoerce",))?;
                method(&logger, "warning", ("%s", message)).map(drop)
            }
            Self::Defer => Err(Deferred::new_err(())),
            Self::Silent => Ok(()),
        }
    }
}
