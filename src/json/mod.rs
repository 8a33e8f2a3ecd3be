//! JSON as Python's `json` module reads and writes it, over text of any width.

mod error;
pub mod guard;
pub mod number;
mod parser;
pub mod simd;
pub mod string;
pub mod tape;
pub mod writer;

pub use error::{Error, ErrorKind};
pub use parser::{Checker, Constant, Flow, MAX_DEPTH, Sink, is_bare_scalar, parse, parse_value, validate};
