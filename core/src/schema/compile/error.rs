//! Why a schema cannot be used.

use std::fmt::{self, Display};

use crate::text::message::{excerpt, name};
use crate::value::NotJsonError;

/// Why a schema cannot be used, in words.
#[derive(Debug)]
pub struct SchemaError(pub(super) String);

impl SchemaError {
    pub(super) fn at(pointer: &str, reason: &str) -> Self {
        Self(format!("at '#{}': {}", name(pointer), excerpt(reason, 300)))
    }
}

impl Display for SchemaError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "invalid schema: {}", self.0)
    }
}

impl From<referencing::Error> for SchemaError {
    fn from(error: referencing::Error) -> Self {
        let referencing::Error::Unretrievable { uri, .. } = error else {
            return Self(format!("a $ref or $id cannot be resolved: {}", excerpt(&*error.to_string(), 300)));
        };
        let uri = name(uri.trim_start_matches("json-schema:///"));
        Self(format!(
            "$ref \"{uri}\" is remote, and nothing is ever fetched or read; put its target under $defs"
        ))
    }
}

impl From<NotJsonError> for SchemaError {
    fn from(NotJsonError { segments, kind }: NotJsonError) -> Self {
        Self::at(&segments.concat(), &format!("the value {kind}"))
    }
}
