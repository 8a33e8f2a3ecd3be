//! Converts a value to fit the rules.

pub mod from_text;
pub mod full;
pub mod leaked_markup;
pub mod lenient;
pub mod numbers;
pub mod quick;
pub mod validate;
