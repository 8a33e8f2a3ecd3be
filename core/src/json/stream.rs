//! Follows a text that comes in pieces: where its open containers are, and how much of each is settled.
//!
//! It reads each piece once and holds no values. Whoever wants one has the parser read it from its position.

use std::ops::Range;

use super::parser::skip_blanks;
use super::simd::{self, Stop};
use super::unescape::decoded;
use super::{Checker, Error, ErrorKind, Limits, MAX_DEPTH, Problem, escape_at, parse_value};
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::{Text, Utf8, byte_at};

/// A container that has not closed yet.
pub struct Frame {
    /// The position of its bracket.
    pub start: usize,
    /// The position after its last whole member or element, or after the bracket.
    pub settled: usize,
    /// In an object, the body of the latest key.
    pub key: Option<Range<usize>>,
    /// How many members or elements are whole.
    pub count: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Value,
    Key,
    Colon,
    AfterValue,
    /// Inside a string whose body starts here.
    String {
        start: usize,
        is_key: bool,
    },
    /// Inside a number or a word that starts here.
    Scalar(usize),
}

/// The state of the grammar between one piece and the next.
pub struct Stream {
    text: TextBuffer,
    /// The start of a UTF-8 sequence whose end has not come yet.
    partial: Vec<u8>,
    characters: usize,
    limits: Limits,
    at: usize,
    state: State,
    frames: Vec<Frame>,
    problem: Option<Problem>,
}

impl Stream {
    /// One that has read nothing.
    pub fn new(limits: Limits) -> Self {
        let (text, partial, frames) = (TextBuffer::utf8(), Vec::new(), Vec::new());
        Self { text, partial, characters: 0, limits, at: 0, state: State::Value, frames, problem: None }
    }

    /// Reads more text. After a problem nothing more is kept.
    pub fn feed(&mut self, chunk: Text<'_>) -> Result<(), OutOfMemory> {
        if !self.partial.is_empty() && !chunk.is_empty() {
            self.refuse_encoding();
        }
        self.push(chunk)
    }

    /// Reads more UTF-8. As in `json.loads`, it may start with a byte order mark and hold lone surrogates.
    pub fn feed_bytes(&mut self, chunk: &[u8]) -> Result<(), OutOfMemory> {
        let mut bytes = std::mem::take(&mut self.partial);
        bytes.try_reserve(chunk.len()).map_err(|_| OutOfMemory)?;
        bytes.extend_from_slice(chunk);
        let (mut valid, mut is_broken) = (0, false);
        while let Err(error) = simdutf8::compat::from_utf8(&bytes[valid..]) {
            valid += error.valid_up_to();
            if matches!(bytes[valid..], [0xED, 0xA0..0xC0, 0x80..0xC0, ..]) {
                valid += 3;
            } else {
                is_broken = error.error_len().is_some() && !matches!(bytes[valid..], [0xED, 0xA0..0xC0]);
                self.partial = bytes.split_off(valid);
            }
        }
        let has_mark = self.characters == 0 && bytes.starts_with("\u{feff}".as_bytes());
        self.characters += usize::from(has_mark);
        self.push(Text::from_utf8(&bytes[if has_mark { 3 } else { 0 }..]))?;
        if is_broken {
            self.refuse_encoding();
        }
        Ok(())
    }

    fn refuse_encoding(&mut self) {
        self.partial = Vec::new();
        self.refuse(ErrorKind::NotUtf8.at(self.text().len()));
    }

