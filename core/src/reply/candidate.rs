//! An object or an array that a reply holds.

use std::ops::Range;

use super::repairs::Repairs;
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
