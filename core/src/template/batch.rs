//! Finds the list that a batch runs over.

use std::sync::Arc;

use super::compile::Template;
use super::conform::read_container;
use super::declared::Declared;
use super::error::{Cause, Place};
use super::scope::{Scope, Shape};
use super::syntax::{Interpreter, Language, SegmentKind, scan};
use crate::text::{OwnedText, Text};

/// Whether the stripped text of a batch's items is exactly one `${...}`, well formed or not. Anything else is data.
pub fn is_items_template(items: Text<'_>, interpreter: &dyn Interpreter) -> bool {
    items.starts_with(b"${")
        && scan(items, Language::Extended, interpreter)
            .next()
            .is_some_and(|first| first.span.end == items.len() && !matches!(first.kind, SegmentKind::Text(_)))
}

/// The list or tuple that `value` is, or holds as text. It came from `template`, if from any.
pub fn item_list<S: Scope>(
    scope: &S,
    value: S::Value,
    template: Option<&Template<S::Constant>>,
) -> Result<S::Value, S::Error> {
    let list = match scope.shape(&value)? {
        Shape::List | Shape::Tuple => return Ok(value),
        Shape::Text(text) => read_container(scope, &value, text, false, false)?,
        _ => None,
    };
    list.map_or_else(
        || {
            let (pointer, fault) = Declared::List(Arc::new(Declared::Any)).misfit(scope, &value)?;
            let template =
                template.map(|template| scope.text(&template.source).map(OwnedText::new)).transpose()?;
            Err(Place::ITEMS
                .error(Cause::WrongType { is_lone: template.is_some(), template, pointer, fault })
                .into())
        },
        Ok,
    )
}
