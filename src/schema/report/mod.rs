//! Says what was changed, and what is wrong.

pub mod changes;
pub mod error;
pub mod faults;
pub mod messages;
pub mod undeclared;
