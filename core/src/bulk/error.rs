//! Why a row is rejected, and why a whole job stops.

use std::fmt::{self, Display};
use std::io;

use crate::json::{FailureKind, Problem};
use crate::schema::CoercionError;
use crate::template::{self, EvalError};
use crate::text::Text;
use crate::text::buffer::OutOfMemory;
use crate::text::message::{self, double_quoted};
use crate::value::pointer::{Pointers, describe_pointer};

/// Why one line gives no row.
#[derive(Debug)]
#[allow(missing_docs)] // `Display` spells each one out.
pub enum RowError {
    Encoding {
        column: usize,
    },
    TooLarge {
        limit: usize,
    },
    CutOff,
    NotJson(Problem),
    NothingAt {
        paths: String,
    },
    Blank,
    Unreadable {
        path: String,
        problem: Problem,
    },
    Unholdable {
        pointer: String,
        value: String,
        column: &'static str,
    },
    NoObject,
    Clash {
        name: String,
    },
    Duplicate,
    Request,
    NoRequest,
    Reject,
    UnknownShape {
        key: String,
    },
    /// It stops the job.
    NoId {
        is_too_large: bool,
    },
    SameId(String),
    CannotSet(String),
    Refused(Box<CoercionError>),
    /// A class's own code has failed, which stops the job.
    Crash(io::Error),
    Template(template::Error),
    OutOfMemory,
}

impl RowError {
    /// What kind of failure it is.
    pub fn kind(&self) -> FailureKind {
        match self {
            Self::Encoding { .. } => FailureKind::Syntax,
            Self::TooLarge { .. } | Self::OutOfMemory => FailureKind::TooLarge,
            Self::CutOff => FailureKind::Truncated,
            Self::NotJson(problem) | Self::Unreadable { problem, .. } => problem.into(),
            Self::NothingAt { .. }
            | Self::Blank
            | Self::Request
            | Self::NoRequest
            | Self::Reject
            | Self::UnknownShape { .. }
            | Self::NoId { .. }
            | Self::CannotSet(_) => FailureKind::NoValue,
            Self::Duplicate | Self::SameId(_) => FailureKind::Duplicate,
            Self::NoObject | Self::Clash { .. } | Self::Crash(_) | Self::Unholdable { .. } => {
                FailureKind::Invalid
            }
            Self::Refused(refusal) => refusal.kind(),
            Self::Template(error) => error.kind(),
        }
    }

    /// Whether it is the line as a whole that is not what was expected.
    pub(super) fn is_of_whole_line(&self) -> bool {
        match self {
            Self::Refused(refusal) => refusal
                .remaining
                .iter()
                .all(|fault| fault.pointer == Pointers::ROOT && fault.keyword == "type"),
            _ => true,
        }
    }
}

impl Display for RowError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Encoding { column } => {
                write!(
                    out,
                    "the encoding is not UTF-8 or UTF-16 (at column {column}); save the file as UTF-8"
                )
            }
            Self::TooLarge { limit } => write!(
                out,
                "too large: over the size limit of {limit} characters, which max_size (--max-size) raises"
            ),
            Self::CutOff => write!(out, "the input ends in the middle of this line"),
            Self::NotJson(problem) => write!(out, "not JSON: {problem:#}"),
            Self::NothingAt { paths } => {
                write!(out, "there is no value at {}", message::excerpt(&**paths, 1000))
            }
            Self::Blank => write!(out, "the value is blank or null"),
            Self::Unreadable { path, problem } => write!(
                out,
                "the text on the way to {} is not JSON: {problem}",
                message::excerpt(&**path, 1000)
            ),
            Self::Unholdable { pointer, value, column } => {
                write!(
                    out,
                    "{}: {value} cannot be held in a column of {column}",
                    describe_pointer(pointer.as_str().into())
                )
            }
            Self::NoObject => write!(out, "the value is no object, so nothing can be kept beside its fields"),
            Self::Clash { name } => write!(
                out,
                "the value has a field {} already, and one of that name is to be kept",
                double_quoted(&**name)
            ),
            Self::Duplicate => write!(out, "an earlier line has given the row for this id"),
            Self::Request => write!(out, "this is a request, and not its result"),
            Self::NoRequest => {
                write!(out, "this is no request with a custom_id, a key, a recordId or what id (--id) names")
            }
            Self::Reject => write!(out, "this is a reject of an earlier job, and no result"),
            Self::UnknownShape { key } => {
                write!(out, "this is no result of a known provider, and the schema has no key {key}")
            }
            Self::NoId { is_too_large: true } => write!(
                out,
                "this line is too large to find its id, so its request would be sent again: raise max_size (--max-size)"
            ),
            Self::NoId { .. } => write!(
                out,
                "this result has no id, so its request would be sent again: say where the id is, with id (--id)"
            ),
            Self::SameId(id) => write!(
                out,
                "an earlier request has the id {id} too, and is different: give each its own id, and only the first round's requests"
            ),
            Self::CannotSet(path) => {
                write!(out, "the request has no place for {}", message::excerpt(&**path, 200))
            }
            Self::Refused(refusal) => out.write_str(&refusal.in_one_line()),
            Self::Crash(error) => error.fmt(out),
            Self::Template(error) => error.fmt(out),
            Self::OutOfMemory => write!(out, "out of memory"),
        }
    }
}

