//! Strings that are known to hold a JSON object or array, and what has been learnt about them.

mod memo;

mod document;

mod admission;
mod path_reader;

mod batch;

pub use self::admission::note_parsed;
pub use self::batch::{BatchTexts, Scanned};
pub use self::document::{Document, SHORTEST_CACHED, set_max_bytes, stats};
pub use self::path_reader::PathReader;

pub(super) fn clear(py: pyo3::Python<'_>) {
    path_reader::clear(py);
    document::clear();
    admission::clear();
}
