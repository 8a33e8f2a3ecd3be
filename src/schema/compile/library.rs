//! The `jsonschema` crate's validators, for the keywords that our rules leave to it.

use std::sync::OnceLock;

use jsonschema::{PatternCache, PatternOptions, PatternSyntax, ValidationError, Validator};
use serde_json::{Value, json};

use super::dialect::check_without_patterns;
use super::document::{DEFAULT_BASE, Document};
use super::error::SchemaError;
use super::instance::{Nodes, SHOWN_WHOLE};
use super::keywords::{Checker, Subschema, keyword};
use super::pattern::{LARGEST_CACHE, LARGEST_PROGRAM, Patterns};
use super::plan::Plan;
use super::rule::{ROOT, RuleId};
use crate::value::Node;
use crate::value::decimal::Decimal;
use crate::value::stack::with_stack_for;

/// How much of a subschema a validator checks.
#[derive(Clone, Copy)]
pub enum Extent {
    Whole,
    /// Only the keywords that the table leaves to the crate.
    RareKeywords,
}

/// The URI of a schema that is put together here.
const PART: &str = "json-schema:///part";

type Built = Result<Box<Validator<Nodes>>, SchemaError>;

/// One validator for the schema, and one for each subschema that a walk asks about, compiled when it first does.
pub struct Library {
    document: Document,
    pub patterns: Patterns,
    /// For each rule, by [`Extent`].
    by_rule: Vec<(Subschema, [OnceLock<Built>; 2])>,
    /// So that each pattern is compiled once for all of them.
    pattern_cache: PatternCache,
    /// How deep compiling may recurse.
    compile_depth: usize,
    longest_chain: usize,
}

impl Library {
    /// Compiles the root, which shows whether the whole schema is well written.
    pub fn new(document: Document, patterns: Patterns, plan: &Plan) -> Result<Self, SchemaError> {
        /// For the meta-schema, and for the patterns' own parser.
        const FIXED_LEVELS: usize = 128;
        // Compiling follows each reference from where it stands, and meets no rule twice on its way down.
        let deepest_rule = plan.rules.len().min((plan.references + 1) * document.depth);
        let mut library = Self {
            by_rule: plan.subschemas.iter().map(|&subschema| (subschema, Default::default())).collect(),
            pattern_cache: PatternCache::new(),
            compile_depth: FIXED_LEVELS + 4 * document.depth + 2 * deepest_rule,
            // A draft's meta-schema adds a few links.
            longest_chain: plan.rules.iter().map(|rule| rule.chain).fold(3, usize::max),
            document,
            patterns,
        };
        let root = with_stack_for(library.compile_depth, || library.build_root())?;
        library.by_rule[ROOT].1[Extent::Whole as usize] = OnceLock::from(Ok(root));
        Ok(library)
    }

    /// The older meta-schemas insist on ECMA 262, which a pattern is no longer once it is spelled for the
    /// engine. What the crate reaches by a reference, it does not check against them.
    fn build_root(&self) -> Built {
        let (schema, draft) = (self.document.schema(), self.document.draft);
        if self.patterns.size == 0 {
            return self.build(schema, DEFAULT_BASE);
        }
        check_without_patterns(schema, draft)?;
        self.build_part(Subschema::of(schema), Extent::Whole)
    }

    #[cold]
    fn build_part(&self, subschema: Subschema, extent: Extent) -> Built {
        let (schema, uri) = self.document.find(subschema).expect("each rule was read from the document");
        let reference = |step: &str| json!({"$ref": format!("{uri}{step}")});
        let (Extent::RareKeywords, Value::Object(keywords)) = (extent, schema) else {
            return self.build(&reference(""), PART);
        };
        let is_rare = |name: &str| matches!(keyword(name), Some((_, Checker::Library(_))));
        let rare = keywords.iter().filter(|(name, _)| is_rare(name)).map(|(name, value)| {
            match (name.as_str(), value) {
                ("contains", _) => (name, reference("/contains")),
                ("dependencies", Value::Object(all)) => {
                    let lists = all.iter().filter(|(_, needed)| needed.is_array());
                    (name, lists.map(|(key, needed)| (key, needed.clone())).collect())
                }
                _ => (name, value.clone()),
            }
        });
        self.build(&json!({"$ref": "#/part", "part": rare.collect::<Value>()}), PART)
    }

    fn build(&self, schema: &Value, base: &str) -> Built {
        let patterns = PatternOptions::fancy_regex().syntax(PatternSyntax::Engine);
        // Content types are annotations, and so by default are formats, as in Python's validators.
        let mut options = jsonschema::options_for::<Nodes>()
            .with_draft(self.document.draft)
            .with_base_uri(base)
            .with_pattern_options(patterns.size_limit(LARGEST_PROGRAM).dfa_size_limit(LARGEST_CACHE))
            .with_pattern_cache(self.pattern_cache.clone())
            .with_registry(self.document.registry.as_ref().expect("only such a document has a library"))
            .should_validate_formats(self.document.checks_formats)
            .with_format("decimal", |text: &str| Decimal::parse(text).is_some())
            .without_content_media_type_support("application/json")
            .offline();
        for encoding in ["base16", "base32", "base32hex", "base64", "base64url"] {
            options = options.without_content_encoding_support(encoding);
        }
        Ok(Box::new(options.build(schema)?))
    }

    fn validator(&self, rule: RuleId, extent: Extent) -> &Built {
        let (subschema, validators) = &self.by_rule[rule];
        validators[extent as usize]
            .get_or_init(|| with_stack_for(self.compile_depth, || self.build_part(*subschema, extent)))
    }

    /// Whether `node` is valid under so much of `rule`. It is not if that cannot be compiled, and `errors` says why.
    pub fn fits<'a>(&self, rule: RuleId, extent: Extent, node: &'a Node<'a>) -> bool {
        let validator = self.validator(rule, extent).as_ref();
        validator.is_ok_and(|validator| with_stack_for(self.levels(node), || validator.is_valid(node)))
    }

    /// What `describe` makes of each thing that is wrong with `node` under so much of `rule`.
    pub fn errors<T>(
        &self,
        rule: RuleId,
        extent: Extent,
        node: &Node<'_>,
        describe: impl Fn(ValidationError<'_>) -> T,
    ) -> Result<Vec<T>, &SchemaError> {
        let validator = self.validator(rule, extent).as_ref()?;
        let shown_whole = Node::new(node.kind, Some(SHOWN_WHOLE));
        let node = if matches!(extent, Extent::Whole) { &shown_whole } else { node };
        // An error holds a copy of its `enum` or `const`, which is as deep as it likes.
        Ok(with_stack_for(self.levels(node) + self.document.depth, || {
            validator.iter_errors(node).map(describe).collect()
        }))
    }

    /// How deep validating `node` may recurse.
    fn levels(&self, node: &Node<'_>) -> usize {
        // Past this only a chain that is long at every level of a deep value could go, and its
        // frames are far smaller than a level's allowance.
        const MOST_LEVELS: usize = 128 * 1024;
        ((node.height() + 1) * self.longest_chain).min(MOST_LEVELS)
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        with_stack_for(self.compile_depth / 4, || self.by_rule.clear());
    }
}
