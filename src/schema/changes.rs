//! What coercion did, found by comparing its result with its input.

use std::ptr;

use crate::json::writer::Style;
use crate::text::message::{excerpt, single_quoted};
use crate::value::pointer::{Cursor, PointerId, Pointers, Step};
use crate::value::stack::with_stack_for;
use crate::value::{Arena, Kind, Node};

/// One value that was converted or dropped.
pub struct Change<'a> {
    /// Where.
    pub pointer: PointerId,
    /// What stood there.
    pub before: &'a Node<'a>,
    /// What stands there now, if anything.
    pub after: Option<&'a Node<'a>>,
}

/// The changes in document order. Text that became a container comes before the changes inside it.
pub fn changes<'a>(before: &'a Node<'a>, after: &'a Node<'a>) -> (Vec<Change<'a>>, Pointers) {
    let mut comparison = Comparison { cursor: Cursor::default(), found: Vec::new() };
    with_stack_for(after.height(), || comparison.compare(before, after));
    (comparison.found, comparison.cursor.pointers)
}

/// A change in one line.
pub fn describe_change(change: &Change<'_>, pointers: &Pointers) -> String {
    let shown = |node: &Node<'_>| match node.kind {
        Kind::Text(text) => single_quoted(text),
        _ => excerpt(Arena::expect(node.to_text(Style::FILE)).text(), 60),
    };
    format!(
        "{}: {} -> {}",
        pointers.describe(change.pointer),
        shown(change.before),
        change.after.map_or("dropped".into(), shown)
    )
}

struct Comparison<'a> {
    cursor: Cursor<'a>,
    found: Vec<Change<'a>>,
}

impl<'a> Comparison<'a> {
    fn compare(&mut self, before: &'a Node<'a>, after: &'a Node<'a>) {
        if ptr::eq(before, after) {
            return;
        }
        if !ptr::eq(before, after.basis()) {
            self.record(before, Some(after));
        }
        match (after.basis().kind, after.kind) {
            _ if ptr::eq(after.basis(), after) => {}
            (Kind::Array(old), Kind::Array(new)) => {
                for (index, (old, new)) in old.iter().zip(new).enumerate() {
                    self.child(Step::Index(index), old, Some(new));
                }
            }
            (Kind::Object(old), Kind::Object(new)) => {
                // Members may have been dropped, but never added or moved.
                let mut kept = new.iter().peekable();
                for member in old {
                    let new = kept.next_if(|new| new.key == member.key).map(|new| new.value);
                    self.child(Step::Key(member.key), member.value, new);
                }
            }
            _ => {}
        }
    }

    fn child(&mut self, step: Step<'a>, before: &'a Node<'a>, after: Option<&'a Node<'a>>) {
        self.cursor.enter(step);
        match after {
            Some(after) => self.compare(before, after),
            None => self.record(before, None),
        }
        self.cursor.leave();
    }

    fn record(&mut self, before: &'a Node<'a>, after: Option<&'a Node<'a>>) {
        Arena::expect(self.found.try_reserve(1));
        self.found.push(Change { pointer: self.cursor.here(), before, after });
    }
}
