//! What a response is read from: an SDK's object, a dict, or JSON.

use crate::json::writer::Style;
use crate::text::Text;
use crate::text::buffer::TextBuffer;
use crate::value::{Kind, Node};

/// A part of a response. A member that is null counts as absent, since an SDK's object has every key.
pub trait Source: Clone {
    /// Its member called `key`.
    fn get(&self, key: &str) -> Option<Self>;
    /// Whether it is an object with no member, or none but `key`.
    fn has_only(&self, key: &str) -> bool;
    /// Its items, if it is a list.
    fn as_list(&self) -> Option<Vec<Self>>;
    /// Its characters, if it is a string.
    fn as_text(&self) -> Option<Text<'_>>;
    /// Its value, if it is an integer.
    fn as_integer(&self) -> Option<i64>;
    /// Its value, if it is a boolean.
    fn as_flag(&self) -> Option<bool>;
    /// Its JSON text, or why it has none.
    fn to_json(&self) -> Result<TextBuffer, String>;

    /// What is at a `path` of keys with dots between them. Google's SDK writes a key such as `finishReason` in snake case.
    fn at(&self, path: &str) -> Option<Self> {
        let (key, rest) = path.split_once('.').unwrap_or((path, ""));
        let in_snake_case = || {
            let words = key.split_inclusive(char::is_uppercase).map(|word| {
                match word.strip_suffix(char::is_uppercase) {
                    Some(start) => format!("{start}_{}", word[start.len()..].to_lowercase()),
                    None => word.into(),
                }
            });
            key.contains(char::is_uppercase).then(|| self.get(&words.collect::<String>()))?
        };
        let found = self.get(key).or_else(in_snake_case)?;
        if rest.is_empty() { Some(found) } else { found.at(rest) }
    }

    /// Whether anything is at `path`.
    fn has(&self, path: &str) -> bool {
        self.at(path).is_some()
    }

    /// The items of the list at `path`.
    fn items(&self, path: &str) -> Vec<Self> {
        self.at(path).and_then(|list| list.as_list()).unwrap_or_default()
    }

    /// The start of the string at `path`, or an empty one.
    fn word(&self, path: &str) -> String {
        const LONGEST: usize = 1000;
        self.at(path)
            .and_then(|found| Some(found.as_text()?.head(LONGEST).to_utf8().into_owned()))
            .unwrap_or_default()
    }

    /// The integer at `path`.
    fn integer(&self, path: &str) -> Option<i64> {
        self.at(path)?.as_integer()
    }

    /// The boolean at `path`.
    fn flag(&self, path: &str) -> Option<bool> {
        self.at(path)?.as_flag()
    }
}

impl Source for &Node<'_> {
    fn get(&self, key: &str) -> Option<Self> {
        self.member(key.into()).filter(|member| !matches!(member.kind, Kind::Null))
    }

    fn has_only(&self, key: &str) -> bool {
        matches!(self.kind, Kind::Object(members) if members.iter().all(|member| member.key == key.into()))
    }

    fn as_list(&self) -> Option<Vec<Self>> {
        if let Kind::Array(items) = self.kind { Some(items.to_vec()) } else { None }
    }

    fn as_text(&self) -> Option<Text<'_>> {
        if let Kind::Text(text) = self.kind { Some(text) } else { None }
    }

    fn as_integer(&self) -> Option<i64> {
        if let Kind::Int(integer) = self.kind { Some(integer) } else { None }
    }

    fn as_flag(&self) -> Option<bool> {
        if let Kind::Bool(flag) = self.kind { Some(flag) } else { None }
    }

    fn to_json(&self) -> Result<TextBuffer, String> {
        if self.has_key_twice() {
            return Err("the value has a key twice, with different values".into());
        }
        self.to_text(Style::FILE).map_err(|_| "out of memory".into())
    }
}
