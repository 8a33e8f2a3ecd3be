//! Strings and numbers, as JSON writes them and as Python does.

use num_bigint::BigUint;

use super::scanner::Scanner;
use super::{Language, Lexeme, Term};
use crate::json::escape_at;
use crate::json::unescape::decoded;
use crate::json::writer::{Style, Writer};
use crate::text::buffer::TextBuffer;
use crate::text::{OwnedText, Text, Unit};
use crate::value::Arena;
use crate::value::decimal::Decimal;
use crate::with_units;

impl Term<Lexeme> {
    pub(super) fn of_json(json: Text<'_>) -> Self {
        Self::Scalar(Lexeme::Made(OwnedText::new(json)))
    }

    pub(super) fn of_text(codes: &[u32]) -> Self {
        let mut json = TextBuffer::default();
        Arena::expect(Writer::new(&mut json, Style::UNICODE).string(Text::Ucs4(codes)));
        Self::of_json(json.text())
    }
}

impl Scanner<'_> {
    /// A JSON string. In pflow's language it has no `??` in it.
    pub fn json_string(&mut self, takes_anything: bool) -> Option<()> {
        self.at += 1;
        while !self.eat(b"\"") {
            self.at = match self.peek() {
                b'\\' => with_units!(self.source, |units| escape_at(units, self.at)).ok()?.1,
                b'?' if !takes_anything && self.is_at(b"??") => return None,
                ..b' ' => return None,
                _ => self.at + 1,
            };
        }
        Some(())
    }

    /// A JSON number without an exponent.
    pub fn json_number(&mut self) -> Option<()> {
        self.eat(b"-");
        let digit_count = if self.eat(b"0") { 1 } else { self.digits()?.len() };
        if self.eat(b".") {
            return self.digits().map(drop);
        }
        self.interpreter.converts_digits(digit_count).then_some(())
    }

    /// Whether a string starts here, perhaps with one of Python's prefixes.
    pub fn is_at_string(&self) -> bool {
        let prefix = usize::from(self.peek().is_ascii_alphabetic());
        matches!(self.source.byte_at(self.at + prefix), b'"' | b'\'')
    }

    /// The characters of a string. What is a JSON string means what it does in JSON.
    pub fn string(&mut self) -> Option<Vec<u32>> {
        let (start, is_condition) = (self.at, self.language == Language::Condition);
        if self.peek() == b'"' && !(is_condition && self.is_at(b"\"\"\"")) {
            if self.json_string(true).is_some() {
                return Some(
                    with_units!(self.source.slice(start + 1..self.at - 1), |body| decoded(body).collect())
                );
            }
            self.at = is_condition.then_some(start)?;
        }
        let is_raw = self.eat(b"r") || self.eat(b"R");
        if !is_raw && !self.eat(b"u") && !self.eat(b"U") && self.peek().is_ascii_alphabetic() {
            return self.refuse(start, "a string takes no prefix but r");
        }
        let quotes = [self.peek(); 3];
        let quote = &quotes[..if is_condition && self.is_at(&quotes) { 3 } else { 1 }];
        self.at += quote.len();
        let mut codes = Vec::new();
        while !self.eat(quote) {
            match self.character().filter(|&code| is_condition || code >= 0x20) {
                None => return self.refuse(start, "the string is not closed"),
                Some(0x5C) if is_raw => codes.extend([0x5C].into_iter().chain(self.character())),
                Some(0x5C) => self.escape(&mut codes)?,
                Some(code) => codes.push(code),
            }
        }
        Some(codes)
    }

    fn character(&mut self) -> Option<u32> {
        let first = self.source.slice(self.at..self.source.len()).head(1);
        self.at += first.len();
        first.code_at(0)
    }

    /// Adds what follows a backslash, as Python reads it.
    fn escape(&mut self, codes: &mut Vec<u32>) -> Option<()> {
        let (start, letter) = (self.at, self.peek());
        let (from, most, radix) = match letter {
            b'0'..=b'7' => (start, 3, 8),
            b'x' => (start + 1, 2, 16),
            b'u' => (start + 1, 4, 16),
            b'U' => (start + 1, 8, 16),
            b'N' => {
                let name = self.expect(b"N{").map(|()| self.eat_while(|code| code != u32::from(b'}')))?;
                codes.push(self.interpreter.character_named(&self.source.slice(name).to_utf8())?);
                return self.expect(b"}");
            }
            _ => {
                let known = b"\\'\"abfnrtv".iter().position(|&known| known == letter);
                self.at += usize::from(known.is_some());
                if known.is_some() || !(self.eat(b"\n") || self.eat(b"\r\n")) {
                    codes.push(known.map_or(b'\\', |at| b"\\'\"\x07\x08\x0C\n\r\t\x0B"[at]).into());
                }
                return Some(());
            }
        };
        let digits: Vec<_> =
            (from..from + most).map_while(|at| char::from(self.source.byte_at(at)).to_digit(radix)).collect();
        let code = digits.iter().fold(0, |code, digit| code * radix + digit);
        if radix == 16 && digits.len() < most || code > u32::from(char::MAX) {
            return self.refuse(start - 1, "this is no escape; write a backslash twice");
        }
        self.at = from + digits.len();
        codes.push(code);
        Some(())
    }

    /// The JSON text of a number as Python writes one.
    pub fn python_number(&mut self) -> Option<String> {
        let (sign, start) = (if self.eat_operator(b"-") { "-" } else { "" }, self.at);
        let is_part = |code: u32| code.byte().is_ascii_alphanumeric() || matches!(code.byte(), b'_' | b'.');
        self.eat_while(is_part);
        if self.at > start
            && matches!(self.source.byte_at(self.at - 1), b'e' | b'E')
            && (self.eat(b"-") || self.eat(b"+"))
        {
            self.eat_while(is_part);
        }
        let written = self.source.slice(start..self.at).to_utf8().to_lowercase().replace('_', "");
        let integer = |digits: &str, radix| Some(BigUint::parse_bytes(digits.as_bytes(), radix)?.to_string());
        let json = match (written.split_at_checked(2), Decimal::parse(&written)) {
            (Some(("0x", digits)), _) => integer(digits, 16),
            (Some(("0o", digits)), _) => integer(digits, 8),
            (Some(("0b", digits)), _) => integer(digits, 2),
            (_, Some(number)) if !number.is_plain_integer => {
                Some(number.to_json_literal(&Arena::default()).into())
            }
            (_, Some(number)) if number.is_zero() || !written.starts_with('0') => integer(&written, 10),
            _ => None,
        };
        match json.filter(|json| self.interpreter.converts_digits(json.len())) {
            Some(json) => Some(format!("{sign}{json}")),
            None => self.refuse(start, "this is no number; text goes in quotes"),
        }
    }
}
