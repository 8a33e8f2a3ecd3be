//! An immutable tree. Versions of a value share their unchanged parts.

use std::num::NonZeroU8;

use super::Arena;
use super::decimal::Decimal;
use super::pointer::Step;
use crate::text::Text;

/// The number by which whoever built a tree knows one of its own objects.
pub type Handle = u32;

/// A JSON value.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Kind<'a> {
    Null,
    Bool(bool),
    Int(i64),
    /// An integer beyond 64 bits, in decimal.
    BigInt(&'a str),
    /// The nearest float, with the literal if it was read from text and an empty one if not.
    Float(f64, &'a str),
    Text(Text<'a>),
    Array(&'a [&'a Node<'a>]),
    Object(&'a [Member<'a>]),
}

/// A key and its value. No two members of an object have equal keys.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Member<'a> {
    pub key: Text<'a>,
    pub key_handle: Option<Handle>,
    pub value: &'a Node<'a>,
}

/// A value, and what is known about it.
pub struct Node<'a> {
    /// The value.
    pub kind: Kind<'a>,
    /// The caller's object that this mirrors.
    pub handle: Option<Handle>,
    height: u16,
    /// What it is or holds that needs a second look.
    marks: u8,
    /// How it was made from `origin`, in its maker's own numbering. 0 is a revision of a container's children.
    rule: u8,
    /// What it was made from. For an object that was read with a key twice, that key.
    origin: Option<&'a Node<'a>>,
}

const WHOLE: u8 = 1;
const INEXACT: u8 = 2;
const KEY_TWICE: u8 = 4;

const REVISION: u8 = 0;
const REPEATED_KEY: u8 = u8::MAX;

fn sort_of_float(value: f64, literal: &str) -> u8 {
    // A float holds any fifteen digits, and a longer literal is nearly always a float's own spelling.
    let is_exact = || literal.len() <= 15 || zmij::Buffer::new().format_finite(value) == literal;
    if literal.is_empty() || value.is_normal() && is_exact() {
        return if value.is_finite() && value.fract() == 0.0 { WHOLE } else { 0 };
    }
    Decimal::parse(literal).map_or(INEXACT, |exact| {
        (if exact.is_whole() { WHOLE } else { 0 }) | if exact.is_spelled_by(value) { 0 } else { INEXACT }
    })
}

impl<'a> Node<'a> {
    /// Null.
    pub const NULL: Self =
        Self { kind: Kind::Null, handle: None, height: 0, marks: 0, rule: REVISION, origin: None };

