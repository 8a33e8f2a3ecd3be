//! Responses, events and batch lines, one JSON value a line. A line that is no JSON is a piece of a reply's text.
#![no_main]

use std::sync::LazyLock;

use fastcoerce_core::json::Limits;
use fastcoerce_core::json::tape::Tape;
use fastcoerce_core::reply::{Preview, split_reasoning};
use fastcoerce_core::response::{JsonText, Response, tokens_used};
use fastcoerce_core::schema::{Coercer, Consumer, Extra, Lenient, Options, Parser, Schema};
use fastcoerce_core::text::Text;
use fastcoerce_core::value::{Arena, parse};

const MAX_SIZE: usize = 1000;
const OPTIONS: Options = Options {
    lenient: Lenient::RECOMMENDED,
    limits: Limits::DEFAULT,
    consumer: Consumer::Text,
    extra: Extra::Refuse,
};
static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let (arena, text) =
        (Arena::default(), r#"{"properties": {"label": {"enum": ["pos"]}, "score": {"type": "integer"}}}"#);
    Schema::new(parse(&arena, text.into(), Limits::DEFAULT).unwrap(), &[], true).unwrap()
});

fn judge(response: &Response) {
    let (arena, coercer) = (&Arena::default(), Coercer { schema: &SCHEMA, options: &OPTIONS });
    let is_trusted = response.error(true).is_ok();
    match response.value(Parser::from(coercer), arena, true) {
        Ok(found) => assert!(is_trusted && coercer.coerce(arena, found.value).is_ok()),
        Err(error) => assert!(error.to_string().chars().count() <= 4000),
    }
    let Ok((choice, calls)) = response.calls(arena, true) else { return };
    assert!(is_trusted || calls.last().unwrap().1.is_err());
    for arguments in calls.into_iter().filter_map(|(_, arguments)| arguments.ok()) {
        assert!(arguments.char_count() <= 8 * MAX_SIZE);
        let parser = Parser::from(coercer);
        _ = parser.read_arguments(arena, arguments).and_then(|node| parser.call(arena, node));
    }
    choice.inspect(|choice| {
        _ = [true, false].map(|is_growing| split_reasoning(choice.text.text(), is_growing))
    });
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (arena, mut stream, mut preview) = (&Arena::default(), Response::new(MAX_SIZE), Preview::new(false));
    Response::of_body(input.into(), &|_| false, MAX_SIZE).inspect(judge);
    for line in input.split('\n') {
        let revision = stream.revision;
        let text = Text::from(line).content();
        if let Ok(tape) = &Tape::build(text, Limits::DEFAULT) {
            let document = JsonText::new(text, tape, arena);
            let event = document.root();
            let mut whole = Response::new(MAX_SIZE);
            if let Some(body) = whole.read(&event, &|_| false) {
                tokens_used(&body);
                judge(&whole);
            }
            stream.feed(&event);
        } else {
            stream.add_text(line.into());
        }
        if stream.revision != revision || stream.choices.len() > 1 {
            preview = Preview::new(false);
        }
        if let Some(choice) = stream.first_choice() {
            assert!(choice.text.text().char_count() <= MAX_SIZE);
            preview.advance(choice.text.bytes(), b"{[", &|_| true).unwrap();
            assert!(preview.value().is_none_or(|(start, _)| b"{[".contains(&choice.text.bytes()[*start])));
        }
    }
    judge(&stream);
});
