//! Candidates are in order, agree across widths and with the parser, and a cut-off value gives none.
#![no_main]

use fastcoerce_core::json::Limits;
use fastcoerce_core::json::guard::opens_container;
use fastcoerce_core::reply::{Repairs, find, read_lone_value};
use fastcoerce_core::text::{Text, codes_of};
use fastcoerce_core::value::{Arena, parse};

libfuzzer_sys::fuzz_target!(|source: &str| {
    let (arena, codes) = (Arena::default(), codes_of(source));
    let text = Text::Ucs4(&codes);
    let search = |text| find(&arena, text, Limits::DEFAULT, true).candidates;
    let values =
        |text| search(text).iter().map(|it| it.value.ok().map(|node| node.canonical())).collect::<Vec<_>>();
    let _ = read_lone_value(&arena, text, Limits::DEFAULT, Repairs::all());
    if source.is_ascii() {
        assert_eq!(
            values(text),
            values(Text::Utf8(fastcoerce_core::text::Utf8::from_bytes(source.as_bytes())))
        );
    }
    values(source.into());
    let mut end = 0;
    for candidate in search(text).iter().filter(|_| text.content().byte_at(0) != b'"') {
        assert!(end <= candidate.span.start && candidate.span.start < candidate.span.end);
        end = candidate.span.end;
        let (Ok(value), own) = (candidate.value, text.slice(candidate.span.clone())) else { continue };
        let strict = parse(&arena, own, Limits::DEFAULT).ok().map(|it| it.canonical());
        assert_eq!(strict, (candidate.repairs.is_empty()).then(|| value.canonical()));
        // A comment may hide the start of one that is cut off, which then reads as prose.
        if !candidate.repairs.intersects(Repairs::COMMENT) && opens_container(own) {
            assert!((1..own.len()).rev().take(40).all(|end| values(own.slice(0..end)) == [None]));
        }
    }
    if opens_container(text) && parse(&arena, text, Limits::DEFAULT).is_ok() {
        assert_eq!(search(text)[0].span, text.content_span());
    }
});
