//! Walks nested Python containers without recursion, and refuses cyclic or over-deep ones.

mod container;

mod path_stack;

mod copy;

pub use self::container::{Container, is_container};
pub use self::copy::{TreeCopy, Visit};
pub use self::path_stack::{PathStack, check_nesting};
