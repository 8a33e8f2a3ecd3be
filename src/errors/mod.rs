//! Exceptions, result records and warnings, made from typed Rust values.

mod classes;
mod warnings;

mod exceptions;

pub use classes::{Class, set_class_loader};
pub use exceptions::{brief_error, coercion_error, faults, job_error, json_problem, template_error};
pub use warnings::{Deferred, Warning, WarningMode};
