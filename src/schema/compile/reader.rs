//! Reads a schema's keywords into rules, following its references.

use foldhash::{HashMap, HashSet};
use jsonschema::Draft;
use referencing::Resolver;
use serde_json::{Map, Value};

use super::assertion::{Assertion, Test};
use super::dialect::{ALIASES, DECIMAL_PLACES, TOOL_NAME, references_hide_siblings};
use super::document::Document;
use super::error::{MOST_RULES, SchemaError};
use super::keywords::{Checker, Subschema, keyword};
use super::pattern::Patterns;
use super::plan::Plan;
use super::rule::{Conditional, Format, Property, ROOT, Rule, RuleId, Union};
use super::types::Types;
use crate::text::OwnedText;

/// The rules of `document`, the root first.
pub fn read_plan(document: &Document, patterns: &mut Patterns) -> Result<Plan, SchemaError> {
    let (root, resolver) = (document.schema(), document.resolver()?);
    let mut reader = Reader {
        document,
        patterns,
        plan: Plan::default(),
        known: HashMap::default(),
        found: Vec::new(),
        is_dynamic: false,
    };
    reader.rule_for(root, Scope { resolver, draft: document.draft });
    while let Some((schema, scope)) = reader.found.get(reader.plan.rules.len()).cloned() {
        if reader.found.len() > MOST_RULES {
            return Err(SchemaError::TooManySubschemas);
        }
        let types = if *schema == false { Types::empty() } else { Types::all() };
        let mut rule = Rule { types, admits: types, ..Rule::default() };
        if let Value::Object(keywords) = schema {
            reader.read(&mut rule, keywords, &scope)?;
        }
        reader.plan.rules.reserve(reader.found.len() - reader.plan.rules.len());
        reader.plan.rules.push(rule);
    }
    let Reader { mut plan, found, is_dynamic, .. } = reader;
    plan.subschemas = found.iter().map(|(schema, _)| Subschema::of(schema)).collect();
    // The target of a dynamic reference depends on the whole way to it.
    plan.rules[ROOT].is_opaque |= is_dynamic;
    plan.settle(document)?;
    Ok(plan)
}

/// What a subschema's keywords and references mean.
#[derive(Clone)]
struct Scope<'d> {
    /// There is none in an ordinary document, whose references are plain pointers.
    resolver: Option<Resolver<'d>>,
    draft: Draft,
}

struct Reader<'d, 'p> {
    document: &'d Document,
    patterns: &'p mut Patterns,
    plan: Plan,
    known: HashMap<Subschema, RuleId>,
    /// The subschema of each rule, whether or not that has been read yet.
    found: Vec<(&'d Value, Scope<'d>)>,
    is_dynamic: bool,
}

