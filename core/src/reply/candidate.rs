//! A value in a reply, and the repairs that it took to read it.

#![allow(missing_docs)] // `docs/replies.md` has an example of each repair.

use std::ops::Range;

use crate::json::Error;
use crate::value::{Kind, Node};

/// Where a candidate stands, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It is all that a fenced block holds.
    FillsFence,
    /// In the prose, or beside something else in a fence that is marked `json` or not marked.
    InProse,
    /// In a program's code.
    InCode,
}

/// What the text around a candidate makes of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It starts a line, follows a colon, or fills a fence.
    Presented,
    /// It stands in a sentence.
    Mentioned,
    /// It reads like `[1, 2]` after a word, which may be a citation or data.
    Numbers,
    /// It reads like `[1]`, and so is a citation unless nothing else is there.
    Citation,
    /// It is a `{}` or `[]` that the reply talks about.
    SpokenOf,
    /// It is a checkbox, a subscript or a link.
    Prose,
}

/// An outermost object or array, whole or not.
#[derive(Clone)]
pub struct Candidate<'a> {
    /// Where it is in the reply.
    pub span: Range<usize>,
    /// Its value, or why it has none.
    pub value: Result<&'a Node<'a>, Error>,
    /// What it took to read it.
    pub repairs: Repairs,
    /// See [`Role`].
    pub role: Role,
    /// Whether it is a list of objects that were written in a row, without brackets.
    pub is_joined: bool,
    pub(super) standing: Standing,
    /// Whether there is a brace in it.
    pub(super) has_object: bool,
}

impl<'a> Candidate<'a> {
    pub(super) fn new(
        span: Range<usize>,
        value: Result<&'a Node<'a>, Error>,
        repairs: Repairs,
        standing: Standing,
    ) -> Self {
        Self { span, value, repairs, standing, role: Role::Presented, is_joined: false, has_object: true }
    }

    /// Whether it is an array with a word in it, which no list of numbers can be a version of.
    pub(super) fn has_words(&self) -> bool {
        let is_word = |item: &&Node<'_>| match item.kind {
            Kind::Text(text) => text.codes().filter_map(char::from_u32).any(char::is_alphabetic),
            _ => false,
        };
        self.value.is_ok_and(|node| node.items().iter().any(is_word))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.value.is_ok_and(|node| node.children().next().is_none())
    }

    /// Whether it may be an answer, or a rival of one.
    pub(super) fn counts(&self) -> bool {
        !matches!(self.role, Role::SpokenOf | Role::Prose)
    }

    /// Whether it is all that a fenced block holds.
    pub fn fills_fence(&self) -> bool {
        self.standing == Standing::FillsFence
    }
}

bitflags::bitflags! {
    /// A set of repairs.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Repairs: u32 {
        const TRAILING_COMMA = 1 << 0;
        const MISSING_COMMA = 1 << 1;
        const COMMENT = 1 << 2;
        const BARE_KEY = 1 << 3;
        const SINGLE_QUOTES = 1 << 4;
        const CURLY_QUOTES = 1 << 5;
        const PYTHON_KEYWORD = 1 << 6;
        const PYTHON_ESCAPE = 1 << 7;
        const TUPLE = 1 << 8;
        const RAW_LINE_BREAK = 1 << 9;
        const LITERAL_BACKSLASH = 1 << 10;
        const ENCODED_TWICE = 1 << 11;
        const FULL_WIDTH = 1 << 12;
        const ODD_SPACE = 1 << 13;
        const LEADING_POINT = 1 << 14;
        const DOUBLED_BRACES = 1 << 15;
    }
}

impl Repairs {
    /// What shows that a value was written as Python.
    pub(super) const SIGNS_OF_PYTHON: Self =
        Self::SINGLE_QUOTES.union(Self::PYTHON_KEYWORD).union(Self::TUPLE);
    /// What a Python literal may need.
    pub const PYTHON: Self = Self::SIGNS_OF_PYTHON
        .union(Self::PYTHON_ESCAPE)
        .union(Self::TRAILING_COMMA)
        .union(Self::RAW_LINE_BREAK);

    /// The public name of each.
    pub fn names(self) -> impl Iterator<Item = String> {
        self.iter_names().map(|(name, _)| name.to_ascii_lowercase())
    }
}
