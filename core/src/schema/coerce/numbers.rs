//! Handles number literals with more precision than `f64`.

use crate::value::decimal::Decimal;
use crate::value::stack::with_stack_for;
use crate::value::{Arena, Kind, Node};

/// What a result is made into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Consumer {
    /// Objects, whose floats have 53 bits.
    Python,
    /// JSON text, in which a number keeps its digits.
    Text,
}

impl Consumer {
    /// `node`, which was just read from text, with each number as the consumer can take it.
    ///
    /// For Python, a whole number that no float holds becomes an integer, unless it has an exponent.
    pub(crate) fn accept<'a>(self, arena: &'a Arena, node: &'a Node<'a>) -> Mapped<'a> {
        if !node.has_inexact_float() {
            return Ok(node);
        }
        map_inexact(arena, node, &|number, nearest, literal| match Decimal::parse(literal) {
            Some(_) if self == Self::Text => Ok(number),
            Some(exact) if exact.is_whole() && !exact.is_scientific => {
                exact.to_integer(arena).map(|kind| Node::alloc(arena, kind)).ok_or(number)
            }
            Some(_) if nearest.is_finite() && nearest != 0.0 => Ok(number),
            _ => Err(number),
        })
    }

    /// `node` as the consumer will see it, if that is not exactly as it is.
    pub(crate) fn rounded<'a>(self, arena: &'a Arena, node: &'a Node<'a>) -> Option<&'a Node<'a>> {
        let round = |_, nearest, _: &str| Ok(Node::alloc(arena, Kind::Float(nearest, "")));
        (self == Self::Python && node.has_inexact_float()).then(|| map_inexact(arena, node, &round).ok())?
    }
}

/// A value, or the number in it that the consumer cannot take.
type Mapped<'a> = Result<&'a Node<'a>, &'a Node<'a>>;

fn map_inexact<'a>(
    arena: &'a Arena,
    node: &'a Node<'a>,
    map: &dyn Fn(&'a Node<'a>, f64, &str) -> Mapped<'a>,
) -> Mapped<'a> {
    match node.kind {
        _ if !node.has_inexact_float() => Ok(node),
        Kind::Float(nearest, literal) => map(node, nearest, literal),
        _ => {
            let mut refused = None;
            let mapped = node.with_children(arena, |_, child| {
                with_stack_for(0, || map_inexact(arena, child, map))
                    .inspect_err(|&number| _ = refused.get_or_insert(number))
                    .ok()
            });
            refused.map_or(Ok(mapped), Err)
        }
    }
}
