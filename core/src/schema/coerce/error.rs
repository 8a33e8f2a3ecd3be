//! Why a value cannot be converted, apart from what its schema says.

use std::fmt::{self, Display};

use crate::json::{Error, ErrorKind, FailureKind, Limits, MAX_DEPTH, Problem};
use crate::schema::compile::Types;
use crate::text::Text;
use crate::text::message::double_quoted;
use crate::value::pointer::{Step, describe_pointer};
use crate::value::{Node, describe};

/// Something that is wrong with a value, and that no keyword of a schema says.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Objection<'a> {
    pub path: &'a [Step<'a>],
    pub keyword: &'a str,
    pub message: &'a str,
    /// Why the value could not be converted, if that was tried.
    pub obstacle: Option<ConversionError<'a>>,
}

/// Why a text could not be converted.
#[derive(Clone, Copy)]
pub enum ConversionError<'a> {
    Blank,
    Backtracking,
    Objections(&'a [Objection<'a>]),
    Wrapped(Text<'a>),
    NoObject(&'a Node<'a>),
    DigitsForTime,
    Swallowed(Text<'a>),
    SpellsNone(Types),
    NotWhole,
    Grouped,
    KeyTwice(&'a Node<'a>),
    ReadsAs(&'a Node<'a>),
    TooLarge { len: usize, limit: usize },
    TooDeep,
    TooManyDigits,
    OutOfRange,
    Holds(&'a Node<'a>),
    NotJson { text: Text<'a>, error: Error, is_encoded: bool },
}

impl Display for ConversionError<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = Limits::DEFAULT.digits;
        match *self {
            Self::Blank => write!(out, "it is blank"),
            Self::SpellsNone(wanted) => {
                let forms = [
                    (Types::CONTAINER, "a JSON array or object"),
                    (Types::NUMBER, "a finite decimal number"),
                    (Types::BOOLEAN, "true or false"),
                    (Types::NULL, "null"),
                ];
                let forms: Vec<_> = forms
                    .into_iter()
                    .filter_map(|(types, form)| wanted.intersects(types).then_some(form))
                    .collect();
                write!(out, "it does not spell {}", forms.join(", or "))
            }
            Self::Swallowed(name) => write!(
                out,
                "the argument {} is inside another one's text, in a <parameter> tag; send it by itself",
                double_quoted(name)
            ),
            Self::Backtracking => {
                write!(out, "a pattern reached its limit on backtracking, so the value could not be checked")
            }
            Self::Objections(_) => write!(out, "it is refused"),
            Self::Wrapped(key) => {
                write!(
                    out,
                    "it is a wrapper, with its value under {}; send only the value",
                    double_quoted(key)
                )
            }
            Self::NoObject(node) => write!(out, "expected an object, got {}", describe(node)),
            Self::DigitsForTime => {
                write!(out, "bare digits may be a date or a count of seconds; write ISO 8601")
            }
            Self::NotWhole => write!(out, "it is not a whole number"),
            Self::Grouped => write!(out, "its point may separate thousands; write the integer without one"),
            Self::KeyTwice(node) => {
                let pointer: String = node.way_to_key_twice().into_iter().map(Step::segment).collect();
                write!(
                    out,
                    "it has the key {} twice, with different values",
                    describe_pointer(pointer.as_str().into())
                )
            }
            Self::ReadsAs(node) => write!(out, "it reads as {}", describe(node)),
            Self::TooLarge { len, limit } => write!(out, "it is {}", Problem::TooLarge { len, limit }),
            Self::TooDeep => write!(out, "it is nested deeper than {MAX_DEPTH} levels"),
            Self::TooManyDigits => write!(out, "it has more than {digits} digits"),
            Self::OutOfRange => write!(out, "it is out of the range of a float"),
            Self::Holds(number) => {
                write!(out, "it holds {}, which is NaN, infinite or out of range", describe(number))
            }
            Self::NotJson { error: Error { kind: ErrorKind::IntegerTooLong, .. }, .. } => {
                write!(out, "an integer in it has more than {digits} digits")
            }
            Self::NotJson { text, error, is_encoded } => {
                let subject = if is_encoded {
                    "the JSON that is encoded in it is not valid"
                } else {
                    "it is not valid JSON"
                };
                write!(out, "{subject}: {}", Problem::at(text, error))
            }
        }
    }
}

impl ConversionError<'_> {
    /// The kind of failure that it leads to.
    pub fn kind(self) -> FailureKind {
        match self {
            Self::Grouped | Self::KeyTwice(_) => FailureKind::Ambiguous,
            Self::TooLarge { .. } | Self::TooDeep | Self::TooManyDigits => FailureKind::TooLarge,
            Self::NotJson { error, .. } => error.kind.into(),
            _ => FailureKind::Invalid,
        }
    }
}
