//! Why a template could not be resolved.

use std::fmt::{self, Display};

use super::filter::Filter;
use crate::json::{FailureKind, Problem, WriteError};
use crate::text::message::{self, LONGEST_MESSAGE, name, single_quoted};
use crate::text::{OwnedText, Text};

/// A parameter and the way into it, such as `body.labels[0]`.
#[derive(Clone, Default)]
pub struct Location(String);

impl Location {
    /// Each template keeps its own, so a longer one ends in `...`.
    const LONGEST: usize = 1000;

    /// The way on to a member.
    #[must_use]
    pub fn key(self, key: Text<'_>) -> Self {
        let dot = if self.0.is_empty() { "" } else { "." };
        self.extended(&format!("{dot}{}", key.head(Self::LONGEST + 1).to_utf8()))
    }

    /// The way on to an item.
    #[must_use]
    pub fn index(self, index: usize) -> Self {
        self.extended(&format!("[{index}]"))
    }

    fn extended(self, step: &str) -> Self {
        if self.0.len() > Self::LONGEST { self } else { Self(message::cut(self.0 + step, Self::LONGEST)) }
    }
}

/// Where a fault lies.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// The parameter, with the way into it; `None` for a batch's items.
    pub parameter: Option<&'a Location>,
    /// The batch item.
    pub index: Option<usize>,
}

impl Place<'_> {
    /// The template that gives a batch its items.
    pub const ITEMS: Self = Self { parameter: None, index: None };

    /// The error for `reason` at this place.
    #[cold]
    pub fn error(self, reason: Cause) -> Error {
        Error {
            parameter: self.parameter.map(|name| name.0.clone()),
            index: self.index,
            reason: Box::new(reason),
        }
    }
}

/// A fault and its [`Place`].
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Error {
    pub parameter: Option<String>,
    pub index: Option<usize>,
    pub reason: Box<Cause>,
}

/// What went wrong. It never holds a value from the context, which may be a secret.
#[derive(Debug)]
#[allow(missing_docs)] // `Display` spells each one out.
pub enum Cause {
    Malformed { written: OwnedText, part: OwnedText, is_filter: bool },
    Unresolved { written: OwnedText, misses: Vec<PathError>, alternatives: usize },
    Unusable { written: OwnedText, fault: ValueError },
    WrongType { template: Option<OwnedText>, is_lone: bool, pointer: String, fault: ValueError },
    Unwritable(WriteError),
    BadLine { line: usize, problem: Problem },
}

/// Why a value that was found cannot be used. It reads as the rest of a sentence about the value.
#[derive(Debug)]
pub enum ValueError {
    /// It is null, which is not written as nothing.
    Null,
    /// It has no JSON text.
    Unwritable(WriteError),
    /// It has a NUL, which would end a shell's word.
    Nul,
    /// `parse` or `lines` cannot read it.
    Unreadable(Found),
    /// It is text that would add members or elements to the JSON around it.
    NotOneValue,
    /// It does not have its declared type.
    #[allow(missing_docs)]
    WrongType { expected: String, found: Found },
    /// It does not fit its declared schema, for these reasons.
    Schema(String),
}

/// A path that found nothing.
#[derive(Debug)]
pub struct PathError {
    /// The whole path.
    pub path: OwnedText,
    /// The part of it that worked.
    pub reached: OwnedText,
    /// The key or `[index]` at which it failed.
    pub segment: OwnedText,
    /// What that asked for: a key, or else the value that is its index.
    pub asked: Result<OwnedText, Found>,
    /// What it was asked of.
    pub holder: Found,
    /// The nearest key that exists there.
    pub suggestion: Option<OwnedText>,
}

/// A value, as far as a message may show it.
#[derive(Debug)]
#[allow(missing_docs)] // `Display` spells each one out.
pub enum Found {
    Null,
    Dict { first_keys: Vec<Key>, len: usize },
    List(usize),
    Integer,
    Text,
    Unparsed(Problem),
    Other { type_name: String },
}

