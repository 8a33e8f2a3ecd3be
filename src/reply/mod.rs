//! JSON inside a model's reply.

pub mod extract;
