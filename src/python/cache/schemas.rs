//! From a Python schema to a compiled one, by way of a cache keyed by its JSON text.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;
use pyo3::prelude::*;

use crate::cache::{Cacheable, SharedCache};
use crate::python::convert::builder;
use crate::python::convert::from_python::{NotJson, Snapshot, with_snapshot};
use crate::python::cpython::{interpreter, into_py};
use crate::schema::Schema;
use crate::text::buffer::TextBuffer;
use crate::with_units;

static SCHEMAS: SharedCache<Compiled> = SharedCache::new(16 * 1024 * 1024);

/// About how many bytes a compiled schema takes for each character of its text.
const EXPANSION: usize = 64;

/// A schema and its text.
pub struct Compiled {
    pub schema: Schema,
    json: TextBuffer,
}

impl Cacheable for Compiled {
    fn is_abandoned(&self) -> bool {
        false
    }
}

/// Empties the cache of schemas.
pub fn forget_all() {
    SCHEMAS.clear();
}

impl Compiled {
    /// Compiles a JSON Schema, or that of a class with `model_json_schema()`.
    pub fn cached(schema: &Bound<'_, PyAny>) -> PyResult<Arc<Self>> {
        let py = schema.py();
        let schema = match schema.getattr_opt(into_py::string(py, "model_json_schema")?)? {
            Some(method) => method.call0()?,
            None => schema.clone(),
        };
        with_snapshot(py, |snapshot| Self::cached_json(snapshot, &schema))
    }

    fn cached_json<'py>(snapshot: Snapshot<'_, 'py>, schema: &Bound<'py, PyAny>) -> PyResult<Arc<Self>> {
        let refuse = |why: String| {
            interpreter::error(schema.py(), "_errors", "SchemaError", (format!("invalid schema: {why}"),))
        };
        // Generated schemas may have an infinite bound or default.
        let source = snapshot.take(schema, false)?;
        let source =
            source.map_err(|NotJson { pointer, message }| refuse(format!("at '#{pointer}': {message}")))?;
        let json = source.to_text()?;
        #[allow(clippy::cast_possible_truncation)] // Any bits of a hash will do.
        let key = with_units!(json.text(), |units| FixedState::default().hash_one(units)) as usize;
        if let Some(known) = SCHEMAS.find(key).filter(|known| known.json.text() == json.text()) {
            return Ok(known);
        }
        let compiled = Arc::new(Self { schema: Schema::new(source).map_err(refuse)?, json });
        SCHEMAS.insert(key, &compiled, EXPANSION * (compiled.json.text().len() + 256));
        Ok(compiled)
    }

    /// A fresh copy of the schema as it was given.
    pub fn source<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        builder::checked_value_at(py, self.json.text(), 0)
    }
}
