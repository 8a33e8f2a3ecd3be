//! The public names, a file for each group. A file uses only those above it.

mod bulk_io;
mod max_size;
pub mod paths;
mod replicas;
mod reply_text;
pub mod resolution;

pub mod parsing;

pub mod cache;
pub mod coercer;
pub mod declared;
pub mod extract;
pub mod fast_path;
pub mod inspect;
pub mod items;
pub mod markup;
pub mod resolve;
pub mod wording;

pub mod column;
pub mod commands;
mod declared_types;
pub mod pflow;

pub mod params;

pub mod lines;

pub mod proxy;
pub mod stream;
