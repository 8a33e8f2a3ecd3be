//! Reads a schema's keywords into rules.

use foldhash::HashMap;
use jsonschema::Draft;
use referencing::Resolver;
use serde_json::{Map, Value};

use super::{Conditional, Rule, RuleId, Union, by_length};
use crate::schema::dialect::references_hide_siblings;
use crate::schema::types::Types;
use crate::schema::validators::{Subject, Validators, describe_reference};
use crate::value::node::Name;

const MOST_RULES: usize = 50_000;

/// Every rule that the root leads to, the root first, and what validates each.
pub fn read_rules(validators: &Validators) -> Result<(Vec<Rule>, Vec<Subject>), String> {
    let (root, resolver, draft) = validators.root()?;
    let mut reader = RuleReader {
        rules: Vec::new(),
        subjects: Vec::new(),
        known: HashMap::default(),
        pending: Vec::new(),
    };
    reader.rule_for(root, resolver, draft);
    while let Some(Pending { id, schema, resolver, draft }) = reader.pending.pop() {
        if reader.rules.len() > MOST_RULES {
            return Err(format!("it has more than {MOST_RULES} subschemas"));
        }
        reader.rules[id] = match schema {
            Value::Object(keywords) if validators.holds(schema) => reader.read(keywords, &resolver, draft)?,
            Value::Bool(false) => Rule::default(),
            // A meta-schema is validated against, but gives no signal to convert.
            _ => Rule { admits: Types::ALL, is_opaque: schema.is_object(), ..Rule::default() },
        };
    }
    Ok((reader.rules, reader.subjects))
}

struct Pending<'r> {
    id: RuleId,
    schema: &'r Value,
    resolver: Resolver<'r>,
    draft: Draft,
}

/// Turns subschemas into rules, following references.
struct RuleReader<'r> {
    rules: Vec<Rule>,
    subjects: Vec<Subject>,
    known: HashMap<*const Value, RuleId>,
    pending: Vec<Pending<'r>>,
}

impl<'r> RuleReader<'r> {
    fn rule_for(&mut self, schema: &'r Value, resolver: Resolver<'r>, draft: Draft) -> RuleId {
        if let Some(&id) = self.known.get(&std::ptr::from_ref(schema)) {
            return id;
        }
        let id = self.add(Subject::of(schema));
        self.known.insert(schema, id);
        self.pending.push(Pending { id, schema, resolver, draft });
        id
    }

    fn add(&mut self, subject: Subject) -> RuleId {
        self.rules.push(Rule::default());
        self.subjects.push(subject);
        self.rules.len() - 1
    }

    fn child(&mut self, schema: &'r Value, outer: &Resolver<'r>, draft: Draft) -> Result<RuleId, String> {
        let draft = draft.detect(schema);
        let resolver =
            outer.in_subresource(draft.create_resource_ref(schema)).map_err(|it| describe_reference(&it))?;
        Ok(self.rule_for(schema, resolver, draft))
    }

    fn read(
        &mut self,
        keywords: &'r Map<String, Value>,
        resolver: &Resolver<'r>,
        draft: Draft,
    ) -> Result<Rule, String> {
        let mut rule = Rule { admits: Types::ALL, ..Rule::default() };
        let only_reference = references_hide_siblings(draft) && keywords.contains_key("$ref");
        let get = |keyword: &str| {
            keywords
                .get(keyword)
                .filter(|_| draft.is_known_keyword(keyword) && (!only_reference || keyword == "$ref"))
        };
        let list = |keyword| get(keyword).and_then(Value::as_array).into_iter().flatten();
        let named = |keyword| get(keyword).and_then(Value::as_object).into_iter().flatten();

        for reference in
            ["$ref", "$dynamicRef", "$recursiveRef"].into_iter().filter_map(|it| get(it)?.as_str())
        {
            let (target, resolver, draft) =
                resolver.lookup(reference).map_err(|it| describe_reference(&it))?.into_inner();
            rule.joined.push(self.rule_for(target, resolver, draft));
        }
        let listed_types = get("type")
            .map(|it| it.as_array().map_or(Types::named(it), |all| all.iter().map(Types::named).collect()));
        let choices = get("enum").map(|_| list("enum").map(Types::implied_by).collect());
        for declared in [listed_types, choices, get("const").map(Types::implied_by)].into_iter().flatten() {
            rule.admits = rule.admits & declared;
            rule.wants = rule.admits;
        }
        rule.is_enumerated = choices.is_some() || get("const").is_some();
        rule.is_opaque = get("unevaluatedItems").or(get("unevaluatedProperties")).is_some();
        rule.words = list("enum").chain(get("const")).filter_map(Value::as_str).map(Name::new).collect();
        rule.required = list("required").filter_map(Value::as_str).map(Name::new).collect();

        for (pattern, schema) in named("patternProperties") {
            rule.patterns
                .push((self.add(Subject::Pattern(pattern.clone())), self.child(schema, resolver, draft)?));
        }
        let mut child = |schema| self.child(schema, resolver, draft);
        for (name, schema) in named("properties") {
            rule.properties.push((Name::new(name), child(schema)?));
        }
        rule.properties.sort_by(|left, right| by_length(left.0.text(), right.0.text()));
        for (name, schema) in
            named("dependentSchemas").chain(named("dependencies")).filter(|it| !it.1.is_array())
        {
            rule.dependents.push((Name::new(name), child(schema)?));
        }
        rule.prefix = list("prefixItems").chain(list("items")).map(&mut child).collect::<Result<_, _>>()?;
        rule.joined.extend(list("allOf").map(&mut child).collect::<Result<Vec<_>, _>>()?);
        for (keyword, exclusive) in [("anyOf", false), ("oneOf", true)] {
            if get(keyword).is_some() {
                rule.unions.push(Union {
                    branches: list(keyword).map(&mut child).collect::<Result<_, _>>()?,
                    exclusive,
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
        Ok(rule)
    }
}
