//! However bytes are split, a stream agrees with the parser on the whole, and what it calls settled parses.

#![no_main]

use fastcoerce_core::json::stream::Stream;
use fastcoerce_core::json::{Limits, validate};
use fastcoerce_core::text::{Text, Utf8};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&size, bytes)) = data.split_first() else { return };
    let (mut stream, mut whole) = (Stream::new(Limits::DEFAULT), Stream::new(Limits::DEFAULT));
    whole.feed_bytes(bytes).unwrap();
    for chunk in bytes.chunks(1 + usize::from(size % 16)) {
        stream.feed_bytes(chunk).unwrap();
        stream.open_pointer().unwrap();
        let Text::Utf8(text) = stream.text() else { unreachable!() };
        let closes = |span, closer: &[u8]| {
            validate(Utf8::from_bytes(&[Utf8::bytes(&text[span]), closer].concat()), Limits::DEFAULT).is_ok()
        };
        if let Some(frame) = stream.frames().last() {
            assert!(closes(frame.start..frame.settled, if frame.key.is_some() { b"}" } else { b"]" }));
        }
        assert!(stream.open_string().is_none_or(|body| closes(body.start - 1..body.end, b"\"")));
    }
    assert_eq!(stream.final_problem().is_none(), whole.final_problem().is_none());
    if let Ok(text) = std::str::from_utf8(bytes) {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).trim_matches([' ', '\t', '\n', '\r']);
        let is_json = validate(Utf8::from_bytes(text.as_bytes()), Limits::DEFAULT).is_ok();
        assert_eq!(stream.final_problem().is_none(), is_json);
    }
});
