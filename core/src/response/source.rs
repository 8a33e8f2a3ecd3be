//! What a response is read from: an SDK's object, a dict, or JSON.

use std::ops::Deref;

use arrayvec::ArrayString;
use smallvec::SmallVec;

use crate::text::Text;
use crate::text::buffer::TextBuffer;

/// The items of a list. Most have one.
pub type Items<S> = SmallVec<[S; 1]>;

/// The start of a string, which is all of any word that a provider defines.
#[derive(Clone, Copy, Default)]
pub struct ShortStr(ArrayString<60>);

impl ShortStr {
    #[inline(never)]
    fn of(source: &impl Source) -> Self {
        let (mut word, text) = (ArrayString::new(), source.as_text().unwrap_or("no text".into()));
        if text.len() > word.capacity() || word.try_push_str(&text.to_utf8()).is_err() {
            _ = text
                .head(word.capacity())
                .to_utf8()
                .chars()
                .try_for_each(|character| word.try_push(character));
        }
        Self(word)
    }
}

impl Deref for ShortStr {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl PartialEq<&str> for ShortStr {
    fn eq(&self, other: &&str) -> bool {
        &*self.0 == *other
    }
}

/// A part of a response. A member that is null counts as absent, since an SDK's object has every key.
pub trait Source: Clone {
    /// Its member called `key`.
    fn get(&self, key: &str) -> Option<Self>;
    /// Whether it has a member called `key`, even a null one.
    fn has_key(&self, key: &str) -> bool;
    /// Whether it is an object with no member, or none but `key`.
    fn has_only(&self, key: &str) -> bool;
    /// Its items, if it is a list.
    fn as_list(&self) -> Option<Items<Self>>;
    /// Its characters, if it is a string.
    fn as_text(&self) -> Option<Text<'_>>;
    /// Its value, if it is a count or a code.
    fn as_integer(&self) -> Option<i64>;
    /// Its value, if it is a boolean.
    fn as_flag(&self) -> Option<bool>;
    /// Its JSON text, or why it has none.
    fn to_json(&self) -> Result<TextBuffer, String>;

    /// What is at a `path` of keys with dots between them. Google's SDK writes a key such as `finishReason` in snake case.
    #[inline(always)]
    fn at(&self, path: &str) -> Option<Self> {
        // For a literal, the compiler decides this.
        let is_one_plain_key = path.bytes().min() > Some(b'Z');
        if is_one_plain_key { self.get(path) } else { self.follow(path) }
    }

    /// The same, for any path.
    fn follow(&self, path: &str) -> Option<Self> {
        let (key, rest) = path.split_at(path.bytes().position(|byte| byte == b'.').unwrap_or(path.len()));
        let is_camel_case = || key.bytes().any(|byte| byte.is_ascii_uppercase());
        let found = self.get(key).or_else(|| is_camel_case().then(|| self.get(&snake_case(key)))?)?;
        if rest.is_empty() { Some(found) } else { found.follow(&rest[1..]) }
    }

    /// Whether anything is at `path`.
    #[inline(always)]
    fn has(&self, path: &str) -> bool {
        self.at(path).is_some()
    }

    /// The items of the list at `path`.
    #[inline(always)]
    fn items(&self, path: &str) -> Items<Self> {
        self.at(path).and_then(|list| list.as_list()).unwrap_or_default()
    }

    /// The short string at `path`, or an empty one. A number, say, gives one that no provider has.
    #[inline(always)]
    fn str(&self, path: &str) -> ShortStr {
        self.at(path).map(|found| ShortStr::of(&found)).unwrap_or_default()
    }

    /// The id at `path`, or an empty one.
    fn whole_string(&self, path: &str) -> String {
        self.at(path).and_then(|found| Some(found.as_text()?.to_utf8().into_owned())).unwrap_or_default()
    }

    /// The name or message at `path`, or an empty one. Of a very long one it is the start.
    fn string(&self, path: &str) -> String {
        const LONGEST: usize = 10_000;
        let start = |text: Text<'_>| {
            if text.len() > LONGEST { text.head(LONGEST) } else { text }.to_utf8().into_owned()
        };
        self.at(path).and_then(|found| found.as_text().map(start)).unwrap_or_default()
    }

    /// Whether a message or a block is a part of the answer: no commentary, and not by an agent that works for another.
    fn is_answer(&self) -> bool {
        matches!(&*self.str("phase"), "" | "final_answer")
            && self.get("agent").is_none_or(|agent| matches!(&*agent.str("agent_name"), "" | "/root"))
    }

    /// The integer at `path`.
    #[inline(always)]
    fn integer(&self, path: &str) -> Option<i64> {
        self.at(path)?.as_integer()
    }

    /// The boolean at `path`.
    fn flag(&self, path: &str) -> Option<bool> {
        self.at(path)?.as_flag()
    }
}

fn snake_case(key: &str) -> ArrayString<60> {
    let mut name = ArrayString::new();
    for letter in key.chars() {
        if letter.is_ascii_uppercase() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
