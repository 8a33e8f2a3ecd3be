//! The type of a column that can hold every value of a schema.

use foldhash::HashMap;

use super::coerce::Coercer;
use super::compile::{Format, Plan, ROOT, Rule, RuleId, Types};
use crate::text::OwnedText;
use crate::value::stack::with_stack_for;
use crate::value::{Kind, Node};

/// Each type can also hold null.
#[derive(Clone, PartialEq)]
#[allow(missing_docs)]
pub enum ColumnType {
    Boolean,
    Integer,
    Float,
    Text,
    /// A number's digits, whether it came as a number or as text.
    Digits,
    Date,
    /// In microseconds, and in UTC.
    Timestamp,
    /// The same, without a time zone.
    LocalTimestamp,
    /// With this many digits after the point, of [`ColumnType::DECIMAL_DIGITS`] in all.
    Decimal(u8),
    /// JSON text, for values that have no one type.
    Json,
    List(Box<ColumnType>),
    Struct(Vec<(OwnedText, ColumnType)>),
}

impl ColumnType {
    /// The most that 128 bits hold.
    pub const DECIMAL_DIGITS: u8 = 38;

    /// A type that holds the values of both.
    fn merged(self, other: Self) -> Self {
        match (self, other) {
            (Self::List(one), Self::List(other)) => Self::List(Box::new(one.merged(*other))),
            (Self::Struct(mut fields), Self::Struct(others)) => {
                for (name, other) in others {
                    match fields.iter_mut().find(|(own, _)| *own == name) {
                        Some((_, own)) => *own = std::mem::replace(own, Self::Json).merged(other),
                        None => fields.push((name, other)),
                    }
                }
                Self::Struct(fields)
            }
            (one, other) if one == other => one,
            _ => Self::Json,
        }
    }
}

/// The digits after the point, where the schema does not say.
const DECIMAL_PLACES: u8 = 18;

/// Past these, parts are JSON text. References can make a small schema stand for a huge type.
const DEEPEST: usize = 24;
const MOST_PARTS: usize = 10_000;

impl Coercer<'_> {
    /// The type of what `coerce`, or with `extract` that, gives. `source` is the schema as it was written.
    pub fn column_type(self, source: &Node<'_>, extract: bool) -> ColumnType {
        let mut typing = Typing {
            plan: &self.schema.plan,
            orders: HashMap::default(),
            open: Vec::new(),
            parts: 0,
            checks_formats: self.schema.checks_formats,
        };
        with_stack_for(source.height() + 2 * DEEPEST, || {
            typing.note_orders(source);
            typing.of(&[ROOT], if extract { self.schema.wanted() } else { Types::all() })
        })
    }
}

struct Typing<'a> {
    plan: &'a Plan,
    /// The order that each set of properties was written in, which compiling has lost. By the sorted names.
    orders: HashMap<Vec<OwnedText>, Vec<OwnedText>>,
    /// The rules of the containers around the current part.
    open: Vec<Vec<RuleId>>,
    parts: usize,
    checks_formats: bool,
}

