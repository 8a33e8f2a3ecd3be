//! What is warned of, and where warnings go.

use std::fmt::{self, Display};

use fastcoerce_core::json::{MAX_DEPTH, Problem, WriteError};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::cpython::{FfiResult, calls};

pyo3::create_exception!(
    fastcoerce._core,
    Deferred,
    PyException,
    "The call has something to report, and its caller asked to do the reporting."
);

/// Something that a caller would not otherwise notice.
pub enum Warning {
    NotParsed(Problem),
    TooDeep,
    BadIndex { type_name: String },
    NotMadeText(WriteError),
}

impl Display for Warning {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotParsed(problem) => write!(out, "Text was not parsed as JSON: {problem}"),
            Self::TooDeep => {
                write!(out, "Text was not parsed as JSON: too deep, the nesting limit is {MAX_DEPTH} levels")
            }
            Self::BadIndex { type_name } => {
                write!(out, "An index in a template must be an integer, not {type_name}")
            }
            Self::NotMadeText(unwritable) => write!(out, "A value was not made into text: it {unwritable}"),
        }
    }
}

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
    pub fn warn(self, py: Python<'_>, warning: &Warning) -> FfiResult<()> {
        match self {
            Self::Log => {
                let logger = calls::call(&calls::import(py, "logging", "getLogger")?, ("fastcoerce",))?;
                calls::method(&logger, "warning", ("%s", warning.to_string())).map(drop)
            }
            Self::Defer => Err(Deferred::new_err(()).into()),
            Self::Silent => Ok(()),
        }
    }
}
