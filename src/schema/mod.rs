//! Coercion by JSON Schema. The `jsonschema` crate validates; the walk that converts is ours.
//!
//! Unlike the rest of the core this recurses, as that crate does, and moves to a larger stack
//! whenever the thread's own might not be enough. Each module uses only those before it.

mod error;
mod lenient;
mod types;
mod work;

mod ecma;

mod pattern;
mod spellings;

mod dialect;

mod envelope;

mod document;

mod plan;

mod describe;

mod instance;
mod leaked_markup;
mod messages;

mod validators;

mod compiled;

mod validity;

mod numbers;

mod from_text;

mod walk;

mod changes;
mod fault_search;
mod shortcut;
mod undeclared;

mod refusal;

mod coercer;

mod extraction;

mod column_type;

#[cfg(test)]
mod growth_tests;

pub use self::changes::{Change, changes, describe_change};
pub use self::coercer::{Coercer, Misfit};
pub use self::column_type::ColumnType;
pub use self::compiled::Schema;
pub use self::error::SchemaError;
pub use self::extraction::{Extracted, extract_any};
pub use self::from_text::{Options, read_as_json};
pub use self::instance::to_json;
pub use self::lenient::Lenient;
pub use self::numbers::Consumer;
pub use self::refusal::{Fault, Refusal, describe_fault};
pub use self::types::Types;
