//! Exceptions, result records and warnings, made from typed Rust values.

pub mod warnings;
