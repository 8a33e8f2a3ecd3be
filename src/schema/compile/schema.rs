//! A schema, ready for use.

use std::slice;

use super::document::Document;
use super::error::SchemaError;
use super::instance::to_json;
use super::plan::Plan;
use super::rule::{ROOT, Rule, RuleId};
use super::types::Types;
use super::validators::{Extent, Validators};
use crate::schema::step_counter;
use crate::text::Text;
use crate::value::pointer::Step;
use crate::value::stack::with_stack_for;
use crate::value::{Arena, Kind, Member, Node};

/// A schema, compiled.
pub struct Schema {
    pub(crate) plan: Plan,
    pub(crate) validators: Validators,
}

/// An item or a member, and the rules that its container's rule gives for it.
pub(crate) struct Child<'a> {
    pub step: Step<'a>,
    pub node: &'a Node<'a>,
    pub rules: &'a [RuleId],
}

impl Schema {
    /// Compiles a schema, or says what is wrong with it. `references` are the schemas that it may name, by URI.
    pub fn new(
        source: &Node<'_>,
        references: &[Member<'_>],
        checks_formats: bool,
    ) -> Result<Self, SchemaError> {
        let height = references.iter().map(|it| it.value.height()).fold(source.height(), usize::max);
        with_stack_for(height, || {
            let references = references.iter().map(|it| (it.key.to_utf8().into_owned(), to_json(it.value)));
            let document = Document::new(to_json(source), references.collect(), checks_formats)?;
            let plan = Plan::new(&document)?;
            Ok(Self { validators: Validators::new(document, &plan)?, plan })
        })
    }

    /// Whether `format` is an assertion.
    pub fn checks_formats(&self) -> bool {
        self.validators.document.checks_formats
    }

    /// The types that it asks for. One that only names keys or items asks for an object or an array.
    pub(crate) fn wanted(&self) -> Types {
        let (plan, root) = (&self.plan, &self.plan.rules[ROOT]);
        if !root.wants.is_empty() {
            return root.wants;
        }
        let family = plan.family(ROOT);
        match (!family.is_empty() || family.has_open_keys, plan.item_families(ROOT).next().is_some()) {
            (true, false) => Types::OBJECT,
            (false, true) => Types::ARRAY,
            _ => Types::CONTAINER,
        }
    }

    /// Whether a string can be valid.
    pub fn admits_text(&self) -> bool {
        self.plan.rules[ROOT].admits.intersects(Types::STRING)
    }

    /// About how many bytes its compiled patterns take.
    pub fn pattern_size(&self) -> usize {
        self.validators.document.patterns.size
    }

    /// The children of `node`, as `rule` sees them. Every walk of a value goes down by this.
    #[inline(always)]
    pub(crate) fn children<'a>(
        &'a self,
        arena: &'a Arena,
        rule: &'a Rule,
        node: &'a Node<'a>,
    ) -> impl Iterator<Item = Child<'a>> {
        let (items, members): (&[_], &[_]) = match node.kind {
            Kind::Array(items) => (items, &[]),
            Kind::Object(members) => (&[], members),
            _ => (&[], &[]),
        };
        (0..items.len() + members.len()).map(
            #[inline(always)]
            move |at| {
                step_counter::step();
                match members.get(at) {
                    Some(&Member { key, value, .. }) => Child {
                        step: Step::Key(key),
                        node: value,
                        rules: self.member_rules(arena, rule, key),
                    },
                    None => Child { step: Step::Index(at), node: items[at], rules: rule.item(at) },
                }
            },
        )
    }

    /// The rules that `rule` gives for the member called `key`.
    #[inline(always)]
    pub(crate) fn member_rules<'a>(&self, arena: &'a Arena, rule: &'a Rule, key: Text<'a>) -> &'a [RuleId] {
        let mut rules = rule.property(key).map_or(&[][..], slice::from_ref);
        if !rule.patterns.is_empty() {
            rules = arena.copy(&[rules, &self.pattern_rules(rule, key)].concat());
        }
        if rules.is_empty() { rule.additional.as_slice() } else { rules }
    }

    /// The rules that the `patternProperties` of `rule` give for `key`.
    #[inline(never)]
    pub(crate) fn pattern_rules(&self, rule: &Rule, key: Text<'_>) -> Vec<RuleId> {
        let key = Node::new(Kind::Text(key), None);
        rule.patterns
            .iter()
            .filter(|it| self.validators.fits(it.0, Extent::Whole, &key))
            .map(|it| it.1)
            .collect()
    }
}
