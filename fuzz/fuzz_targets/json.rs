//! The parser and the tape, in every width that holds the input, against `serde_json`.
#![no_main]

#[path = "../../core/tests/oracles/json_oracle.rs"]
mod oracle;

libfuzzer_sys::fuzz_target!(|source: &str| oracle::check(source));
