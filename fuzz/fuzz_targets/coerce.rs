//! Coercion and its errors, on a schema and arguments given as two lines of JSON, on a small stack.
//!
//! The oracle is the `jsonschema` crate on its own representation.
#![no_main]

use std::ptr;

use fastcoerce::json::Limits;
use fastcoerce::schema::{Coercer, Consumer, Lenient, Options, Schema, changes, to_json};
use fastcoerce::value::{Arena, Kind, parse};

fn check_message(message: &str) {
    assert!(message.chars().count() <= 4000);
    assert!(!message.chars().any(|it| it.is_control() && it != '\n'), "{message:?}");
}

fn check(schema_text: &str, arguments_text: &str, has_oracle: bool) {
    let arena = Arena::default();
    let Ok(schema_node) = parse(&arena, schema_text.into(), Limits::DEFAULT) else { return };
    let schema = match Schema::new(schema_node, &[], false) {
        Ok(schema) => schema,
        Err(error) => return check_message(&error.to_string()),
    };
    let Ok(arguments) = parse(&arena, arguments_text.into(), Limits::DEFAULT) else { return };
    if arguments.check_finite().is_err() {
        return;
    }
    let is_exact =
        !arguments.has_inexact_float() && !schema_node.has_inexact_float() && !arguments.has_key_twice();
    // To the oracle any text fits a root without a type, where we may read it as an object.
    let has_oracle = has_oracle
        && (!matches!(arguments.kind, Kind::Text(_)) || schema_node.member("type".into()).is_some());
    let oracle =
        (has_oracle && is_exact).then(|| jsonschema::draft202012::new(&to_json(schema_node)).ok()).flatten();
    for lenient in [Lenient::default(), Lenient::RECOMMENDED, Lenient::all()] {
        let options = Options { lenient, limits: Limits::DEFAULT, consumer: Consumer::Text };
        let coercer = Coercer { schema: &schema, options: &options };
        match coercer.coerce(&arena, arguments) {
            Ok(coerced) => {
                assert!(oracle.as_ref().is_none_or(|oracle| oracle.is_valid(&to_json(coerced))));
                assert_eq!(changes(arguments, coerced).0.is_empty(), ptr::eq(arguments, coerced));
                assert!(coercer.coerce(&arena, coerced).is_ok());
                coercer.undeclared(&arena, coerced);
            }
            Err(misfit) => {
                assert!(oracle.as_ref().is_none_or(|oracle| !oracle.is_valid(&to_json(arguments))));
                let refusal = coercer.refusal(&arena, &misfit);
                assert!(!refusal.errors.is_empty() && !refusal.remaining.is_empty());
                check_message(&refusal.to_string());
            }
        }
        if let Err(refusal) = coercer.extract_all(&arena, arguments_text.into()) {
            check_message(&refusal.to_string());
        }
    }
}

libfuzzer_sys::fuzz_target!(|source: &str| {
    let Some((schema, arguments)) = source.split_once('\n') else { return };
    // The oracle knows no other dialect, checks formats in old drafts, has no lone surrogates, and recurses.
    // Nor does it look inside a tool's definition, or refuse leaked markup.
    let dialects =
        ["nullable", "exclusive", "chema", "$id", "\\u", "x-unicode", "parameter", "function", "format"];
    let has_oracle =
        !dialects.iter().any(|word| source.contains(word)) && source.matches(['[', '{']).count() < 30;
    if has_oracle {
        check(schema, arguments, true);
    } else {
        stacker::grow(256 * 1024, || check(schema, arguments, false));
    }
});
