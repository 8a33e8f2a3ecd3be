//! Arrow's `PyCapsule` interface.

use arrow_data::ffi::FFI_ArrowArray;
use arrow_schema::ffi::FFI_ArrowSchema;
use fastcoerce_core::bulk::{ArrayStream, InputError, Strings};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::calls;

const STREAM: &std::ffi::CStr = c"arrow_array_stream";

/// The strings of an object that has `__arrow_c_stream__` or `__arrow_c_array__`; `None` for any other.
pub fn import_strings(column: &Bound<'_, PyAny>) -> PyResult<Option<Result<Strings, InputError>>> {
    if let Some(export) = calls::attribute_if_any(column, "__arrow_c_stream__")? {
        let capsule = calls::call(&export, ())?.cast_into::<PyCapsule>()?;
        // SAFETY: a capsule of this name holds a stream, which its consumer may take over.
        let stream = unsafe { ArrayStream::from_raw(capsule.pointer_checked(Some(STREAM))?.cast().as_ptr()) };
        // A producer may need threads of its own that want the GIL.
        return Ok(Some(column.py().detach(|| Strings::from_stream(stream))));
    }
    let Some(export) = calls::attribute_if_any(column, "__arrow_c_array__")? else { return Ok(None) };
    let (schema, array): (Bound<'_, PyCapsule>, Bound<'_, PyCapsule>) =
        calls::call(&export, ())?.extract()?;
    let (schema, array) =
        (schema.pointer_checked(Some(c"arrow_schema"))?, array.pointer_checked(Some(c"arrow_array"))?);
    // SAFETY: capsules of these names hold an array and its type, and live to the end of this function. The
    // array is taken over.
    Ok(Some(unsafe {
        Strings::new(
            schema.cast::<FFI_ArrowSchema>().as_ref(),
            vec![FFI_ArrowArray::from_raw(array.cast().as_ptr())],
        )
    }))
}

/// A capsule that owns `stream` until a consumer takes it over.
pub fn export_stream(py: Python<'_>, stream: ArrayStream) -> PyResult<Bound<'_, PyCapsule>> {
    PyCapsule::new_with_value(py, stream, STREAM)
}
