//! Why a caller's value has no JSON text.

use std::fmt::{self, Display};

use super::MAX_DEPTH;

/// Why a nested value cannot be walked or written. It reads as the rest of a sentence about the value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)] // `Display` spells each one out.
pub enum WriteError {
    Cyclic,
    TooDeep,
    LongInteger,
    NotFinite,
    NoText { type_name: String },
    ForeignKey { type_name: String },
    ForeignValue { type_name: String },
}

impl Display for WriteError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cyclic => return write!(out, "is cyclic: a container in it contains itself"),
            Self::TooDeep => return write!(out, "is nested too deep: the limit is {MAX_DEPTH} levels"),
            Self::NoText { type_name } => {
                return write!(out, "is of type {type_name}, which has no text of its own");
            }
            Self::NotFinite => write!(out, "holds NaN or infinity"),
            Self::LongInteger => {
                write!(out, "holds an integer with more digits than sys.get_int_max_str_digits()")
            }
            Self::ForeignKey { type_name } => write!(out, "holds a key of type {type_name}"),
            Self::ForeignValue { type_name } => write!(out, "holds a value of type {type_name}"),
        }?;
        write!(out, ", which JSON cannot express")
    }
}