impl From<OutOfMemory> for RowError {
    fn from(_: OutOfMemory) -> Self {
        Self::OutOfMemory
    }
}

impl From<EvalError> for RowError {
    fn from(error: EvalError) -> Self {
        match error {
            EvalError::Template(error) => Self::Template(error),
            EvalError::OutOfMemory => Self::OutOfMemory,
            EvalError::Crash(error) => Self::Crash(error),
        }
    }
}

/// What is wrong with an input as a whole.
#[derive(Debug)]
#[allow(missing_docs)] // `Display` spells each one out.
pub enum InputError {
    OtherFormat(&'static str),
    Binary,
    OneArray,
    OneDocument,
    Table,
    OtherText(String),
    Requests,
    Rejects,
    /// In the line of this number.
    CutOff(usize),
    GzipCutOff,
    GzipDamaged(String),
    ColumnType(String),
    ColumnProducer(String),
}

impl Display for InputError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = "the input is not JSON Lines";
        match self {
            Self::OtherFormat(name) => {
                write!(out, "{start}: it is a .{name} file. Only gzip is unpacked, so convert it first")
            }
            Self::Binary => write!(out, "{start}: it is binary"),
            Self::OneArray => write!(
                out,
                "{start}: it is one JSON array. Put each item on a line of its own, as `jq -c '.[]'` does"
            ),
            Self::OneDocument => {
                write!(
                    out,
                    "{start}: a JSON document in it is indented over several lines. Put each value on one line, as `jq -c .` does"
                )
            }
            Self::Requests => write!(
                out,
                "this file holds a batch's requests, and not its results: give it as requests (--requests)"
            ),
            Self::Table => write!(out, "{start}: it looks like CSV. Convert it first, as DuckDB's COPY does"),
            Self::OtherText(first) => {
                write!(out, "{start}: none of its first lines is JSON (the first is {first})")
            }
            Self::Rejects => {
                write!(out, "this file holds an earlier job's rejects: give the results that they came from")
            }
            Self::CutOff(line) => {
                write!(out, "the file is cut off in its last line, line {line}: download it again")
            }
            Self::GzipCutOff => write!(out, "the gzip data is cut off"),
            Self::GzipDamaged(reason) => write!(out, "the gzip data is damaged ({reason})"),
            Self::ColumnType(name) => write!(
                out,
                "expected one column of strings, got {}; select or cast it first",
                message::name(&**name)
            ),
            Self::ColumnProducer(reason) => {
                write!(out, "cannot read the column: {}", message::excerpt(&**reason, 1000))
            }
        }
    }
}

impl std::error::Error for InputError {}

/// Why a job did not reach the end of its input.
#[derive(Debug)]
pub enum JobError {
    /// Reading or writing failed, or the caller asked for it.
    Io(io::Error),
    /// See [`InputError`].
    Input(InputError),
    /// The line of this number was rejected, and there is nowhere to put rejects.
    Row(usize, RowError),
}

impl From<io::Error> for JobError {
    fn from(error: io::Error) -> Self {
        error.downcast().map_or_else(Self::Io, Self::Input)
    }
}

impl From<OutOfMemory> for JobError {
    fn from(_: OutOfMemory) -> Self {
        Self::Io(io::ErrorKind::OutOfMemory.into())
    }
}

/// Refuses bytes that are not UTF-8.
pub fn check_utf8(bytes: &[u8]) -> Result<(), RowError> {
    let column = |valid| Text::from_utf8(&bytes[..valid]).char_count() + 1;
    simdutf8::compat::from_utf8(bytes)
        .map(drop)
        .map_err(|error| RowError::Encoding { column: column(error.valid_up_to()) })
}
