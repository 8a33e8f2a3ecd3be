//! Python objects from text and from nodes, and back.

pub mod builder;
pub mod tree;

pub mod blueprint;
pub mod from_python;
pub mod to_json;

pub mod to_python;
