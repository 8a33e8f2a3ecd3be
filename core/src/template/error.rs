//! Why a template could not be resolved.

use std::fmt::{self, Display};
use std::ops::Range;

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

    /// It as a message has it.
    pub fn as_str(&self) -> &str {
        &self.0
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
    Malformed(Malformed),
    /// `written` is the `${...}`, which a condition does not have.
    Unresolved {
        written: Option<OwnedText>,
        misses: Vec<PathError>,
        alternatives: usize,
    },
    /// In a condition, `subject` is the part that has met the value.
    Unusable {
        written: Option<OwnedText>,
        subject: Option<OwnedText>,
        path: OwnedText,
        fault: ValueError,
    },
    InCondition {
        expression: OwnedText,
        cause: Box<Self>,
    },
    /// A declared type cannot hold for the template, for this reason.
    Misdeclared(&'static str),
    WrongType {
        template: Option<OwnedText>,
        is_lone: bool,
        pointer: String,
        fault: ValueError,
    },
    Unwritable(WriteError),
    BadLine {
        line: usize,
        problem: Problem,
    },
}

/// A template or a condition that does not load.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Malformed {
    pub written: OwnedText,
    /// The part that is at fault, and its line and column.
    pub part: OwnedText,
    pub position: (usize, usize),
    pub reason: String,
    pub suggestion: Option<OwnedText>,
}

impl Malformed {
    /// That all of the `${...}` in `span` is at fault.
    pub(super) fn whole(source: Text<'_>, span: Range<usize>, reason: String) -> Cause {
        let (position, written) = (source.line_and_column(span.start), OwnedText::new(source.slice(span)));
        Cause::Malformed(Self { part: written.clone(), written, position, reason, suggestion: None })
    }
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
    /// It is not what a filter or a test takes, in these words.
    Unfit(String),
    /// The element at this index is of no use.
    OfElement(usize, Box<Self>),
    /// It is JSON text, whose characters give another answer than its value.
    TwoReadings,
    /// It is one of two texts whose characters may be in another order than what they spell.
    Unordered,
    /// It is one of two values that have nothing to do with each other.
    Incomparable(Found, Found),
    /// The engine's own filter has raised an exception. Its message is not shown, since that may quote the value.
    #[allow(missing_docs)]
    Raised { filter: OwnedText, type_name: String, exception: Box<dyn std::error::Error + Send + Sync> },
}

/// What a step asks for.
#[derive(Debug)]
pub enum Asked {
    /// A key that is written out.
    Key(OwnedText),
    /// An element.
    Index,
    /// Whatever this value stands for.
    Other(Found),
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
    /// What that asked for.
    pub asked: Asked,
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
    fn cause(&self) -> &Cause {
        if let Cause::InCondition { cause, .. } = &*self.reason { cause } else { &self.reason }
    }

    /// What the engine's own filter has raised.
    pub fn exception(&self) -> Option<&(dyn std::error::Error + Send + Sync + 'static)> {
        if let Cause::Unusable { fault: ValueError::Raised { exception, .. }, .. } = self.cause() {
            Some(&**exception)
        } else {
            None
        }
    }

    /// The first path that found nothing.
    fn first_miss(&self) -> Option<&PathError> {
        if let Cause::Unresolved { misses, .. } = self.cause() { misses.first() } else { None }
    }

    /// What kind of failure it is, for a row of a bulk job.
    pub fn kind(&self) -> FailureKind {
        match (self.problem().map(FailureKind::from), self.cause()) {
            (Some(kind), _) => kind,
            (_, Cause::Unresolved { .. } | Cause::Unusable { fault: ValueError::Null, .. }) => {
                FailureKind::NoValue
            }
            _ => FailureKind::Invalid,
        }
    }

    /// The path that it is about.
    pub fn path(&self) -> Option<Text<'_>> {
        match self.cause() {
            Cause::Unusable { path, .. } => Some(path.text()),
            Cause::WrongType { template: Some(written), is_lone: true, .. } => {
                let written = written.text().content();
                Some(written.slice(2..written.len() - 1))
            }
            _ => self.first_miss().map(|miss| miss.path.text()),
        }
    }

    /// The part of the path or template that is at fault.
    pub fn segment(&self) -> Option<Text<'_>> {
        match self.cause() {
            Cause::Malformed(Malformed { part, .. }) => Some(part.text()),
            _ => self.first_miss().map(|miss| miss.segment.text()),
        }
    }

    /// The key or the filter that was probably meant.
    pub fn suggestion(&self) -> Option<Text<'_>> {
        match self.cause() {
            Cause::Malformed(Malformed { suggestion, .. }) => suggestion.as_ref().map(OwnedText::text),
            _ => self.first_miss()?.suggestion.as_ref().map(OwnedText::text),
        }
    }

    /// Why a string on the way is not JSON.
    pub fn problem(&self) -> Option<&Problem> {
        let found = match self.cause() {
            Cause::BadLine { problem, .. } => return Some(problem),
            Cause::WrongType { fault: ValueError::WrongType { found, .. }, .. }
            | Cause::Unusable {
                fault: ValueError::Unreadable(found) | ValueError::WrongType { found, .. },
                ..
            } => found,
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
        match (&self.parameter, &*self.reason) {
            (Some(parameter), _) => write!(out, "parameter '{}': ", name(parameter.as_str()))?,
            (None, Cause::InCondition { .. }) => {}
            (None, _) => write!(out, "batch items: ")?,
        }
        self.reason.fmt(out)
    }
}

