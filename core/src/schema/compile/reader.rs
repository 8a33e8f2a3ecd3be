//! Reads a schema's keywords into rules, following its references.

use foldhash::{HashMap, HashSet};
use referencing::{Draft, Resolver};
use serde_json::Value;

use super::assertion::{Assertion, Test};
use super::dialect::{
    ALIASES, DECIMAL_PLACES, FIELD, KEYS, READ_FIRST, TEMPORAL, TOOL_NAME, UNICODE_PATTERNS,
    references_hide_siblings,
};
use super::document::SchemaSet;
use super::error::SchemaError;
use super::keywords::{Holds, is_names, keyword};
use super::pattern::Patterns;
use super::plan::Plan;
use super::rule::{Conditional, Format, Property, Rule, RuleId, Union};
use super::types::Types;
use crate::text::OwnedText;
use crate::text::message::name;

/// The most subschemas in one schema.
const MOST_RULES: usize = 50_000;

/// The rules of `document`, the root first.
pub fn read_plan(document: &SchemaSet, checks_formats: bool) -> Result<Plan, SchemaError> {
    let patterns = Patterns::new(document.schema()[UNICODE_PATTERNS] == true);
    let mut reader =
        PlanReader { document, checks_formats, patterns, known: HashMap::default(), found: Vec::new() };
    let root = Subschema { schema: document.schema(), resolver: document.resolver()?, draft: document.draft };
    reader.rule_for(root, &vec![None; document.dynamic_anchors.len()]);
    let mut rules = Vec::new();
    while let Some((place, anchors)) = reader.found.get(rules.len()).cloned() {
        if reader.found.len() > MOST_RULES {
            return Err(SchemaError(format!("it has more than {MOST_RULES} subschemas")));
        }
        rules.reserve(reader.found.len() - rules.len());
        rules.push(RuleReader { reader: &mut reader, place, anchors }.read()?);
    }
    let has_defaults = rules.iter().any(|rule| rule.default.is_some());
    let mut plan = Plan { rules, has_defaults, pattern_size: reader.patterns.size };
    plan.settle(&|id| document.pointer_to(reader.found[id].0.schema))?;
    Ok(plan)
}

/// A subschema, and what its keywords and references mean.
#[derive(Clone)]
struct Subschema<'d> {
    schema: &'d Value,
    resolver: Option<Resolver<'d>>,
    draft: Draft,
}

/// For each of the document's dynamic anchors, the first subschema that has defined it on the way here.
type Anchors<'d> = Vec<Option<Subschema<'d>>>;

struct PlanReader<'d> {
    document: &'d SchemaSet,
    checks_formats: bool,
    patterns: Patterns,
    /// A subschema has a rule for each meaning that its dynamic references can have.
    known: HashMap<(*const Value, Vec<Option<*const Value>>), RuleId>,
    /// The subschema of each rule, whether or not that has been read yet.
    found: Vec<(Subschema<'d>, Anchors<'d>)>,
}

impl<'d> Subschema<'d> {
    fn lookup(&self, reference: &str, root: &'d Value) -> Result<Self, SchemaError> {
        let Some(resolver) = &self.resolver else {
            let missing =
                || SchemaError(format!("a $ref cannot be resolved: there is nothing at {}", name(reference)));
            let schema = reference.get(1..).and_then(|pointer| root.pointer(pointer)).ok_or_else(missing)?;
            return Ok(Self { schema, ..self.clone() });
        };
        let (schema, resolver, draft) = resolver.lookup(reference)?.into_inner();
        Ok(Self { schema, resolver: Some(resolver), draft })
    }

    fn defines(&self, anchor: &str) -> bool {
        if anchor.is_empty() {
            self.schema["$recursiveAnchor"] == true
        } else {
            self.schema["$dynamicAnchor"] == anchor
        }
    }
}

impl<'d> PlanReader<'d> {
    fn rule_for(&mut self, place: Subschema<'d>, outer: &Anchors<'d>) -> RuleId {
        let own = |name| {
            place.lookup(&format!("#{name}"), self.document.schema()).ok().filter(|own| own.defines(name))
        };
        let named = outer.iter().zip(&self.document.dynamic_anchors);
        let anchors: Anchors<'d> = named.map(|(outer, name)| outer.clone().or_else(|| own(name))).collect();
        let targets = anchors.iter().map(|target| target.as_ref().map(|target| &raw const *target.schema));
        *self.known.entry((place.schema, targets.collect())).or_insert_with(|| {
            self.found.push((place, anchors));
            self.found.len() - 1
        })
    }
}

struct RuleReader<'d, 'r> {
    reader: &'r mut PlanReader<'d>,
    place: Subschema<'d>,
    anchors: Anchors<'d>,
}

