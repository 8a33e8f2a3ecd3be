//! What coercion did, found by comparing its result with its input.

use std::ptr;

use smallvec::SmallVec;

use crate::json::writer::Style;
use crate::schema::coerce::Lenient;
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
    /// The option that made it, if it took one.
    pub rule: Lenient,
}

/// The changes in document order. What became of a container comes before the changes inside it.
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
        // Each version knows the one that it was made from.
        let earlier =
            |node: &&'a Node<'a>| node.origin().filter(|_| !ptr::eq(*node, before)).map(|(origin, _)| origin);
        let mut versions: SmallVec<[_; 4]> = std::iter::successors(Some(after), earlier).collect();
        versions.reverse();
        let mut previous = before;
        for (at, &version) in versions.iter().enumerate() {
            // A change shows its result with what was then converted inside it.
            let is_revision = |node: &&&'a Node<'a>| matches!(node.origin(), Some((_, None)));
            let result = versions.get(at + 1).filter(is_revision).copied().or(Some(version));
            match version.origin().filter(|_| at > 0) {
                None if ptr::eq(version, before) => {}
                None => self.record(before, result, Lenient::TYPE),
                Some((_, Some(mark))) => self.record(previous, result, Lenient::of_mark(mark)),
                Some((_, None)) => self.compare_children(previous, version),
            }
            previous = version;
        }
    }

    fn compare_children(&mut self, before: &'a Node<'a>, after: &'a Node<'a>) {
        match (before.kind, after.kind) {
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
            None => self.record(before, None, Lenient::DROP_EMPTY),
        }
        self.cursor.leave();
    }

    fn record(&mut self, before: &'a Node<'a>, after: Option<&'a Node<'a>>, rule: Lenient) {
        Arena::expect(self.found.try_reserve(1));
        self.found.push(Change { pointer: self.cursor.here(), before, after, rule });
    }
}
