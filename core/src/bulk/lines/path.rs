//! A path into a line, as a command's option gives it.

use std::cell::RefCell;

use crate::bulk::error::RowError;
use crate::json::tape::{ROOT, Tape, TokenId};
use crate::json::{Limits, Problem};
use crate::template::{self, Item, JsonCompiler, JsonScope, Step, Stop, Unfolder};
use crate::text::{OwnedText, Text};
use crate::value::{Arena, Kind, Member, Node};

/// A path into a line.
pub struct RowPath {
    pub(in crate::bulk) written: String,
    steps: Box<[Step<OwnedText>]>,
}

impl RowPath {
    /// Compiles a path as a command's option gives it.
    pub fn new(written: Text<'_>, compiler: &JsonCompiler<'_>) -> Self {
        let (source, path) = template::path_from_root(written, compiler.0);
        let Ok(path) = path.compile(source.text(), compiler);
        Self { written: written.to_utf8().into_owned(), steps: path.steps }
    }

    /// What is at the path in `item`, if anything.
    pub(in crate::bulk) fn value<'a>(
        &self,
        item: Item<'a>,
        arena: &'a Arena,
        limits: Limits,
    ) -> Result<Option<&'a Node<'a>>, RowError> {
        let (unfolder, buffer) = (&Unfolder::new(arena, limits), &RefCell::default());
        let scope = JsonScope {
            context: &Node::NULL,
            shared: unfolder,
            row: unfolder,
            item: None,
            buffer,
            filters: None,
        };
        match scope.walk_item(item, &self.steps, 1)? {
            Ok(node) => Ok(Some(node)),
            // The value may well be in there, so no other path stands in for it.
            Err(Stop { at, is_unreadable: true }) => {
                let holder = scope.walk_item(item, &self.steps[..at], 1)?.ok().map(|holder| holder.kind);
                let problem =
                    if let Some(Kind::Text(text)) = holder { Problem::of(text, limits) } else { None };
                problem.map_or(Ok(None), |problem| {
                    Err(RowError::Unreadable { path: self.written.clone(), problem })
                })
            }
            Err(_) => Ok(None),
        }
    }

    /// The token that it leads to, if any. It is an error if that may depend on more than the line's keys and brackets.
    pub(super) fn token(&self, text: Text<'_>, tape: &Tape) -> Result<Option<TokenId>, ()> {
        let mut token = ROOT;
        for step in &self.steps[1..] {
            let next = match (step, text.byte_at(tape.start(token))) {
                (_, b'n') => None,
                (Step::Field(key), b'{') => tape.member(text, token, key.text()),
                (&Step::Index(at), b'[') => tape.elements(token).nth(at),
                _ => return Err(()),
            };
            let Some(next) = next else { return Ok(None) };
            token = next;
        }
        Ok(Some(token))
    }

    /// Whether it leads into this member of a line.
    pub(in crate::bulk) fn starts_with(&self, key: Text<'_>) -> bool {
        matches!(self.steps.get(1), Some(Step::Field(first)) if first.text() == key)
    }

    /// `line` with `value` at the path. Objects on the way are made, but for the first, whose name is then misspelt.
    pub(in crate::bulk) fn set<'a>(
        &'a self,
        arena: &'a Arena,
        line: &'a Node<'a>,
        value: &'a Node<'a>,
    ) -> Option<&'a Node<'a>> {
        match &self.steps[1..] {
            [] => None,
            [Step::Field(first), _, ..] if line.member(first.text()).is_none() => None,
            steps => with_value(arena, line, steps, value),
        }
    }
}

fn with_value<'a>(
    arena: &'a Arena,
    node: &'a Node<'a>,
    steps: &'a [Step<OwnedText>],
    value: &'a Node<'a>,
) -> Option<&'a Node<'a>> {
    let Some((step, rest)) = steps.split_first() else { return Some(value) };
    let kind = match (step, node.kind) {
        (Step::Field(key), Kind::Object(_) | Kind::Null) => {
            let (key, mut members) = (key.text(), node.members().to_vec());
            let value = with_value(arena, node.member(key).unwrap_or(&Node::NULL), rest, value)?;
            match members.iter_mut().find(|member| member.key == key) {
                Some(member) => member.value = value,
                // Such a key is an index that could not be read.
                None if key.to_utf8().contains('[') => return None,
                None => members.push(Member { key, key_handle: None, value }),
            }
            Kind::Object(arena.copy(&members))
        }
        (&(Step::Index(at) | Step::FromEnd(at)), Kind::Array(items)) => {
            let at = if matches!(step, Step::Index(_)) { at } else { items.len().checked_sub(at)? };
            let (item, items) = (with_value(arena, items.get(at)?, rest, value)?, arena.copy(items));
            items[at] = item;
            Kind::Array(items)
        }
        _ => return None,
    };
    Some(Node::alloc(arena, kind))
}
