//! Providers' responses, events and batch lines, read as text, reasoning, calls and a reason to refuse.
//!
//! A whole response and the events of a stream fill in the same [`Response`], so the two cannot disagree.

mod answer;
mod blocks;
mod body;
mod call;
mod json_source;
mod parts;
mod providers;
mod source;
mod stop;
mod text_calls;
pub mod tool_name;
mod verdict;

pub use self::answer::{body_of, reply_value, text_value};
pub use self::json_source::{JsonSource, JsonText};
pub use self::parts::{Api, Call, CallKind, Choice, Response};
pub use self::providers::{Tokens, Wants, id_of, is_request, model_of, part_of_response, tokens_used};
pub use self::source::{Items, Source};
pub use self::text_calls::TextCalls;
pub use self::verdict::CheckedCall;
