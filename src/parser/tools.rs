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

/// The `tools` that a name is another spelling of, and those whose names are nearest to it.
#[pyfunction]
#[allow(clippy::needless_pass_by_value)] // PyO3 makes the list.
pub fn tools_like<'py>(name: &Bound<'py, PyString>, tools: Vec<String>) -> PyResult<Bound<'py, PyAny>> {
    let (written, tools) =
        (cpython::text(name)?.to_utf8(), tools.iter().map(String::as_str).collect::<Vec<_>>());
    let is_meant = tool_name::may_mean(&written);
    let meant: Vec<_> = tools.iter().copied().filter(|tool| is_meant(tool)).collect();
    Ok((meant, tool_name::nearest_tools(&written, &tools)).into_py(name.py())?)
}