    fn push(&mut self, chunk: Text<'_>) -> Result<(), OutOfMemory> {
        if self.problem.is_some() {
            return Ok(());
        }
        let (len, limit) = (self.characters + chunk.char_count(), self.limits.size);
        if len > limit {
            self.problem = Some(Problem::TooLarge { len, limit });
            return Ok(());
        }
        // If there is no room for the chunk, going on without it would give a wrong value.
        self.text.push(chunk).inspect_err(|_| self.refuse(ErrorKind::OutOfMemory.at(self.at)))?;
        self.characters = len;
        let text = std::mem::take(&mut self.text);
        let read = self.read_on(Utf8::from_bytes(text.bytes()));
        self.text = text;
        if let Some(error) = read.err().filter(|error| error.kind != ErrorKind::Truncated) {
            self.refuse(error);
        }
        Ok(())
    }

    fn refuse(&mut self, error: Error) {
        if self.problem.is_none() {
            self.problem = Some(Problem::at(self.text(), error));
        }
    }

    /// Reads until there is a fault, which at the end of the text is that it is cut off.
    fn read_on(&mut self, text: &[Utf8]) -> Result<(), Error> {
        loop {
            self.state = match self.state {
                State::String { start, is_key } => self.string(text, start, is_key)?,
                State::Scalar(start) => self.scalar(text, start)?,
                _ => {
                    self.at = skip_blanks(text, self.at).1;
                    if self.at == text.len() {
                        return Ok(());
                    }
                    self.punctuation(byte_at(text, self.at)).map_err(|kind| kind.at(self.at))?
                }
            };
        }
    }

    fn punctuation(&mut self, byte: u8) -> Result<State, ErrorKind> {
        let (at, in_object) = (self.at, self.frames.last().map(|frame| frame.key.is_some()));
        let is_empty = self.frames.last().is_some_and(|frame| frame.count == 0);
        let next = match (self.state, byte, in_object) {
            (State::Key, b'}', _) | (State::Value, b']', Some(false)) if is_empty => return Ok(self.close()),
            (State::AfterValue, b'}', Some(true)) | (State::AfterValue, b']', Some(false)) => {
                return Ok(self.close());
            }
            (State::Value | State::Key, b'"', _) => {
                State::String { start: at + 1, is_key: self.state == State::Key }
            }
            (State::Value, b'{' | b'[', _) if self.frames.len() == MAX_DEPTH => {
                return Err(ErrorKind::TooDeep);
            }
            (State::Value, b'{' | b'[', _) => {
                self.frames.push(Frame {
                    start: at,
                    settled: at + 1,
                    key: (byte == b'{').then_some(0..0),
                    count: 0,
                });
                if byte == b'{' { State::Key } else { State::Value }
            }
            (State::Value, ..) => return Ok(State::Scalar(at)),
            (State::Colon, b':', _) | (State::AfterValue, b',', Some(false)) => State::Value,
            (State::AfterValue, b',', Some(true)) => State::Key,
            (State::Key, ..) => return Err(ErrorKind::ExpectedKey),
            (State::Colon, ..) => return Err(ErrorKind::ExpectedColon),
            (.., Some(true)) => return Err(ErrorKind::ExpectedCommaOrBrace),
            (.., Some(false)) => return Err(ErrorKind::ExpectedCommaOrBracket),
            (.., None) => return Err(ErrorKind::ExtraData),
        };
        self.at += 1;
        Ok(next)
    }

    fn close(&mut self) -> State {
        self.frames.pop();
        self.settle(self.at + 1)
    }

    /// A value ends before `end`.
    fn settle(&mut self, end: usize) -> State {
        self.at = end;
        if let Some(frame) = self.frames.last_mut() {
            (frame.settled, frame.count) = (end, frame.count + 1);
        }
        State::AfterValue
    }

