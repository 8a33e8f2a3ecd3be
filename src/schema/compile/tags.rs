//! Finds the member that tells a union's branches apart, so that a value goes straight to its own.

use foldhash::HashMap;

use super::plan::Plan;
use super::rule::RuleId;
use super::rule::Tag;
use super::types::Types;
use crate::text::OwnedText;

impl Plan {
    /// Gives each union its tag, if it has one.
    pub(crate) fn find_tags(&mut self) {
        for id in 0..self.rules.len() {
            for at in 0..self.rules[id].unions.len() {
                self.rules[id].unions[at].tag = self.tag_of(&self.rules[id].unions[at].branches);
            }
        }
    }

    fn tag_of(&self, branches: &[RuleId]) -> Option<Tag> {
        /// Each key that is tried costs a pass over the branches.
        const MOST_KEYS: usize = 4;
        let objects: Vec<_> =
            branches.iter().copied().filter(|&id| self.rules[id].admits.intersects(Types::OBJECT)).collect();
        let [first, _, ..] = objects[..] else { return None };
        let properties = self.conjuncts(first).iter().flat_map(|&id| &self.rules[id].properties);
        let keys = properties.filter(|&&(_, rule)| self.rules[rule].is_enumerated).take(MOST_KEYS);
        keys.filter_map(|(key, _)| self.tag_by(key, &objects))
            .max_by_key(|tag| tag.by_word.len() + tag.by_integer.len())
    }

    fn tag_by(&self, key: &OwnedText, branches: &[RuleId]) -> Option<Tag> {
        let (mut rules, mut by_word, mut by_integer) = (Vec::new(), HashMap::default(), HashMap::default());
        for &branch in branches {
            let members = self.conjuncts(branch).iter().filter_map(|&id| self.rules[id].property(key.text()));
            let &id =
                members.flat_map(|&id| self.conjuncts(id)).find(|&&id| self.rules[id].lists_only_tags)?;
            let add =
                |listed: &mut Vec<RuleId>| listed.extend((listed.last() != Some(&branch)).then_some(branch));
            for word in &self.rules[id].words {
                add(by_word.entry(word.text().to_utf8().into_owned()).or_default());
            }
            for &integer in &self.rules[id].integers {
                add(by_integer.entry(integer).or_default());
            }
            rules.push((branch, id));
        }
        // Where both "1" and 1 are listed, the tag alone does not say which branch was meant.
        (by_word.is_empty() || by_integer.is_empty()).then(|| Tag {
            key: key.clone(),
            rules,
            by_word,
            by_integer,
        })
    }
}
