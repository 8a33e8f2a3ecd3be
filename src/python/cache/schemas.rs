//! From a Python schema to a compiled one, by way of a cache keyed by its JSON text.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict};

use super::pools::{checked_value_at, with_snapshot};
use crate::cache::{Cacheable, SharedCache};
use crate::json::writer::Style;
use crate::python::cpython::into_py::IntoPy;
use crate::python::cpython::{self, FfiResult, TryCast, calls};
use crate::schema::{Schema, SchemaError, UNICODE_PATTERNS};
use crate::text::Text;
use crate::text::buffer::TextBuffer;
use crate::value::{Kind, Node};
use crate::with_units;

static SCHEMAS: SharedCache<CompiledSchema> = SharedCache::new(16 * 1024 * 1024);

/// About how many bytes a compiled schema takes for each character of its text, its patterns aside.
const EXPANSION: usize = 64;

/// A schema and its text.
pub struct CompiledSchema {
    pub schema: Arc<Schema>,
    /// That of the schema, and of its references.
    json: [TextBuffer; 2],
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
    /// Compiles a JSON Schema, or that of a pydantic class or `TypeAdapter`. `references` maps URIs to schemas.
    pub fn cached<'py>(
        schema: &Bound<'py, PyAny>,
        references: Option<&Bound<'py, PyAny>>,
    ) -> FfiResult<Arc<Self>> {
        let schema = json_schema_of(schema)?;
        with_snapshot(schema.py(), |snapshot| {
            // Generated schemas may have an infinite bound or default.
            let take = |value| {
                FfiResult::Ok(
                    snapshot.take(value, false)?.map_err(|fault| PyErr::from(SchemaError::from(fault)))?,
                )
            };
            let references = match references {
                Some(references) => take(references)?,
                None => Node::alloc(snapshot.arena, Kind::Object(&[])),
            };
            Self::cached_json(take(&schema)?, references)
        })
    }

    fn cached_json(source: &Node<'_>, references: &Node<'_>) -> FfiResult<Arc<Self>> {
        let Kind::Object(members) = references.kind else {
            return Err(PyTypeError::new_err("references must be a mapping from URIs to schemas").into());
        };
        let json = [source.to_text(Style::ASCII)?, references.to_text(Style::ASCII)?];
        let texts = json.each_ref().map(TextBuffer::text);
        #[allow(clippy::cast_possible_truncation)] // Any bits of a hash will do.
        let key = texts
            .iter()
            .fold(0, |key, &text| with_units!(text, |units| FixedState::default().hash_one((key, units))))
            as usize;
        if let Some(known) =
            SCHEMAS.find(key).filter(|known| known.json.each_ref().map(TextBuffer::text) == texts)
        {
            return Ok(known);
        }
        let schema = Schema::new(source, members).map_err(PyErr::from)?;
        let size = EXPANSION * (texts[0].len() + texts[1].len() + 256) + schema.pattern_size();
        let compiled = Arc::new(Self { schema: Arc::new(schema), json });
        SCHEMAS.insert(key, &compiled, size);
        Ok(compiled)
    }

    /// The schema's text.
    pub fn json(&self) -> Text<'_> {
        self.json[0].text()
    }

    /// A fresh copy of the schema as it was given.
    pub fn source<'py>(&self, py: Python<'py>) -> FfiResult<Bound<'py, PyAny>> {
        checked_value_at(py, self.json(), 0)
    }

    /// A fresh copy of its references.
    pub fn references<'py>(&self, py: Python<'py>) -> FfiResult<Bound<'py, PyAny>> {
        checked_value_at(py, self.json[1].text(), 0)
    }
}

/// The schema of a pydantic class or `TypeAdapter`, marked as having pydantic's patterns; or `schema` itself.
fn json_schema_of<'py>(schema: &Bound<'py, PyAny>) -> FfiResult<Bound<'py, PyAny>> {
    let py = schema.py();
    let method = match schema.as_exactly::<PyDict>() {
        Some(_) => None,
        None if calls::attribute_if_any(schema, "validate_python")?.is_some() => {
            calls::attribute_if_any(schema, "json_schema")?
        }
        None => calls::attribute_if_any(schema, "model_json_schema")?,
    };
    let Some(method) = method else { return Ok(schema.clone()) };
    let generated = calls::call(&method, ())?;
    let Some(marked) = generated.as_exactly::<PyDict>().map(cpython::dict_copy).transpose()? else {
        return Ok(generated);
    };
    calls::set_item(&marked, &UNICODE_PATTERNS.into_py(py)?, &PyBool::new(py, true))?;
    Ok(marked.into_any())
}
