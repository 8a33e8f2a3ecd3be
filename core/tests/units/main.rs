//! Parts of the core by themselves. Tests inside the crate would have it compiled a second time.

mod cache;
#[cfg(debug_assertions)]
mod growth;
mod numbers;
mod runs;
mod simd;
mod text;
