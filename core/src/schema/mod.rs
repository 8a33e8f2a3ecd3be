//! Coercion by JSON Schema: `compile` a schema once, `coerce` each value, and `report` on it.
//!
//! Unlike the rest of the core this recurses, and moves to a larger stack whenever the thread's own might not be enough.

mod class;
mod coerce;
mod column_type;
mod compile;
mod defaults;
mod display;
mod extraction;
mod parser;
pub mod plain;
mod raw_values;
mod report;
pub mod step_counter;
mod wrappers;

pub use self::class::{Became, Class, Complaint, Instance, Judgement, Sort};
pub use self::coerce::{Attempt, Coercer, Consumer, Expected, Extra, Lenient, Options, read_as_json};
pub use self::column_type::ColumnType;
pub use self::compile::{DEFAULT_NAMESPACES, Runs, Schema, SchemaError, TOOL_GROUPS, Tool, Types, tools_in};
pub use self::display::OpenRules;
pub use self::extraction::extract_any;
pub use self::parser::{Answer, Extracted, Parser};
pub use self::raw_values::literal;
pub use self::report::{Change, CoercionError, Fault, changes, describe_change, describe_fault};
