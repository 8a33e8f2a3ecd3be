//! Turns a JSON Schema into rules.

pub mod declared_keys;
pub mod dialect;
pub mod document;
pub mod ecma;
pub mod envelope;
pub mod error;
pub mod instance;
pub mod pattern;
pub mod plan;
pub mod reader;
pub mod routes;
pub mod rule;
pub mod schema;
pub mod spellings;
pub mod tags;
pub mod types;
pub mod validators;
