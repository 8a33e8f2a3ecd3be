//! From a Python schema to a compiled one, by way of a cache keyed by its JSON text.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict};

use super::pools::{checked_value_at, with_snapshot};
use crate::cache::{Cacheable, SharedCache};
use crate::json::writer::Style;
use crate::python::convert::from_python::Snapshot;
use crate::python::cpython::into_py::IntoPy;
use crate::python::cpython::{self, FfiResult, TryCast, calls};
use crate::schema::{Schema, SchemaError, UNICODE_PATTERNS};
use crate::text::buffer::TextBuffer;
use crate::with_units;

static SCHEMAS: SharedCache<CompiledSchema> = SharedCache::new(16 * 1024 * 1024);

/// About how many bytes a compiled schema takes for each character of its text, its patterns aside.
const EXPANSION: usize = 64;

/// A schema and its text.
pub struct CompiledSchema {
    pub schema: Schema,
    json: TextBuffer,
}

impl Cacheable for CompiledSchema {
    fn is_abandoned(&self) -> bool {
        false
    }
}

pub(super) fn clear() {
    SCHEMAS.clear();
}

impl CompiledSchema {
    /// Compiles a JSON Schema, or that of a class with `model_json_schema()`.
    pub fn cached(schema: &Bound<'_, PyAny>) -> FfiResult<Arc<Self>> {
        let schema = json_schema_of(schema)?;
        with_snapshot(schema.py(), |snapshot| Self::cached_json(snapshot, &schema))
    }

    fn cached_json<'py>(snapshot: Snapshot<'_, 'py>, schema: &Bound<'py, PyAny>) -> FfiResult<Arc<Self>> {
        // Generated schemas may have an infinite bound or default.
        let source = snapshot.take(schema, false)?.map_err(|fault| PyErr::from(SchemaError::from(fault)))?;
        let json = source.to_text(Style::ASCII)?;
        #[allow(clippy::cast_possible_truncation)] // Any bits of a hash will do.
        let key = with_units!(json.text(), |units| FixedState::default().hash_one(units)) as usize;
        if let Some(known) = SCHEMAS.find(key).filter(|known| known.json.text() == json.text()) {
            return Ok(known);
        }
        let compiled = Arc::new(Self { schema: Schema::new(source, &[]).map_err(PyErr::from)?, json });
        let size = EXPANSION * (compiled.json.text().len() + 256) + compiled.schema.pattern_size();
        SCHEMAS.insert(key, &compiled, size);
        Ok(compiled)
    }

    /// A fresh copy of the schema as it was given.
    pub fn source<'py>(&self, py: Python<'py>) -> FfiResult<Bound<'py, PyAny>> {
        checked_value_at(py, self.json.text(), 0)
    }
}

/// The schema of a pydantic class, marked as having pydantic's patterns; or `schema` itself.
fn json_schema_of<'py>(schema: &Bound<'py, PyAny>) -> FfiResult<Bound<'py, PyAny>> {
    let py = schema.py();
    let method = if schema.is_exact_instance_of::<PyDict>() {
        None
    } else {
        calls::attribute_if_any(schema, "model_json_schema")?
    };
    let Some(method) = method else { return Ok(schema.clone()) };
    let generated = calls::call(&method, ())?;
    let Some(marked) = generated.as_exactly::<PyDict>().map(cpython::dict_copy).transpose()? else {
        return Ok(generated);
    };
    calls::set_item(&marked, &UNICODE_PATTERNS.into_py(py)?, &PyBool::new(py, true))?;
    Ok(marked.into_any())
}
