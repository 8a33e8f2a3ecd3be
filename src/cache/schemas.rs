//! From a Python schema to a compiled one, by way of a cache keyed by its JSON text.

use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock};

use fastcoerce_core::cache::{Cacheable, SharedCache};
use fastcoerce_core::json::writer::Style;
use fastcoerce_core::schema::{Schema, SchemaError};
use fastcoerce_core::text::Text;
use fastcoerce_core::text::buffer::TextBuffer;
use fastcoerce_core::value::{Kind, Node};
use fastcoerce_core::with_units;
use foldhash::fast::FixedState;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::pools::{checked_value_at, with_snapshot};
use crate::cpython::{FfiResult, calls};
use crate::errors::Class;

static SCHEMAS: LazyLock<SharedCache<CompiledSchema>> = LazyLock::new(|| SharedCache::new(16 * 1024 * 1024));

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
        checks_formats: bool,
    ) -> FfiResult<Arc<Self>> {
        let schema = json_schema_of(schema)?;
        with_snapshot(schema.py(), |snapshot| {
            // Generated schemas may have an infinite bound or default.
            let take = |value| FfiResult::Ok(snapshot.take(value, false)?.map_err(SchemaError::from)?);
            let references = match references {
                Some(references) => take(references)?,
                None => Node::alloc(snapshot.arena, Kind::Object(&[])),
            };
            Self::cached_json(take(&schema)?, references, checks_formats)
        })
    }

    fn cached_json(source: &Node<'_>, references: &Node<'_>, checks_formats: bool) -> FfiResult<Arc<Self>> {
        let Kind::Object(members) = references.kind else {
            return Err(PyTypeError::new_err("references must be a mapping from URIs to schemas").into());
        };
        let json = [source.to_text(Style::ASCII)?, references.to_text(Style::ASCII)?];
        let texts = json.each_ref().map(TextBuffer::text);
        #[allow(clippy::cast_possible_truncation)] // Any bits of a hash will do.
        let key = texts.iter().fold(u64::from(checks_formats), |key, &text| {
            with_units!(text, |units| FixedState::default().hash_one((key, units)))
        }) as usize;
        if let Some(known) = SCHEMAS.find(key).filter(|known| {
            known.json.each_ref().map(TextBuffer::text) == texts
                && known.schema.checks_formats == checks_formats
        }) {
            return Ok(known);
        }
        let schema = Schema::new(source, members, checks_formats)?;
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

/// The schema of a pydantic class or `TypeAdapter`, or `schema` itself.
fn json_schema_of<'py>(schema: &Bound<'py, PyAny>) -> FfiResult<Bound<'py, PyAny>> {
    let has = |name| calls::attribute_if_any(schema, name).map(|found| found.is_some());
    if schema.is_exact_instance_of::<PyDict>()
        || !(has("model_json_schema")? || has("validate_python")? && has("json_schema")?)
    {
        return Ok(schema.clone());
    }
    Class::PydanticSchema.call(schema.py(), (schema,))
}
