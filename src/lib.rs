//! The core of the `fastcoerce` Python package. `docs/architecture.md` has the map.
//!
//! Each module uses only those before it. Only the last touches Python objects.

pub mod text;

pub mod threads;

pub mod cache;

pub mod json;

pub mod value;

pub mod reply;

pub mod template;

pub mod schema;

pub mod bulk;

#[cfg(feature = "python")]
mod python;
