//! The type of an argument that a model has written without quotes, which only its schema can tell.

use super::coerce::{Coercer, Validator};
use super::compile::{ROOT, Types};
use crate::json::Limits;
use crate::reply::{Repairs, read_lone_value};
use crate::text::Text;
use crate::value::pointer::Step;
use crate::value::{Arena, Kind, Node, TreeBuilder};

/// What `raw` is as JSON or as a Python literal.
pub fn literal<'a>(arena: &'a Arena, raw: Text<'a>) -> Option<&'a Node<'a>> {
    let strict = TreeBuilder::new(arena, raw.content(), Limits::DEFAULT).allow_raw_line_breaks().parse();
    let read = strict.or_else(|_| read_lone_value(arena, raw, Limits::DEFAULT, Repairs::PYTHON)).ok();
    // As text, it is refused with its reason.
    read.filter(|node| !node.has_key_twice())
}

impl<'a> Coercer<'a> {
    /// The value of the argument `key`, unless that is the text `raw` itself.
    pub fn raw_value(self, arena: &'a Arena, key: Text<'_>, raw: Text<'a>) -> Option<&'a Node<'a>> {
        let (plan, validator) = (&self.schema.plan, Validator::new(self.schema, arena));
        let ids = plan.child_rules(&[ROOT], Step::Key(key));
        let wants: Types = ids.iter().map(|&id| plan.rules[id].wants).collect();
        if wants.contains(Types::NULL) && (raw == "null".into() || raw == "None".into()) {
            return Some(&Node::NULL);
        }
        let is_text = || ids.iter().any(|&id| validator.fits(id, Node::alloc(arena, Kind::Text(raw))));
        if (wants - Types::STRING).is_empty() || is_text() {
            return None;
        }
        literal(arena, raw).filter(|node| wants.intersects(Types::of(node)) || !wants.contains(Types::STRING))
    }
}
