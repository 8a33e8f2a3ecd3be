//! The objects whose declared fields a path may read: dataclasses, pydantic models and named tuples.

use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use crate::cpython::into_py::IntoPy;
use crate::cpython::{FfiResult, calls};

type Object<'py> = Bound<'py, PyAny>;

/// The names of the fields that the class of `value` declares, if it is a record.
pub fn field_names<'py>(value: &Object<'py>) -> FfiResult<Option<Bound<'py, PyList>>> {
    let (py, class) = (value.py(), value.get_type());
    if calls::attribute_if_any(&class, "__dataclass_fields__")?.is_some() {
        let fields = calls::list(&calls::call(&calls::import(py, "dataclasses", "fields")?, (value,))?)?;
        let names =
            fields.iter().map(|field| calls::attribute(&field, "name")).collect::<FfiResult<Vec<_>>>()?;
        return calls::list(&names.into_py(py)?).map(Some);
    }
    let table = if value.is_instance_of::<PyTuple>() { "_fields" } else { "model_fields" };
    calls::attribute_if_any(&class, table)?.map(|names| calls::list(&names)).transpose()
}

/// The field called `name`, if `value` is a record that declares it.
pub fn field<'py>(value: &Object<'py>, name: &Object<'py>) -> FfiResult<Option<Object<'py>>> {
    match field_names(value)? {
        Some(names) if calls::contains(&names, name)? => Ok(calls::attribute_if_any(value, name.extract()?)?),
        _ => Ok(None),
    }
}
