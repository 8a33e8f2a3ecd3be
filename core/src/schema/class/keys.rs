//! Gives a value the keys that its class declares, whatever is under them.

use super::Guide;
use super::forms::Forms;
use crate::schema::coerce::FullWalk;
use crate::schema::compile::ROOT;
use crate::value::pointer::Step;
use crate::value::stack::with_stack_for;
use crate::value::{Member, Node};

impl<'a> Guide<'a> {
    /// `value`, after `key_case` and `unwrap`.
    pub(super) fn with_keys_settled(self, value: &'a Node<'a>) -> &'a Node<'a> {
        let walk = FullWalk::shallow(self.coercer.schema, self.arena, self.coercer.options);
        let mut settling = Settling { guide: self, walk, path: Vec::new() };
        with_stack_for(value.height(), || settling.visit(&self.forms(ROOT), value))
    }

    /// The members that no branch reads, by their JSON Pointers.
    pub fn ignored(self, value: &'a Node<'a>) -> Vec<(String, &'a Node<'a>)> {
        let mut found = Vec::new();
        with_stack_for(value.height(), || {
            self.add_ignored(self.forms(ROOT), value, &mut Vec::new(), &mut found);
        });
        found
    }

    fn add_ignored(
        self,
        mut forms: Forms,
        node: &'a Node<'a>,
        path: &mut Vec<Step<'a>>,
        found: &mut Vec<(String, &'a Node<'a>)>,
    ) {
        self.narrow(&mut forms, node);
        for (step, child) in node.children().filter(|_| !forms.is_empty()) {
            path.push(step);
            match self.below(&forms, step) {
                below if below.is_empty() => {
                    found.push((path.iter().map(|step| step.segment()).collect(), child));
                }
                below if child.height() > 0 => self.add_ignored(below, child, path, found),
                _ => {}
            }
            path.pop();
        }
    }
}

struct Settling<'a> {
    guide: Guide<'a>,
    walk: FullWalk<'a>,
    path: Vec<Step<'a>>,
}

impl<'a> Settling<'a> {
    fn visit(&mut self, forms: &Forms, node: &'a Node<'a>) -> &'a Node<'a> {
        let guide = self.guide;
        if node.height() == 0 || forms.iter().all(|form| guide.rule(form.rule).is_opaque()) {
            return node;
        }
        let (node, mut forms) = (self.own_keys(forms.clone(), node), forms.clone());
        guide.narrow(&mut forms, node);
        node.with_children(guide.arena, |step, child| {
            self.path.push(step);
            let settled = with_stack_for(0, || self.visit(&guide.below(&forms, step), child));
            self.path.pop();
            Some(settled)
        })
    }

    fn own_keys(&mut self, mut forms: Forms, node: &'a Node<'a>) -> &'a Node<'a> {
        let guide = self.guide;
        guide.narrow_by_tag(&mut forms, node);
        let is_read = |member: &Member<'a>| !guide.below(&forms, Step::Key(member.key)).is_empty();
        if node.members().iter().all(is_read) {
            return node;
        }
        // The root also knows the name of its tool.
        let ids = forms.iter().map(|form| form.rule).chain(self.path.is_empty().then_some(ROOT));
        ids.fold(node, |before, id| {
            let after = self.walk.settle_keys(id, before, &self.path);
            // One branch's misspelling may be another's key.
            let takes_a_key = || {
                before.members().iter().any(|member| is_read(member) && after.member(member.key).is_none())
            };
            if forms.len() > 1 && !std::ptr::eq(before, after) && takes_a_key() { before } else { after }
        })
    }
}
