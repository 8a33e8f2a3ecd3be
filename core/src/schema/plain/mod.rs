//! Reads JSON text straight into a class's instance or row, by rules that have been shown to be pydantic's.
//!
//! It never refuses. Whatever it is not sure of, it leaves to pydantic, so each rule may be narrower than pydantic's.

mod scalars;

mod parts;

mod reader;

mod makers;

pub use self::parts::{Absent, Field, Plain, Record};
pub use self::reader::Maker;
pub use self::scalars::{Date, Moment};
