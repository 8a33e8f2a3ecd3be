//! The core against other implementations. The fuzzers share the oracles.

mod json_oracle;
mod random_schemas;
mod schema_oracle;
mod strict_json;

#[test]
fn coercion_agrees_with_the_jsonschema_crate_on_random_schemas() {
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..3000 {
        let choices: Vec<_> = std::iter::repeat_with(|| random.u8(..)).take(400).collect();
        let (schema, values) = random_schemas::generate(&choices);
        accepted += schema_oracle::check(&schema, &values, true);
    }
    assert!((10_000..30_000).contains(&accepted), "{accepted} of 36,000 were accepted");
}
