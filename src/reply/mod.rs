//! JSON as models write it: inside prose, and with faults that have exactly one reading.
//!
//! No reader here recurses, and the work is linear in the text. Each module uses only those before it.

mod markers;
mod repairs;

mod candidate;
mod strings;

mod tolerant;

mod broken;
mod prose;

mod pieces;

mod lone_value;
mod search;

pub use candidate::{Candidate, Standing, first_of_best_kind};
pub use lone_value::read_lone_value;
pub use markers::{opens_fence, without_fence};
pub use repairs::Repairs;
pub use search::{Reply, find};
