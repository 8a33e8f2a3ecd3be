//! Reads a schema's keywords into rules.

use foldhash::HashMap;
use jsonschema::Draft;
use referencing::Resolver;
use serde_json::{Map, Value};

use super::dialect::{ALIASES, DECIMAL_PLACES, TOOL_NAME, references_hide_siblings};
use super::document::{Document, Subschema};
use super::error::{MOST_RULES, SchemaError};
use super::rule::{Conditional, Format, Rule, RuleId, Subject, Union, by_length};
use super::types::Types;
use crate::text::OwnedText;

/// Every rule that the root leads to, the root first. See `Plan` for the fields.
#[derive(Default)]
pub struct Found {
    pub rules: Vec<Rule>,
    pub subjects: Vec<Subject>,
    pub references: usize,
    pub is_dynamic: bool,
}

pub fn read_rules(document: &Document) -> Result<Found, SchemaError> {
    let (root, resolver, draft) = document.root()?;
    let mut reader = RuleReader {
        found: Found::default(),
        known: HashMap::default(),
        pending: Vec::new(),
        checks_formats: document.checks_formats,
    };
    reader.rule_for(root, resolver, draft);
    while let Some(Pending { id, schema, resolver, draft }) = reader.pending.pop() {
        if reader.found.rules.len() > MOST_RULES {
            return Err(SchemaError::TooManySubschemas);
        }
        reader.found.rules[id] = match schema {
            Value::Object(keywords) if document.holds(schema) => reader.read(keywords, &resolver, draft)?,
            Value::Bool(false) => Rule::default(),
            // A meta-schema is validated against, but gives no signal to convert.
            _ => Rule { admits: Types::all(), is_opaque: schema.is_object(), ..Rule::default() },
        };
    }
    Ok(reader.found)
}

struct Pending<'r> {
    id: RuleId,
    schema: &'r Value,
    resolver: Resolver<'r>,
    draft: Draft,
}

/// Turns subschemas into rules, following references.
struct RuleReader<'r> {
    found: Found,
    known: HashMap<*const Value, RuleId>,
    pending: Vec<Pending<'r>>,
    checks_formats: bool,
}

impl<'r> RuleReader<'r> {
    fn rule_for(&mut self, schema: &'r Value, resolver: Resolver<'r>, draft: Draft) -> RuleId {
        if let Some(&id) = self.known.get(&std::ptr::from_ref(schema)) {
            return id;
        }
        let id = self.add(Subject::Subschema(Subschema::of(schema)));
        self.known.insert(schema, id);
        self.pending.push(Pending { id, schema, resolver, draft });
        id
    }

    fn add(&mut self, subject: Subject) -> RuleId {
        self.found.rules.push(Rule::default());
        self.found.subjects.push(subject);
        self.found.rules.len() - 1
    }

    fn child(
        &mut self,
        schema: &'r Value,
        outer: &Resolver<'r>,
        draft: Draft,
    ) -> Result<RuleId, SchemaError> {
        let draft = draft.detect(schema);
        let resolver = outer.in_subresource(draft.create_resource_ref(schema))?;
        Ok(self.rule_for(schema, resolver, draft))
    }

    fn read(
        &mut self,
        keywords: &'r Map<String, Value>,
        resolver: &Resolver<'r>,
        draft: Draft,
    ) -> Result<Rule, SchemaError> {
        let mut rule = Rule { admits: Types::all(), ..Rule::default() };
        let only_reference = references_hide_siblings(draft) && keywords.contains_key("$ref");
        let get = |keyword: &'static str| {
            keywords
                .get(keyword)
                .filter(|_| draft.is_known_keyword(keyword) && (!only_reference || keyword == "$ref"))
        };
        let list = |keyword| get(keyword).and_then(Value::as_array).into_iter().flatten();
        let named = |keyword| get(keyword).and_then(Value::as_object).into_iter().flatten();

        for reference in
            ["$ref", "$dynamicRef", "$recursiveRef"].into_iter().filter_map(|it| get(it)?.as_str())
        {
            let (target, resolver, draft) = resolver.lookup(reference)?.into_inner();
            rule.joined.push(self.rule_for(target, resolver, draft));
            self.found.references += 1;
            rule.titles.extend(reference.rsplit(['/', '#']).next().map(OwnedText::new));
        }
        self.found.is_dynamic |= get("$dynamicRef").or(get("$recursiveRef")).is_some();
        let listed_types = get("type")
            .map(|it| it.as_array().map_or(Types::named(it), |all| all.iter().map(Types::named).collect()));
        let choices = get("enum").map(|_| list("enum").map(Types::implied_by).collect());
        for declared in [listed_types, choices, get("const").map(Types::implied_by)].into_iter().flatten() {
            rule.admits &= declared;
            rule.wants = rule.admits;
        }
        rule.is_enumerated = choices.is_some() || get("const").is_some();
        rule.is_opaque = get("unevaluatedItems").or(get("unevaluatedProperties")).is_some();
        let listed = || list("enum").chain(get("const"));
        rule.words = listed().filter_map(Value::as_str).map(OwnedText::new).collect();
        rule.integers = listed().filter_map(Value::as_i64).collect();
        rule.lists_only_tags =
            rule.is_enumerated && listed().count() == rule.words.len() + rule.integers.len();
        let for_the_rest = ["additionalProperties", "unevaluatedProperties"].into_iter().filter_map(get);
        rule.has_open_keys =
            for_the_rest.chain(get("patternProperties")).chain(get("propertyNames")).any(|it| it != false);
        for (name, needed) in
            named("dependentRequired").chain(named("dependentSchemas")).chain(named("dependencies"))
        {
            let needed = needed.as_array().into_iter().flatten().filter_map(Value::as_str);
            rule.other_names.extend(needed.chain([name.as_str()]).map(OwnedText::new));
        }
        rule.required = list("required").filter_map(Value::as_str).map(OwnedText::new).collect();

