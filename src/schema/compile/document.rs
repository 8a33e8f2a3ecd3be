//! A schema as JSON, with the schemas that it may refer to, and the way to each of their parts.

use std::mem::take;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use jsonschema::{Draft, Registry, Uri};
use referencing::Resolver;
use serde_json::Value;

use super::dialect::{
    declared_draft, has_unicode_patterns, is_ordinary, normalise, percent_encoded, respell_patterns,
};
use super::envelope::without_envelope;
use super::error::SchemaError;
use super::keywords::Subschema;
use super::pattern::Patterns;
use crate::value::pointer::Step;
use crate::value::stack::with_stack_for;

/// The URI of a schema that has no `$id`.
pub const DEFAULT_BASE: &str = "json-schema:///root";

/// A schema, and the schemas that it may refer to.
pub struct Document {
    schema: Arc<Value>,
    /// Each of them by its URI, the schema first. An ordinary schema needs neither these nor a registry.
    resources: Vec<(Uri<String>, Arc<Value>)>,
    pub registry: Option<Registry<'static>>,
    pub draft: Draft,
    /// Whether `format` is an assertion.
    pub checks_formats: bool,
    /// For each value in it, its parent and the step from there.
    parents: OnceLock<HashMap<Subschema, (Subschema, Box<str>)>>,
    /// How many containers deep it goes at most.
    pub depth: usize,
}

impl Document {
    pub fn new(
        schema: Value,
        references: Vec<(String, Value)>,
        checks_formats: bool,
        depth: usize,
        patterns: &mut Patterns,
    ) -> Result<Self, SchemaError> {
        let mut schema = without_envelope(schema);
        let declared = declared_draft(&mut schema)?;
        let may_be_ordinary = references.is_empty() && declared != Some(Draft::Draft4);
        let mut is_plain = may_be_ordinary && is_ordinary(&mut schema, checks_formats);
        let mut draft = declared;
        if !is_plain {
            draft = declared.or(normalise(&mut schema, declared).then_some(Draft::Draft7));
            is_plain = may_be_ordinary && is_ordinary(&mut schema, checks_formats);
        }
        patterns.is_unicode = has_unicode_patterns(&schema);
        patterns.are_respelled = !is_plain;
        if !is_plain {
            respell_patterns(&mut schema, &mut |pattern| patterns.respell(pattern))?;
        }
        let (schema, draft) = (Arc::new(schema), draft.unwrap_or(Draft::Draft202012));
        let (resources, registry, parents) = Default::default();
        let mut document = Self { schema, resources, registry, draft, checks_formats, parents, depth };
        if !is_plain {
            document.register(references, patterns)?;
        }
        Ok(document)
    }

    /// No retriever is given, so nothing but `references` can be fetched or read.
    fn register(
        &mut self,
        references: Vec<(String, Value)>,
        patterns: &mut Patterns,
    ) -> Result<(), SchemaError> {
        let base = jsonschema::uri::from_str(DEFAULT_BASE)?;
        let absolute = |uri: &str| {
            jsonschema::uri::resolve_against(&base.borrow(), uri.split('#').next().unwrap_or_default())
        };
        let own_uri = absolute(self.draft.create_resource_ref(&self.schema).id().unwrap_or_default())?;
        self.resources.push((own_uri, Arc::clone(&self.schema)));
        for (uri, mut reference) in references {
            let declared = declared_draft(&mut reference)?;
            normalise(&mut reference, declared);
            patterns.is_unicode = has_unicode_patterns(&reference);
            respell_patterns(&mut reference, &mut |pattern| patterns.respell(pattern))?;
            let uri = absolute(&uri)?;
            if uri != self.resources[0].0 {
                self.resources.push((uri, Arc::new(reference)));
            }
        }
        let mut registry = Registry::new().draft(self.draft);
        for (uri, resource) in &self.resources {
            registry = registry.add(uri.as_str(), Arc::clone(resource))?;
        }
        self.registry = Some(registry.prepare()?);
        Ok(())
    }

    fn parents(&self) -> &HashMap<Subschema, (Subschema, Box<str>)> {
        self.parents.get_or_init(|| {
            let others = self.resources.iter().skip(1).map(|(_, resource)| &**resource);
            let (mut pending, mut parents) =
                (others.chain([&*self.schema]).collect::<Vec<_>>(), HashMap::default());
            while let Some(parent) = pending.pop() {
                let members = parent.as_object().into_iter().flatten();
                let members = members.map(|(key, member)| (Step::Key(key.as_str().into()), member));
                let items = parent
                    .as_array()
                    .into_iter()
                    .flatten()
                    .enumerate()
                    .map(|(at, item)| (Step::Index(at), item));
                for (step, child) in members.chain(items) {
                    parents.insert(Subschema::of(child), (Subschema::of(parent), step.segment().into()));
                    pending.push(child);
                }
            }
            parents
        })
    }

    /// The schema itself.
    pub fn schema(&self) -> &Value {
        &self.schema
    }

    /// What resolves the references at its root.
    pub fn resolver(&self) -> Result<Option<Resolver<'_>>, SchemaError> {
        let Some(registry) = &self.registry else { return Ok(None) };
        Ok(Some(registry.resolver(self.resources[0].0.clone()).lookup("#")?.into_inner().1))
    }

    /// Whether `value` is a part of it, and not of a draft's own meta-schema.
    pub fn holds(&self, value: &Value) -> bool {
        self.parents().contains_key(&Subschema::of(value)) || self.resource(Subschema::of(value)).is_some()
    }

    fn resource(&self, top: Subschema) -> Option<&(Uri<String>, Arc<Value>)> {
        self.resources.iter().find(|(_, resource)| Subschema::of(resource) == top)
    }

    /// The resource that a subschema is in, and its JSON Pointer there.
    fn locate(&self, mut subschema: Subschema) -> (Subschema, String) {
        let mut steps = Vec::new();
        while let Some((parent, step)) = self.parents().get(&subschema) {
            steps.push(&**step);
            subschema = *parent;
        }
        (subschema, steps.into_iter().rev().collect())
    }

    /// The JSON Pointer of a subschema.
    pub fn pointer_to(&self, subschema: Subschema) -> String {
        self.locate(subschema).1
    }

    /// A subschema and its URI.
    pub fn find(&self, subschema: Subschema) -> Option<(&Value, String)> {
        let (top, pointer) = self.locate(subschema);
        let (base, resource) = self.resource(top)?;
        Some((
            resource.pointer(&pointer)?,
            format!("{base}#{}", percent_encoded(&pointer.replace('%', "%25"))),
        ))
    }
}

impl Drop for Document {
    fn drop(&mut self) {
        with_stack_for(self.depth, || {
            drop((self.registry.take(), take(&mut self.resources), take(&mut self.schema)));
        });
    }
}