impl Typing<'_> {
    fn note_orders(&mut self, node: &Node<'_>) {
        if let Some(Kind::Object(properties)) = node.member("properties".into()).map(|found| found.kind) {
            let written: Vec<_> = properties.iter().map(|member| OwnedText::new(member.key)).collect();
            self.orders.entry(sorted(written.clone())).or_insert(written);
        }
        match node.kind {
            Kind::Object(members) => members.iter().for_each(|member| self.note_orders(member.value)),
            _ => node.items().iter().for_each(|item| self.note_orders(item)),
        }
    }

    /// The type of a value of the `allowed` types to which all of `ids` apply.
    fn of(&mut self, ids: &[RuleId], allowed: Types) -> ColumnType {
        self.parts += 1;
        let types = ids.iter().fold(allowed & !Types::NULL, |types, &id| types & self.plan.rules[id].admits);
        let format = self.applying(ids).0.into_iter().find_map(|id| self.plan.rules[id].format);
        let is_number_or_text = types.difference(Types::NUMBER | Types::STRING) == Types::empty();
        match format {
            Some(Format::Date) if types == Types::STRING => return ColumnType::Date,
            Some(Format::Timestamp) if types == Types::STRING => return ColumnType::Timestamp,
            Some(Format::LocalTimestamp) if types == Types::STRING => return ColumnType::LocalTimestamp,
            Some(Format::Decimal(places)) if is_number_or_text && self.checks_formats => {
                return ColumnType::Decimal(places.unwrap_or(DECIMAL_PLACES).min(ColumnType::DECIMAL_DIGITS));
            }
            Some(Format::Decimal(_)) if is_number_or_text && types.intersects(Types::STRING) => {
                return ColumnType::Digits;
            }
            _ => {}
        }
        match types {
            Types::BOOLEAN => ColumnType::Boolean,
            Types::INTEGER => ColumnType::Integer,
            Types::NUMBER => ColumnType::Float,
            Types::STRING => ColumnType::Text,
            Types::ARRAY | Types::OBJECT => {
                let (certain, uncertain) = self.applying(ids);
                let unions = certain.iter().flat_map(|&id| &self.plan.rules[id].unions);
                let mut undecided =
                    unions.filter(|union| !union.branches.iter().any(|id| certain.contains(id)));
                let tag = undecided.find_map(|union| union.tag.as_ref()).filter(|_| types == Types::OBJECT);
                let own: Vec<_> = match tag {
                    Some(tag) => tag.rules.iter().map(|&(branch, _)| branch).collect(),
                    None => {
                        certain.iter().copied().filter(|&id| has_children(&self.plan.rules[id])).collect()
                    }
                };
                if self.open.contains(&own) || self.open.len() == DEEPEST || self.parts > MOST_PARTS {
                    return ColumnType::Json;
                }
                self.open.push(own.clone());
                let found = match tag {
                    Some(_) => own
                        .iter()
                        .map(|&branch| self.of(&[ids, &[branch]].concat(), types))
                        .reduce(ColumnType::merged),
                    None if types == Types::ARRAY => self.list(&own),
                    None => self.record(&own, &uncertain),
                };
                self.open.pop();
                found.unwrap_or(ColumnType::Json)
            }
            _ => ColumnType::Json,
        }
    }

    /// The rules that apply to every value but null, and those that apply only to some.
    fn applying(&self, ids: &[RuleId]) -> (Vec<RuleId>, Vec<RuleId>) {
        let surely = |rule: &Rule| {
            let only_branches = rule.unions.iter().filter_map(|union| {
                let mut branches =
                    union.branches.iter().filter(|&&id| self.plan.rules[id].admits.intersects(!Types::NULL));
                branches.next().filter(|_| branches.next().is_none())
            });
            rule.joined.iter().chain(only_branches).copied().collect()
        };
        let certain: Vec<_> = ids.iter().flat_map(|&id| self.plan.reachable(id, surely)).collect();
        let family = |&id: &RuleId| self.plan.family(id).rules.iter().copied();
        let is_certain = |id: &RuleId| certain.contains(id);
        // Once one branch of a tagged union applies, the others cannot.
        let unions = certain.iter().flat_map(|&id| &self.plan.rules[id].unions);
        let decided = unions.filter(|union| union.tag.is_some() && union.branches.iter().any(is_certain));
        let ruled_out: Vec<_> =
            decided.flat_map(|union| &union.branches).filter(|id| !is_certain(id)).flat_map(family).collect();
        let uncertain =
            ids.iter().flat_map(family).filter(|id| !is_certain(id) && !ruled_out.contains(id)).collect();
        (certain, uncertain)
    }

    fn list(&mut self, ids: &[RuleId]) -> Option<ColumnType> {
        let rules = || ids.iter().map(|&id| &self.plan.rules[id]);
        let items: Vec<_> = rules().filter_map(|rule| rule.items).collect();
        rules()
            .all(|rule| rule.prefix.is_empty())
            .then(|| ColumnType::List(Box::new(self.of(&items, Types::all()))))
    }

    fn record(&mut self, ids: &[RuleId], uncertain: &[RuleId]) -> Option<ColumnType> {
        let plan = self.plan;
        let rules = || ids.iter().map(|&id| &plan.rules[id]);
        let is_map = rules().any(|rule| {
            !rule.patterns.is_empty() || rule.additional.is_some_and(|id| !plan.rules[id].wants.is_empty())
        });
        let mut fields = indexmap::IndexMap::<_, Vec<_>, foldhash::fast::RandomState>::default();
        for rule in rules() {
            let names = sorted(rule.property_rules().map(|(name, _)| OwnedText::new(name)).collect());
            for name in self.orders.get(&names).unwrap_or(&names) {
                fields.entry(name.clone()).or_default().extend(rule.property(name.text()));
            }
        }
        let has_others = uncertain
            .iter()
            .flat_map(|&id| plan.rules[id].property_rules())
            .any(|(name, _)| !fields.contains_key(&OwnedText::new(name)));
        // The C interface ends a name at a NUL.
        let is_nameable = fields.keys().all(|name| name.text().codes().all(|code| code != 0));
        (!is_map && !has_others && is_nameable && !fields.is_empty()).then(|| {
            ColumnType::Struct(
                fields.into_iter().map(|(name, ids)| (name, self.of(&ids, Types::all()))).collect(),
            )
        })
    }
}

fn has_children(rule: &Rule) -> bool {
    rule.items.or(rule.additional).is_some()
        || rule.property_rules().count() + rule.prefix.len() + rule.patterns.len() > 0
}

fn sorted(mut names: Vec<OwnedText>) -> Vec<OwnedText> {
    names.sort_unstable();
    names
}
