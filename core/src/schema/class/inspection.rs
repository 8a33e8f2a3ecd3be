//! Looks at a value before its class does, for what pydantic would guess at, round or ignore.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::forms::Forms;
use super::{Guide, Sort};
use crate::schema::coerce::{ConversionError, Extra, Objection, may_be_grouped, read};
use crate::schema::compile::{Form, Format, ROOT, Rule, Types};
use crate::schema::report::{MOST_UNDECLARED, suggestions};
use crate::text::Text;
use crate::text::message::double_quoted;
use crate::value::decimal::Decimal;
use crate::value::pointer::Step;
use crate::value::stack::with_stack_for;
use crate::value::{Arena, Kind, Node, describe};

/// New values, by the addresses of those that they stand for.
pub type Substitutes<'a> = HashMap<usize, &'a Node<'a>>;

/// What a value holds that needs care.
#[derive(Default)]
pub struct Findings<'a> {
    /// The text of each number that only a decimal takes. Pydantic would read the number as a float first.
    pub digits: Substitutes<'a>,
    /// What each text spells that the class wants as another type. The class converts it itself, so this is only reported.
    pub readings: Substitutes<'a>,
    /// What is refused, whatever the class says.
    pub objections: Vec<Objection<'a>>,
    /// What is refused if its place turns out to be of this sort in the instance.
    pub doubts: Vec<(Objection<'a>, Sort)>,
    /// The numbers that may become decimals, depending on the branch or on a validator.
    pub possible_decimals: Vec<PossibleDecimal<'a>>,
    /// The keys that the class ignores, as objections, with the addresses of their objects.
    pub strangers: Vec<(usize, Objection<'a>)>,
}

pub struct PossibleDecimal<'a> {
    pub path: &'a [Step<'a>],
    pub number: &'a Node<'a>,
    /// Its digits as text, unless a validator would see them.
    pub digits: Option<&'a Node<'a>>,
}

impl<'a> Guide<'a> {
    pub(in crate::schema) fn needs_no_care(self, value: &'a Node<'a>, keeps_digits: bool) -> bool {
        let Findings { digits, readings, objections, possible_decimals, strangers, .. } = self.inspect(value);
        (keeps_digits || digits.is_empty() && possible_decimals.is_empty())
            && readings.is_empty()
            && objections.is_empty()
            && strangers.is_empty()
    }

    pub(super) fn inspect(self, value: &'a Node<'a>) -> Findings<'a> {
        let mut inspection = Inspection { guide: self, path: SmallVec::new(), found: Findings::default() };
        with_stack_for(value.height(), || inspection.visit(self.forms(ROOT), value));
        inspection.found
    }
}

/// `node`, with its substitutes in their places.
pub fn substituted<'a>(arena: &'a Arena, node: &'a Node<'a>, substitutes: &Substitutes<'a>) -> &'a Node<'a> {
    match node.height() {
        _ if substitutes.is_empty() => node,
        0 => substitutes.get(&node.address()).unwrap_or(&node),
        _ => with_stack_for(0, || {
            node.with_children(arena, |_, child| Some(substituted(arena, child, substitutes)))
        }),
    }
}

struct Inspection<'a> {
    guide: Guide<'a>,
    path: SmallVec<[Step<'a>; 8]>,
    found: Findings<'a>,
}

impl<'a> Inspection<'a> {
    fn visit(&mut self, mut forms: Forms, node: &'a Node<'a>) {
        let guide = self.guide;
        match node.kind {
            Kind::Text(text) => return self.text(&forms, node, text),
            Kind::Float(_, literal) => return self.number(&forms, node, literal),
            _ => guide.narrow(&mut forms, node),
        }
        if forms.iter().all(|form| guide.rule(form.rule).is_opaque()) {
            return;
        }
        for (step, child) in node.children() {
            let below = guide.below(&forms, step);
            self.path.push(step);
            if let Step::Key(key) = step {
                self.key(&forms, node, key, below.is_empty());
            }
            if !matches!(child.kind, Kind::Null | Kind::Bool(_) | Kind::Int(_)) {
                self.visit(below, child);
            }
            self.path.pop();
        }
    }

    fn key(&mut self, forms: &[Form], object: &'a Node<'a>, key: Text<'a>, is_ignored: bool) {
        let (guide, rules) = (self.guide, forms.iter().map(|form| self.guide.rule(form.rule)));
        let rules: SmallVec<[&Rule; 4]> = rules.collect();
        let is_refused = guide.coercer.options.extra == Extra::Refuse;
        let undeclared = |path: &[Step<'a>], rules: &[&Rule]| {
            let names = rules.iter().flat_map(|rule| rule.properties.names());
            suggestions::undeclared_key(guide.arena, path, key, object, names)
        };
        if is_ignored && self.found.strangers.len() < MOST_UNDECLARED {
            let objection = undeclared(&self.path, &rules);
            self.found.strangers.push((object.address(), objection));
            if is_refused && (self.path.len() == 1 || rules.iter().any(|rule| !rule.properties.is_empty())) {
                self.found.objections.push(objection);
            }
        } else if is_refused && !is_ignored {
            let ignores = |rule: &&Rule| !rule.is_opaque() && rule.child(Step::Key(key)).is_none();
            if let Some(other) = rules.iter().copied().find(ignores) {
                self.found.doubts.push((undeclared(&self.path, &[other]), Sort::Absent));
            } else if let [only] = rules[..] {
                self.synonym(only, object, key);
            }
        }
        if let [Form { rule, is_read_first: false }] = *forms
            && let Some(id) = guide.rule(rule).key_type
            && let [only] = guide.forms(id)[..]
        {
            self.guess(&[only], Node::alloc(guide.arena, Kind::Text(key)), key);
        }
    }

