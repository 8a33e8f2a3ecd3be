//! Parsing and templates over Python objects, by way of the caches.

pub mod filters;
mod foreign;
pub mod parse;
pub mod records;
mod value;

mod to_text;

mod scope;

mod nested;

pub use self::nested::{render_all, template_source, tree_of};
pub use self::scope::PyScope;
pub use self::value::Value;
