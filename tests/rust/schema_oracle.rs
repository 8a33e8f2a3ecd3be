//! Coercion against the `jsonschema` crate, and the walk over text against the walk over a tree. With debug assertions,
//! each call also compares the quick walk with the full one.

use std::ptr;

use fastcoerce::json::Limits;
use fastcoerce::json::writer::Style;
use fastcoerce::schema::{Coercer, Consumer, Lenient, Options, Parser, Schema, changes};
use fastcoerce::text::Text;
use fastcoerce::value::{Arena, Kind, Node, TreeBuilder, parse, to_json};

fn checked_message(error: &dyn ToString) -> String {
    let message = error.to_string();
    assert!(message.chars().count() <= 4000);
    assert!(!message.chars().any(|character| character.is_control() && character != '\n'), "{message:?}");
    message
}

/// Checks each of `values` under three sets of options, and says how many times one was accepted.
pub fn check(schema_text: &str, values: &[String], has_oracle: bool) -> usize {
    let (arena, mut accepted) = (&Arena::default(), 0);
    let Ok(source) = parse(arena, schema_text.into(), Limits::DEFAULT) else { return 0 };
    let Ok(schema) = Schema::new(source, &[], false).map_err(|error| checked_message(&error)) else {
        return 0;
    };
    let oracle =
        (has_oracle && !source.has_inexact_float()).then(|| jsonschema::draft202012::new(&to_json(source)));
    for text in values.iter().map(|text| Text::from(text.as_str())) {
        let Some(value) =
            parse(arena, text, Limits::DEFAULT).ok().filter(|value| value.check_finite().is_ok())
        else {
            continue;
        };
        // To the oracle any text fits a root without a type, where we may read it as an object.
        let may_be_object = matches!(value.kind, Kind::Text(_)) && source.member("type".into()).is_none();
        let is_comparable = !value.has_inexact_float() && !value.has_key_twice() && !may_be_object;
        let oracle = oracle.as_ref().and_then(|built| built.as_ref().ok()).filter(|_| is_comparable);
        let is_valid = |node: &Node<'_>| oracle.map(|oracle| oracle.is_valid(&to_json(node)));
        for lenient in [Lenient::empty(), Lenient::RECOMMENDED, Lenient::all()] {
            let options = Options { lenient, limits: Limits::DEFAULT, consumer: Consumer::Text };
            let coercer = Coercer { schema: &schema, options: &options };
            match coercer.coerce(arena, value) {
                Ok(result) => {
                    assert_ne!(is_valid(result), Some(false), "{schema_text} {values:?}");
                    assert_eq!(changes(value, result).0.is_empty(), ptr::eq(value, result));
                    assert!(coercer.coerce(arena, result).is_ok());
                    coercer.undeclared(arena, result);
                    accepted += 1;
                }
                Err(attempt) => {
                    assert_ne!(is_valid(value), Some(true), "{schema_text} {values:?}");
                    let error = coercer.refusal(arena, &attempt);
                    assert!(
                        !error.errors.is_empty() && !error.remaining.is_empty(),
                        "{schema_text} {values:?}"
                    );
                    checked_message(&error);
                }
            }
            check_text(coercer, arena, text);
            if let Err(error) = Parser::from(coercer).extract_all(arena, text) {
                checked_message(&error);
            }
        }
    }
    accepted
}

fn check_text<'a>(coercer: Coercer<'a>, arena: &'a Arena, text: Text<'a>) {
    let mut builder = TreeBuilder::new(arena, text.content(), Limits::DEFAULT);
    let Some(read) = coercer.read_into(arena, text, false, &mut builder) else { return };
    let outcomes =
        [read.map(|()| builder.take().unwrap()), coercer.coerce(arena, Node::alloc(arena, Kind::Text(text)))];
    let [as_text, as_tree] = outcomes.map(|outcome| match outcome {
        Ok(value) => Ok(value.to_text(Style::FILE).unwrap().into_bytes()),
        Err(attempt) => Err(checked_message(&coercer.refusal(arena, &attempt))),
    });
    assert_eq!(as_text, as_tree);
}
