//! JSON values as a tree in an arena, for everything that works without Python objects.

mod arena;
mod canonical;
pub mod decimal;
mod from_text;
mod node;
mod not_json;
pub mod pointer;
pub mod stack;
mod to_text;

pub use arena::{Arena, catch_out_of_memory};
pub use canonical::{SPARSE_FLOATS, are_distinct};
pub use from_text::{NodeSink, TreeBuilder, parse, parse_at, parse_token, string_text};
pub use node::{Handle, Kind, Member, Node};
pub use not_json::NotJsonError;
pub use to_text::{describe, to_json};
