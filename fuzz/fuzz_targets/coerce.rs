//! Coercion and its errors. An input is a schema and arguments as two lines of JSON, or else a row of choices that makes them.
#![no_main]

#[path = "../../tests/rust/random_schemas.rs"]
mod random_schemas;
#[path = "../../tests/rust/schema_oracle.rs"]
mod schema_oracle;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let source = str::from_utf8(input).ok().filter(|source| source.starts_with('{')).unwrap_or_default();
    let Some((schema, arguments)) = source.split_once('\n') else {
        let (schema, values) = random_schemas::generate(input);
        schema_oracle::check(&schema, &values, true);
        return;
    };
    // The oracle knows no other dialect, checks formats in old drafts, has no lone surrogates, and recurses.
    // Nor does it look inside a tool's definition, or refuse leaked markup.
    let dialects =
        ["nullable", "exclusive", "chema", "$id", "\\u", "x-unicode", "parameter", "function", "format"];
    let has_oracle =
        !dialects.iter().any(|word| source.contains(word)) && source.matches(['[', '{']).count() < 30;
    let check = || schema_oracle::check(schema, &[arguments.into()], has_oracle);
    if has_oracle {
        check()
    } else {
        stacker::grow(256 * 1024, check)
    };
});
