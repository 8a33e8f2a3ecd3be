//! Providers' responses, events and batch lines, read as text, reasoning, calls and a reason to refuse.
//!
//! A whole response and the events of a stream fill in the same [`Response`], so the two cannot disagree.

mod answer;
mod batch;
mod call;
mod events;
mod frameworks;
mod json_source;
mod parts;
mod shapes;
mod source;
mod stop;
pub mod tool_name;
mod verdict;

pub use self::batch::{id_of, is_request, tokens_used};
pub use self::json_source::{JsonSource, JsonText};
pub use self::parts::{Call, Choice, Response};
pub use self::shapes::part_of_response;
pub use self::source::{Items, Source};
pub use self::verdict::CheckedCall;
