//! JSON as models write it: inside prose, and with faults that have exactly one reading.
//!
//! No reader here recurses, and the work is linear in the text. Each module uses only those before it.

mod markers;

mod candidate;
mod reasoning;
mod strings;

mod tolerant;

mod broken;
mod prose;

mod pieces;

mod lone_value;
mod search;

mod choice;
mod preview;

pub use candidate::{Candidate, Repairs, Role};
pub use choice::{AnyValue, ChoiceError, Judge, Verdict};
pub use lone_value::read_lone_value;
pub use markers::{has_open_fence, opens_fence, without_fence};
pub use preview::Preview;
pub use reasoning::{Marker, after_opening_words, marker_at, split_reasoning};
pub use search::{Reply, find};
pub use tolerant::read as read_tolerantly;
