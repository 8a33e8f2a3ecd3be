//! JSON values as a tree in an arena, for everything that works without Python objects.

pub mod decimal;
pub mod from_text;
pub mod node;
pub mod stack;
