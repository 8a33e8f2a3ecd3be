//! A schema as JSON, with the schemas that it may refer to.

use std::sync::Arc;

use referencing::{Draft, Registry, Resolver, Uri, uri};
use serde_json::Value;

use super::dialect::Survey;
use super::envelope::{check_is_schema, without_envelope};
use super::error::SchemaError;
use crate::value::pointer::Step;

/// A schema, and the schemas that it may refer to.
pub struct SchemaSet {
    /// The schema itself comes first.
    resources: Vec<Arc<Value>>,
    /// With the schema's URI. Most schemas refer only by plain pointers, and need none.
    registry: Option<(Registry<'static>, Uri<String>)>,
    pub draft: Draft,
    pub dynamic_anchors: Vec<String>,
}

impl SchemaSet {
    /// No retriever is given, so nothing but `references` can be fetched or read.
    pub fn new(schema: Value, references: Vec<(String, Value)>) -> Result<Self, SchemaError> {
        let (mut schema, mut survey) = (without_envelope(schema)?, Survey::default());
        let declared = survey.normalise(&mut schema)?;
        check_is_schema(&schema)?;
        let draft = declared.unwrap_or(if survey.is_old_style { Draft::Draft7 } else { Draft::Draft202012 });
        let (mut resources, mut registry) = (vec![Arc::new(schema)], None);
        if survey.needs_registry {
            let base = uri::from_str("json-schema:///root")?;
            let absolute =
                |uri: &str| uri::resolve_against(&base.borrow(), uri.split('#').next().unwrap_or_default());
            let own_uri = absolute(draft.create_resource_ref(&resources[0]).id().unwrap_or_default())?;
            let mut builder =
                Registry::new().draft(draft).add(own_uri.as_str(), Arc::clone(&resources[0]))?;
            for (uri, mut reference) in references {
                survey.normalise(&mut reference)?;
                let (uri, reference) = (absolute(&uri)?, Arc::new(reference));
                if uri != own_uri {
                    builder = builder.add(uri.as_str(), Arc::clone(&reference))?;
                    resources.push(reference);
                }
            }
            registry = Some((builder.prepare()?, own_uri));
        }
        survey.dynamic_anchors.sort_unstable();
        survey.dynamic_anchors.dedup();
        Ok(Self { resources, registry, draft, dynamic_anchors: survey.dynamic_anchors })
    }

    /// The schema itself.
    pub fn schema(&self) -> &Value {
        &self.resources[0]
    }

    /// What resolves the references at its root.
    pub fn resolver(&self) -> Result<Option<Resolver<'_>>, SchemaError> {
        let Some((registry, uri)) = &self.registry else { return Ok(None) };
        Ok(Some(registry.resolver(uri.clone()).lookup("#")?.into_inner().1))
    }

    /// The JSON Pointer of a part of it, in its own resource.
    #[cold]
    pub fn pointer_to(&self, part: &Value) -> String {
        self.resources.iter().find_map(|resource| pointer_from(resource, part)).unwrap_or_default()
    }
}

fn pointer_from(from: &Value, part: &Value) -> Option<String> {
    let through = |step: Step<'_>, child| pointer_from(child, part).map(|rest| step.segment() + &rest);
    match from {
        _ if std::ptr::eq(from, part) => Some(String::new()),
        Value::Array(items) => items.iter().enumerate().find_map(|(at, item)| through(Step::Index(at), item)),
        Value::Object(members) => {
            members.iter().find_map(|(key, member)| through(Step::Key(key.as_str().into()), member))
        }
        _ => None,
    }
}
