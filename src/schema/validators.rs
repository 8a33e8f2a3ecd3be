//! The `jsonschema` crate's validators: one for the schema, and one for each subschema that the walk
//! asks about, compiled when it first does.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use jsonschema::error::ValidationErrorKind;
use jsonschema::{
    Draft, PatternOptions, PatternSyntax, ReferencingError, Registry, Uri, ValidationError, Validator,
};
use referencing::Resolver;
use serde_json::{Value, json};

use super::dialect::{percent_encoded, references_hide_siblings};
use super::instance::Nodes;
use super::messages::{self, Fault, pointer_segment};
use super::plan::{Plan, ROOT, RuleId};
use super::with_stack_for;
use crate::value::node::Node;

/// What a rule's validator checks.
#[derive(Clone)]
pub enum Subject {
    /// The subschema at this address.
    Subschema(usize),
    /// That a string matches this pattern.
    Pattern(String),
}

impl Subject {
    pub fn of(schema: &Value) -> Self {
        Self::Subschema(address(schema))
    }
}

fn address(value: &Value) -> usize {
    std::ptr::from_ref(value).addr()
}

/// How much of a subschema a validator checks.
#[derive(Clone, Copy)]
pub enum Extent {
    Whole,
    /// Without the keywords that the plan has rules for.
    Own,
}

/// The keywords that assert something of a value without handing it or its parts to a subschema.
const ASSERTIONS: &str = "type enum const multipleOf minimum maximum exclusiveMinimum exclusiveMaximum minLength \
    maxLength pattern minItems maxItems uniqueItems minContains maxContains minProperties maxProperties required \
    dependentRequired";

const DEFAULT_BASE: &str = "json-schema:///root";

type Lazy = OnceLock<Option<Box<Validator<Nodes>>>>;

/// The parts that take recursion to free.
struct Compiled {
    document: Arc<Value>,
    registry: Registry<'static>,
    /// For each rule, by [`Extent`].
    validators: Vec<(Subject, [Lazy; 2])>,
}

/// See the module's documentation.
pub struct Validators {
    /// `None` only while it is dropped.
    compiled: Option<Compiled>,
    draft: Draft,
    syntax: PatternSyntax,
    base: Uri<String>,
    /// For the address of each container and boolean in the document, its parent's and the step from there.
    parents: HashMap<usize, (usize, Box<str>)>,
    /// How deep compiling or freeing may recurse.
    compile_depth: usize,
    longest_chain: usize,
}

impl Validators {
    /// Registers a document. No retriever is given, so nothing outside it can be fetched or read.
    pub fn new(document: Value, draft: Draft) -> Result<Self, String> {
        let document = Arc::new(document);
        let reference = |error| describe_reference(&error);
        let default_base = jsonschema::uri::from_str(DEFAULT_BASE).map_err(reference)?;
        let id =
            draft.create_resource_ref(&document).id().and_then(|id| id.split('#').next()).map(str::to_owned);
        let base = jsonschema::uri::resolve_against(&default_base.borrow(), &id.unwrap_or_default())
            .map_err(reference)?;
        let registry = Registry::new().draft(draft).add(base.as_str(), Arc::clone(&document));
        let registry = registry.and_then(jsonschema::RegistryBuilder::prepare).map_err(reference)?;

        let (mut parents, mut pending, mut deepest) = (HashMap::default(), vec![(&*document, 0)], 0);
        while let Some((parent, depth)) = pending.pop() {
            deepest = deepest.max(depth);
            let members =
                parent.as_object().into_iter().flatten().map(|(key, value)| (pointer_segment(key), value));
            let items = parent.as_array().into_iter().flatten().enumerate();
            for (step, child) in members.chain(items.map(|(index, item)| (format!("/{index}"), item))) {
                if matches!(child, Value::Object(_) | Value::Array(_) | Value::Bool(_)) {
                    parents.insert(address(child), (address(parent), step.into()));
                    pending.push((child, depth + 1));
                }
            }
        }
        let compiled = Some(Compiled { document, registry, validators: Vec::new() });
        Ok(Self {
            compiled,
            draft,
            syntax: PatternSyntax::Ecma262,
            base,
            parents,
            compile_depth: 4 * deepest + 256,
            longest_chain: 0,
        })
    }

    #[inline]
    fn compiled(&self) -> &Compiled {
        self.compiled.as_ref().expect("it is there until the drop")
    }

    /// The root schema, its resolver and its draft.
    pub fn root(&self) -> Result<(&Value, Resolver<'_>, Draft), String> {
        let resolved = self.compiled().registry.resolver(self.base.clone()).lookup("#");
        Ok(resolved.map_err(|error| describe_reference(&error))?.into_inner())
    }

    /// Whether `schema` is part of the document.
    pub fn holds(&self, schema: &Value) -> bool {
        std::ptr::eq(schema, &raw const *self.compiled().document)
            || self.parents.contains_key(&address(schema))
    }

    /// The JSON Pointer of a subschema.
    pub fn pointer_to(&self, subject: &Subject) -> String {
        let Subject::Subschema(address) = subject else { return String::new() };
        let way: Vec<_> =
            std::iter::successors(self.parents.get(address), |(parent, _)| self.parents.get(parent))
                .collect();
        way.into_iter().rev().map(|(_, step)| &**step).collect()
    }

