//! The quick walk. It checks and converts in one pass, by the rules' routes.
//!
//! Where a part has no route, or needs more than its text to be read, that part alone goes to the full walk. So the
//! result is always the one that the full walk would give for the whole.

use std::ptr;

use smallvec::SmallVec;

use super::from_text::{self, Options};
use super::full::{Fitted, FullWalk, is_empty};
use super::lenient::Lenient;
use super::validate::Demand;
use crate::json::MAX_DEPTH;
use crate::schema::compile::{Property, Route, Rule, RuleId, Schema, Types, Union};
use crate::schema::step_counter;
use crate::text::Text;
use crate::value::pointer::Step;
use crate::value::{Arena, Kind, Member, Node};

/// How deep it goes by itself. That bounds its stack, and how often the full walk may be given one value.
pub const MOST_LEVELS: usize = 16;

/// One call's way through a value.
pub struct QuickWalk<'a> {
    pub full: FullWalk<'a>,
    /// The parts that do not fit, so that their faults can be listed without checking the rest again.
    pub misfits: Vec<Misfit<'a>>,
    /// Whether one of them was converted. Under a union, the full walk would then try again.
    pub has_converted_misfit: bool,
}

/// A part of a value that does not fit its rule.
pub struct Misfit<'a> {
    pub rule: RuleId,
    pub node: &'a Node<'a>,
    /// The way to it, from its end.
    pub steps: Vec<Step<'a>>,
}

/// With this many misfits the list is incomplete, and the whole value must be searched.
pub const MOST_MISFITS: usize = 64;

impl<'a> QuickWalk<'a> {
    pub fn new(schema: &'a Schema, arena: &'a Arena, options: &'a Options) -> Self {
        Self { full: FullWalk::new(schema, arena, options), misfits: Vec::new(), has_converted_misfit: false }
    }

