//! The core of the `fastcoerce` Python package. `docs/architecture.md` has the map.
//!
//! Only the `python` module touches Python objects.

pub mod cache;
pub mod guard;
pub mod json;
pub mod schema;
pub mod template;
pub mod text;
pub mod text_buffer;

#[cfg(feature = "python")]
mod python;
