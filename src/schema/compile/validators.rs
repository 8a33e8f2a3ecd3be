//! The `jsonschema` crate's validators: one for the schema, and one for each subschema that a walk
//! asks about, compiled when it first does.

use std::sync::OnceLock;

use jsonschema::{PatternCache, PatternOptions, PatternSyntax, Validator};
use serde_json::{Value, json};

use super::dialect::{check_without_patterns, references_hide_siblings};
use super::document::{DEFAULT_BASE, Document, Subschema};
use super::error::{LARGEST_PATTERN, SchemaError};
use super::instance::{Nodes, SHOWN_WHOLE};
use super::plan::Plan;
use super::rule::{ROOT, RuleId, Subject};
use crate::schema::report::messages::Breach;
use crate::value::Node;
use crate::value::decimal::Decimal;
use crate::value::stack::with_stack_for;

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
    dependentRequired format";

/// The URI of a schema that is put together here.
const PART: &str = "json-schema:///part";

type Lazy = OnceLock<Option<Box<Validator<Nodes>>>>;

/// See the module's documentation.
pub struct Validators {
    pub document: Document,
    /// For each rule, by [`Extent`].
    by_rule: Vec<(Subject, [Lazy; 2])>,
    /// So that each pattern is compiled once for all of them.
    patterns: PatternCache,
    /// How deep compiling may recurse.
    compile_depth: usize,
    longest_chain: usize,
}

impl Validators {
    /// Compiles the root, which checks the whole schema.
    pub fn new(document: Document, plan: &Plan) -> Result<Self, SchemaError> {
        /// For the meta-schema, and for the patterns' own parser.
        const FIXED_LEVELS: usize = 128;
        // Compiling follows each reference from where it stands, and meets no rule twice on its way down.
        let deepest_rule = plan.rules.len().min((plan.references + 1) * document.depth);
        let mut this = Self {
            by_rule: plan.subjects.iter().map(|subject| (subject.clone(), Default::default())).collect(),
            patterns: PatternCache::new(),
            compile_depth: FIXED_LEVELS + 4 * document.depth + 2 * deepest_rule,
            longest_chain: plan.longest_chain,
            document,
        };
        let root = with_stack_for(this.compile_depth, || this.build_root())
            .map_err(|error| this.document.patterns.as_written(error))?;
        this.by_rule[ROOT].1[Extent::Whole as usize] = OnceLock::from(Some(root));
        Ok(this)
    }

    /// The older meta-schemas insist on ECMA 262, which a pattern is no longer once it is spelled for the
    /// engine. What the crate reaches by a reference, it does not check against them.
    fn build_root(&self) -> Result<Box<Validator<Nodes>>, SchemaError> {
        let (schema, draft) = (self.document.schema(), self.document.draft);
        match self.document.find(Subschema::of(schema)).filter(|_| self.document.patterns.size > 0) {
            Some((_, uri)) => {
                check_without_patterns(schema, draft).and_then(|()| self.build(&json!({"$ref": uri}), PART))
            }
            None => self.build(schema, DEFAULT_BASE),
        }
    }

    fn build(&self, schema: &Value, base: &str) -> Result<Box<Validator<Nodes>>, SchemaError> {
        let patterns =
            PatternOptions::fancy_regex().syntax(PatternSyntax::Engine).size_limit(2 * LARGEST_PATTERN);
        // Content types are annotations, and so by default are formats, as in Python's validators.
        let mut options = jsonschema::options_for::<Nodes>()
            .with_draft(self.document.draft)
            .with_base_uri(base)
            .with_pattern_options(patterns.dfa_size_limit(128 * 1024))
            .with_pattern_cache(self.patterns.clone())
            .with_registry(self.document.registry())
            .should_validate_formats(self.document.checks_formats)
            .with_format("decimal", |text: &str| Decimal::parse(text).is_some())
            .without_content_media_type_support("application/json")
            .offline();
        for encoding in ["base16", "base32", "base32hex", "base64", "base64url"] {
            options = options.without_content_encoding_support(encoding);
        }
        Ok(Box::new(options.build(schema)?))
    }

    #[inline]
    fn validator(&self, rule: RuleId, extent: Extent) -> Option<&Validator<Nodes>> {
        let (subject, validators) = &self.by_rule[rule];
        let build =
            || self.build(&json!({"$ref": "#/part", "part": self.schema_for(subject, extent)?}), PART).ok();
        validators[extent as usize].get_or_init(|| with_stack_for(self.compile_depth, build)).as_deref()
    }

    /// A schema that checks so much of `subject`, if that is part of the document.
    #[cold]
    fn schema_for(&self, subject: &Subject, extent: Extent) -> Option<Value> {
        let (schema, uri) = match subject {
            Subject::Pattern(pattern) => return Some(json!({"pattern": pattern})),
            Subject::Subschema(subschema) => self.document.find(*subschema)?,
        };
        let reference = |step: &str| json!({"$ref": format!("{uri}{step}")});
        let (Extent::Own, Value::Object(keywords)) = (extent, schema) else { return Some(reference("")) };
        if references_hide_siblings(self.document.draft) && keywords.contains_key("$ref") {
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
            Some(validator) => with_stack_for(self.levels(node), || validator.is_valid(node)),
            // A rule with no assertions of its own has no validator for them.
            None => matches!(extent, Extent::Own),
        }
    }

    /// What is wrong with `node` under so much of `rule`, each with the pointer from there.
    pub fn breaches(&self, rule: RuleId, extent: Extent, node: &Node<'_>) -> Vec<(String, Breach)> {
        let Some(validator) = self.validator(rule, extent) else { return Vec::new() };
        let shown_whole = matches!(extent, Extent::Whole).then(|| Node::new(node.kind, Some(SHOWN_WHOLE)));
        // An error holds a copy of its `enum` or `const`, which is as deep as it likes.
        with_stack_for(self.levels(node) + self.document.depth, || {
            let errors = validator.iter_errors(shown_whole.as_ref().unwrap_or(node));
            let patterns = &self.document.patterns;
            errors
                .map(|it| (it.instance_path().to_string(), Breach::from_error(&it, node, patterns)))
                .collect()
        })
    }

    /// How deep validating `node` may recurse.
    #[inline]
    pub fn levels(&self, node: &Node<'_>) -> usize {
        // Past this only a chain that is long at every level of a deep value could go, and its
        // frames are far smaller than a level's allowance.
        const MOST_LEVELS: usize = 128 * 1024;
        ((node.height() + 1) * self.longest_chain).min(MOST_LEVELS)
    }
}

impl Drop for Validators {
    fn drop(&mut self) {
        with_stack_for(self.compile_depth / 4, || self.by_rule.clear());
    }
}
