//! Coercion by JSON Schema: `compile` a schema once, `coerce` each value, and `report` on it.
//!
//! Unlike the rest of the core this recurses, and moves to a larger stack whenever the thread's own might not be enough.

mod coerce;
mod column_type;
mod compile;
mod defaults;
mod display;
mod extraction;
#[cfg(test)]
mod growth_tests;
mod parser;
mod report;
mod step_counter;

pub use self::coerce::{Attempt, ClassFault, Coercer, Consumer, Lenient, Options, read_as_json};
pub use self::column_type::ColumnType;
pub use self::compile::{Schema, SchemaError, Types};
pub use self::display::Place;
pub use self::extraction::extract_any;
pub use self::parser::{Class, Extracted, Json, Parser};
pub use self::report::{Change, CoercionError, Fault, changes, describe_change, describe_fault};
