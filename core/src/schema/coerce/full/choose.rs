//! Unions and conditionals, where the value decides which rules apply.

use smallvec::SmallVec;

use super::{FullWalk, Outcome, is_empty, may_change_if_valid};
use crate::schema::compile::{Rule, RuleId, Types, Union};
use crate::value::{Kind, Node};

impl<'a> FullWalk<'a> {
    /// Applies the rules that `rule` picks by looking at the value.
    pub(super) fn choose(&mut self, rule: &Rule, node: &'a Node<'a>) -> Outcome<'a> {
        let mut outcome = Outcome::unchanged(node);
        for union in &rule.unions {
            outcome = outcome.then(|node| self.best_branch(union, node));
        }
        for id in self.validator.consequences(rule, outcome.node) {
            outcome = outcome.then(|node| self.refine(id, node));
        }
        outcome
    }

    /// Of the branches that fit, or failing that can be made to, the one that changes least.
    fn best_branch(&mut self, union: &Union, node: &'a Node<'a>) -> Outcome<'a> {
        let may_change = may_change_if_valid(node, self.options);
        let meant = self.branches_by_tag(union, node);
        let branches = meant.as_deref().unwrap_or(&union.branches).iter().copied();
        if !may_change && branches.clone().any(|id| self.fits(id, node)) {
            return Outcome::unchanged(node);
        }
        let fitting: SmallVec<[_; 4]> =
            branches.clone().filter(|&id| may_change && self.fits(id, node)).collect();
        if !fitting.is_empty() {
            let outcomes = fitting.into_iter().map(|id| self.refine(id, node));
            return outcomes.min_by_key(|outcome| outcome.edits).unwrap_or(Outcome::unchanged(node));
        }
        let candidates: SmallVec<[_; 4]> =
            branches.clone().filter(|&id| self.rule(id).admits.intersects(Types::of(node))).collect();
        let mut tries: SmallVec<[_; 4]> =
            candidates.into_iter().map(|id| (id, self.refine(id, node))).collect();
        tries.sort_by_key(|(_, outcome)| outcome.edits);
        let works = |&&(id, Outcome { node, edits }): &&(RuleId, Outcome<'a>)| {
            edits > 0
                && self.fits(id, node)
                && (!union.exclusive || self.validator.fitting_branches(union, node) == 1)
        };
        // If none works, the one that was evidently meant still shows what is left to mend.
        let meant = || {
            let mut tagged =
                tries.iter().filter(|&&(id, outcome)| tries.len() == 1 || self.tags_fit(id, outcome.node));
            tagged.next().filter(|_| tagged.next().is_none())
        };
        let Some(&(_, working)) = tries.iter().find(works) else {
            return meant().map_or(Outcome::unchanged(node), |&(_, outcome)| outcome);
        };
        // A nearer branch that only a constraint keeps from fitting is the one that was meant.
        let is_nearer = |&&(id, Outcome { node, edits }): &&(RuleId, Outcome<'a>)| {
            edits < working.edits && !self.fits(id, node) && self.unconstrained.fits(id, node)
        };
        tries.iter().find(is_nearer).map_or(working, |&(_, outcome)| outcome)
    }

    /// The branches that list the value's tag, as it is or converted, if it has one.
    fn branches_by_tag(&mut self, union: &Union, node: &'a Node<'a>) -> Option<SmallVec<[RuleId; 2]>> {
        if let listed @ [_, ..] = union.tagged_branches(node)? {
            return Some(listed.into());
        }
        let tag = union.tag.as_ref()?;
        let value = node.member(tag.key.text()).filter(|value| !is_empty(value))?;
        // Without the memo, which would keep an answer for each branch of each value.
        let (memo, obstacles) = (self.memo.take(), self.obstacles.len());
        self.depth += 1;
        let convertible = tag.rules.iter().filter(|&&(_, rule)| {
            let converted = self.coerce(rule, value).node;
            self.fits(rule, converted)
        });
        let branches = convertible.map(|&(branch, _)| branch).collect();
        (self.memo, self.depth) = (memo, self.depth - 1);
        self.obstacles.truncate(obstacles);
        Some(branches)
    }

    /// Whether each member for which the rule lists values has one of them.
    fn tags_fit(&self, id: RuleId, node: &'a Node<'a>) -> bool {
        let Kind::Object(members) = node.kind else { return true };
        self.plan().conjuncts(id).iter().all(|&id| {
            members.iter().all(|member| {
                let tag = self.rule(id).property(member.key).filter(|&tag| self.rule(tag).is_enumerated);
                tag.is_none_or(|tag| self.fits(tag, member.value))
            })
        })
    }
}
