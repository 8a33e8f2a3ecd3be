//! The filters of the extended language, which a condition may also call as functions.

use super::shell::ShellSpot;
use crate::text::{OwnedText, Text};

/// What `${x | name}` does to its value.
#[derive(Clone, PartialEq, Eq)]
#[allow(missing_docs)] // `docs/templates.md` describes each.
pub enum Filter {
    Json,
    Url,
    Html,
    Shell(ShellSpot),
    Words(ShellSpot),
    Trim,
    Lower,
    Upper,
    Join,
    Text,
    Parse,
    Lines,
    Number,
    Version,
    Length,
    WordCount,
    Contains,
    StartsWith,
    EndsWith,
    /// One that the scope calls by its name.
    Own(OwnedText),
}

/// It needs Python's own reading of a URL, so every scope has it among its own filters.
pub const DOMAIN_MATCHES: &str = "domain_matches";

const BUILT_IN: [(&str, Filter); 21] = [
    ("json", Filter::Json),
    ("url", Filter::Url),
    ("html", Filter::Html),
    ("shell", Filter::Shell(ShellSpot::ALONE)),
    ("words", Filter::Words(ShellSpot::ALONE)),
    ("trim", Filter::Trim),
    ("strip", Filter::Trim),
    ("lower", Filter::Lower),
    ("upper", Filter::Upper),
    ("join", Filter::Join),
    ("text", Filter::Text),
    ("parse", Filter::Parse),
    ("lines", Filter::Lines),
    ("number", Filter::Number),
    ("version", Filter::Version),
    ("length", Filter::Length),
    ("len", Filter::Length),
    ("word_count", Filter::WordCount),
    ("contains", Filter::Contains),
    ("startswith", Filter::StartsWith),
    ("endswith", Filter::EndsWith),
];

impl Filter {
    /// The filter called `name`. One of the engine's `own` hides one of ours.
    pub fn named(name: Text<'_>, own: &[OwnedText]) -> Option<Self> {
        if own.iter().any(|own| own.is(name)) || name == DOMAIN_MATCHES.into() {
            return Some(Self::Own(OwnedText::new(name)));
        }
        BUILT_IN.iter().find(|(known, _)| name == (*known).into()).map(|(_, filter)| filter.clone())
    }

    /// The name of every filter.
    pub fn names(own: &[OwnedText]) -> Vec<Text<'_>> {
        let built_in = BUILT_IN.iter().map(|&(name, _)| name).chain([DOMAIN_MATCHES]);
        own.iter().map(OwnedText::text).chain(built_in.map(Text::from)).collect()
    }

    /// How many arguments it takes besides its value, if that is known.
    pub fn argument_count(&self) -> Option<usize> {
        match self {
            Self::Own(name) => name.is(DOMAIN_MATCHES.into()).then_some(1),
            Self::Join | Self::Contains | Self::StartsWith | Self::EndsWith => Some(1),
            _ => Some(0),
        }
    }

    /// Whether it writes a value in the syntax of something else.
    pub fn escapes(&self) -> bool {
        matches!(self, Self::Json | Self::Url | Self::Html | Self::Shell(_) | Self::Words(_))
    }

    /// Whether its result is always text.
    pub fn gives_text(&self) -> bool {
        self.escapes()
            || matches!(
                self,
                Self::Trim | Self::Lower | Self::Upper | Self::Join | Self::Text | Self::Version
            )
    }
}
