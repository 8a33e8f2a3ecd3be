//! What coercion did, found by comparing its result with its input.

use super::messages::pointer_segment;
use crate::value::node::{Kind, Node};

/// One value that was converted or dropped.
pub struct Change<'a> {
    /// Where, as a JSON Pointer.
    pub pointer: String,
    /// What stood there.
    pub before: &'a Node<'a>,
    /// What stands there now, if anything.
    pub after: Option<&'a Node<'a>>,
}

/// The changes in document order. Text that became a container comes before the changes inside it.
pub fn changes<'a>(before: &'a Node<'a>, after: &'a Node<'a>) -> Vec<Change<'a>> {
    let mut found = Vec::new();
    crate::value::stack::with_stack_for(after.height(), || {
        compare(before, after, &mut String::new(), &mut found)
    });
    found
}

fn compare<'a>(
    mut before: &'a Node<'a>,
    after: &'a Node<'a>,
    pointer: &mut String,
    found: &mut Vec<Change<'a>>,
) {
    if !std::ptr::eq(before, after) && !std::ptr::eq(before, after.basis()) {
        found.push(Change { pointer: pointer.clone(), before, after: Some(after) });
        before = after.basis();
    }
    if std::ptr::eq(before, after) {
        return;
    }
    let mut descend = |step: &dyn Fn() -> String, old: &'a Node<'a>, new: Option<&'a Node<'a>>| {
        if new.is_some_and(|new| std::ptr::eq(old, new)) {
            return;
        }
        let own = pointer.len();
        pointer.push_str(&step());
        match new {
            Some(new) => compare(old, new, pointer, found),
            None => found.push(Change { pointer: pointer.clone(), before: old, after: None }),
        }
        pointer.truncate(own);
    };
    match (before.kind, after.kind) {
        (Kind::Array(old), Kind::Array(new)) => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                descend(&|| format!("/{index}"), old, Some(new));
            }
        }
        (Kind::Object(old), Kind::Object(new)) => {
            // Members may have been dropped, but never added or moved.
            let mut kept = new.iter().peekable();
            for member in old {
                let new = kept.next_if(|new| new.key == member.key).map(|new| new.value);
                descend(&|| pointer_segment(&member.key.to_utf8()), member.value, new);
            }
        }
        _ => {}
    }
}
