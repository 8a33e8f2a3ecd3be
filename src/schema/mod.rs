//! Coercion by JSON Schema. The `jsonschema` crate validates; the walk that converts is ours.
//!
//! Unlike the rest of the core this recurses, as that crate does, so it works on a snapshot of the
//! arguments and moves to a larger stack whenever the thread's own might not be enough.

mod changes;
mod dialect;
mod errors;
mod from_text;
mod instance;
mod lenient;
mod messages;
mod plan;
mod python_literal;
mod types;
mod validators;
mod validity;
mod walk;

use bumpalo::Bump;
use serde_json::Value;
use smallvec::SmallVec;

pub use self::changes::{Change, changes};
pub use self::lenient::Lenient;
pub use self::messages::{Fault, pointer_segment};
use self::plan::{Plan, ROOT, Rule, RuleId};
use self::validators::{Extent, Validators};
use crate::text::Text;
use crate::value::node::{Kind, Node};
use crate::value::stack::with_stack_for;

/// A schema, compiled.
pub struct Schema {
    plan: Plan,
    validators: Validators,
}

/// Why arguments were refused.
pub struct Refusal {
    /// What is wrong with them as they came.
    pub original: Vec<Fault>,
    /// What is still wrong after converting all that could be converted.
    pub remaining: Vec<Fault>,
}

impl Schema {
    /// Compiles a schema, or says what is wrong with it.
    pub fn new(source: &Node<'_>) -> Result<Self, String> {
        with_stack_for(source.height(), || {
            let mut document: Value = source.to_json();
            let draft = dialect::normalise(&mut document)?;
            let mut validators = Validators::new(document, draft)?;
            let plan = Plan::new(&validators)?;
            validators.compile(&plan)?;
            Ok(Self { plan, validators })
        })
    }

    /// Arguments that are valid, sharing with `arguments` every part that did not have to change.
    #[inline]
    pub fn coerce<'a>(
        &'a self,
        arena: &'a Bump,
        arguments: &'a Node<'a>,
        lenient: Lenient,
    ) -> Result<&'a Node<'a>, Refusal> {
        let valid = self.validators.fits(ROOT, Extent::Whole, arguments);
        if valid && !arguments.has_whole_float() {
            return Ok(arguments);
        }
        let coerced = walk::coerce(self, arena, arguments, lenient);
        if !std::ptr::eq(coerced, arguments) && self.validators.fits(ROOT, Extent::Whole, coerced) {
            return Ok(coerced);
        }
        if valid {
            return Ok(arguments);
        }
        let original = errors::faults(self, arena, arguments);
        let remaining = if std::ptr::eq(coerced, arguments) {
            original.clone()
        } else {
            errors::faults(self, arena, coerced)
        };
        Err(Refusal { original, remaining })
    }

    /// The rules that `rule` gives for the member called `key`.
    #[inline]
    fn member_rules<'a>(&self, arena: &'a Bump, rule: &Rule, key: Text<'a>) -> SmallVec<[RuleId; 2]> {
        let mut ids = SmallVec::new();
        if let Some(id) = rule.property(key) {
            ids.push(id);
        }
        if !rule.patterns.is_empty() {
            let key = Node::alloc(arena, Kind::Text(key));
            ids.extend(
                rule.patterns
                    .iter()
                    .filter(|it| self.validators.fits(it.0, Extent::Whole, key))
                    .map(|it| it.1),
            );
        }
        if ids.is_empty() {
            ids.extend(rule.additional);
        }
        ids
    }
}
