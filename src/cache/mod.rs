//! The one owner of every cache and pool.

mod pools;

pub mod controls;
pub mod documents;
pub mod schemas;
pub mod templates;

use pyo3::Python;

pub use self::pools::{
    coerced_text, to_python, to_python_once, value_at, whole_value, with_buffer, with_snapshot,
};

/// Lets go of every cached string, template and schema. The pools hold none.
pub fn clear(py: Python<'_>) {
    documents::clear(py);
    templates::clear(py);
    schemas::clear();
}
