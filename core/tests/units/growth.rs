//! Bounds on the work that schemas with many unions take. Each test fails as soon as it passes its bound.

use fastcoerce_core::json::Limits;
use fastcoerce_core::schema::{Coercer, Consumer, Extra, Lenient, Options, Schema, changes, step_counter};
use fastcoerce_core::value::{Arena, parse};
use serde_json::{Value, json};

/// How many changes coercion makes, or how many faults remain, found within `steps`.
fn outcome(schema: &Value, arguments: &str, steps: usize) -> Result<usize, usize> {
    outcome_with(Lenient::default(), schema, arguments, steps)
}

fn outcome_with(lenient: Lenient, schema: &Value, arguments: &str, steps: usize) -> Result<usize, usize> {
    let (arena, schema) = (Arena::default(), schema.to_string());
    let node = |text| parse(&arena, text, Limits::NONE).unwrap();
    let schema = Schema::new(node(schema.as_str().into()), &[], false).unwrap();
    let options =
        Options { lenient, limits: Limits::DEFAULT, consumer: Consumer::Python, extra: Extra::Tolerate };
    let (coercer, before) = (Coercer { schema: &schema, options: &options }, node(arguments.into()));
    step_counter::within(steps, || match coercer.coerce(&arena, before) {
        Ok(after) => Ok(changes(before, after).0.len()),
        Err(misfit) => Err(coercer.refusal(&arena, &misfit).remaining.len()),
    })
}

#[test]
#[should_panic = "more steps than the test allows"]
fn the_bound_is_enforced() {
    let _ = outcome(&json!({"items": {"type": "integer"}}), r#"["1", "2", "3"]"#, 2);
}

#[test]
fn nested_unions_are_not_exponential() {
    for combinator in ["anyOf", "oneOf", "allOf"] {
        let branch =
            json!({"type": "object", "properties": {"next": {"$ref": "#"}, "n": {"type": "integer"}}});
        let mut other = branch.clone();
        other["required"] = if combinator == "allOf" { json!([]) } else { json!(["absent"]) };
        let schema = json!({combinator: [other, branch]});
        let nested =
            |leaf| format!(r#"{}{{"n": "{leaf}"}}{}"#, r#"{"n": "2", "next": "#.repeat(100), "}".repeat(100));
        assert_eq!(outcome(&schema, &nested("1"), 20_000), Ok(101));
        assert_eq!(outcome(&schema, &nested("x"), 20_000), Err(1));
    }
}

#[test]
fn unions_of_references_are_not_exponential() {
    let mut schema =
        json!({"$ref": "#/$defs/0", "$defs": {"60": {"type": "array", "items": {"type": "integer"}}}});
    for level in 0..60 {
        let next = json!({"$ref": format!("#/$defs/{}", level + 1)});
        schema["$defs"][level.to_string()] = json!({"anyOf": [next, next]});
    }
    // The chain is validated from each level, which takes a few times 60 * 60 steps. Every path would be 2^60.
    assert_eq!(outcome(&schema, r#"["1"]"#, 30_000), Ok(1));
    assert_eq!(outcome(&schema, r#"["x"]"#, 30_000), Err(1));
}

#[test]
fn deep_unions_are_not_validated_again_at_every_level() {
    let schema = json!({"anyOf": [{"type": "integer"}, {"type": "array", "items": {"$ref": "#"}}]});
    let nested = |leaf| format!(r#"{}"{leaf}"{}"#, "[".repeat(1000), "]".repeat(1000));
    // Validating each level anew would take 500,000 steps.
    assert_eq!(outcome(&schema, &nested("1"), 30_000), Ok(1));
    assert_eq!(outcome(&schema, &nested("x"), 30_000), Err(1));
}

#[test]
fn a_tagged_union_goes_straight_to_its_branch() {
    let branch = |n| json!({"required": ["t"], "properties": {"t": {"const": format!("t{n}")}, "v": {"type": "integer"}}, "type": "object"});
    let schema = json!({"items": {"oneOf": (0..200).map(branch).collect::<Value>()}});
    let items = |last: Value| {
        (0..200).map(|n| json!({"v": "1", "t": format!("t{n}")})).chain([last]).collect::<Value>().to_string()
    };
    // Trying each branch on each item would take over 100,000 steps.
    assert_eq!(outcome(&schema, &items(json!({"v": "1", "t": "t1"})), 10_000), Ok(201));
    assert_eq!(outcome(&schema, &items(json!({"v": "x", "t": "t1"})), 10_000), Err(1));
    assert_eq!(outcome(&schema, &items(json!({"v": 1, "t": "other"})), 10_000), Err(1));
}

#[test]
fn lenient_options_are_not_exponential() {
    let branch = |key: &str| json!({"type": "object", "properties": {"next": {"$ref": "#"}, key: {"type": "integer"}}, "required": [key]});
    let schema = json!({"anyOf": [branch("a"), branch("b")]});
    let levels = [
        (r#"{"A": "1", "B": "1", "next": "#, "}"),
        (r#"{"data": {"a": "1", "B": 1, "next": "#, "}}"),
        (r#"[{"a": "1", "b": "1", "Next": "#, "}]"),
    ];
    for (opening, closing) in levels {
        let nested = |leaf| format!(r#"{}{{"a": "{leaf}"}}{}"#, opening.repeat(40), closing.repeat(40));
        assert!(
            outcome_with(Lenient::RECOMMENDED, &schema, &nested("1"), 200_000)
                .is_ok_and(|changes| changes > 40)
        );
        let _ = outcome_with(Lenient::RECOMMENDED, &schema, &nested("x"), 200_000);
    }
}
