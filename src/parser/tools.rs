//! What `Toolbox` asks about definitions and names.

use fastcoerce_core::response::tool_name;
use fastcoerce_core::schema::{self, SchemaError};
use fastcoerce_core::value::to_json;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::cache::with_snapshot;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, FfiResult};

/// The name of each tool in a definition that is plain data, the JSON Pointer of its schema, and its description.
#[pyfunction]
pub fn tools_in<'py>(definition: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let py = definition.py();
    Ok(with_snapshot(py, |snapshot| {
        let definition = snapshot.take(definition, false)?.map_err(SchemaError::from)?;
        let tools = schema::tools_in(&to_json(definition))?;
        let records =
            tools.iter().map(|tool| (&*tool.name, tool.schema.as_deref(), &*tool.description).into_py(py));
        records.collect::<FfiResult<Vec<_>>>()?.into_py(py)
    })?)
}

/// The `tools` whose names are most like `name`, if any is much like it.
#[pyfunction]
#[allow(clippy::needless_pass_by_value)] // PyO3 makes the list.
pub fn nearest_tools<'py>(name: &Bound<'py, PyString>, tools: Vec<String>) -> PyResult<Bound<'py, PyAny>> {
    let tools: Vec<_> = tools.iter().map(String::as_str).collect();
    Ok(tool_name::nearest_tools(&cpython::text(name)?.to_utf8(), &tools).into_py(name.py())?)
}
