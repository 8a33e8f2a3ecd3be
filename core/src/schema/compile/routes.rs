//! Finds the short ways through references and unions, so that most values meet one rule and not several.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::plan::Plan;
use super::rule::{Route, Routes, Rule, RuleId, Tag, Union};
use super::types::Types;
use crate::text::{OwnedText, Text};

impl Plan {
    /// The routes of a rule, given those of the rules that it applies in place.
    pub(super) fn find_routes(&self, id: RuleId) -> Routes {
        let rule = &self.rules[id];
        let mut routes = Routes::default();
        routes.has_union =
            !rule.unions.is_empty() || rule.joined.iter().any(|&id| self.rules[id].routes.has_union);
        if rule.conditional.is_some() {
            return routes;
        }
        let negated = rule.negated.map_or(Types::empty(), |id| self.rules[id].admits);
        for sort in
            Types::SORTS.into_iter().filter(|&sort| rule.admits.intersects(sort) && !negated.intersects(sort))
        {
            routes.by_sort[sort.sort_index()] = self.find_route(id, sort);
            routes.unchecked |= self.unchecked_part(rule, sort);
        }
        routes
    }

    fn find_route(&self, id: RuleId, sort: Types) -> Route {
        let rule = &self.rules[id];
        // A key may then have several rules.
        let tests_named_keys =
            !rule.properties.is_empty() && (!rule.patterns.is_empty() || rule.keys.is_some());
        if rule.unevaluated(sort).is_some()
            || sort == Types::OBJECT && (tests_named_keys || !rule.dependents.is_empty())
        {
            return Route::Full;
        }
        let of_union = |union| match self.only_branch(union, sort) {
            Some(branch) => self.rules[branch].routes.of(sort),
            None if sort == Types::OBJECT && rule.unions.len() == 1 => Route::Union(id),
            None => Route::Full,
        };
        let joined = rule.joined.iter().map(|&id| self.rules[id].routes.of(sort));
        let mut demanding = [Route::Rule(id)]
            .into_iter()
            .chain(joined)
            .chain(rule.unions.iter().map(of_union))
            .filter(|&route| !matches!(route, Route::Rule(id) if !constrains(&self.rules[id], sort)));
        match (demanding.next(), demanding.next()) {
            (None, _) => Route::Rule(id),
            (Some(only), None) => only,
            _ => Route::Full,
        }
    }

    /// The types in `sort` of which every value fits.
    fn unchecked_part(&self, rule: &Rule, sort: Types) -> Types {
        if constrains(rule, sort) {
            return Types::empty();
        }
        let unchecked = |id: &RuleId| self.rules[*id].routes.unchecked;
        let of_union = |union: &Union| {
            let may_fit_twice = union.exclusive && self.only_branch(union, sort).is_none();
            union.branches.iter().filter(|_| !may_fit_twice).map(unchecked).collect()
        };
        let parts = rule.joined.iter().map(unchecked).chain(rule.unions.iter().map(of_union));
        parts.fold(rule.admits & sort, Types::intersection)
    }

    /// The branch that admits `sort`, if just one does.
    fn only_branch(&self, union: &Union, sort: Types) -> Option<RuleId> {
        let mut admitting = union.branches.iter().filter(|&&id| self.rules[id].admits.intersects(sort));
        admitting.next().filter(|_| admitting.next().is_none()).copied()
    }

    /// The member that tells a union's branches apart.
    pub(super) fn find_tag(&self, union: &Union) -> Option<Tag> {
        /// Each key that is tried costs a pass over the branches.
        const MOST_KEYS: usize = 4;
        let objects: Vec<_> = self.object_branches(union).collect();
        let [first, _, ..] = objects[..] else { return None };
        let properties = self.conjuncts(first).iter().flat_map(|&id| self.rules[id].property_rules());
        let keys = properties.filter(|&(_, rule)| self.rules[rule].is_enumerated).take(MOST_KEYS);
        keys.filter_map(|(key, _)| self.tag_by(key, &objects))
            .max_by_key(|tag| tag.by_word.iter().len() + tag.by_integer.len())
    }

    fn object_branches(&self, union: &Union) -> impl Iterator<Item = RuleId> {
        union.branches.iter().copied().filter(|&id| self.rules[id].admits.contains(Types::OBJECT))
    }

    fn tag_by(&self, key: Text<'_>, branches: &[RuleId]) -> Option<Tag> {
        let (mut rules, mut by_word, mut by_integer) = (Vec::new(), BTreeMap::new(), HashMap::default());
        for &branch in branches {
            let members = self.conjuncts(branch).iter().filter_map(|&id| self.rules[id].property(key));
            let (id, listed) = members
                .flat_map(|id| self.conjuncts(id))
                .find_map(|&id| Some((id, self.rules[id].lists().find(|listed| listed.has_only_tags)?)))?;
            let add =
                |known: &mut Vec<RuleId>| known.extend((known.last() != Some(&branch)).then_some(branch));
            listed.words.names().for_each(|word| add(by_word.entry(OwnedText::new(word)).or_default()));
            listed.integers.iter().for_each(|&integer| add(by_integer.entry(integer).or_default()));
            rules.push((branch, id));
        }
        // Where both "1" and 1 are listed, the tag alone does not say which branch was meant.
        let is_one_type = by_word.is_empty() || by_integer.is_empty();
        is_one_type.then(|| Tag {
            key: OwnedText::new(key),
            rules,
            by_word: by_word.into_iter().collect(),
            by_integer,
        })
    }

    /// Whether each value that fits has a route, so that the quick walk needs no help with it.
    pub fn is_wholly_quick(&self) -> bool {
        let required = |id: RuleId| match self.rules[id].routes.of(Types::OBJECT) {
            Route::Rule(id) => {
                Some(self.rules[id].required.iter().collect::<std::collections::BTreeSet<_>>())
            }
            _ => None,
        };
        let is_told_apart = |union: &Union| {
            let mut seen = HashSet::default();
            union.tag.is_some()
                || self.object_branches(union).all(|id| required(id).is_some_and(|keys| seen.insert(keys)))
        };
        self.rules.iter().all(|rule| {
            let has_route = |sort| match rule.routes.of(sort) {
                Route::Rule(_) => true,
                Route::Union(id) => is_told_apart(&self.rules[id].unions[0]),
                Route::Full => !rule.admits.contains(sort),
            };
            has_route(Types::ARRAY) && has_route(Types::OBJECT)
        })
    }
}

/// Whether a rule's own keywords ask anything of a value of this sort, besides its type.
fn constrains(rule: &Rule, sort: Types) -> bool {
    let has_children = match sort {
        Types::ARRAY => rule.items.is_some() || !rule.prefix.is_empty(),
        Types::OBJECT => {
            !rule.properties.is_empty()
                || !rule.patterns.is_empty()
                || !rule.dependents.is_empty()
                || rule.additional.or(rule.keys).is_some()
        }
        _ => false,
    };
    has_children
        || rule.unevaluated(sort).is_some()
        || rule.assertions.iter().any(|assertion| assertion.types.intersects(sort))
}
