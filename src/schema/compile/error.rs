//! Why a schema cannot be used.

use std::fmt::{self, Display};

use referencing::Error as ReferencingError;

use crate::text::message::{double_quoted, excerpt, name};
use crate::value::NotJsonError;

/// The most subschemas in one schema.
pub const MOST_RULES: usize = 50_000;
/// How many subschemas may apply to one value, each through the one before.
pub const LONGEST_CHAIN: usize = 256;
/// The most bytes that one pattern, and all of a schema's patterns, may take once compiled.
pub const LARGEST_PATTERN: usize = 32 << 20;
pub const LARGEST_PATTERNS: usize = 512 << 20;

/// Why a schema cannot be used.
#[derive(Debug)]
#[allow(missing_docs)] // `Display` spells each one out.
pub enum SchemaError {
    Invalid { pointer: String, reason: String },
    UnknownDraft { uri: String },
    RemoteReference { uri: String },
    BrokenReference { reason: String },
    TooManySubschemas,
    Cycle { pointer: String },
    LongChain { pointer: String },
    LargePattern { pattern: String },
    LargePatterns,
}

impl Display for SchemaError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("invalid schema: ")?;
        match self {
            Self::Invalid { pointer, reason } => {
                write!(out, "at '#{}': {}", name(&**pointer), excerpt(&**reason, 300))
            }
            Self::UnknownDraft { uri } => {
                write!(
                    out,
                    "$schema names {}, which is no known draft, and nothing is ever fetched",
                    double_quoted(&**uri)
                )
            }
            Self::RemoteReference { uri } => write!(
                out,
                "$ref \"{}\" is remote, and nothing is ever fetched or read; put its target under $defs",
                name(&**uri)
            ),
            Self::BrokenReference { reason } => {
                write!(out, "a $ref or $id cannot be resolved: {}", excerpt(&**reason, 300))
            }
            Self::TooManySubschemas => write!(out, "it has more than {MOST_RULES} subschemas"),
            Self::Cycle { pointer } => write!(
                out,
                "the subschema at '#{}' is in a reference cycle that consumes nothing of the value",
                name(&**pointer)
            ),
            Self::LongChain { pointer } => write!(
                out,
                "the subschema at '#{}' is in a chain of more than {LONGEST_CHAIN} references and combinators",
                name(&**pointer)
            ),
            Self::LargePattern { pattern } => write!(
                out,
                "the pattern {} would compile to more than the size limit of {} MiB",
                name(&**pattern),
                LARGEST_PATTERN >> 20
            ),
            Self::LargePatterns => {
                write!(
                    out,
                    "its patterns would compile to more than the size limit of {} MiB",
                    LARGEST_PATTERNS >> 20
                )
            }
        }
    }
}

impl From<ReferencingError> for SchemaError {
    fn from(error: ReferencingError) -> Self {
        match &error {
            ReferencingError::Unretrievable { uri, .. } => {
                Self::RemoteReference { uri: uri.trim_start_matches("json-schema:///").to_owned() }
            }
            _ => Self::BrokenReference { reason: error.to_string() },
        }
    }
}

impl From<NotJsonError> for SchemaError {
    fn from(NotJsonError { segments, kind }: NotJsonError) -> Self {
        Self::Invalid { pointer: segments.concat(), reason: format!("the value {kind}") }
    }
}