    fn string(&mut self, text: &[Utf8], start: usize, is_key: bool) -> Result<State, Error> {
        loop {
            self.at = simd::find(text, self.at, Stop::Special);
            match byte_at(text, self.at) {
                b'"' => break,
                b'\\' => {
                    let (code, next) = escape_at(text, self.at)?;
                    let rest = Utf8::bytes(&text[next..]);
                    // The other half of a surrogate pair may still come.
                    if (0xD800..0xDC00).contains(&code)
                        && rest.len() < 6
                        && br"\u".starts_with(&rest[..rest.len().min(2)])
                    {
                        return Err(ErrorKind::Truncated.at(text.len()));
                    }
                    self.at = next;
                }
                _ => return Err(ErrorKind::ControlCharacter.or_truncated(text, self.at)),
            }
        }
        let Some(frame) = self.frames.last_mut().filter(|_| is_key) else {
            return Ok(self.settle(self.at + 1));
        };
        (frame.key, self.at) = (Some(start..self.at), self.at + 1);
        Ok(State::Colon)
    }

    fn scalar(&mut self, text: &[Utf8], start: usize) -> Result<State, Error> {
        // A number is read only once something else follows it.
        if matches!(byte_at(text, start), b'-' | b'0'..=b'9') {
            while matches!(byte_at(text, self.at), b'0'..=b'9' | b'+' | b'-' | b'.' | b'e' | b'E') {
                self.at += 1;
            }
            if self.at == text.len() {
                return Err(ErrorKind::Truncated.at(self.at));
            }
        }
        let end = parse_value(text, start, &mut Checker(self.limits))?;
        // In `01` or `1-2`, what was read is only half of what was meant.
        match self.frames.last().map(|frame| frame.key.is_some()) {
            _ if end >= self.at => Ok(self.settle(end)),
            Some(true) => Err(ErrorKind::ExpectedCommaOrBrace.at(end)),
            Some(false) => Err(ErrorKind::ExpectedCommaOrBracket.at(end)),
            None => Err(ErrorKind::ExtraData.at(end)),
        }
    }

    /// All that has been read.
    pub fn text(&self) -> Text<'_> {
        self.text.text()
    }

    /// The same, as UTF-8.
    pub fn bytes(&self) -> &[u8] {
        self.text.bytes()
    }

    /// How far it has read. That is the end of a whole value, or the place of a fault.
    pub fn position(&self) -> usize {
        self.at
    }

    /// The open containers, from the outermost.
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// The body so far of a string value that is still open. It ends with a whole character.
    pub fn open_string(&self) -> Option<Range<usize>> {
        if let State::String { start, is_key: false } = self.state { Some(start..self.at) } else { None }
    }

    /// The JSON Pointer of that string.
    pub fn open_pointer(&self) -> Result<Option<TextBuffer>, OutOfMemory> {
        if self.open_string().is_none() || self.problem.is_some() {
            return Ok(None);
        }
        let mut pointer = TextBuffer::default();
        for frame in &self.frames {
            pointer.push_ascii("/")?;
            let Some(key) = frame.key.clone() else {
                pointer.push_ascii(itoa::Buffer::new().format(frame.count))?;
                continue;
            };
            decoded(Utf8::from_bytes(&self.text.bytes()[key])).try_for_each(|code| match code {
                0x7E => pointer.push_ascii("~0"),
                0x2F => pointer.push_ascii("~1"),
                _ => pointer.push_char(code),
            })?;
        }
        Ok(Some(pointer))
    }

    /// Whether a whole value has been read, whatever follows it.
    pub fn has_value(&self) -> bool {
        self.state == State::AfterValue && self.frames.is_empty()
    }

    /// What is wrong, whatever else may come.
    pub fn problem(&self) -> Option<&Problem> {
        self.problem.as_ref()
    }

    /// What is wrong if nothing more comes.
    pub fn final_problem(&self) -> Option<Problem> {
        let units = Utf8::from_bytes(self.text.bytes());
        let error = match self.state {
            _ if self.problem.is_some() => return self.problem.clone(),
            _ if !self.partial.is_empty() => ErrorKind::Truncated.at(units.len()),
            _ if self.has_value() => return None,
            State::Value if self.frames.is_empty() => return Some(Problem::Blank),
            _ => super::validate(units, self.limits).err()?,
        };
        Some(Problem::at(self.text(), error))
    }
}
