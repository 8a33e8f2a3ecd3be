//! What `Toolbox` asks about definitions and names.

use fastcoerce_core::schema::{self, SchemaError};
use fastcoerce_core::value::to_json;
use pyo3::prelude::*;

use crate::cache::with_snapshot;
use crate::cpython::FfiResult;
use crate::cpython::into_py::IntoPy;

/// The name of each tool in a definition that is plain data, and the JSON Pointer of its schema.
#[pyfunction]
pub fn tools_in<'py>(definition: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let py = definition.py();
    Ok(with_snapshot(py, |snapshot| {
        let definition = snapshot.take(definition, false)?.map_err(SchemaError::from)?;
        let tools = schema::tools_in(&to_json(definition))?;
        let pairs = tools.iter().map(|tool| (&*tool.name, tool.schema.as_deref()).into_py(py));
        pairs.collect::<FfiResult<Vec<_>>>()?.into_py(py)
    })?)
}
