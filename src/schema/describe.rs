//! A value in a few words.

use crate::json::writer::Style;
use crate::text::message::{double_quoted, excerpt};
use crate::value::{Kind, Node};

/// What a message says that it got.
pub fn describe(node: &Node<'_>) -> String {
    match node.kind {
        Kind::Text(text) => format!("the string {}", double_quoted(text)),
        Kind::Array(items) => format!("an array of length {}", items.len()),
        Kind::Object(_) => "an object".into(),
        _ => node.to_text(Style::FILE).map_or_else(|_| "a number".into(), |json| excerpt(json.text(), 40)),
    }
}
