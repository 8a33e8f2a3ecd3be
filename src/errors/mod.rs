//! Exceptions, result records and warnings, made from typed Rust values.

mod classes;
mod records;
mod warnings;

mod exceptions;

pub use classes::{Class, set_class_loader};
pub use exceptions::{coercion_error, job_error, template_error};
pub use records::{faults, json_problem};
pub use warnings::{Deferred, Warning, WarningMode};
