//! A value inside the call or the schema that a model was shown: `{"name": "Person", "parameters": {...}}`.
//!
//! Its wrapper's own keys may be keys of the value's too, and must not be taken for them.

use super::coerce::{Coercer, ConversionError, Lenient};
use super::compile::{Family, ROOT, Types};
use crate::value::{Arena, Kind, Member, Node};

/// What a wrapper has under one of its keys.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    Value,
    /// The name of the tool or the class.
    Label,
    Other,
}

fn holds(member: &Member<'_>) -> Option<Holds> {
    fn by_bytes(key: &[u8]) -> Option<Holds> {
        match key {
            b"parameters" | b"arguments" | b"args" | b"input" | b"properties" | b"function" => {
                Some(Holds::Value)
            }
            b"name" | b"title" | b"tool" | b"tool_name" => Some(Holds::Label),
            b"type"
            | b"id"
            | b"description"
            | b"required"
            | b"additionalProperties"
            | b"$schema"
            | b"$defs" => Some(Holds::Other),
            _ => None,
        }
    }
    member.key.narrow_bytes().map_or_else(|| by_bytes(member.key.head(32).to_utf8().as_bytes()), by_bytes)
}

impl<'a> Coercer<'a> {
    /// `value` out of such a wrapper, and so each of its items. A wrapper with another name than the schema's is refused.
    pub(super) fn without_wrappers(
        self,
        arena: &'a Arena,
        value: &'a Node<'a>,
    ) -> Result<&'a Node<'a>, ConversionError<'a>> {
        let plan = &self.schema.plan;
        let items = || plan.item_families(ROOT).next();
        if value.items().is_empty() {
            let family = Some(plan.family(ROOT)).filter(|family| !family.keys.is_empty()).or_else(items);
            return family.map_or(Ok(value), |family| self.without_wrapper(arena, family, value));
        }
        let (Some(family), mut refusal) = (items(), None) else { return Ok(value) };
        let list = value.with_children(arena, |_, item| {
            self.without_wrapper(arena, family, item).inspect_err(|&error| refusal = Some(error)).ok()
        });
        refusal.map_or(Ok(list), Err)
    }

    fn without_wrapper(
        self,
        arena: &'a Arena,
        family: &Family,
        object: &'a Node<'a>,
    ) -> Result<&'a Node<'a>, ConversionError<'a>> {
        let members @ [_, _, ..] = object.members() else { return Ok(object) };
        if members.iter().any(|member| holds(member).is_none()) {
            return Ok(object);
        }
        let as_object = |member: &Member<'a>| match member.value.kind {
            Kind::Object(_) => Some(member.value),
            Kind::Text(text) => {
                super::coerce::read(arena, member.value, text, Types::OBJECT, self.options).ok()
            }
            _ => None,
        };
        let mut holders = members
            .iter()
            .filter(|member| holds(member) == Some(Holds::Value) && !family.declares(member.key));
        let Some((key, inner)) = holders.find_map(|member| Some((member.key, as_object(member)?))) else {
            return Ok(object);
        };
        let mut labels = members.iter().filter(|member| holds(member) == Some(Holds::Label));
        let is_own = labels
            .clone()
            .any(|label| matches!(label.value.kind, Kind::Text(name) if family.is_called(name)));
        if is_own && self.options.lenient.contains(Lenient::UNWRAP) {
            return Ok(Lenient::UNWRAP.mark(arena, object, inner));
        }
        // Without a label, `{"type": "Feature", "properties": {...}}` is data.
        let is_typed = |word: &str| {
            object
                .member("type".into())
                .is_some_and(|own| matches!(own.kind, Kind::Text(text) if text == word.into()))
        };
        let is_wrapper = is_own
            || !family.has_open_keys
                && (labels.next().is_some() || is_typed("object") || is_typed("function"));
        let is_misread = is_wrapper && members.iter().any(|member| family.declares(member.key));
        if is_misread { Err(ConversionError::Wrapped(key)) } else { Ok(object) }
    }
}
