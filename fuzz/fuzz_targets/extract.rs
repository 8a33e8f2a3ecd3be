//! Whatever extraction finds is a whole container, and a text that is one is found whole.
#![no_main]

use fastcoerce::json::number::DigitLimit;
use fastcoerce::json::{Checker, parse_value, validate};
use fastcoerce::reply::extract;
use fastcoerce::text::codes_of;

libfuzzer_sys::fuzz_target!(|source: &str| {
    let text = codes_of(source);
    let found = extract::find(&text);
    if let Some(start) = found {
        assert!(matches!(char::from_u32(text[start]), Some('{' | '[')));
        assert!(parse_value(&text, start, &mut Checker(DigitLimit::NONE)).is_ok());
    }
    if source.is_ascii() {
        assert_eq!(extract::find(source.as_bytes()), found);
    }
    if source.starts_with(['{', '[']) && validate(&text, DigitLimit::NONE).is_ok() {
        assert_eq!(found, Some(0));
        assert_eq!(extract::find(&text[..text.len() - 1]), None);
    }
});
