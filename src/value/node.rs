//! An immutable tree. Versions of a value share their unchanged parts.

use super::Arena;
use super::decimal::Decimal;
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
    /// What sorts of float it is or holds.
    floats: u8,
    /// The first version of a container whose children were converted.
    basis: Option<&'a Node<'a>>,
}

const WHOLE: u8 = 1;
const INEXACT: u8 = 2;

#[inline]
fn sort_of_float(value: f64, literal: &str) -> u8 {
    // A float holds any fifteen digits.
    if literal.is_empty() || literal.len() <= 15 && value.is_normal() {
        return if value.is_finite() && value.fract() == 0.0 { WHOLE } else { 0 };
    }
    Decimal::parse(literal).map_or(INEXACT, |exact| {
        (if exact.is_whole() { WHOLE } else { 0 }) | if exact.is_spelled_by(value) { 0 } else { INEXACT }
    })
}

impl<'a> Node<'a> {
    /// Null.
    pub const NULL: Self = Self { kind: Kind::Null, handle: None, height: 0, floats: 0, basis: None };

    /// A node outside any arena.
    #[inline(always)]
    pub fn new(kind: Kind<'a>, handle: Option<Handle>) -> Self {
        let above = |(height, floats): (u16, u8), child: &Node<'_>| {
            (height.max(child.height + 1), floats | child.floats)
        };
        let (height, floats) = match kind {
            Kind::Array(items) => items.iter().copied().fold((1, 0), above),
            Kind::Object(members) => members.iter().map(|member| member.value).fold((1, 0), above),
            Kind::Float(value, literal) => (0, sort_of_float(value, literal)),
            _ => (0, 0),
        };
        Self { kind, handle, height, floats, basis: None }
    }

    /// A node that mirrors no object of the caller's.
    #[inline(always)]
    pub fn alloc(arena: &'a Arena, kind: Kind<'a>) -> &'a Self {
        arena.alloc(Self::new(kind, None))
    }

    /// A new version of this container.
    pub fn revised(&'a self, arena: &'a Arena, kind: Kind<'a>) -> &'a Self {
        arena.alloc(Self { basis: Some(self.basis()), ..Self::new(kind, None) })
    }

    /// The node that this is a new version of, or itself.
    pub fn basis(&'a self) -> &'a Self {
        self.basis.unwrap_or(self)
    }

    /// How many containers deep it is.
    #[inline]
    pub fn height(&self) -> usize {
        self.height.into()
    }

    /// Whether it is, or holds, a float without a fraction.
    #[inline]
    pub fn has_whole_float(&self) -> bool {
        self.floats & WHOLE != 0
    }

    /// Whether it is, or holds, a literal that is not finite or says more than its float does.
    #[inline]
    pub fn has_inexact_float(&self) -> bool {
        self.floats & INEXACT != 0
    }

    /// Its identity.
    #[inline]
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

    /// The value under `key`, if this is an object that has it.
    #[inline]
    pub fn member(&self, key: Text<'_>) -> Option<&'a Self> {
        let Kind::Object(members) = self.kind else { return None };
        members.iter().find(|member| member.key == key).map(|member| member.value)
    }
}