/// A key of a mapping.
#[derive(Debug, PartialEq, Eq)]
pub enum Key {
    /// A string.
    Text(OwnedText),
    /// Anything else, in a few characters.
    Other(String),
}

/// A message lists this many keys.
pub(super) const LISTED_KEYS: usize = 8;

impl Key {
    /// Whether the key at `position` in a dict is one to list, or to compare with the `wanted` one.
    ///
    /// Each item of a long batch may fail, so in a wide dict only keys that look alike at a glance are compared.
    pub fn is_of_interest(position: usize, key: Text<'_>, wanted: Option<Text<'_>>) -> bool {
        const ALWAYS_COMPARED: usize = 200;
        let Some(wanted) = wanted else { return position < LISTED_KEYS };
        let start = |text: Text<'_>| [0, 1].map(|at| text.byte_at(at).to_ascii_lowercase());
        position < ALWAYS_COMPARED || start(key) == start(wanted) && key.len().abs_diff(wanted.len()) <= 2
    }
}

impl Error {
    /// The first path that found nothing.
    fn first_miss(&self) -> Option<&PathError> {
        if let Cause::Unresolved { misses, .. } = &*self.reason { misses.first() } else { None }
    }

    /// What kind of failure it is, for a row of a bulk job.
    pub fn kind(&self) -> FailureKind {
        match (self.problem().map(FailureKind::from), &*self.reason) {
            (Some(kind), _) => kind,
            (_, Cause::Unresolved { .. } | Cause::Unusable { fault: ValueError::Null, .. }) => {
                FailureKind::NoValue
            }
            _ => FailureKind::Invalid,
        }
    }

    /// The path that it is about.
    pub fn path(&self) -> Option<Text<'_>> {
        match &*self.reason {
            Cause::WrongType { template: Some(written), is_lone: true, .. }
            | Cause::Unusable { written, .. } => {
                let written = written.text().content();
                Some(written.slice(2..written.len() - 1))
            }
            _ => self.first_miss().map(|miss| miss.path.text()),
        }
    }

    /// The part of the path or template that is at fault.
    pub fn segment(&self) -> Option<Text<'_>> {
        match &*self.reason {
            Cause::Malformed { part, .. } => Some(part.text()),
            _ => self.first_miss().map(|miss| miss.segment.text()),
        }
    }

    /// The key or the filter that was probably meant.
    pub fn suggestion(&self) -> Option<Text<'_>> {
        match &*self.reason {
            Cause::Malformed { part, is_filter: true, .. } => {
                let names = Filter::ALL.map(|(name, _)| Text::from(name));
                message::nearest(part.text(), names).map(|at| names[at])
            }
            _ => self.first_miss()?.suggestion.as_ref().map(OwnedText::text),
        }
    }

    /// Why a string on the way is not JSON.
    pub fn problem(&self) -> Option<&Problem> {
        let found = match &*self.reason {
            Cause::BadLine { problem, .. } => return Some(problem),
            Cause::WrongType { fault: ValueError::WrongType { found, .. }, .. }
            | Cause::Unusable { fault: ValueError::Unreadable(found), .. } => found,
            Cause::Unresolved { misses, .. } => {
                misses.iter().map(|miss| &miss.holder).find(|holder| matches!(holder, Found::Unparsed(_)))?
            }
            _ => return None,
        };
        if let Found::Unparsed(problem) = found { Some(problem) } else { None }
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(index) = self.index {
            write!(out, "item {index}: ")?;
        }
        match &self.parameter {
            Some(parameter) => write!(out, "parameter '{}': ", name(parameter.as_str()))?,
            None => write!(out, "batch items: ")?,
        }
        match &*self.reason {
            Cause::Malformed { written, part, is_filter } => {
                write!(out, "{} is malformed: ", name(written.text()))?;
                let quoted = single_quoted(part.text());
                if *is_filter {
                    let filters = Filter::ALL.map(|(name, _)| name).join(", ");
                    return write!(out, "{quoted} is none of the filters {filters}");
                }
                if part.text().is_empty() {
                    write!(out, "it is not closed")
                } else {
                    write!(out, "{quoted} is out of place")
                }?;
                write!(
                    out,
                    r#"; write a path, defaults and filters, as in ${{a.b[0] ?? "x" | url}}, or $${{ for a literal ${{"#
                )
            }
            Cause::Unresolved { written, misses, .. } if misses.is_empty() => {
                write!(out, "cannot resolve {}: the context changed while it was read", name(written.text()))
            }
            Cause::Unresolved { written, misses, alternatives } => {
                let reasons = message::list(misses, *alternatives, "; ", LONGEST_MESSAGE - 1000);
                write!(out, "cannot resolve {}: {reasons}", name(written.text()))
            }
            Cause::Unusable { written, fault } => {
                write!(out, "cannot resolve {}: its value {fault}", name(written.text()))
            }
            Cause::WrongType { template, pointer, fault, .. } => {
                let mut subject =
                    template.as_ref().map_or("the value".into(), |written| name(written.text().content()));
                if !pointer.is_empty() {
                    subject = format!("{} in {subject}", name(pointer.as_str()));
                }
                match fault {
                    ValueError::WrongType { expected, .. } => write!(out, "expected {expected}, but ")?,
                    ValueError::Unwritable(_) => write!(out, "expected a str, but ")?,
                    _ => {}
                }
                write!(out, "{subject} {fault}")
            }
            Cause::Unwritable(unwritable) => write!(out, "its value {unwritable}"),
            Cause::BadLine { line, problem } => write!(out, "line {line} is not JSON: {problem:#}"),
        }
    }
}