impl<'d> RuleReader<'d, '_> {
    fn check(&self, holds: Holds, value: &Value) -> Result<(), SchemaError> {
        let Some(expected) = holds.expected_instead_of(value) else { return Ok(()) };
        Err(SchemaError::at(
            &self.reader.document.pointer_to(value),
            &format!("expected {expected}, got {value}"),
        ))
    }

    fn child(&mut self, schema: &'d Value) -> Result<RuleId, SchemaError> {
        let mut place = Subschema { schema, resolver: None, draft: self.place.draft };
        if let Some(resolver) = &self.place.resolver {
            place.draft = place.draft.detect(schema);
            place.resolver = Some(resolver.in_subresource(place.draft.create_resource_ref(schema))?);
        }
        Ok(self.reader.rule_for(place, &self.anchors))
    }

    fn children(&mut self, list: &'d Value) -> Result<Vec<RuleId>, SchemaError> {
        items(list).map(|schema| self.child(schema)).collect()
    }

    fn follow(&mut self, reference: &str, is_dynamic: bool) -> Result<RuleId, SchemaError> {
        let document = self.reader.document;
        let target = self.place.lookup(reference, document.schema())?;
        let anchor = reference.rsplit_once('#').map_or("", |(_, fragment)| fragment);
        let position = document
            .dynamic_anchors
            .iter()
            .position(|name| is_dynamic && name == anchor && target.defines(name));
        let outermost = position.and_then(|at| self.anchors[at].clone());
        Ok(self.reader.rule_for(outermost.unwrap_or(target), &self.anchors))
    }

    fn read(mut self) -> Result<Rule, SchemaError> {
        let Subschema { schema, draft, .. } = self.place;
        self.check(Holds::Schema, schema)?;
        let types = if *schema == false { Types::empty() } else { Types::all() };
        let mut rule = Rule { types, admits: types, ..Rule::default() };
        let is_only_reference = references_hide_siblings(draft) && schema.get("$ref").is_some();
        for (name, value) in members(schema) {
            let is_in_force = draft.is_known_keyword(name) && (!is_only_reference || name == "$ref");
            // Before 2020-12, a list of schemas was written as `items` too.
            let is_checked = is_in_force && !(name == "items" && value.is_array())
                || matches!(name, "title" | "description");
            if let Some(holds) = keyword(name).filter(|_| is_checked) {
                self.check(holds, value)?;
            }
            self.read_annotation(&mut rule, name, value);
            if name == KEYS && value.is_object() {
                rule.key_type = Some(self.child(value)?);
            }
            if is_in_force {
                self.read_applicator(&mut rule, name, value)?;
                self.read_assertion(&mut rule, name, value)?;
            }
        }
        if !is_only_reference {
            self.read_properties(&mut rule)?;
        }
        Ok(rule)
    }

    fn read_properties(&mut self, rule: &mut Rule) -> Result<(), SchemaError> {
        let (schema, mut required, mut properties) = (self.place.schema, HashSet::default(), Vec::new());
        rule.required =
            names(&schema["required"]).filter(|&name| required.insert(name)).map(OwnedText::new).collect();
        for (name, schema) in members(&schema["properties"]) {
            let (rule, is_required) = (Some(self.child(schema)?), required.remove(name));
            properties.push((OwnedText::new(name), Property { rule, is_required }));
        }
        let only_required = |name| (OwnedText::new(name), Property { rule: None, is_required: true });
        rule.properties = properties.into_iter().chain(required.into_iter().map(only_required)).collect();
        Ok(())
    }

    /// Reads a keyword that applies subschemas to a value or to its parts.
    fn read_applicator(&mut self, rule: &mut Rule, name: &str, value: &'d Value) -> Result<(), SchemaError> {
        let schema = self.place.schema;
        match name {
            "$ref" | "$dynamicRef" | "$recursiveRef" => {
                let reference = value.as_str().unwrap_or_default();
                rule.joined.push(self.follow(reference, name != "$ref")?);
                rule.titles.extend(reference.rsplit(['/', '#']).next().map(OwnedText::new));
            }
            "allOf" => rule.joined.extend(self.children(value)?),
            "anyOf" | "oneOf" => {
                rule.unions.push(Union {
                    branches: self.children(value)?,
                    exclusive: name == "oneOf",
                    tag: None,
                });
            }
            "not" => {
                rule.negated = Some(self.child(value)?);
                // zod writes an empty one for `undefined`, in a union with each optional field.
                rule.admits &= if value.is_object() && members(value).next().is_none() {
                    Types::empty()
                } else {
                    Types::all()
                };
            }
            "if" => {
                let mut branch = |name| schema.get(name).map(|schema| self.child(schema)).transpose();
                let (then, otherwise) = (branch("then")?, branch("else")?);
                rule.conditional = Some(Conditional { test: self.child(value)?, then, otherwise });
            }
            "prefixItems" | "items" if value.is_array() => rule.prefix.extend(self.children(value)?),
            "items" => rule.items = Some(self.child(value)?),
            "additionalItems" if schema["items"].is_array() => rule.items = Some(self.child(value)?),
            "unevaluatedItems" => rule.unevaluated_items = Some(self.child(value)?),
            "additionalProperties" => rule.additional = Some(self.child(value)?),
            "unevaluatedProperties" => rule.unevaluated_members = Some(self.child(value)?),
            "propertyNames" => rule.keys = Some(self.child(value)?),
            "patternProperties" => {
                for (pattern, schema) in members(value) {
                    let pattern =
                        self.reader.patterns.compile(pattern, || self.reader.document.pointer_to(schema))?;
                    rule.patterns.push((pattern, self.child(schema)?));
                }
            }
            "dependencies" | "dependentRequired" | "dependentSchemas" => {
                for (key, needed) in members(value) {
                    rule.other_names.extend(names(needed).chain([key]).map(OwnedText::new));
                    let needs = |name| Test::Needs { key: OwnedText::new(key), needed: OwnedText::new(name) };
                    rule.assertions
                        .extend(names(needed).map(|name| needs(name).of("required", Types::OBJECT)));
                    if !is_names(needed) {
                        rule.dependents.push((OwnedText::new(key), self.child(needed)?));
                    }
                }
            }
            _ => {}
        }
        rule.has_open_keys |= (name.ends_with("Properties") && !value.is_number() || name == "propertyNames")
            && *value != false;
        Ok(())
    }

    /// Reads a keyword that tests the value itself.
    fn read_assertion(&mut self, rule: &mut Rule, name: &str, value: &'d Value) -> Result<(), SchemaError> {
        let Subschema { schema, draft, .. } = self.place;
        let named_types = match name {
            "type" => Some(items(value).chain([value]).map(Types::named).collect()),
            "enum" => Some(items(value).map(Types::implied_by).collect()),
            "const" => Some(Types::implied_by(value)),
            _ => None,
        };
        if let Some(types) = named_types {
            rule.admits &= types;
            rule.wants = rule.admits;
            rule.types = if name == "type" { types } else { rule.types };
        }
        let text = value.as_str().unwrap_or_default();
        rule.assertions.extend(match name {
            "minimum" if schema["exclusiveMinimum"] == true => Assertion::read("exclusiveMinimum", value),
            "maximum" if schema["exclusiveMaximum"] == true => Assertion::read("exclusiveMaximum", value),
            "pattern" => {
                let pattern =
                    self.reader.patterns.compile(text, || self.reader.document.pointer_to(value))?;
                Some(Test::Pattern(pattern).of("pattern", Types::STRING))
            }
            "format" => self.reader.checks_formats.then(|| Assertion::format(text, draft)),
            "contains" | "minContains" | "maxContains" if schema.get("contains").is_some() => {
                let count = value.as_f64().unwrap_or(1.0);
                let (keyword, counts) = match name {
                    "contains"
                        if draft.is_known_keyword("minContains") && schema.get("minContains").is_some() =>
                    {
                        return Ok(());
                    }
                    "maxContains" => ("maxContains", 0.0..=count),
                    "minContains" => ("minContains", count..=f64::INFINITY),
                    _ => ("contains", 1.0..=f64::INFINITY),
                };
                let (rule, evaluates) = (self.child(&schema["contains"])?, draft == Draft::Draft202012);
                Some(Test::Contains { rule, counts, evaluates }.of(keyword, Types::ARRAY))
            }
            _ => Assertion::read(name, value),
        });
        Ok(())
    }

    /// Reads a keyword that says something about a value without asking it.
    fn read_annotation(&self, rule: &mut Rule, name: &str, value: &Value) {
        let places = || self.place.schema[DECIMAL_PLACES].as_u64().and_then(|places| places.try_into().ok());
        match (name, value.as_str()) {
            ("title" | TOOL_NAME, Some(title)) => rule.titles.push(OwnedText::new(title)),
            ("default", _) if !holds_infinity(value) => rule.default = Some(value.to_string()),
            (ALIASES, _) => rule.other_names.extend(names(value).map(OwnedText::new)),
            (READ_FIRST, _) => rule.is_read_first = true,
            (TEMPORAL, _) => rule.is_temporal = true,
            (FIELD, Some(field)) => rule.field = Some(OwnedText::new(field)),
            ("properties", _) => rule.lists_properties = true,
            ("format", Some("date-time-local")) if self.reader.checks_formats => {
                rule.format = Some(Format::LocalTimestamp);
            }
            ("format", Some("decimal")) => rule.format = Some(Format::Decimal(places())),
            ("format", Some("date")) if self.reader.checks_formats => rule.format = Some(Format::Date),
            ("format", Some("date-time")) if self.reader.checks_formats => {
                rule.format = Some(Format::Timestamp);
            }
            _ => {}
        }
    }
}

/// A schema's infinity has become the largest float, which will do for a bound but is another value.
fn holds_infinity(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| number.abs() >= f64::MAX)
        || items(value).any(holds_infinity)
        || members(value).any(|(_, member)| holds_infinity(member))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn names(list: &Value) -> impl Iterator<Item = &str> {
    items(list).filter_map(Value::as_str)
}

fn members(map: &Value) -> impl Iterator<Item = (&str, &Value)> {
    map.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value))
}
