//! The coercion walk, on a schema and arguments given as two lines of JSON.
//!
//! The oracle is the `jsonschema` crate on its own representation.
#![no_main]

use std::ptr;

use bumpalo::Bump;
use fastcoerce::schema::{Lenient, Schema, changes};
use fastcoerce::value::from_text::decode;
use fastcoerce::text::{Text, codes_of};

libfuzzer_sys::fuzz_target!(|source: &str| {
    let Some((schema_text, arguments_text)) = source.split_once('\n') else { return };
    let (schema_codes, arguments_codes) = (codes_of(schema_text), codes_of(arguments_text));
    let first = Bump::new();
    let Ok(schema_node) = decode(&first, Text::Ucs4(&schema_codes)) else { return };
    let Ok(schema) = Schema::new(schema_node) else { return };
    let arena = Bump::new();
    let Ok(arguments) = decode(&arena, Text::Ucs4(&arguments_codes)) else { return };

    // The oracle knows no OpenAPI, checks formats in old drafts, and has no lone surrogates or
    // exact decimals.
    let comparable = !["nullable", "exclusive", "$schema", "$id", "\\u", "0000000", "9999999"]
        .iter()
        .any(|word| source.contains(word));
    let oracle = jsonschema::draft202012::new(&schema_node.to_json()).ok().filter(|_| comparable);
    let all = Lenient::NAMES.iter().fold(Lenient::default(), |set, name| set.with(name).unwrap());
    for lenient in [Lenient::default(), all] {
        match schema.coerce(&arena, arguments, lenient) {
            Ok(coerced) => {
                assert!(oracle.as_ref().is_none_or(|oracle| oracle.is_valid(&coerced.to_json())));
                assert_eq!(changes(arguments, coerced).is_empty(), ptr::eq(arguments, coerced));
                assert!(schema.coerce(&arena, coerced, lenient).is_ok_and(|again| ptr::eq(again, coerced)));
            }
            Err(refusal) => {
                assert!(oracle.as_ref().is_none_or(|oracle| !oracle.is_valid(&arguments.to_json())));
                assert!(!refusal.original.is_empty() && !refusal.remaining.is_empty());
            }
        }
    }
});