    /// Objects to `key` if an earlier key gives the same field another value. The class would drop one of them.
    fn synonym(&mut self, rule: &Rule, object: &'a Node<'a>, key: Text<'a>) {
        let field_of = |key| self.guide.rule(rule.property(key)?).field.as_ref();
        let Some((field, own)) = field_of(key).zip(object.member(key)) else { return };
        let mut earlier = object.members().iter().take_while(|member| member.key != key);
        if let Some(other) = earlier
            .find(|member| field_of(member.key) == Some(field) && member.value.canonical() != own.canonical())
        {
            let message = format!(
                "{} is another name for {}; give only one",
                double_quoted(key),
                double_quoted(other.key)
            );
            self.found.objections.push(self.objection("additionalProperties", &message, None));
        }
    }

    fn text(&mut self, forms: &[Form], node: &'a Node<'a>, text: Text<'a>) {
        let guide = self.guide;
        if forms.iter().any(|form| form.is_read_first) {
            return;
        }
        self.guess(forms, node, text);
        let wanted: Types = forms.iter().map(|form| guide.rule(form.rule).admits).collect();
        if !wanted.contains(Types::STRING)
            && let Ok(reading) = read(
                guide.arena,
                node,
                text,
                wanted & (Types::NUMBER | Types::BOOLEAN),
                guide.coercer.options,
            )
        {
            self.found.readings.insert(node.address(), reading);
        }
    }

    fn guess(&mut self, forms: &[Form], node: &'a Node<'a>, text: Text<'a>) {
        let guide = self.guide;
        let rules = || forms.iter().filter(|form| !form.is_read_first).map(|form| guide.rule(form.rule));
        let takers = rules().filter(|rule| rule.admits.intersects(Types::STRING | Types::NUMBER));
        for (sort, expected, obstacle) in rules().filter_map(|rule| guess_at(rule, text)) {
            let objection =
                self.objection("type", &format!("expected {expected}, got {}", describe(node)), obstacle);
            if takers.clone().count() == 1 {
                self.found.objections.push(objection);
            } else {
                self.found.doubts.push((objection, sort));
            }
        }
    }

    fn number(&mut self, forms: &[Form], node: &'a Node<'a>, literal: &'a str) {
        let guide = self.guide;
        let is_decimal = |form: &Form| matches!(guide.rule(form.rule).format, Some(Format::Decimal(_)));
        // Any other literal is just what its float gives back.
        let is_respelt = literal.ends_with('0') || literal.contains(['e', 'E']) || literal.len() > 15;
        if !is_respelt || !forms.iter().any(is_decimal) {
            return;
        }
        let is_read_first = forms.iter().any(|form| form.is_read_first);
        let digits = (!is_read_first).then(|| Node::alloc(guide.arena, Kind::Text(literal.into())));
        let is_rival = |form: &Form| {
            !is_decimal(form) && guide.rule(form.rule).admits.intersects(Types::SCALAR - Types::NULL)
        };
        match digits {
            Some(digits) if !forms.iter().any(is_rival) => {
                _ = self.found.digits.insert(node.address(), digits);
            }
            None if !node.has_inexact_float() => {}
            _ => self.found.possible_decimals.push(PossibleDecimal {
                path: guide.arena.copy(&self.path),
                number: node,
                digits,
            }),
        }
    }

    fn objection(
        &self,
        keyword: &'a str,
        message: &str,
        obstacle: Option<ConversionError<'a>>,
    ) -> Objection<'a> {
        let arena = self.guide.arena;
        Objection { path: arena.copy(&self.path), keyword, message: arena.str(message), obstacle }
    }
}

/// What pydantic would make of `text` under `rule` by guessing, what was expected instead, and why.
fn guess_at<'a>(rule: &Rule, text: Text<'_>) -> Option<(Sort, &'static str, Option<ConversionError<'a>>)> {
    if !rule.is_temporal && !rule.wants.intersects(Types::NUMBER) {
        return None;
    }
    let content = text.content();
    if !matches!(
        content.byte_at(0).to_ascii_lowercase(),
        b'0'..=b'9' | b'+' | b'-' | b'.' | b'n' | b'i' | b's'
    ) {
        return None;
    }
    // Pydantic reads `1_000` as Python does.
    let spelling = content.to_utf8();
    let bare = if spelling.contains('_') { spelling.replace('_', "").into() } else { spelling };
    let (is_digits, is_decimal) =
        (Decimal::parse(&bare).is_some(), matches!(rule.format, Some(Format::Decimal(_))));
    let is_infinite = || bare.trim_start_matches('s').parse().is_ok_and(|float: f64| !float.is_finite());
    match () {
        () if rule.is_temporal => {
            is_digits.then_some((Sort::Temporal, "a date or a time", Some(ConversionError::DigitsForTime)))
        }
        () if is_decimal => (!is_digits && is_infinite()).then_some((Sort::Decimal, "a finite number", None)),
        () if rule.wants.contains(Types::FLOAT) => {
            is_infinite().then_some((Sort::Float, "a finite number", None))
        }
        () => {
            may_be_grouped(content).then_some((Sort::Integer, "an integer", Some(ConversionError::Grouped)))
        }
    }
}
