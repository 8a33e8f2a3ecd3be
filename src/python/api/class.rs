//! A pydantic type, as the core asks it for the last word on a value.

#![expect(
    clippy::disallowed_methods,
    reason = "`FromPyObject` reads our own record, which runs no Python code"
)]

use std::cell::RefCell;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::json::writer::Style;
use crate::python::cpython::{self, FfiResult, calls};
use crate::schema::{Class, ClassFault, Json};
use crate::value::{Arena, Node};

/// What `_pydantic.Validator` holds.
#[derive(FromPyObject)]
pub struct Validator {
    /// Makes an instance of JSON text, or raises.
    pub validate: Py<PyAny>,
    /// Given that exception and the text, lists each fault's pointer, keyword and message. For a crash it gives `None`.
    pub faults: Py<PyAny>,
    reads_raw_values: bool,
}

/// A validator's work during one call.
pub struct PyClass<'v, 'py> {
    py: Python<'py>,
    validator: &'v Validator,
    /// By the address of their value.
    instances: RefCell<foldhash::HashMap<usize, Bound<'py, PyAny>>>,
    /// An exception that is no verdict on a value, and that the call must raise.
    crash: RefCell<Option<PyErr>>,
}

impl<'v, 'py> PyClass<'v, 'py> {
    pub fn new(py: Python<'py>, validator: &'v Validator) -> Self {
        Self { py, validator, instances: RefCell::default(), crash: None.into() }
    }

    pub fn raise_crash(&self) -> PyResult<()> {
        self.crash.take().map_or(Ok(()), Err)
    }

    /// The instance that was made of `value`.
    pub fn instance(&self, value: &Node<'_>) -> Option<Bound<'py, PyAny>> {
        self.instances.borrow_mut().remove(&value.address())
    }

    fn judge<'a>(
        &self,
        arena: &'a Arena,
        json: Json<'_, '_>,
        is_valid: bool,
    ) -> FfiResult<Result<Bound<'py, PyAny>, &'a [ClassFault<'a>]>> {
        let py = self.py;
        let text = match json {
            Json::Text(text) => cpython::string(py, text)?,
            Json::Tree(node) => {
                cpython::string(py, node.to_text(Style { compact: true, ..Style::FILE })?.text())?
            }
        };
        let error = match calls::call(self.validator.validate.bind(py), (text.as_any(),)) {
            Ok(instance) => return Ok(Ok(instance)),
            Err(raised) => PyErr::from(raised),
        };
        let faults = calls::call(self.validator.faults.bind(py), (error.value(py).as_any(), text.as_any()))?;
        let Some(faults) = faults.extract::<Option<Vec<[String; 3]>>>()? else {
            // A validator may well crash on a value of another type than its field's, which is then merely refused.
            return if is_valid || !error.is_instance_of::<PyException>(py) {
                Err(error.into())
            } else {
                Ok(Err(&[]))
            };
        };
        let fault = |parts: &[String; 3]| {
            let [pointer, keyword, message] = parts.each_ref().map(|part| arena.str(part));
            ClassFault { pointer, keyword, message }
        };
        Ok(Err(arena.collect(faults.iter().map(fault))))
    }
}

impl Class for PyClass<'_, '_> {
    fn reads_raw_values(&self) -> bool {
        self.validator.reads_raw_values
    }

    fn accept<'a>(
        &self,
        arena: &'a Arena,
        value: &Node<'_>,
        json: Json<'_, '_>,
        is_valid: bool,
    ) -> Result<(), &'a [ClassFault<'a>]> {
        if self.crash.borrow().is_some() {
            return Err(&[]);
        }
        let instance = self.judge(arena, json, is_valid).unwrap_or_else(|crash| {
            self.crash.replace(Some(crash.into()));
            Err(&[])
        })?;
        self.instances.borrow_mut().insert(value.address(), instance);
        Ok(())
    }
}
