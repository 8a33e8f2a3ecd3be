//! Pairs a key that is missing with one that is not declared, so that a model can mend its slip and lose nothing.

use crate::schema::coerce::Objection;
use crate::text::Text;
use crate::text::message::{self, double_quoted, nearest};
use crate::value::pointer::Step;
use crate::value::{Arena, Node};

/// No more keys than this are compared with one.
const MOST_COMPARED: usize = 200;

/// What to add about the `missing` key of `object`, if one that is not `declared` is likely meant for it.
pub fn for_missing(missing: Text<'_>, object: &Node<'_>, is_declared: impl Fn(Text<'_>) -> bool) -> String {
    let given = object.members().iter().take(MOST_COMPARED).map(|member| member.key);
    let strangers: Vec<_> = given.filter(|&key| !is_declared(key)).collect();
    let likely = (!strangers.is_empty()).then(|| nearest(missing, strangers.iter().copied())).flatten();
    likely.map_or(String::new(), |at| format!(" (did you mean it by {}?)", double_quoted(strangers[at])))
}

/// What to add about an undeclared `key`: the declared one that `object` lacks and that is nearest, or else all of those.
pub fn for_undeclared<'n>(
    key: Text<'_>,
    object: &Node<'_>,
    declared: impl Iterator<Item = Text<'n>>,
) -> String {
    let given = &object.members()[..object.members().len().min(MOST_COMPARED)];
    let mut absent = Vec::new();
    for name in declared.take(MOST_COMPARED).filter(|&name| given.iter().all(|member| member.key != name)) {
        if !absent.contains(&name) {
            absent.push(name);
        }
    }
    match nearest(key, absent.iter().copied()) {
        Some(at) => format!(" (did you mean {}?)", double_quoted(absent[at])),
        None if absent.is_empty() => String::new(),
        None => format!(
            " (did you mean {}?)",
            message::list(absent.iter().copied().map(double_quoted), absent.len(), " or ", 200)
        ),
    }
}

/// The objection to an undeclared `key` of `object`. `path` ends with that key.
pub fn undeclared_key<'a, 'n>(
    arena: &'a Arena,
    path: &[Step<'a>],
    key: Text<'_>,
    object: &Node<'_>,
    declared: impl Iterator<Item = Text<'n>>,
) -> Objection<'a> {
    let message =
        format!("{} is not a declared key{}", double_quoted(key), for_undeclared(key, object, declared));
    Objection {
        path: arena.copy(path),
        keyword: "additionalProperties",
        message: arena.str(&message),
        obstacle: None,
    }
}
