//! Coercion against the `jsonschema` crate, and the walk over text against the walk over a tree. With debug assertions,
//! each call also compares the quick walk with the full one.

use std::ptr;

use fastcoerce_core::json::Limits;
use fastcoerce_core::json::writer::Style;
use fastcoerce_core::schema::{Coercer, Consumer, Extra, Lenient, Options, Parser, Schema, changes};
use fastcoerce_core::text::Text;
use fastcoerce_core::value::{Arena, Kind, Node, TreeBuilder, parse, to_json};

fn checked_message(error: &dyn ToString) -> String {
    let message = error.to_string();
    assert!(message.chars().count() <= 4000);
    assert!(!message.chars().any(|character| character.is_control() && character != '\n'), "{message:?}");
    message
}

/// Checks each of `values` under three sets of options, and says how many times one was accepted.
#[allow(dead_code)] // One fuzz target keeps its subjects.
pub fn check(schema_text: &str, values: &[String], has_oracle: bool) -> usize {
    let Some(subject) = Subject::new(schema_text, has_oracle) else { return 0 };
    let sets = [Lenient::empty(), Lenient::RECOMMENDED, Lenient::all()];
    values.iter().map(|value| sets.iter().filter(|&&lenient| subject.check(value, lenient)).count()).sum()
}

/// A schema, compiled by us and perhaps by the oracle.
pub struct Subject {
    text: String,
    schema: Schema,
    oracle: Option<jsonschema::Validator>,
    has_type: bool,
}

impl Subject {
    pub fn new(text: &str, has_oracle: bool) -> Option<Self> {
        let arena = &Arena::default();
        let source = parse(arena, text.into(), Limits::DEFAULT).ok()?;
        let schema = Schema::new(source, &[], false).map_err(|error| checked_message(&error)).ok()?;
        let oracle = (has_oracle && !source.has_inexact_float())
            .then(|| jsonschema::draft202012::new(&to_json(source)).ok())
            .flatten();
        Some(Self { text: text.into(), schema, oracle, has_type: source.member("type".into()).is_some() })
    }

    /// Checks what becomes of `text`, and says whether it is JSON that was accepted.
    pub fn check(&self, text: &str, lenient: Lenient) -> bool {
        let options =
            Options { lenient, limits: Limits::DEFAULT, consumer: Consumer::Text, extra: Extra::Tolerate };
        let (arena, coercer) = (&Arena::default(), Coercer { schema: &self.schema, options: &options });
        check_text(coercer, arena, text.into());
        if let Err(error) = Parser::from(coercer).extract_all(arena, text.into()) {
            checked_message(&error);
        }
        let value =
            parse(arena, text.into(), Limits::DEFAULT).ok().filter(|value| value.check_finite().is_ok());
        let Some(value) = value else { return false };
        // To the oracle any text fits a root without a type, where we may read it as an object.
        let may_be_object = matches!(value.kind, Kind::Text(_)) && !self.has_type;
        let is_comparable = !value.has_inexact_float() && !value.has_key_twice() && !may_be_object;
        let oracle = self.oracle.as_ref().filter(|_| is_comparable && is_known_to_oracle(text));
        let is_valid = |node: &Node<'_>| oracle.map(|oracle| oracle.is_valid(&to_json(node)));
        let schema = &self.text;
        match coercer.coerce(arena, value) {
            Ok(result) => {
                assert_ne!(is_valid(result), Some(false), "{schema} {text}");
                assert_eq!(changes(value, result).0.is_empty(), ptr::eq(value, result), "{schema} {text}");
                assert!(coercer.coerce(arena, result).is_ok(), "{schema} {text}");
                coercer.undeclared(arena, result);
                true
            }
            Err(attempt) => {
                assert_ne!(is_valid(value), Some(true), "{schema} {text}");
                let error = coercer.refusal(arena, &attempt);
                assert!(!error.errors.is_empty() && !error.remaining.is_empty(), "{schema} {text}");
                checked_message(&error);
                false
            }
        }
    }
}

/// The oracle knows no other dialect, checks formats in old drafts, has no lone surrogates, and recurses.
/// Nor does it look inside a tool's definition, or refuse leaked markup.
pub fn is_known_to_oracle(text: &str) -> bool {
    let words =
        ["nullable", "exclusiveM", "chema", "$id", "\\u", "x-unicode", "parameter", "function", "format"];
    !words.iter().any(|word| text.contains(word)) && text.matches(['[', '{']).count() < 30
}

fn check_text<'a>(coercer: Coercer<'a>, arena: &'a Arena, text: Text<'a>) {
    let mut builder = TreeBuilder::new(arena, text.content(), Limits::DEFAULT);
    let Some(read) =
        coercer.read_into(arena, text, fastcoerce_core::schema::Expected::Arguments, &mut builder)
    else {
        return;
    };
    let outcomes =
        [read.map(|()| builder.take().unwrap()), coercer.coerce(arena, Node::alloc(arena, Kind::Text(text)))];
    let [as_text, as_tree] = outcomes.map(|outcome| match outcome {
        Ok(value) => Ok(value.to_text(Style::FILE).unwrap().into_bytes()),
        Err(attempt) => Err(checked_message(&coercer.refusal(arena, &attempt))),
    });
    assert_eq!(as_text, as_tree);
}
