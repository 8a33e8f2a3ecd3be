//! What the `fastcoerce` command does to one text.

pub mod documents;
pub mod proxy;
