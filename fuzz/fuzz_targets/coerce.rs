//! Coercion by schemas that are compiled once. An input is a byte for the schema, two for the lenient options, and a text.
#![no_main]

#[path = "../../core/tests/oracles/random_schemas.rs"]
mod random_schemas;
#[path = "../../core/tests/oracles/schema_oracle.rs"]
mod schema_oracle;

use std::sync::LazyLock;

use fastcoerce_core::schema::Lenient;
use schema_oracle::{Subject, is_known_to_oracle};
use serde_json::Value;

const CASES: &str = concat!(
    include_str!("../../tests/cases/field.jsonl"),
    include_str!("../../tests/cases/messy.jsonl"),
    include_str!("../../tests/cases/reports.jsonl")
);

/// The schemas of the tests' cases and then random ones, each with values that fit it or nearly do.
static SUBJECTS: LazyLock<Vec<(Subject, Vec<String>)>> = LazyLock::new(|| {
    let cases = CASES.lines().filter_map(|line| {
        let case: Value = serde_json::from_str(line).ok()?;
        let schema = case.get("schema")?.to_string();
        Some((Subject::new(&schema, is_known_to_oracle(&schema))?, vec![case.get("input")?.to_string()]))
    });
    let random = (0..).filter_map(|seed| {
        let mut choices = [0; 400];
        fastrand::Rng::with_seed(seed).fill(&mut choices);
        let (schema, values) = random_schemas::generate(&choices);
        Some((Subject::new(&schema, true)?, values))
    });
    cases.chain(random).take(256).collect()
});

libfuzzer_sys::fuzz_target!(init: { LazyLock::force(&SUBJECTS); }, |input: &[u8]| {
    if let [subject, low, high, text @ ..] = input
        && let Ok(text) = str::from_utf8(text)
    {
        SUBJECTS[usize::from(*subject)].0.check(text, Lenient::from_bits_truncate(u16::from_le_bytes([*low, *high])));
    }
});

// Now and then it starts afresh from a value that was made for the schema.
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if random.u8(..32) == 0 {
        let subject = random.u8(..);
        let value = random.choice(&SUBJECTS[usize::from(subject)].1).expect("each has a value");
        let input = [&[subject, random.u8(..), random.u8(..)], value.as_bytes()].concat();
        if input.len() <= max_size {
            data[..input.len()].copy_from_slice(&input);
            return input.len();
        }
    }
    libfuzzer_sys::fuzzer_mutate(data, size, max_size)
});
