//! What a class may read a value as, as far as that can be told without asking it.

use smallvec::SmallVec;

use super::Guide;
use crate::schema::coerce::Validator;
use crate::schema::compile::{Form, Rule, RuleId, Types};
use crate::value::pointer::Step;
use crate::value::{Kind, Member, Node};

pub type Forms = SmallVec<[Form; 4]>;

impl Rule {
    /// Whether the class takes any value here, or one that only its own code knows the shape of.
    pub(super) fn is_opaque(&self) -> bool {
        self.wants.is_empty()
    }

    /// The rule for the child at `step`, in a class's schema.
    pub(super) fn child(&self, step: Step<'_>) -> Option<RuleId> {
        match step {
            Step::Key(key) => self.property(key).or(self.additional),
            Step::Index(at) => self.item(at),
        }
    }
}

impl<'a> Guide<'a> {
    pub(super) fn rule(self, id: RuleId) -> &'a Rule {
        &self.coercer.schema.plan.rules[id]
    }

    pub(super) fn forms(self, id: RuleId) -> Forms {
        Forms::from_slice(self.coercer.schema.plan.forms(id))
    }

    /// The forms of the child at `step`. There are none if every one of `forms` ignores it.
    pub(super) fn below(self, forms: &[Form], step: Step<'_>) -> Forms {
        let mut found = Forms::new();
        for form in forms {
            let rule = self.rule(form.rule);
            let own = rule.child(step).map_or(&[][..], |id| self.coercer.schema.plan.forms(id));
            let marked =
                |inner: &Form| Form { is_read_first: inner.is_read_first || form.is_read_first, ..*inner };
            found.extend(own.iter().map(marked).chain(rule.is_opaque().then_some(*form)));
        }
        if forms.len() > 1 {
            found.sort_unstable();
            found.dedup();
        }
        found
    }

    /// Leaves out the forms that cannot take a container by its type or its tag, unless its tag fits none.
    pub(super) fn narrow_by_tag(self, forms: &mut Forms, node: &'a Node<'a>) {
        forms.retain(|form| self.rule(form.rule).admits.intersects(Types::of(node)));
        self.prefer(forms, |rule| node.members().iter().all(|member| self.may_list(rule, member)));
    }

    /// The same, and those whose required keys it lacks.
    pub(super) fn narrow(self, forms: &mut Forms, node: &'a Node<'a>) {
        self.narrow_by_tag(forms, node);
        self.prefer(forms, |rule| rule.required.iter().all(|name| node.member(name.text()).is_some()));
    }

    fn prefer(self, forms: &mut Forms, may_take: impl Fn(&Rule) -> bool) {
        if forms.len() > 1 {
            let is_left = |form: &Form| form.is_read_first || may_take(self.rule(form.rule));
            let left: Forms = forms.iter().copied().filter(is_left).collect();
            if !left.is_empty() {
                *forms = left;
            }
        }
    }

    /// Whether `member` is anything but a word that `rule` does not list for it.
    fn may_list(self, rule: &Rule, member: &Member<'a>) -> bool {
        let Some(id) = rule.property(member.key).filter(|&id| self.rule(id).is_enumerated) else {
            return true;
        };
        !matches!(member.value.kind, Kind::Text(_))
            || self.rule(id).admits != Types::STRING
            || self.coercer.schema.plan.forms(id).iter().any(|form| form.is_read_first)
            || Validator::new(self.coercer.schema, self.arena).fits(id, member.value)
    }
}
