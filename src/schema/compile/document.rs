//! A schema as JSON, with the schemas that it may refer to, and the way to each of their parts.

use std::sync::Arc;

use foldhash::HashMap;
use jsonschema::{Draft, Registry, Uri};
use referencing::Resolver;
use serde_json::Value;

use super::dialect::{normalise, percent_encoded};
use super::envelope::without_envelope;
use super::error::SchemaError;
use super::pattern::Patterns;
use crate::value::pointer::Step;
use crate::value::stack::with_stack_for;

/// The URI of a schema that has no `$id`.
pub const DEFAULT_BASE: &str = "json-schema:///root";

/// A subschema, by its address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Subschema(usize);

impl Subschema {
    pub fn of(value: &Value) -> Self {
        Self(std::ptr::from_ref(value).addr())
    }
}

/// See the module's documentation.
pub struct Document {
    /// The schema itself comes first.
    resources: Vec<(Uri<String>, Arc<Value>)>,
    /// `None` only while it is dropped.
    registry: Option<Registry<'static>>,
    pub draft: Draft,
    pub patterns: Patterns,
    /// Whether `format` is an assertion.
    pub checks_formats: bool,
    /// For each container and boolean, its parent and the step from there.
    parents: HashMap<Subschema, (Subschema, Box<str>)>,
    /// How many containers deep it goes.
    pub depth: usize,
}

impl Document {
    /// Registers the schemas. No retriever is given, so nothing else can be fetched or read.
    pub fn new(
        schema: Value,
        references: Vec<(String, Value)>,
        checks_formats: bool,
    ) -> Result<Self, SchemaError> {
        let mut schema = without_envelope(schema);
        let mut patterns = Patterns::default();
        let draft = normalise(&mut schema, &mut patterns)?.unwrap_or(Draft::Draft202012);
        let id = draft.create_resource_ref(&schema).id().unwrap_or_default().to_owned();
        let default_base = jsonschema::uri::from_str(DEFAULT_BASE)?;
        let absolute = |uri: &str| {
            jsonschema::uri::resolve_against(
                &default_base.borrow(),
                uri.split('#').next().unwrap_or_default(),
            )
        };
        let mut resources = vec![(absolute(&id)?, Arc::new(schema))];
        for (uri, mut reference) in references {
            normalise(&mut reference, &mut patterns)?;
            let uri = absolute(&uri)?;
            if uri != resources[0].0 {
                resources.push((uri, Arc::new(reference)));
            }
        }
        let mut registry = Registry::new().draft(draft);
        for (uri, resource) in &resources {
            registry = registry.add(uri.as_str(), Arc::clone(resource))?;
        }
        let registry = Some(registry.prepare()?);
        let mut document = Self {
            resources,
            registry,
            draft,
            patterns,
            checks_formats,
            parents: HashMap::default(),
            depth: 0,
        };
        document.find_parents();
        Ok(document)
    }

    fn find_parents(&mut self) {
        let mut pending: Vec<_> = self.resources.iter().map(|(_, resource)| (&**resource, 1)).collect();
        while let Some((parent, depth)) = pending.pop() {
            self.depth = self.depth.max(depth);
            let members = parent
                .as_object()
                .into_iter()
                .flatten()
                .map(|(key, it)| (Step::Key(key.as_str().into()), it));
            let items =
                parent.as_array().into_iter().flatten().enumerate().map(|(at, it)| (Step::Index(at), it));
            for (step, child) in members.chain(items) {
                if matches!(child, Value::Object(_) | Value::Array(_) | Value::Bool(_)) {
                    self.parents.insert(Subschema::of(child), (Subschema::of(parent), step.segment().into()));
                    pending.push((child, depth + 1));
                }
            }
        }
    }

    /// What resolves its references.
    pub fn registry(&self) -> &Registry<'static> {
        self.registry.as_ref().expect("it is there until the drop")
    }

    /// The schema itself.
    pub fn schema(&self) -> &Value {
        &self.resources[0].1
    }

    /// The schema, its resolver and its draft.
    pub fn root(&self) -> Result<(&Value, Resolver<'_>, Draft), SchemaError> {
        Ok(self.registry().resolver(self.resources[0].0.clone()).lookup("#")?.into_inner())
    }

    /// Whether `value` is a part of it, and not of a draft's own meta-schema.
    pub fn holds(&self, value: &Value) -> bool {
        self.parents.contains_key(&Subschema::of(value)) || self.resource(Subschema::of(value)).is_some()
    }

    fn resource(&self, top: Subschema) -> Option<&(Uri<String>, Arc<Value>)> {
        self.resources.iter().find(|(_, resource)| Subschema::of(resource) == top)
    }

    /// The resource that a subschema is in, and its JSON Pointer there.
    fn locate(&self, mut subschema: Subschema) -> (Subschema, String) {
        let mut steps = Vec::new();
        while let Some((parent, step)) = self.parents.get(&subschema) {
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
        with_stack_for(self.depth, || drop((self.registry.take(), std::mem::take(&mut self.resources))));
    }
}