impl<'d> Reader<'d, '_> {
    fn rule_for(&mut self, schema: &'d Value, scope: Scope<'d>) -> RuleId {
        *self.known.entry(Subschema::of(schema)).or_insert_with(|| {
            self.found.push((schema, scope));
            self.found.len() - 1
        })
    }

    fn child(&mut self, schema: &'d Value, outer: &Scope<'d>) -> Result<RuleId, SchemaError> {
        let Some(resolver) = &outer.resolver else { return Ok(self.rule_for(schema, outer.clone())) };
        let draft = outer.draft.detect(schema);
        let resolver = Some(resolver.in_subresource(draft.create_resource_ref(schema))?);
        Ok(self.rule_for(schema, Scope { resolver, draft }))
    }

    fn children(&mut self, list: &'d Value, scope: &Scope<'d>) -> Result<Vec<RuleId>, SchemaError> {
        items(list).map(|schema| self.child(schema, scope)).collect()
    }

    fn follow(&mut self, rule: &mut Rule, reference: &str, scope: &Scope<'d>) -> Result<(), SchemaError> {
        let (target, scope) = if let Some(resolver) = &scope.resolver {
            let (target, resolver, draft) = resolver.lookup(reference)?.into_inner();
            (
                Some(target).filter(|target| self.document.holds(target)),
                Scope { resolver: Some(resolver), draft },
            )
        } else {
            (self.document.schema().pointer(&reference[1..]), scope.clone())
        };
        match target {
            Some(target) => rule.joined.push(self.rule_for(target, scope)),
            // A draft's own meta-schema is validated against, but gives no signal to convert.
            None => rule.is_opaque = true,
        }
        self.plan.references += 1;
        rule.titles.extend(reference.rsplit(['/', '#']).next().map(OwnedText::new));
        Ok(())
    }

    fn read(
        &mut self,
        rule: &mut Rule,
        keywords: &'d Map<String, Value>,
        scope: &Scope<'d>,
    ) -> Result<(), SchemaError> {
        let is_only_reference = references_hide_siblings(scope.draft) && keywords.contains_key("$ref");
        for (name, value) in keywords {
            self.read_annotation(rule, name, value, keywords);
            if scope.draft.is_known_keyword(name) && (!is_only_reference || name == "$ref") {
                self.read_applicator(rule, name, value, keywords, scope)?;
                self.read_assertion(rule, name, value, keywords)?;
            }
        }
        if is_only_reference { Ok(()) } else { self.read_properties(rule, keywords, scope) }
    }

    fn read_properties(
        &mut self,
        rule: &mut Rule,
        keywords: &'d Map<String, Value>,
        scope: &Scope<'d>,
    ) -> Result<(), SchemaError> {
        let (mut required, mut properties) = (HashSet::default(), Vec::new());
        let names = keywords.get("required").into_iter().flat_map(items).filter_map(Value::as_str);
        rule.required = names.filter(|&name| required.insert(name)).map(OwnedText::new).collect();
        for (name, schema) in keywords.get("properties").into_iter().flat_map(members) {
            let property = Property {
                rule: Some(self.child(schema, scope)?),
                is_required: required.remove(name.as_str()),
            };
            properties.push((OwnedText::new(name.as_str()), property));
        }
        let only_required = |name| (OwnedText::new(name), Property { rule: None, is_required: true });
        properties.extend(required.into_iter().map(only_required));
        rule.properties = properties.into_iter().collect();
        Ok(())
    }

    /// Reads a keyword that applies subschemas to a value or to its parts.
    fn read_applicator(
        &mut self,
        rule: &mut Rule,
        name: &str,
        value: &'d Value,
        keywords: &'d Map<String, Value>,
        scope: &Scope<'d>,
    ) -> Result<(), SchemaError> {
        match name {
            "$ref" | "$dynamicRef" | "$recursiveRef" => {
                self.is_dynamic |= name != "$ref";
                value.as_str().map_or(Ok(()), |reference| self.follow(rule, reference, scope))?;
            }
            "allOf" => rule.joined.extend(self.children(value, scope)?),
            "anyOf" | "oneOf" => {
                let branches = self.children(value, scope)?;
                rule.unions.push(Union { branches, exclusive: name == "oneOf", tag: None });
            }
            "not" => {
                rule.negated = Some(self.child(value, scope)?);
                // zod writes this for `undefined`, in a union with each optional field.
                if value.as_object().is_some_and(Map::is_empty) {
                    rule.admits = Types::empty();
                }
            }
            "if" => {
                let mut branch =
                    |name| keywords.get(name).map(|schema| self.child(schema, scope)).transpose();
                let (then, otherwise) = (branch("then")?, branch("else")?);
                rule.conditional = Some(Conditional { test: self.child(value, scope)?, then, otherwise });
            }
            "prefixItems" | "items" if value.is_array() => rule.prefix.extend(self.children(value, scope)?),
            "items" => rule.items = Some(self.child(value, scope)?),
            "additionalItems" if keywords.get("items").is_some_and(Value::is_array) => {
                rule.items = Some(self.child(value, scope)?);
            }
            "additionalProperties" => rule.additional = Some(self.child(value, scope)?),
            "propertyNames" => rule.keys = Some(self.child(value, scope)?),
            "patternProperties" => {
                for (pattern, schema) in members(value) {
                    let pattern =
                        self.patterns.compile(pattern, || self.document.pointer_to(Subschema::of(value)))?;
                    rule.patterns.push((pattern, self.child(schema, scope)?));
                }
            }
            "dependencies" | "dependentRequired" | "dependentSchemas" => {
                for (key, needed) in members(value) {
                    let names = items(needed).filter_map(Value::as_str).chain([key.as_str()]);
                    rule.other_names.extend(names.map(OwnedText::new));
                    if !needed.is_array() {
                        rule.dependents.push((OwnedText::new(key.as_str()), self.child(needed, scope)?));
                    }
                }
            }
            // These are not converted through, but a cycle may hide in them.
            "contains" | "unevaluatedItems" | "unevaluatedProperties" => _ = self.child(value, scope)?,
            _ => {}
        }
        let opens_keys = matches!(
            name,
            "additionalProperties" | "unevaluatedProperties" | "patternProperties" | "propertyNames"
        );
        rule.has_open_keys |= opens_keys && *value != false;
        Ok(())
    }

    /// Reads a keyword that tests the value itself.
    fn read_assertion(
        &mut self,
        rule: &mut Rule,
        name: &str,
        value: &Value,
        keywords: &Map<String, Value>,
    ) -> Result<(), SchemaError> {
        let id = self.plan.rules.len();
        let named_types = match (name, value) {
            ("type", Value::Array(names)) => Some(names.iter().map(Types::named).collect()),
            ("type", name) => Some(Types::named(name)),
            ("enum", Value::Array(values)) => Some(values.iter().map(Types::implied_by).collect()),
            ("const", value) => Some(Types::implied_by(value)),
            _ => None,
        };
        if let Some(types) = named_types {
            rule.admits &= types;
            rule.wants = rule.admits;
            rule.types = if name == "type" { types } else { rule.types };
        }
        // Draft 4 makes a bound exclusive by a flag beside it.
        let is_set = |flag| keywords.get(flag).is_some_and(|flag| *flag == true);
        let assertion = match (name, value, keyword(name)) {
            ("minimum", ..) if is_set("exclusiveMinimum") => Assertion::read("exclusiveMinimum", value),
            ("maximum", ..) if is_set("exclusiveMaximum") => Assertion::read("exclusiveMaximum", value),
            ("pattern", Value::String(pattern), _) => {
                let pointer = || self.document.pointer_to(Subschema::of(self.found[id].0)) + "/pattern";
                let test = Test::Pattern(self.patterns.compile(pattern, pointer)?);
                Some(Assertion { keyword: "pattern", types: Types::STRING, test })
            }
            ("format", ..) if !self.document.checks_formats => None,
            (.., Some((_, Checker::Library(types)))) => {
                Some(Assertion { keyword: "", types, test: Test::Library(id) })
            }
            (.., Some((_, checker))) => {
                rule.is_opaque |= checker == Checker::Opaque;
                Assertion::read(name, value)
            }
            _ => None,
        };
        rule.assertions.extend(assertion);
        Ok(())
    }

    /// Reads a keyword that says something about a value without asking it.
    fn read_annotation(&self, rule: &mut Rule, name: &str, value: &Value, keywords: &Map<String, Value>) {
        match (name, value.as_str()) {
            ("title" | TOOL_NAME, Some(title)) => rule.titles.push(OwnedText::new(title)),
            (ALIASES, _) => {
                rule.other_names.extend(items(value).filter_map(Value::as_str).map(OwnedText::new));
            }
            ("format", Some("decimal")) => {
                let places = keywords.get(DECIMAL_PLACES).and_then(Value::as_u64);
                rule.format = Some(Format::Decimal(places.and_then(|places| places.try_into().ok())));
            }
            ("format", Some("date")) if self.document.checks_formats => rule.format = Some(Format::Date),
            ("format", Some("date-time")) if self.document.checks_formats => {
                rule.format = Some(Format::Timestamp);
            }
            _ => {}
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn members(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}
