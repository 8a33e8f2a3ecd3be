//! A response as JSON text, read by way of its tape.

use std::cell::RefCell;
use std::ops::Range;

use super::source::{Items, Source};
use crate::json::tape::{ROOT, Tape, TokenId};
use crate::json::{Checker, Limits, parse_value};
use crate::text::buffer::TextBuffer;
use crate::text::{Text, Utf8};
use crate::value::{self, Arena, Kind, Node};
use crate::with_units;

/// A text and its tape. Strings with escapes are decoded into the arena.
#[allow(missing_docs)]
pub struct JsonText<'a> {
    pub text: Text<'a>,
    pub tape: &'a Tape,
    pub arena: &'a Arena,
    /// It gets each value that is looked into. What a reader makes of the text depends on no other scalar.
    pub trace: Option<&'a RefCell<Vec<TokenId>>>,
}

/// A value in a document.
#[derive(Clone, Copy)]
pub struct JsonSource<'a> {
    document: &'a JsonText<'a>,
    /// Its place on the tape.
    pub token: TokenId,
    first_byte: u8,
    /// For an object, see [`Tape::key_lengths`]. Most keys that are looked for are not there.
    key_lengths: u32,
}

impl<'a> JsonText<'a> {
    /// One without a trace.
    pub fn new(text: Text<'a>, tape: &'a Tape, arena: &'a Arena) -> Self {
        Self { text, tape, arena, trace: None }
    }

    /// What `work` makes of the value that `text` is, if it is JSON.
    pub fn lend<T>(text: Text<'_>, work: impl FnOnce(JsonSource<'_>) -> T) -> Option<T> {
        let (text, arena) = (text.content(), &Arena::default());
        Some(work(JsonText::new(text, &Tape::build(text, Limits::NONE).ok()?, arena).root()))
    }

    /// Its whole value.
    pub fn root(&'a self) -> JsonSource<'a> {
        self.value(ROOT)
    }

    /// The value at `token`.
    #[inline(always)]
    pub fn value(&'a self, token: TokenId) -> JsonSource<'a> {
        let first_byte = self.text.byte_at(self.tape.start(token));
        JsonSource {
            document: self,
            token,
            first_byte,
            key_lengths: if first_byte == b'{' { self.tape.key_lengths(token) } else { 0 },
        }
    }
}

impl<'a> JsonSource<'a> {
    #[inline(never)]
    fn member(&self, key: &str) -> Option<Self> {
        let member = match *self.document {
            JsonText { text: Text::Utf8(units), tape, .. } if self.key_lengths != u32::MAX => {
                tape.plain_member(Utf8::bytes(units), self.token, key)
            }
            JsonText { text, tape, .. } => tape.member(text, self.token, key.into()),
        }?;
        Some(self.document.value(member))
    }

    #[inline(always)]
    fn note_read(&self) {
        self.document.trace.inspect(|trace| trace.borrow_mut().push(self.token));
    }

    /// It as a tree.
    pub fn node(self) -> &'a Node<'a> {
        let JsonText { text, tape, arena, .. } = *self.document;
        Arena::expect(value::parse_token(arena, text, tape, self.token))
    }

    /// Where it stands in the text.
    pub fn span(self) -> Range<usize> {
        let JsonText { text, tape, .. } = *self.document;
        let start = tape.start(self.token);
        let parsed_end = || with_units!(text, |units| parse_value(units, start, &mut Checker(Limits::NONE)));
        start
            ..tape
                .string(text, self.token)
                .map_or_else(|| Arena::expect(parsed_end()), |(body, _)| body.end + 1)
    }
}

impl Source for JsonSource<'_> {
    #[inline(always)]
    fn get(&self, key: &str) -> Option<Self> {
        if self.key_lengths & 1 << (key.len() % 32) == 0 {
            return None;
        }
        self.member(key).filter(|member| member.first_byte != b'n')
    }

    fn has_key(&self, key: &str) -> bool {
        self.first_byte == b'{' && self.member(key).is_some()
    }

    fn has_only(&self, key: &str) -> bool {
        self.first_byte == b'{'
            && self
                .document
                .tape
                .keys(self.token)
                .all(|own| self.document.value(own).as_text() == Some(key.into()))
    }

    fn as_list(&self) -> Option<Items<Self>> {
        (self.first_byte == b'[')
            .then(|| self.document.tape.elements(self.token).map(|item| self.document.value(item)).collect())
    }

    fn as_text(&self) -> Option<Text<'_>> {
        self.note_read();
        let JsonText { text, tape, .. } = *self.document;
        if let (Text::Utf8(units), Some((body, false))) = (text, tape.string(text, self.token)) {
            return Some(Text::from_utf8(Utf8::bytes(&units[body])));
        }
        if let Kind::Text(text) = (self.first_byte == b'"').then(|| self.node())?.kind {
            Some(text)
        } else {
            None
        }
    }

    fn as_integer(&self) -> Option<i64> {
        self.note_read();
        let JsonText { text, tape, .. } = *self.document;
        let bytes = (tape.start(self.token)..).map(|at| text.byte_at(at));
        // Cohere counts tokens in floats.
        let mut digits = bytes.take_while(u8::is_ascii_digit).map(|digit| i64::from(digit - b'0'));
        let first = digits.next()?;
        digits.try_fold(first, |number, digit| number.checked_mul(10)?.checked_add(digit))
    }

    fn as_flag(&self) -> Option<bool> {
        self.note_read();
        matches!(self.first_byte, b't' | b'f').then_some(self.first_byte == b't')
    }

    fn to_json(&self) -> Result<TextBuffer, String> {
        self.note_read();
        let mut copy = TextBuffer::utf8();
        copy.push(self.document.text.slice(self.span())).map(|()| copy).map_err(|_| "out of memory".into())
    }
}
