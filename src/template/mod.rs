//! The `${...}` language, as text. Scanning takes linear time and never fails.

mod raw_path;
mod scanner;
mod syntax;

pub use raw_path::split_raw_path;
pub use scanner::{find_opening, scan};
pub use syntax::{Interpreter, Operand, Path, Segment, SegmentKind, Step};
