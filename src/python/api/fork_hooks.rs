//! Tells bulk jobs of each `os.fork`.

use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyDict};

use crate::bulk::fork;
use crate::python::cpython::calls;

/// Does nothing on a system without `fork`.
pub fn register(py: Python<'_>) -> PyResult<()> {
    if !cfg!(unix) {
        return Ok(());
    }
    let hooks = PyDict::new(py);
    for (moment, hook) in [
        ("before", fork::before as fn()),
        ("after_in_parent", fork::after_in_parent),
        ("after_in_child", fork::after_in_child),
    ] {
        hooks.set_item(moment, PyCFunction::new_closure(py, None, None, move |_, _| hook())?)?;
    }
    calls::call_with(&calls::import(py, "os", "register_at_fork")?, (), Some(&hooks))?;
    Ok(())
}
