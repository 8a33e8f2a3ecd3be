//! Why a template could not be resolved.

use std::fmt::{self, Display};

use crate::json::{Problem, Unwritable};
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
    pub fn error(self, reason: Reason) -> Error {
        Error {
            parameter: self.parameter.map(|it| it.0.clone()),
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
    pub reason: Box<Reason>,
}

/// What went wrong.
#[derive(Debug)]
#[allow(missing_docs)] // `Display` spells each one out.
pub enum Reason {
    Malformed { written: OwnedText },
    Unresolved { written: OwnedText, misses: Vec<Miss>, alternatives: usize },
    WrongType { template: Option<OwnedText>, is_lone: bool, declared: &'static str, found: Found },
    NoText(Unwritable),
    Unfiltered { written: OwnedText, fault: FilterFault },
    BadLine { line: usize, problem: Problem },
}

/// Why a filter refused a value.
#[derive(Debug)]
pub enum FilterFault {
    /// It has no JSON text.
    Unwritable(Unwritable),
    /// It has a NUL, which would end a shell's word.
    Nul,
}

/// A path that found nothing.
#[derive(Debug)]
pub struct Miss {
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

/// A value, as far as a message needs it.
#[derive(Debug)]
#[allow(missing_docs)] // `Display` spells each one out.
pub enum Found {
    Null,
    Dict(Vec<Key>),
    List(usize),
    Integer(String),
    Text(String),
    Unparsed { excerpt: String, problem: Problem },
    Other { type_name: String, excerpt: String },
}

/// A key of a mapping.
#[derive(Debug, PartialEq, Eq)]
pub enum Key {
    /// A string.
    Text(OwnedText),
    /// Anything else, in a few characters.
    Other(String),
}

impl Error {
    /// The first path that found nothing.
    pub fn first_miss(&self) -> Option<&Miss> {
        if let Reason::Unresolved { misses, .. } = &*self.reason { misses.first() } else { None }
    }

    /// The path that it is about.
    pub fn path(&self) -> Option<Text<'_>> {
        match &*self.reason {
            Reason::WrongType { template: Some(template), is_lone: true, .. } => {
                let written = template.text().content();
                Some(written.slice(2..written.len() - 1))
            }
            _ => self.first_miss().map(|miss| miss.path.text()),
        }
    }

    /// Why a string on the way is not JSON.
    pub fn problem(&self) -> Option<&Problem> {
        let found = match &*self.reason {
            Reason::BadLine { problem, .. } => return Some(problem),
            Reason::WrongType { found, .. } => found,
            _ => &self.first_miss()?.holder,
        };
        if let Found::Unparsed { problem, .. } = found { Some(problem) } else { None }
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
            Reason::Malformed { written } => write!(
                out,
                r#"{} is malformed: expected a path or a default, as in ${{a.b[0] ?? "x"}}, then any of the filters json, url, shell, html and trim, as in ${{a | url}}; write $${{ for a literal ${{"#,
                name(written.text())
            ),
            Reason::Unresolved { written, misses, .. } if misses.is_empty() => {
                write!(out, "cannot resolve {}: the context changed while it was read", name(written.text()))
            }
            Reason::Unresolved { written, misses, alternatives } => {
                let reasons = message::list(misses, *alternatives, "; ", LONGEST_MESSAGE - 1000);
                write!(out, "cannot resolve {}: {reasons}", name(written.text()))
            }
            Reason::WrongType { template, declared, found, .. } => {
                let written = template.as_ref().map(|it| it.text().content()).filter(|it| !it.is_empty());
                write!(
                    out,
                    "expected a {declared}, but {} is {found}",
                    written.map_or("the value".into(), name)
                )
            }
            Reason::Unfiltered { written, fault } => {
                write!(out, "cannot resolve {}: its value ", name(written.text()))?;
                match fault {
                    FilterFault::Unwritable(unwritable) => unwritable.fmt(out),
                    FilterFault::Nul => write!(out, "holds a NUL character, which no shell word can"),
                }
            }
            Reason::BadLine { line, problem } => write!(out, "line {line} is not JSON: {problem:#}"),
            Reason::NoText(unwritable) => write!(out, "it is declared as text, but its value {unwritable}"),
        }
    }
}

impl Display for Miss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let owner =
            if self.reached.text().is_empty() { "the context".into() } else { name(self.reached.text()) };
        let segment = name(self.segment.text());
        match (&self.asked, &self.holder) {
            (Ok(key), Found::Dict(keys)) => {
                write!(out, "{owner} has no key {} ", single_quoted(key.text()))?;
                match &self.suggestion {
                    Some(suggestion) => write!(out, "(did you mean {}?)", single_quoted(suggestion.text())),
                    None if keys.is_empty() => write!(out, "(it is empty)"),
                    None => write!(out, "(it has {})", listed(keys)),
                }
            }
            (Err(Found::Integer(index)), Found::List(len)) => {
                write!(out, "{segment} is out of range: {owner} has length {len}, the index is {index}")
            }
            (Ok(_) | Err(Found::Integer(_)), holder) | (_, holder @ Found::Unparsed { .. }) => {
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
            Self::Dict(keys) if keys.is_empty() => write!(out, "an empty dict"),
            Self::Dict(keys) => write!(out, "a dict with the keys {}", listed(keys)),
            Self::List(len) => write!(out, "a list of length {len}"),
            Self::Integer(digits) => write!(out, "the int {digits}"),
            Self::Text(excerpt) => write!(out, "the text {excerpt}"),
            Self::Unparsed { excerpt, problem } => {
                write!(out, "text that was not parsed as JSON ({problem}): {excerpt}")
            }
            Self::Other { type_name, excerpt } => write!(out, "the {type_name} {excerpt}"),
        }
    }
}

fn listed(keys: &[Key]) -> String {
    let first = keys.iter().take(8).map(|key| match key {
        Key::Text(text) => single_quoted(text.text()),
        Key::Other(excerpt) => excerpt.clone(),
    });
    message::list(first, keys.len(), ", ", 600)
}