    /// A node outside any arena.
    #[inline(always)]
    pub fn new(kind: Kind<'a>, handle: Option<Handle>) -> Self {
        let above = |(height, marks): (u16, u8), child: &Node<'_>| {
            (height.max(child.height + 1), marks | child.marks)
        };
        let (height, marks) = match kind {
            Kind::Array(items) => items.iter().copied().fold((1, 0), above),
            Kind::Object(members) => members.iter().map(|member| member.value).fold((1, 0), above),
            Kind::Float(value, literal) => (0, sort_of_float(value, literal)),
            _ => (0, 0),
        };
        Self { kind, handle, height, marks, rule: REVISION, origin: None }
    }

    /// A node that mirrors no object of the caller's.
    #[inline(always)]
    pub fn alloc(arena: &'a Arena, kind: Kind<'a>) -> &'a Self {
        arena.alloc(Self::new(kind, None))
    }

    /// A new version of this container, with other children in the same places.
    pub fn revised(&'a self, arena: &'a Arena, kind: Kind<'a>) -> &'a Self {
        let first = self.origin.filter(|_| self.rule == REVISION).unwrap_or(self);
        arena.alloc(Self { origin: Some(first), ..Self::new(kind, None) })
    }

    /// This node with what `change` makes of each child, without those for which that is `None`.
    /// It is this very node if nothing changes.
    pub fn with_children(
        &'a self,
        arena: &'a Arena,
        mut change: impl FnMut(Step<'a>, &'a Self) -> Option<&'a Self>,
    ) -> &'a Self {
        let (mut kept, mut is_changed) = (Vec::new(), false);
        for (at, (step, child)) in self.children().enumerate() {
            let new = change(step, child);
            if !is_changed && new.is_none_or(|new| !std::ptr::eq(new, child)) {
                Arena::expect(kept.try_reserve_exact(self.items().len() + self.members().len()));
                kept.extend(self.children().take(at).map(|(_, earlier)| earlier).enumerate());
                is_changed = true;
            }
            kept.extend(new.filter(|_| is_changed).map(|new| (at, new)));
        }
        let kept = kept.into_iter();
        match self.kind {
            _ if !is_changed => self,
            Kind::Object(members) => self.revised(
                arena,
                Kind::Object(arena.collect(kept.map(|(at, value)| Member { value, ..members[at] }))),
            ),
            _ => self.revised(arena, Kind::Array(arena.collect(kept.map(|(_, item)| item)))),
        }
    }

    /// A copy of this node that remembers having been made from `origin` by `rule`.
    pub fn made_from(&self, arena: &'a Arena, origin: &'a Self, rule: NonZeroU8) -> &'a Self {
        arena.alloc(Self { rule: rule.get(), origin: Some(origin), ..*self })
    }

    /// The node that this was made from, and by which rule, unless it is only a revision.
    pub fn origin(&self) -> Option<(&'a Self, Option<NonZeroU8>)> {
        self.origin.filter(|_| self.rule != REPEATED_KEY).map(|origin| (origin, NonZeroU8::new(self.rule)))
    }

    /// An object whose text had `key` twice, with different values.
    pub(super) fn with_key_twice(arena: &'a Arena, members: &'a [Member<'a>], key: Text<'a>) -> &'a Self {
        let (object, key) = (Self::new(Kind::Object(members), None), Self::alloc(arena, Kind::Text(key)));
        arena.alloc(Self { marks: object.marks | KEY_TWICE, rule: REPEATED_KEY, origin: Some(key), ..object })
    }

    /// Whether it is, or holds, such an object.
    pub fn has_key_twice(&self) -> bool {
        self.marks & KEY_TWICE != 0
    }

    /// The way to the first key that came twice, that key included.
    #[cold]
    pub fn way_to_key_twice(&'a self) -> Vec<Step<'a>> {
        let (mut steps, mut node) = (Vec::new(), self);
        loop {
            if let (REPEATED_KEY, Some(&Self { kind: Kind::Text(key), .. })) = (node.rule, node.origin) {
                steps.push(Step::Key(key));
                return steps;
            }
            let Some((step, child)) = node.children().find(|(_, child)| child.has_key_twice()) else {
                return steps;
            };
            steps.push(step);
            node = child;
        }
    }

    /// How many containers deep it is.
    pub fn height(&self) -> usize {
        self.height.into()
    }

    /// Whether it is, or holds, a float without a fraction.
    pub fn has_whole_float(&self) -> bool {
        self.marks & WHOLE != 0
    }

    /// Whether it is, or holds, a literal that is not finite or says more than its float does.
    pub fn has_inexact_float(&self) -> bool {
        self.marks & INEXACT != 0
    }

    /// Its identity.
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// Its items, if it is an array.
    pub fn items(&self) -> &'a [&'a Self] {
        if let Kind::Array(items) = self.kind { items } else { &[] }
    }

    /// Its members, if it is an object.
    pub fn members(&self) -> &'a [Member<'a>] {
        if let Kind::Object(members) = self.kind { members } else { &[] }
    }

    /// Its items or members, each with the step to it.
    pub fn children(&self) -> impl Iterator<Item = (Step<'a>, &'a Self)> + use<'a> {
        let items = self.items().iter().enumerate().map(|(index, &item)| (Step::Index(index), item));
        items.chain(self.members().iter().map(|member| (Step::Key(member.key), member.value)))
    }

    /// This node, its items, and theirs, to any depth.
    pub fn elements(&self) -> impl Iterator<Item = &Self> {
        let mut pending = smallvec::SmallVec::<[_; 8]>::from_iter([self]);
        std::iter::from_fn(move || pending.pop().inspect(|node| pending.extend(node.items().iter().copied())))
    }

    /// The value under `key`, if this is an object that has it.
    pub fn member(&self, key: Text<'_>) -> Option<&'a Self> {
        let Kind::Object(members) = self.kind else { return None };
        members.iter().find(|member| member.key == key).map(|member| member.value)
    }
}
