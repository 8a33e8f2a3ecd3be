//! The keys that a schema declares for one object, whichever of its branches applies.

use foldhash::HashMap;
use once_cell::race::OnceBox;

use super::plan::Plan;
use super::rule::{Family, RuleId};
use crate::text::{Names, OwnedText, Text};
use crate::value::Node;

/// A key without its case, `_`, `-`, and the backslash that Markdown puts before `_`.
fn folded(key: Text<'_>) -> String {
    key.to_utf8().to_lowercase().replace("\\_", "").replace(['_', '-'], "")
}

/// Whether two names differ only in case, punctuation and a plural's `s`.
pub fn is_same_name(left: Text<'_>, right: Text<'_>) -> bool {
    let stem = |name: Text<'_>| {
        let letters =
            name.to_utf8().to_lowercase().replace(|character: char| !character.is_alphanumeric(), "");
        letters.strip_suffix('s').unwrap_or(&letters).to_owned()
    };
    let own = stem(left);
    !own.is_empty() && own == stem(right)
}

/// Whether `key` says nothing about the value under it, as `except` or `not` would.
pub fn is_wrapper_key(key: Text<'_>) -> bool {
    const WRAPPERS: [&str; 21] = [
        "arguments",
        "args",
        "kwargs",
        "parameters",
        "params",
        "properties",
        "input",
        "tool_input",
        "output",
        "result",
        "response",
        "answer",
        "data",
        "payload",
        "items",
        "elements",
        "list",
        "array",
        "values",
        "json",
        "json_tool_call",
    ];
    WRAPPERS.iter().any(|&wrapper| is_same_name(wrapper.into(), key))
}

impl Plan {
    /// See [`Family`].
    pub fn family(&self, id: RuleId) -> &Family {
        self.rules[id].family.get_or_init(|| {
            let rules = self.reachable(id, |rule| rule.in_place().collect());
            let each = || rules.iter().map(|&id| &self.rules[id]);
            let declared = each().flat_map(|rule| {
                rule.properties.names().map(OwnedText::new).chain(rule.other_names.iter().cloned())
            });
            let keys: Names<()> = declared.map(|name| (name, ())).collect();
            let mut by_folded = HashMap::<_, Vec<_>>::default();
            for name in keys.names() {
                by_folded.entry(folded(name)).or_default().push(OwnedText::new(name));
            }
            let (has_open_keys, titles) = (
                each().any(|rule| rule.has_open_keys),
                each().flat_map(|rule| rule.titles.clone()).collect(),
            );
            Box::new(Family { has_open_keys, titles, keys, by_folded, rules, words: OnceBox::new() })
        })
    }

    /// The families of the items of a list to which `id` applies.
    pub fn item_families(&self, id: RuleId) -> impl Iterator<Item = &Family> {
        self.family(id).rules.iter().filter_map(|&id| self.rules[id].item(0)).map(|id| self.family(id))
    }

    /// The words that `id` lists, in any of its branches, that differ from `text` at most in letter case.
    pub fn words_like(&self, id: RuleId, text: Text<'_>) -> &[OwnedText] {
        let family = self.family(id);
        let by_lowercase = family.words.get_or_init(|| {
            let mut by_lowercase = HashMap::<_, Vec<_>>::default();
            let lists = family.rules.iter().flat_map(|&id| self.rules[id].lists());
            for word in lists.flat_map(|listed| listed.words.names()).map(OwnedText::new) {
                let alike = by_lowercase.entry(word.text().to_utf8().to_lowercase()).or_default();
                if !alike.contains(&word) {
                    alike.push(word);
                }
            }
            Box::new(by_lowercase)
        });
        by_lowercase.get(&text.to_utf8().to_lowercase()).map_or(&[], Vec::as_slice)
    }
}

impl Family {
    /// Whether it names `key`.
    pub fn declares(&self, key: Text<'_>) -> bool {
        self.keys.get(key).is_some()
    }

    /// Whether it has `properties`, and gives other keys no meaning.
    pub fn names_all_keys(&self) -> bool {
        !self.keys.is_empty() && !self.has_open_keys
    }

    /// Whether `value` is an object that has keys, but none that mean anything here.
    pub fn is_foreign(&self, value: &Node<'_>) -> bool {
        !value.members().is_empty()
            && self.names_all_keys()
            && !value.members().iter().any(|member| self.declares(member.key))
    }

    /// Whether `name` is its title, or that of a reference to it.
    pub fn is_called(&self, name: Text<'_>) -> bool {
        self.titles.iter().any(|title| is_same_name(title.text(), name))
    }

    /// Whether `object` has a key that it declares, however spelt, or wraps an object that has.
    pub fn recognises(&self, object: &Node<'_>) -> bool {
        let has_key = |object: &Node<'_>| {
            object
                .members()
                .iter()
                .any(|member| self.declares(member.key) || !self.spellings_of(member.key).is_empty())
        };
        has_key(object)
            || matches!(object.members(), [sole] if (is_wrapper_key(sole.key) || self.is_called(sole.key)) && has_key(sole.value))
    }

    /// The declared keys that differ from `key` only in case, `_` and `-`.
    pub fn spellings_of(&self, key: Text<'_>) -> &[OwnedText] {
        self.by_folded.get(&folded(key)).map_or(&[], Vec::as_slice)
    }
}
