//! Arrow columns, in and out.

pub mod cells;
mod ffi;
mod input;
mod output;
mod table;

pub use ffi::ArrayStream;
pub use input::Strings;
pub use table::{Table, coerce_column};
