//! `JsonStream`, and the streams of `Parser` and `Toolbox`.

pub mod json_stream;
pub mod response_stream;
mod snapshots;
