//! JSON as Python's `json` module reads and writes it, over text of any width.

pub mod elements;
mod error;
mod escape;
pub mod guard;
pub mod layout;
mod limits;
pub mod number;
mod parser;
mod problem;

pub mod simd;
pub mod stream;
pub mod string;
pub mod tape;
pub mod unescape;
pub mod writer;

pub use error::{Error, ErrorKind};
pub use escape::escape_at;
pub use limits::{Limits, MAX_DEPTH};
pub use parser::{
    Checker, Constant, Flow, Sink, first_member, is_bare_scalar, parse, parse_value, scan_string,
    skip_blanks, try_push, validate,
};
pub use problem::{FailureKind, Locator, Problem};
pub use writer::WriteError;
