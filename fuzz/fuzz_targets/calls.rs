//! Calls written as text. The first byte has the settings.
#![no_main]

use std::sync::LazyLock;

use fastcoerce_core::calls::{Arguments, Settings, find, may_hold_calls};
use fastcoerce_core::json::Limits;
use fastcoerce_core::response::{Response, TextCalls, text_value};
use fastcoerce_core::schema::{Coercer, Consumer, Extra, Lenient, Options, Parser, Schema};
use fastcoerce_core::text::Text;
use fastcoerce_core::value::{Arena, parse};

const OPTIONS: Options = Options {
    lenient: Lenient::RECOMMENDED,
    limits: Limits::DEFAULT,
    consumer: Consumer::Text,
    extra: Extra::Refuse,
};
static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let text = r#"{"properties": {"city": {"type": ["string", "null"]}, "days": {"type": "integer"}, "tags": {"type": "array"}}}"#;
    Schema::new(parse(&Arena::default(), text.into(), Limits::DEFAULT).unwrap(), &[], true).unwrap()
});

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (Some(flags), Some(text)) = (input.bytes().next(), input.get(1..)) else { return };
    let arena = &Arena::default();
    let coercer = Coercer { schema: &SCHEMA, options: &OPTIONS };
    let is_tool = &|name: &[u8]| !name.len().is_multiple_of(3);
    let settings = Settings { is_tool, reasoning_open: flags & 1 != 0, is_growing: flags & 2 != 0 };
    let found = find(arena, text.as_bytes(), settings);
    let is_utf8 = |bytes: &[u8]| str::from_utf8(bytes).is_ok();
    assert!(found.text.iter().chain(&found.reasoning).all(|piece| is_utf8(piece)));
    for call in &found.calls {
        assert!(is_utf8(call.name) && is_utf8(call.id));
        assert!(match &call.arguments {
            Some(Arguments::Json(json)) => is_utf8(json),
            Some(Arguments::Raw(members)) => members.iter().all(|(key, raw, _)| is_utf8(key) && is_utf8(raw)),
            None => true,
        });
        assert!(
            !call.is_marked || call.fault.is_some() || may_hold_calls(text.into()) || text.contains("to=")
        );
    }
    // Whatever it holds, it is only text in a fence that it cannot close.
    let quoted = format!("So:\n{0}\n{text}", "~".repeat(text.len() + 3));
    assert!(find(arena, quoted.as_bytes(), Settings { reasoning_open: false, ..settings }).calls.is_empty());

    let mut response = Response::new(usize::MAX);
    response.add_text(text.into());
    let how = TextCalls { settings, coercer: &|_| Some(coercer), may_run: flags & 4 != 0 };
    if let Some(Ok((_, calls))) =
        response.with_text_calls(arena, how).as_ref().map(|own| own.calls(arena, true))
    {
        for arguments in calls.into_iter().filter_map(|(_, arguments)| arguments.ok()) {
            assert!(how.may_run);
            let parser = Parser::from(coercer);
            _ = parser.read_arguments(arena, arguments).and_then(|node| parser.call(arena, node));
        }
    }
    if let Ok(found) = text_value(Parser::from(coercer), arena, Text::from(text)) {
        assert!(coercer.coerce(arena, found.value).is_ok());
    }
});
