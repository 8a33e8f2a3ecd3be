//! Tool calls that a model has written as text, in the markup of its chat template.
//!
//! A format is a row in `formats`, over a few readers. The work is linear in the text. Each module uses only those before it.

mod call;
mod cursor;

mod gemma;
mod harmony;
mod objects;
mod pythonic;
mod tags;

mod formats;

mod group;

mod scan;

pub use self::call::{Arguments, Fault, TextCall, Typing};
pub use self::scan::{Found, Settings, Unclosed, find, may_hold_calls};
