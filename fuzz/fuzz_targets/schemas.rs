//! Compiling a schema, and coercing by it. An input is a schema and arguments as two lines of JSON, or else a row of choices that makes them.
#![no_main]

#[path = "../../core/tests/oracles/random_schemas.rs"]
mod random_schemas;
#[path = "../../core/tests/oracles/schema_oracle.rs"]
mod schema_oracle;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let source = str::from_utf8(input).ok().filter(|source| source.starts_with('{')).unwrap_or_default();
    let Some((schema, arguments)) = source.split_once('\n') else {
        let (schema, values) = random_schemas::generate(input);
        schema_oracle::check(&schema, &values, true);
        return;
    };
    let has_oracle = schema_oracle::is_known_to_oracle(source);
    let check = || schema_oracle::check(schema, &[arguments.into()], has_oracle);
    if has_oracle {
        check()
    } else {
        stacker::grow(256 * 1024, check)
    };
});
