//! One call, as it was written.

use std::ops::Range;

use crate::json::{Error, ErrorKind};

/// A call in a reply's text.
#[derive(Default)]
pub struct TextCall<'a> {
    /// The tool's name, as far as it came.
    pub name: &'a [u8],
    /// Empty if the format has none.
    pub id: &'a [u8],
    /// As far as they came. `None` if they have not begun, or the call has none.
    pub arguments: Option<Arguments<'a>>,
    /// Why it must not run.
    pub fault: Option<Fault>,
    /// Whether it has a marker, and does not merely start the reply.
    pub is_marked: bool,
    /// Whether all of it is one JSON object, which may as well be data.
    pub is_object: bool,
    pub(super) span: Range<usize>,
}

/// A call's arguments.
pub enum Arguments<'a> {
    /// JSON, or what the tolerant reader takes for it.
    Json(&'a [u8]),
    /// Keys with values that have no quotes or escapes.
    Raw(Vec<(&'a [u8], &'a [u8], Typing)>),
}

/// What says which type a raw value has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    /// Only the tool's schema can.
    BySchema,
    /// The markup says that it is text.
    Text,
    /// The markup says that it is JSON.
    Json,
    /// The text ends inside it.
    Unfinished,
}

/// Why there is no call to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// What follows the marker is no call at all.
    NoCall,
    /// The text ends inside it.
    Cut,
    /// It breaks its format, for this reason.
    Broken(&'static str),
    /// It has two readings, for this reason.
    Ambiguous(&'static str),
    /// One of its values cannot be read. The position is in the reply.
    Value(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        if error.kind == ErrorKind::Truncated { Self::Cut } else { Self::Value(error) }
    }
}