    /// Compiles the root, which checks the whole schema.
    pub fn compile(&mut self, plan: &Plan) -> Result<(), String> {
        self.compile_depth += 2 * plan.rules.len();
        self.longest_chain = plan.longest_chain;
        let build = |this: &Self| this.build(&this.compiled().document, DEFAULT_BASE);
        // pydantic passes on patterns as they were written for Python, such as `(?P<name>...)`.
        let root = build(self).or_else(|error| {
            self.syntax = PatternSyntax::Engine;
            build(self).map_err(|_| error)
        })?;
        if let Some(compiled) = &mut self.compiled {
            compiled.validators =
                plan.subjects.iter().map(|subject| (subject.clone(), Default::default())).collect();
            compiled.validators[ROOT].1[Extent::Whole as usize] = OnceLock::from(Some(Box::new(root)));
        }
        Ok(())
    }

    fn build(&self, schema: &Value, base: &str) -> Result<Validator<Nodes>, String> {
        // Formats and content types are annotations, as they are by default in Python's validators.
        let options = jsonschema::options_for::<Nodes>()
            .with_draft(self.draft)
            .with_base_uri(base)
            .with_pattern_options(PatternOptions::fancy_regex().syntax(self.syntax))
            .with_registry(&self.compiled().registry)
            .should_validate_formats(false)
            .without_content_media_type_support("application/json")
            .without_content_encoding_support("base64")
            .offline();
        with_stack_for(self.compile_depth, || options.build(schema).map_err(|error| describe_invalid(&error)))
    }

    #[inline]
    fn validator(&self, rule: RuleId, extent: Extent) -> Option<&Validator<Nodes>> {
        let (subject, validators) = &self.compiled().validators[rule];
        let build =
            || self.build(&self.schema_for(subject, extent)?, "json-schema:///part").ok().map(Box::new);
        validators[extent as usize].get_or_init(build).as_deref()
    }

    /// A schema that checks so much of `subject`, if that is part of the document.
    #[cold]
    fn schema_for(&self, subject: &Subject, extent: Extent) -> Option<Value> {
        let wanted = match subject {
            Subject::Pattern(pattern) => return Some(json!({"pattern": pattern})),
            Subject::Subschema(address) => *address,
        };
        let pointer = self.pointer_to(subject);
        let reference = |step: &str| json!({"$ref": format!("{}#{}{step}", self.base, percent_encoded(&pointer.replace('%', "%25")))});
        let schema =
            self.compiled().document.pointer(&pointer).filter(|&schema| address(schema) == wanted)?;
        let (Extent::Own, Value::Object(keywords)) = (extent, schema) else { return Some(reference("")) };
        if references_hide_siblings(self.draft) && keywords.contains_key("$ref") {
            return None;
        }
        let own = keywords.iter().filter_map(|(keyword, value)| {
            let value = match (keyword.as_str(), value) {
                ("not" | "contains" | "propertyNames", _) => reference(&format!("/{keyword}")),
                ("dependencies", Value::Object(all)) => {
                    all.iter().filter(|it| it.1.is_array()).map(|(name, keys)| (name, keys.clone())).collect()
                }
                _ => ASSERTIONS.split(' ').any(|assertion| assertion == keyword).then(|| value.clone())?,
            };
            Some((keyword, value))
        });
        Some(own.collect::<Value>()).filter(|own| *own != json!({}))
    }

    /// Whether `node` is valid under so much of `rule`.
    #[inline]
    pub fn fits<'a>(&self, rule: RuleId, extent: Extent, node: &'a Node<'a>) -> bool {
        match self.validator(rule, extent) {
            Some(validator) => self.with_stack(node, || validator.is_valid(node)),
            // A rule with no assertions of its own has no validator for them.
            None => matches!(extent, Extent::Own),
        }
    }

    /// What is wrong with `node`, which stands at `pointer`, under so much of `rule`.
    pub fn faults<'a>(
        &'a self,
        rule: RuleId,
        extent: Extent,
        node: &'a Node<'a>,
        pointer: &str,
    ) -> Vec<Fault> {
        let Some(validator) = self.validator(rule, extent) else { return Vec::new() };
        self.with_stack(node, || {
            validator.iter_errors(node).map(|error| messages::from_error(&error, pointer)).collect()
        })
    }

    #[inline]
    fn with_stack<T>(&self, node: &Node<'_>, work: impl FnOnce() -> T) -> T {
        // Past this only a chain that is long at every level of a deep value could go, and its
        // frames are far smaller than a level's allowance.
        const MOST_LEVELS: usize = 128 * 1024;
        with_stack_for(((node.height() + 1) * self.longest_chain).min(MOST_LEVELS), work)
    }
}

impl Drop for Validators {
    fn drop(&mut self) {
        with_stack_for(self.compile_depth / 4, || self.compiled = None);
    }
}

/// Says what is wrong with a reference.
pub fn describe_reference(error: &ReferencingError) -> String {
    match error {
        ReferencingError::Unretrievable { uri, .. } => {
            let uri = uri.trim_start_matches("json-schema:///");
            format!("$ref {uri:?} is remote, and nothing is ever fetched or read; put its target under $defs")
        }
        _ => format!("a $ref or $id cannot be resolved: {error}"),
    }
}

fn describe_invalid(error: &ValidationError<'_>) -> String {
    match error.kind() {
        ValidationErrorKind::Referencing(error) => describe_reference(error),
        _ => format!("at '#{}': {}", error.instance_path(), messages::clipped(&error.to_string(), 300)),
    }
}