    pub(super) fn rule(&self, id: RuleId) -> &'a Rule {
        self.full.validator.rule(id)
    }

    /// The best that can be made of `node`, which stands at `place` inside `depth` containers.
    #[inline(always)]
    pub fn fit(
        &mut self,
        id: RuleId,
        node: &'a Node<'a>,
        depth: usize,
        place: Option<Step<'a>>,
    ) -> Fitted<'a> {
        let known = self.misfits.len();
        match self.try_fit(id, node, depth) {
            Some(fitted) if fitted.fits => fitted,
            tried => self.settle(tried, known, (id, node), depth, place),
        }
    }

    /// Has the full walk take a value that could not be `tried`, and records where it does not fit. The misfits after
    /// the `known` ones are inside it.
    #[inline(never)]
    fn settle(
        &mut self,
        tried: Option<Fitted<'a>>,
        known: usize,
        (rule, node): (RuleId, &'a Node<'a>),
        depth: usize,
        place: Option<Step<'a>>,
    ) -> Fitted<'a> {
        let fitted = tried.unwrap_or_else(|| {
            self.misfits.truncate(known);
            let fitted = self.full.fit(rule, node, depth, place);
            self.has_converted_misfit |= !fitted.fits && !ptr::eq(fitted.node, node);
            fitted
        });
        if !fitted.fits && self.misfits.len() == known && known < MOST_MISFITS {
            self.misfits.push(Misfit { rule, node: fitted.node, steps: Vec::new() });
        }
        self.misfits[known..].iter_mut().for_each(|misfit| misfit.steps.extend(place));
        fitted
    }

    /// The same, unless that takes the full walk.
    #[inline(always)]
    fn try_fit(&mut self, id: RuleId, node: &'a Node<'a>, depth: usize) -> Option<Fitted<'a>> {
        step_counter::step();
        let (rule, own_type) = (self.rule(id), Types::as_written(node));
        match node.kind {
            _ if rule.routes.unchecked.intersects(own_type) => Some(Fitted::valid(node)),
            Kind::Array(_) | Kind::Object(_) => self.container(id, node, depth),
            Kind::Text(text) if !rule.admits.contains(Types::STRING) => self.text(id, node, text, depth),
            _ => self.stays(id, node).then_some(Fitted::valid(node)),
        }
    }

    /// Whether a scalar fits, and no rule would make an integer of it.
    fn stays(&self, id: RuleId, node: &'a Node<'a>) -> bool {
        let (rule, own_type) = (self.rule(id), Types::as_written(node));
        rule.admits.intersects(own_type)
            && match rule.routes.of(own_type) {
                Route::Rule(only) => self.full.validator.passes(self.rule(only), node),
                _ => !node.has_whole_float() && self.full.validator.fits(id, node),
            }
    }

    /// Reads text that cannot stay text.
    fn text(&mut self, id: RuleId, node: &'a Node<'a>, text: Text<'a>, depth: usize) -> Option<Fitted<'a>> {
        let wants = self.rule(id).wants;
        let read = from_text::read(self.full.validator.arena, node, text, wants, self.full.options).ok()?;
        if read.height() == 0 {
            // A word such as `ON` may also be a listed one in another case.
            let is_plain = read.origin().is_none() || !self.rule(id).is_enumerated;
            return (is_plain && self.stays(id, read)).then_some(Fitted::valid(read));
        }
        if depth + read.height() > MAX_DEPTH {
            return None;
        }
        // If the list in it does not fit, the text itself may be an item.
        let fitted =
            self.container(id, read, depth).filter(|fitted| fitted.fits || !wants.contains(Types::ARRAY));
        if fitted.is_none() {
            self.full.remember_reading(node, read);
        }
        fitted
    }

    fn container(&mut self, id: RuleId, node: &'a Node<'a>, depth: usize) -> Option<Fitted<'a>> {
        let (routes, own_type) = (&self.rule(id).routes, Types::of(node));
        let mut route = Some(routes.of(own_type)).filter(|_| depth < MOST_LEVELS)?;
        let (known, mut is_told_by_keys) = (self.misfits.len(), false);
        while let Route::Union(holder) = route {
            let union = &self.rule(holder).unions[0];
            let branch = match union.tagged_branches(node) {
                Some(&[only]) => only,
                Some(_) => return None,
                None => self.only_branch(union, node).inspect(|_| is_told_by_keys = true)?,
            };
            route = self.rule(branch).routes.of(own_type);
        }
        let Route::Rule(only) = route else { return None };
        let rule = self.rule(only);
        let (mut fitted, has_right_keys) = match node.kind {
            Kind::Object(members) => self.object(id, rule, node, members, depth + 1)?,
            _ => (self.array(rule, node, depth + 1), true),
        };
        if !has_right_keys || !self.full.validator.passes(rule, fitted.node) {
            // It is a misfit itself, and is searched whole.
            self.misfits.truncate(known);
            fitted.fits = false;
        }
        (fitted.fits || !(is_told_by_keys || routes.has_union && self.has_converted_misfit)).then_some(fitted)
    }

    /// The one branch that an object may be made to fit, by its keys.
    fn only_branch(&self, union: &Union, node: &Node<'a>) -> Option<RuleId> {
        let mut candidates =
            union.branches.iter().filter(|&&id| match self.rule(id).routes.of(Types::OBJECT) {
                Route::Rule(only) => self.allows_keys(self.rule(only), node),
                _ => self.rule(id).admits.contains(Types::OBJECT),
            });
        candidates.next().filter(|_| candidates.next().is_none()).copied()
    }

    /// Whether an object has each key that `rule` requires, and none that it forbids and that may not be dropped.
    fn allows_keys(&self, rule: &Rule, object: &Node<'a>) -> bool {
        let is_closed =
            rule.patterns.is_empty() && rule.additional.is_some_and(|id| self.rule(id).admits.is_empty());
        let is_allowed = |member: &Member<'a>| is_empty(member.value) || rule.property(member.key).is_some();
        rule.required.iter().all(|name| object.member(name.text()).is_some())
            && (!is_closed || object.members().iter().all(is_allowed))
    }

    /// What `rule`, to which `id` has led, says of the member called `key`. `None` if that takes the full walk, or if
    /// it `must_be_declared` and is not.
    #[inline(always)]
    pub(super) fn member(
        &self,
        id: RuleId,
        rule: &Rule,
        key: Text<'a>,
        must_be_declared: bool,
    ) -> Option<Property> {
        match rule.properties.get(key) {
            Some(&property) if property.rule.is_some() => Some(property),
            _ if must_be_declared => None,
            named => self.other_member(id, rule, key, named.is_some()),
        }
    }

    fn other_member(&self, id: RuleId, rule: &Rule, key: Text<'a>, is_required: bool) -> Option<Property> {
        let validator = &self.full.validator;
        let is_misspelt =
            self.may_reshape(id, rule, key) && !validator.schema.plan.family(id).spellings_of(key).is_empty();
        let is_allowed = rule.keys.is_none_or(|id| validator.meets(Demand::Key(id, key), &Node::NULL));
        if rule.patterns.is_empty() {
            return (is_allowed && !is_misspelt).then_some(Property { rule: rule.additional, is_required });
        }
        let rules = validator.member_rules(rule, key);
        (is_allowed && !is_misspelt && rules.len() <= 1)
            .then(|| Property { rule: rules.first().copied(), is_required })
    }

    /// Whether an option may take `key` for a misspelling or a wrapper.
    #[inline(always)]
    pub(super) fn may_reshape(&self, id: RuleId, rule: &Rule, key: Text<'a>) -> bool {
        let is_undeclared = || {
            let family = self.full.validator.schema.plan.family(id);
            !family.has_open_keys && !family.declares(key)
        };
        self.full.options.lenient.intersects(Lenient::RESHAPING)
            && !rule.has_open_keys
            && rule.properties.get(key).is_none()
            && is_undeclared()
    }

    /// The object with its members fitted, and whether it has each required key and no forbidden one.
    fn object(
        &mut self,
        id: RuleId,
        rule: &Rule,
        node: &'a Node<'a>,
        members: &[Member<'a>],
        depth: usize,
    ) -> Option<(Fitted<'a>, bool)> {
        if matches!(members, [sole] if self.may_reshape(id, rule, sole.key)) {
            return None;
        }
        let arena = self.full.validator.arena;
        let (mut required, mut has_forbidden, mut fits, mut revised) = (0, false, true, None);
        let mut dropped = SmallVec::<[usize; 4]>::new();
        for (at, member) in members.iter().enumerate() {
            let property = self.member(id, rule, member.key, false)?;
            required += usize::from(property.is_required);
            let Some(id) = property.rule else { continue };
            let known = self.misfits.len();
            let value = match self.try_fit(id, member.value, depth) {
                Some(value) if value.fits => value,
                None if !property.is_required && self.full.may_drop(&[id], member.value) => {
                    dropped.push(at);
                    continue;
                }
                tried => {
                    has_forbidden |= self.rule(id).admits.is_empty();
                    self.settle(tried, known, (id, member.value), depth, Some(Step::Key(member.key)))
                }
            };
            fits &= value.fits;
            if !ptr::eq(value.node, member.value) {
                revised.get_or_insert_with(|| arena.copy(members))[at].value = value.node;
            }
        }
        let mut revised = revised.map(|members| &*members);
        if !dropped.is_empty() {
            let all = revised.unwrap_or(members).iter().enumerate();
            let kept: Vec<_> =
                all.filter(|(at, _)| dropped.binary_search(at).is_err()).map(|(_, kept)| *kept).collect();
            revised = Some(arena.copy(&kept));
        }
        let node = revised.map_or(node, |members| node.revised(arena, Kind::Object(members)));
        Some((Fitted { node, fits }, required == rule.required.len() && !has_forbidden))
    }

    fn array(&mut self, rule: &Rule, node: &'a Node<'a>, depth: usize) -> Fitted<'a> {
        let (arena, items) = (self.full.validator.arena, node.items());
        let (mut fits, mut revised) = (true, None);
        for (at, &item) in items.iter().enumerate() {
            let Some(id) = rule.item(at) else { break };
            let value = self.fit(id, item, depth, Some(Step::Index(at)));
            fits &= value.fits;
            if !ptr::eq(value.node, item) {
                revised.get_or_insert_with(|| arena.copy(items))[at] = value.node;
            }
        }
        Fitted { node: revised.map_or(node, |items| node.revised(arena, Kind::Array(items))), fits }
    }
}
