//! Coercion by JSON Schema. The `jsonschema` crate validates; the walk that converts is ours.
//!
//! Unlike the rest of the core this recurses, as that crate does, and moves to a larger stack
//! whenever the thread's own might not be enough. Each module uses only those before it.

mod coerce;
mod coercer;
mod column_type;
mod compile;
mod extraction;
mod report;
mod step_counter;

#[cfg(test)]
mod growth_tests;

pub use self::coerce::from_text::{Options, read_as_json};
pub use self::coerce::lenient::Lenient;
pub use self::coerce::numbers::Consumer;
pub use self::coercer::{Attempt, Coercer};
pub use self::column_type::ColumnType;
pub use self::compile::error::SchemaError;
pub use self::compile::instance::to_json;
pub use self::compile::schema::Schema;
pub use self::compile::types::Types;
pub use self::extraction::{Extracted, extract_any};
pub use self::report::changes::{Change, changes, describe_change};
pub use self::report::error::{CoercionError, Fault, describe_fault};