impl Malformed {
    fn at(&self) -> String {
        match self.position {
            (1, column) => format!("at column {column}"),
            (line, column) => format!("at line {line}, column {column}"),
        }
    }
}

impl Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Unresolved { written: Some(written), .. }
        | Self::Unusable { written: Some(written), .. } = self
        {
            write!(out, "cannot resolve {}: ", name(written.text()))?;
        }
        match self {
            Self::Malformed(it) => {
                write!(out, "{} is malformed {}: {}", name(it.written.text()), it.at(), it.reason)
            }
            Self::InCondition { expression, cause } => match &**cause {
                Self::Malformed(it) => {
                    write!(out, "bad condition {} {}: {}", quoted(expression.text()), it.at(), it.reason)
                }
                _ => write!(out, "cannot evaluate {}: {cause}", quoted(expression.text())),
            },
            Self::Misdeclared(reason) => out.write_str(reason),
            Self::Unresolved { misses, .. } if misses.is_empty() => {
                write!(out, "the context changed while it was read")
            }
            Self::Unresolved { misses, alternatives, .. } => out.write_str(&message::list(
                misses.iter().map(ToString::to_string),
                *alternatives,
                "; ",
                LONGEST_MESSAGE - 1000,
            )),
            Self::Unusable { subject: Some(subject), fault, .. } if !subject.text().is_empty() => {
                write!(out, "the value in {} {fault}", name(subject.text()))
            }
            Self::Unusable { fault: ValueError::WrongType { expected, found }, .. } => {
                write!(out, "expected {expected}, but its value is {found}")
            }
            Self::Unusable { fault, .. } => write!(out, "its value {fault}"),
            Self::WrongType { template, pointer, fault, .. } => {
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
            Self::Unwritable(unwritable) => write!(out, "its value {unwritable}"),
            Self::BadLine { line, problem } => write!(out, "line {line} is not JSON: {problem:#}"),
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
            Self::Unfit(words) => out.write_str(words),
            Self::OfElement(index, fault) if matches!(**fault, Self::Null) => {
                write!(out, "has null at index {index}")
            }
            Self::OfElement(index, fault) => write!(out, "has an element at index {index} that {fault}"),
            Self::TwoReadings => write!(
                out,
                "is JSON text, and its value gives another answer than its characters; write | parse or | text after it"
            ),
            Self::Unordered => write!(
                out,
                "is text that has no one order with the other text; write number(a) < number(b), or version(a) < version(b)"
            ),
            Self::Incomparable(left, Found::Other { type_name }) => {
                write!(out, "is {left}, which cannot be compared so with a value of type {type_name}")
            }
            Self::Incomparable(left, right) => {
                write!(out, "is {left}, which cannot be compared so with {right}")
            }
            Self::Raised { filter, type_name, .. } => {
                write!(out, "made the filter {} raise {type_name}", single_quoted(filter.text()))
            }
        }
    }
}

impl Display for PathError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let owner =
            if self.reached.text().is_empty() { "the context".into() } else { name(self.reached.text()) };
        let segment = name(self.segment.text());
        match (&self.asked, &self.holder) {
            (Asked::Key(key), Found::Dict { first_keys, len }) => {
                write!(out, "{owner} has no key {} ", single_quoted(key.text()))?;
                match &self.suggestion {
                    Some(suggestion) => write!(out, "(did you mean {}?)", single_quoted(suggestion.text())),
                    None if *len == 0 => write!(out, "(it is empty)"),
                    None => write!(out, "(it has {})", listed(first_keys, *len)),
                }
            }
            (Asked::Index | Asked::Other(Found::Integer), Found::List(len)) => {
                write!(out, "{segment} is out of range: {owner} has length {len}")
            }
            (Asked::Other(Found::Text), Found::Dict { .. }) => {
                write!(out, "{owner} has no key that is the text in {segment}")
            }
            (Asked::Other(key), Found::Dict { .. }) => {
                write!(out, "the key in {segment} must be text, but is {key}")
            }
            (Asked::Key(_) | Asked::Index | Asked::Other(Found::Integer), holder)
            | (_, holder @ Found::Unparsed(_)) => {
                write!(out, "cannot read {segment} from {owner}, which is {holder}")
            }
            (Asked::Other(index), _) => {
                write!(out, "the index in {segment} must be an integer, but is {index}")
            }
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

/// A condition in the quotes that it does not have itself.
fn quoted(expression: Text<'_>) -> String {
    if expression.to_utf8().contains('\'') {
        message::double_quoted(expression)
    } else {
        single_quoted(expression)
    }
}

fn listed(first_keys: &[Key], len: usize) -> String {
    let shown = first_keys.iter().map(|key| match key {
        Key::Text(text) => single_quoted(text.text()),
        Key::Other(excerpt) => excerpt.clone(),
    });
    message::list(shown, len.max(first_keys.len()), ", ", 600)
}
