//! Python objects from text and from nodes, and back.

pub mod blueprint;
pub mod builder;
pub mod from_python;
pub mod template;
pub mod to_json;
mod to_python;
pub mod tree;