impl Display for ValueError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => {
                write!(out, r#"is null; give a default, as in ${{a ?? ""}}, or write it with | json"#)
            }
            Self::Unwritable(unwritable) => unwritable.fmt(out),
            Self::Nul => write!(out, "holds a NUL character, which no shell word can"),
            Self::Unreadable(found) | Self::WrongType { found, .. } => write!(out, "is {found}"),
            Self::Schema(faults) => write!(out, "does not fit the schema: {faults}"),
            Self::NotOneValue => write!(out, "is text that is not one JSON value; write it with | json"),
        }
    }
}

impl Display for PathError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let owner =
            if self.reached.text().is_empty() { "the context".into() } else { name(self.reached.text()) };
        let segment = name(self.segment.text());
        match (&self.asked, &self.holder) {
            (Ok(key), Found::Dict { first_keys, len }) => {
                write!(out, "{owner} has no key {} ", single_quoted(key.text()))?;
                match &self.suggestion {
                    Some(suggestion) => write!(out, "(did you mean {}?)", single_quoted(suggestion.text())),
                    None if *len == 0 => write!(out, "(it is empty)"),
                    None => write!(out, "(it has {})", listed(first_keys, *len)),
                }
            }
            (Err(Found::Integer), Found::List(len)) => {
                write!(out, "{segment} is out of range: {owner} has length {len}")
            }
            (Ok(_) | Err(Found::Integer), holder) | (_, holder @ Found::Unparsed(_)) => {
                write!(out, "cannot read {segment} from {owner}, which is {holder}")
            }
            (Err(index), _) => write!(out, "the index in {segment} must be an integer, but is {index}"),
        }
    }
}

impl Display for Found {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => write!(out, "None"),
            Self::Dict { len: 0, .. } => write!(out, "an empty dict"),
            Self::Dict { first_keys, len } => {
                write!(out, "a dict with the keys {}", listed(first_keys, *len))
            }
            Self::List(len) => write!(out, "a list of length {len}"),
            Self::Integer => write!(out, "an int"),
            Self::Text => write!(out, "text"),
            Self::Unparsed(problem) => write!(out, "text that was not parsed as JSON ({problem})"),
            Self::Other { type_name } => write!(out, "of type {type_name}"),
        }
    }
}

fn listed(first_keys: &[Key], len: usize) -> String {
    let shown = first_keys.iter().map(|key| match key {
        Key::Text(text) => single_quoted(text.text()),
        Key::Other(excerpt) => excerpt.clone(),
    });
    message::list(shown, len.max(first_keys.len()), ", ", 600)
}
