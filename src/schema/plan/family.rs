//! The keys that a schema declares for one object, whichever of its branches applies.

use foldhash::HashMap;

use super::rule::{Family, by_length};
use super::{Plan, RuleId};
use crate::text::{OwnedText, Text};

fn folded(key: Text<'_>) -> String {
    key.to_utf8().to_lowercase().replace(['_', '-'], "")
}

impl Plan {
    /// See [`Family`].
    pub fn family(&self, id: RuleId) -> &Family {
        self.rules[id].family.get_or_init(|| {
            let rules = self.reachable(id, |rule| rule.in_place().collect());
            let each = || rules.iter().map(|&id| &self.rules[id]);
            let declared = each().flat_map(|rule| {
                rule.properties.iter().map(|it| &it.0).chain(&rule.required).chain(&rule.other_names)
            });
            let mut names: Vec<_> = declared.cloned().collect();
            names.sort_by(|left, right| by_length(left.text(), right.text()));
            names.dedup();
            let mut by_folded = HashMap::<_, Vec<_>>::default();
            for name in &names {
                by_folded.entry(folded(name.text())).or_default().push(name.clone());
            }
            Family { has_open_keys: each().any(|rule| rule.has_open_keys), names, by_folded, rules }
        })
    }
}

impl Family {
    /// Whether it names no key.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Whether it names `key`.
    #[inline]
    pub fn declares(&self, key: Text<'_>) -> bool {
        self.names.binary_search_by(|name| by_length(name.text(), key)).is_ok()
    }

    /// The declared keys that differ from `key` only in case, `_` and `-`.
    pub fn spellings_of(&self, key: Text<'_>) -> &[OwnedText] {
        self.by_folded.get(&folded(key)).map_or(&[], Vec::as_slice)
    }
}
