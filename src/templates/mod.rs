//! `resolve`, `Condition`, and the functions that look at a template or a path.

pub mod condition;
pub mod inspect;
pub mod paths;
pub mod pflow;
pub mod resolve;
