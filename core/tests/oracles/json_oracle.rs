//! The parser against `serde_json`, shared by the tests and the fuzzer.

use fastcoerce_core::json::number::RawNumber;
use fastcoerce_core::json::string::ScannedString;
use fastcoerce_core::json::tape::{KeyIndex, ROOT, Tape, TokenId};
use fastcoerce_core::json::{self, Constant, ErrorKind, Flow, Limits, Problem, Sink, unescape};
use fastcoerce_core::text::{Text, Unit, Utf8, codes_of};
use serde_json::Value;

/// Builds `serde_json` values, and stops at what strict JSON lacks.
#[derive(Default)]
struct Values(Vec<Value>);

const NOT_STRICT: ErrorKind = ErrorKind::ExpectedValue;

impl Values {
    #[allow(clippy::unnecessary_wraps)]
    fn push(&mut self, value: impl Into<Value>) -> Flow {
        self.0.push(value.into());
        Ok(())
    }
}

impl Sink for Values {
    fn constant(&mut self, constant: Constant, _: usize) -> Flow {
        match constant {
            Constant::Null => self.push(()),
            Constant::True | Constant::False => self.push(constant == Constant::True),
            _ => Err(NOT_STRICT),
        }
    }

    fn number<U: Unit>(&mut self, text: &[U], number: RawNumber) -> Flow {
        let literal = U::text(number.literal(text)).to_utf8();
        if number.is_integer() {
            assert_eq!(number.to_i64(), literal.parse().ok());
        } else if let Some(value) = number.to_f64(text) {
            assert_eq!(Ok(value.to_bits()), literal.parse().map(f64::to_bits), "{literal}");
        }
        self.push(serde_json::from_str::<Value>(&literal).map_err(|_| NOT_STRICT)?)
    }

    fn string<U: Unit>(&mut self, scanned: ScannedString<'_, U>) -> Flow {
        let (text, raw) = scanned.parts();
        let mut codes = vec![0_u32; raw.decoded_len()];
        if let Some(utf8) = Utf8::units(U::text(text)) {
            let mut bytes = vec![0; raw.end - raw.start + unescape::SLACK];
            let (end, len) = unescape::decode_utf8_into(utf8, raw.start, &mut bytes, false).unwrap();
            assert_eq!(end, raw.end);
            codes = Text::from_utf8(&bytes[..len]).codes().collect();
        } else {
            unescape::decode_into(text, raw, &mut codes);
        }
        assert!(unescape::decoded(raw.body(text)).eq(codes.iter().copied()));
        assert_eq!(raw.is_ascii(), codes.iter().all(|&code| code < 0x80));
        self.push(codes.into_iter().map(char::from_u32).collect::<Option<String>>().ok_or(NOT_STRICT)?)
    }

    fn key<U: Unit>(&mut self, scanned: ScannedString<'_, U>) -> Flow {
        self.string(scanned)
    }

    fn open(&mut self, _: usize, _: bool) -> Flow<usize> {
        Ok(self.0.len())
    }

    fn close_array(&mut self, mark: usize) -> Flow {
        let items = self.0.split_off(mark);
        self.push(items)
    }

    fn close_object(&mut self, mark: usize) -> Flow {
        let parts = self.0.split_off(mark);
        let members = parts.chunks(2).map(|pair| (pair[0].as_str().unwrap().to_owned(), pair[1].clone()));
        self.push(members.collect::<serde_json::Map<_, _>>())
    }
}

fn check_paths<U: Unit>(units: &[U], tape: &Tape, node: TokenId, expected: &Value) {
    let text = U::text(units);
    match expected {
        Value::Array(items) => {
            assert_eq!(tape.elements(node).count(), items.len());
            tape.elements(node).zip(items).for_each(|(child, item)| check_paths(units, tape, child, item));
        }
        Value::Object(members) => {
            let index = KeyIndex::new(tape, text, node);
            for (key, member) in members {
                let name = codes_of(key);
                let child = tape.member(text, node, Text::Ucs4(&name));
                assert_eq!(child, index.member(tape, text, Text::Ucs4(&name)));
                assert_eq!(child, tape.member(text, node, key.as_str().into()));
                check_paths(units, tape, child.unwrap(), member);
            }
        }
        scalar => {
            let mut values = Values::default();
            let end = json::parse_value(units, tape.start(node), &mut values).unwrap();
            assert_eq!(&values.0[0], scalar);
            assert!(end - tape.start(node) <= tape.reach(node, units.len()));
        }
    }
}

fn check_width<U: Unit>(codes: &[u32], expected: Option<&Value>) {
    let units: Vec<U> = codes.iter().map(|&code| U::narrow(code)).collect();
    let mut values = Values::default();
    assert_eq!(json::parse(&units, &mut values).ok().and(values.0.last()), expected);

    let validated = json::validate(&units, Limits::NONE);
    let taped = Tape::build(U::text(&units), Limits::NONE);
    assert_eq!(taped.as_ref().err(), validated.as_ref().err());
    match (taped, expected) {
        (Ok(tape), Some(expected)) => check_paths(&units, &tape, ROOT, expected),
        (Err(error), None) => assert!(Problem::at(U::text(&units), error).to_string().contains("line")),
        (taped, _) => assert!(taped.is_ok(), "only the tape refuses the text"),
    }
}

/// Checks that every width that can hold `source` reads it as `serde_json` does.
pub fn check(source: &str) {
    let source = source.trim_matches([' ', '\t', '\r', '\n']);
    let expected = match serde_json::from_str::<Value>(source) {
        Err(error) if error.to_string().starts_with("recursion limit") => return,
        // With exact numbers on, `serde_json` reads an object that has this key as a number.
        _ if source.contains("serde_json") => return,
        result => result.ok(),
    };
    let codes = codes_of(source);
    let highest = codes.iter().max().copied().unwrap_or(0);
    check_width::<u32>(&codes, expected.as_ref());
    check_width::<Utf8>(&source.bytes().map(u32::from).collect::<Vec<_>>(), expected.as_ref());
    if highest <= 0xFFFF {
        check_width::<u16>(&codes, expected.as_ref());
    }
    if highest <= 0xFF {
        check_width::<u8>(&codes, expected.as_ref());
    }
}
