//! Arrow columns, in and out.

mod cells;
mod ffi;
mod input;
mod output;
mod table;

pub use ffi::ArrayStream;
pub use input::Strings;
pub use output::{Extra, check, extra_object};
pub use table::{Table, coerce_column};
