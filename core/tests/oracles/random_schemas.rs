//! Makes a schema, and values that fit it or nearly do, from a row of choices.

use serde_json::{Map, Value, json};

/// The JSON text of a schema and of four values.
pub fn generate(choices: &[u8]) -> (String, Vec<String>) {
    let mut maker = Maker { choices: choices.iter(), definition: Value::Null };
    let mut schema = maker.schema(3);
    maker.definition = maker.schema(2);
    schema["$defs"] = json!({"x": maker.definition});
    (schema.to_string(), (0..4).map(|_| maker.value(&schema, 4).to_string()).collect())
}

const KEYS: [&str; 5] = ["a", "b", "tag", "user_id", "data"];

struct Maker<'a> {
    choices: std::slice::Iter<'a, u8>,
    definition: Value,
}

impl Maker<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.choices.next().map_or(0, |&choice| usize::from(choice) % count)
    }

    /// True one time in `count`, and never once the choices have run out.
    fn seldom(&mut self, count: usize) -> bool {
        self.below(count) == 1
    }

    fn one_of(&mut self, list: &Value) -> Value {
        list[self.below(list.as_array().unwrap().len())].clone()
    }

    fn key(&mut self) -> String {
        KEYS[self.below(KEYS.len())].into()
    }

    fn several(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> Value) -> Value {
        (0..=self.below(most)).map(|_| make(self)).collect()
    }

    fn schema(&mut self, depth: usize) -> Value {
        let inner = |maker: &mut Self| maker.schema(depth - 1);
        let mut schema = match if depth == 0 { 0 } else { self.below(20) } {
            0..5 => self.one_of(&json!([
                {}, {"type": "integer"}, {"type": "number"}, {"type": "string"}, {"type": "boolean"}, {"type": "null"},
                {"type": ["integer", "null"]}, {"type": ["string", "number"]}, {"type": "object"}, {"type": "array"},
                {"enum": ["a", "on"]}, {"const": "a"}, {"enum": [1, 2]}, {"enum": [1, "a", null, [1], true]},
                {"$ref": "#/$defs/x"}, {"not": {}}
            ])),
            5..10 => self.object(depth),
            10..12 => json!({"type": "array", "items": inner(self)}),
            12 => json!({"type": "array", "prefixItems": [inner(self)], "items": inner(self)}),
            13..15 => {
                let branches = ["a", "b"].map(|tag| {
                    let required = if self.seldom(4) { json!([]) } else { json!(["tag"]) };
                    let properties = json!({"tag": {"const": tag}, KEYS[self.below(2)]: inner(self)});
                    json!({"type": "object", "properties": properties, "required": required})
                });
                json!({(["oneOf", "anyOf"][self.below(2)]): branches})
            }
            15..19 => json!({(["oneOf", "anyOf", "anyOf", "allOf"][self.below(4)]): self.several(3, inner)}),
            _ => match self.below(6) {
                0 => json!({"not": inner(self)}),
                1 => json!({"if": inner(self), "then": inner(self), "else": inner(self)}),
                2 => json!({"contains": inner(self)}),
                3 => json!({"dependentRequired": {"a": ["b"]}}),
                4 => json!({"dependentSchemas": {"a": inner(self)}}),
                _ => json!({"properties": {"a": inner(self)}, "unevaluatedProperties": false}),
            },
        };
        if self.seldom(4) {
            let assertion = self.one_of(&json!([
                ["minimum", 1],
                ["maximum", 2.5],
                ["exclusiveMinimum", 0],
                ["exclusiveMaximum", 1e20],
                ["multipleOf", 2],
                ["multipleOf", 0.1],
                ["minLength", 1],
                ["maxLength", 1],
                ["pattern", "^a"],
                ["pattern", "^[a-z]+$"],
                ["minItems", 1],
                ["maxItems", 1],
                ["uniqueItems", true],
                ["minProperties", 1],
                ["maxProperties", 1]
            ]));
            schema[assertion[0].as_str().unwrap()] = assertion[1].clone();
        }
        schema
    }

    fn object(&mut self, depth: usize) -> Value {
        let properties: Map<_, _> =
            (0..self.below(4)).map(|_| (self.key(), self.schema(depth - 1))).collect();
        let required: Vec<_> = properties.keys().filter(|_| self.seldom(2)).cloned().collect();
        let mut schema = json!({"type": "object", "properties": properties, "required": required});
        match self.below(12) {
            1..3 => schema["additionalProperties"] = false.into(),
            3 => schema["additionalProperties"] = self.schema(depth - 1),
            4 => schema["patternProperties"] = json!({"^[ab]": self.schema(depth - 1)}),
            5 => schema["propertyNames"] = json!({"maxLength": 1}),
            6 => schema["required"] = json!([self.key()]),
            _ => {}
        }
        schema
    }

    fn scalar(&mut self) -> Value {
        self.one_of(&json!([
            null, true, 0, 1, 5, -1, 2.0, 2.5, 0.3, 1e20, "", "a", "A", "ON", "1", "2.0", "true", "yes",
            "null", "x,y", "\u{e9}"
        ]))
    }

    fn value(&mut self, schema: &Value, depth: usize) -> Value {
        if depth == 0 || self.seldom(16) {
            return self.scalar();
        }
        if let Some(branches) = ["oneOf", "anyOf", "allOf"].iter().find_map(|keyword| schema.get(keyword)) {
            let branch = self.one_of(branches);
            return self.value(&branch, depth);
        }
        let value = match schema["type"].as_str() {
            _ if schema.get("$ref").is_some() => self.value(&self.definition.clone(), depth - 1),
            _ if schema.get("const").is_some() => schema["const"].clone(),
            _ if schema.get("enum").is_some() => self.one_of(&schema["enum"]),
            Some("object") => {
                let mut members = Map::new();
                for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
                    let key = if self.seldom(12) { key.to_uppercase() } else { key.clone() };
                    members.extend((!self.seldom(10)).then(|| (key, self.value(inner, depth - 1))));
                }
                members.extend(self.seldom(5).then(|| (self.key(), self.scalar())));
                members.into()
            }
            Some("array") => self.several(3, |maker| maker.value(&schema["items"], depth - 1)),
            Some("integer") => self.one_of(&json!([0, 1, 2, 2.0])),
            Some("number") => self.one_of(&json!([1, 2.5, 0.3, 2.0])),
            Some("string") => self.one_of(&json!(["a", "ab", ""])),
            Some("boolean") => true.into(),
            _ => self.scalar(),
        };
        match self.below(24) {
            1..5 => value.to_string().into(),
            5 => json!({"data": value}),
            6 => json!([value]),
            _ => value,
        }
    }
}