        for (pattern, schema) in named("patternProperties") {
            rule.patterns
                .push((self.add(Subject::Pattern(pattern.clone())), self.child(schema, resolver, draft)?));
        }
        let mut child = |schema| self.child(schema, resolver, draft);
        for (name, schema) in named("properties") {
            rule.properties.push((OwnedText::new(name.as_str()), child(schema)?));
        }
        rule.properties.sort_by(|left, right| by_length(left.0.text(), right.0.text()));
        for (name, schema) in
            named("dependentSchemas").chain(named("dependencies")).filter(|it| !it.1.is_array())
        {
            rule.dependents.push((OwnedText::new(name.as_str()), child(schema)?));
        }
        rule.prefix = list("prefixItems").chain(list("items")).map(&mut child).collect::<Result<_, _>>()?;
        rule.joined.extend(list("allOf").map(&mut child).collect::<Result<Vec<_>, _>>()?);
        for (keyword, exclusive) in [("anyOf", false), ("oneOf", true)] {
            if get(keyword).is_some() {
                rule.unions.push(Union {
                    branches: list(keyword).map(&mut child).collect::<Result<_, _>>()?,
                    exclusive,
                    tag: None,
                });
            }
        }
        let mut single = |keyword| get(keyword).map(&mut child).transpose();
        rule.items =
            single(if get("items").is_some_and(Value::is_array) { "additionalItems" } else { "items" })?;
        rule.additional = single("additionalProperties")?;
        rule.negated = single("not")?;
        if let Some(test) = single("if")? {
            rule.conditional = Some(Conditional { test, then: single("then")?, otherwise: single("else")? });
        }
        // These are not converted through, but a cycle may hide in them.
        for keyword in ["contains", "propertyNames", "unevaluatedItems", "unevaluatedProperties"] {
            single(keyword)?;
        }
        read_assertions(&mut rule, get);
        read_annotations(&mut rule, keywords, self.checks_formats);
        Ok(rule)
    }
}

/// Notes what a rule asks besides types, members and items.
fn read_assertions<'r>(rule: &mut Rule, get: impl Fn(&'static str) -> Option<&'r Value>) {
    const BY_TYPE: [(&str, Types); 5] = [
        ("not if", Types::all()),
        ("multipleOf minimum maximum exclusiveMinimum exclusiveMaximum", Types::NUMBER),
        ("minLength maxLength pattern", Types::STRING),
        ("uniqueItems contains", Types::ARRAY),
        (
            "minProperties maxProperties patternProperties propertyNames dependencies dependentRequired dependentSchemas",
            Types::OBJECT,
        ),
    ];
    let asserted = BY_TYPE.into_iter().filter(|it| it.0.split(' ').any(|keyword| get(keyword).is_some()));
    rule.asks_more_of = asserted.map(|it| it.1).collect();
    rule.words_suffice = rule.admits.difference(rule.asks_more_of).intersects(Types::STRING)
        && get("enum").and(get("const")).is_none()
        && !rule.is_compound();
    if rule.is_enumerated {
        rule.asks_more_of = Types::all();
    }
    if get("minItems").or(get("maxItems")).is_some() {
        let bound = |keyword, or| get(keyword).map_or(Some(or), |it| it.as_u64()?.try_into().ok());
        match (bound("minItems", 0), bound("maxItems", usize::MAX)) {
            (Some(least), Some(most)) => rule.lengths = Some(least..=most),
            _ => rule.asks_more_of |= Types::ARRAY,
        }
    }
}

/// Notes what a rule says without asking it of a value, and the format that it may ask for.
fn read_annotations(rule: &mut Rule, keywords: &Map<String, Value>, checks_formats: bool) {
    let text = |keyword| keywords.get(keyword).and_then(Value::as_str);
    rule.titles.extend(["title", TOOL_NAME].into_iter().filter_map(text).map(OwnedText::new));
    let aliases = keywords.get(ALIASES).and_then(Value::as_array).into_iter().flatten();
    rule.other_names.extend(aliases.filter_map(Value::as_str).map(OwnedText::new));
    let places =
        keywords.get(DECIMAL_PLACES).and_then(Value::as_u64).and_then(|places| places.try_into().ok());
    rule.format = match text("format") {
        Some("decimal") => Some(Format::Decimal(places)),
        Some("date") if checks_formats => Some(Format::Date),
        Some("date-time") if checks_formats => Some(Format::Timestamp),
        _ => None,
    };
    if checks_formats && text("format").is_some() {
        (rule.asks_more_of, rule.words_suffice) = (rule.asks_more_of | Types::STRING, false);
    }
}
