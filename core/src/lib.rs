//! The core of the `fastcoerce` Python package. `docs/architecture.md` has the map.

pub mod bulk;
pub mod cache;
pub mod calls;
pub mod html;
pub mod json;
pub mod reply;
pub mod response;
pub mod schema;
pub mod template;
pub mod text;
pub mod value;
