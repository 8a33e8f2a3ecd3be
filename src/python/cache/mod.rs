//! Every cache and pool.

pub mod documents;
pub mod schemas;
pub mod templates;
