//! A position in a reply's UTF-8, and the small pieces that all formats are made of.

use std::cell::Cell;

use super::call::Fault;
use crate::json::writer::{Style, Writer};
use crate::json::{Checker, ErrorKind, Limits, parse_value};
use crate::reply::read_tolerantly;
use crate::text::Utf8;
use crate::value::{Arena, Node};

/// No name or key is longer. It bounds the work on what only looks like one.
pub const LONGEST_NAME: usize = 256;

/// Markup. A space stands for any white space or none, `"` for either quote, `*` for a prefix such as `antml:` or
/// none, and `^` for `｜DSML｜` with any bars.
pub type Pattern = &'static str;

const fn is_special(in_pattern: u8) -> bool {
    matches!(in_pattern, b' ' | b'*' | b'^' | b'"')
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub arena: &'a Arena,
    pub text: &'a [u8],
    pub at: usize,
    /// How far the tolerant reader has come in vain. It does not read that again.
    wasted: &'a Cell<usize>,
}

impl<'a> Cursor<'a> {
    pub fn new(arena: &'a Arena, text: &'a [u8]) -> Self {
        Self { arena, text, at: 0, wasted: arena.alloc(Cell::new(0)) }
    }

    pub fn moved(self, at: usize) -> Self {
        Self { at, ..self }
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// The next byte, or 0.
    pub fn peek(&self) -> u8 {
        self.rest().first().copied().unwrap_or(0)
    }

    pub fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    /// Passes the `wanted` bytes, but no more than `most`.
    pub fn take(&mut self, most: usize, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let len = rest.iter().take(most).take_while(|&&byte| wanted(byte)).count();
        self.at += len;
        &rest[..len]
    }

    pub fn skip_blanks(&mut self) {
        self.take(usize::MAX, |byte| byte.is_ascii_whitespace());
    }

    /// Passes the name of a tool, of an argument or of a channel.
    pub fn name(&mut self) -> &'a [u8] {
        let start = self.at;
        self.take(LONGEST_NAME, |byte| {
            byte.is_ascii_alphanumeric() || byte > 0x7F || b"_.-:/$@".contains(&byte)
        });
        self.take(3, |byte| byte & 0xC0 == 0x80);
        &self.text[start..self.at]
    }

    /// Whether its first two bytes leave it possible that `pattern` is here, whole or cut off.
    #[inline(always)]
    pub fn may_be_at(&self, pattern: Pattern) -> bool {
        match (pattern.as_bytes(), self.rest()) {
            (&[first, second, ..], &[own, next, ..]) => {
                is_special(first) || first == own && (second == next || is_special(second))
            }
            _ => true,
        }
    }

    /// The position after `pattern`. It is `Cut` if the text ends before that can be told, and otherwise `NoCall`.
    #[inline(always)]
    pub fn end_of(&self, pattern: Pattern) -> Result<usize, Fault> {
        match *pattern.as_bytes() {
            [only] if !is_special(only) && !self.is_at_end() => {
                if self.peek() == only {
                    Ok(self.at + 1)
                } else {
                    Err(Fault::NoCall)
                }
            }
            _ if self.may_be_at(pattern) => self.follow(pattern),
            _ => Err(Fault::NoCall),
        }
    }

    fn follow(mut self, pattern: Pattern) -> Result<usize, Fault> {
        let mut may_be_prefix = false;
        for wanted in pattern.bytes() {
            match wanted {
                b' ' => self.skip_blanks(),
                b'*' => {
                    let mut word = self;
                    word.take(32, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
                    may_be_prefix = word.is_at_end();
                    self.at = if word.peek() == b':' { word.at + 1 } else { self.at };
                }
                b'^' => {
                    self.at =
                        self.after_bars()?.end_of("DSML").and_then(|end| self.moved(end).after_bars())?.at;
                }
                _ if self.peek() == wanted || wanted == b'"' && self.peek() == b'\'' => self.at += 1,
                _ => return Err(if self.is_at_end() || may_be_prefix { Fault::Cut } else { Fault::NoCall }),
            }
        }
        Ok(self.at)
    }

    fn after_bars(mut self) -> Result<Self, Fault> {
        let start = self.at;
        while self.at < start + 6 && ["｜", "|", "‖"].iter().any(|bar| self.eat(bar)) {}
        if self.at > start { Ok(self) } else { Err(self.fault(Fault::NoCall)) }
    }

    /// Passes `pattern` if it is here.
    pub fn eat(&mut self, pattern: Pattern) -> bool {
        self.end_of(pattern).map(|end| self.at = end).is_ok()
    }

    /// Passes white space and the first of `patterns` that is here, and gives its index.
    #[inline]
    pub fn one_of(
        &mut self,
        patterns: impl IntoIterator<Item = Pattern>,
        otherwise: Fault,
    ) -> Result<usize, Fault> {
        let (mut start, mut fault) = (*self, otherwise);
        start.skip_blanks();
        for (index, pattern) in patterns.into_iter().enumerate() {
            match start.end_of(pattern) {
                Ok(end) => {
                    self.at = end;
                    return Ok(index);
                }
                Err(Fault::Cut) => fault = Fault::Cut,
                Err(_) => {}
            }
        }
        Err(fault)
    }

    /// `otherwise`, unless the text has ended.
    pub fn fault(&self, otherwise: Fault) -> Fault {
        if self.is_at_end() { Fault::Cut } else { otherwise }
    }

    /// Passes a JSON value, or one that needs repairs, and gives its text.
    pub fn json(&mut self) -> Result<&'a [u8], Fault> {
        let start = self.at;
        match parse_value(Utf8::from_bytes(self.text), start, &mut Checker(Limits::NONE)) {
            Ok(end) => self.at = end,
            Err(error) if error.kind == ErrorKind::Truncated => return Err(Fault::Cut),
            Err(error) if start < self.wasted.get() => return Err(self.stop_at(error.offset, error.into())),
            // After a quote that is missing, the tolerant reader has gone on into what follows the call.
            Err(error) => _ = self.literal(false).map_err(|fault| self.stop_at(error.offset, fault))?,
        }
        Ok(&self.text[start..self.at])
    }

    fn stop_at(&mut self, offset: usize, fault: Fault) -> Fault {
        self.at = offset;
        fault
    }

    /// Passes a value that is written as JSON or as Python.
    pub fn literal(&mut self, is_python: bool) -> Result<&'a Node<'a>, Fault> {
        match read_tolerantly(self.arena, Utf8::from_bytes(self.text), self.at, Limits::DEFAULT, is_python) {
            Ok(read) if read.value.has_key_twice() => {
                let error = ErrorKind::KeyTwice.at(self.at);
                Err(self.stop_at(read.end, error.into()))
            }
            Ok(read) => {
                self.at = read.end;
                Ok(read.value)
            }
            Err(failure) => {
                self.wasted.set(failure.error.offset);
                Err(self.stop_at(failure.error.offset, failure.error.into()))
            }
        }
    }

    /// The JSON that `read` writes, as far as it comes, and its outcome.
    pub fn transcribe(
        &mut self,
        read: impl FnOnce(&mut Self, &mut Writer<'_>) -> Result<(), Fault>,
    ) -> (&'a [u8], Result<(), Fault>) {
        let mut json = crate::text::buffer::TextBuffer::utf8();
        let outcome = read(self, &mut Writer::new(&mut json, Style::FILE));
        (self.arena.copy(json.bytes()), outcome)
    }
}
