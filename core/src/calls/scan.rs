//! Reads a reply from left to right, and sorts it into reasoning, text and calls. What is quoted is text.

use std::ops::Range;

use memchr::memmem;

use super::call::{Fault, TextCall};
use super::cursor::Cursor;
use super::formats::{BARE_OBJECTS, BARE_PYTHONIC, Body, FORMATS, Format, HARMONY};
use super::group::{Group, LEFT_OVER};
use super::harmony::{self, Header};
use crate::reply::{Marker, after_opening_words, marker_at, split_reasoning};
use crate::text::{Text, Unit, Utf8, has_word_at, positions};
use crate::value::Arena;
use crate::with_units;

/// What the caller knows about a reply.
#[derive(Clone, Copy)]
pub struct Settings<'s> {
    /// Whether a name is one of the tools'.
    pub is_tool: &'s dyn Fn(&[u8]) -> bool,
    /// Whether the prompt has opened the reasoning.
    pub reasoning_open: bool,
    /// Whether more may come, so that the start of a marker is not yet text.
    pub is_growing: bool,
}

/// A reply's parts, each in order.
#[derive(Default)]
#[allow(missing_docs)]
pub struct Found<'a> {
    pub calls: Vec<TextCall<'a>>,
    pub text: Vec<&'a [u8]>,
    pub reasoning: Vec<&'a [u8]>,
    /// Whether it has markup beside its calls and its reasoning.
    pub has_markup: bool,
    pub unclosed: Option<Unclosed>,
}

/// Reasoning that never closes.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Unclosed {
    /// Otherwise the text may only mention its marker.
    pub leads: bool,
    pub holds_call: bool,
}

/// A quick test that every reply with a call passes, but for one that is only a JSON object.
pub fn may_hold_calls(text: Text<'_>) -> bool {
    let start = text.content();
    let is_marked = with_units!(text, |units| {
        positions(units, 0, *b"<[[")
            .any(|at| units[at].byte() == b'<' || has_word_at(units, at, b"[TOOL_CALLS]"))
    });
    is_marked
        || start.byte_at(0) == b'[' && start.byte_at(1).is_ascii_alphabetic()
        || start.starts_with(b"analysis")
}

/// The parts of `text`, which is UTF-8.
pub fn find<'a>(arena: &'a Arena, text: &'a [u8], settings: Settings<'_>) -> Found<'a> {
    let cursor = Cursor::new(arena, text);
    let mut scan = Scan::new(cursor, settings);
    scan.read_start();
    scan.run();
    let mut found = scan.found;
    if let Some((start, leads)) = scan.unclosed {
        let mut inside = Scan { unclosed: scan.unclosed, ..Scan::new(cursor.moved(start), settings) };
        inside.run();
        found.unclosed =
            Some(Unclosed { leads, holds_call: inside.found.calls.iter().any(|call| call.is_marked) });
    }
    found
}

struct Scan<'s, 'a> {
    cursor: Cursor<'a>,
    settings: Settings<'s>,
    found: Found<'a>,
    /// The formats with raw values that have been met.
    raw_formats: Vec<&'static Format>,
    /// Where the reasoning that leads ends, where the answer's first character is, and where the text since the last markup starts.
    reasoning_end: usize,
    answer_start: usize,
    text_start: usize,
    /// How far JSON has been read in vain.
    data_end: usize,
    /// The backticks of inline code that has not closed on its line, and where that line ends.
    open_code: Option<(Range<usize>, usize)>,
    is_stripped: bool,
    may_fill_fence: bool,
    /// Where reasoning starts that never closes, and whether it leads. No marker of reasoning counts after it.
    unclosed: Option<(usize, bool)>,
}

impl<'s, 'a> Scan<'s, 'a> {
    fn new(mut cursor: Cursor<'a>, settings: Settings<'s>) -> Self {
        cursor.eat("\u{feff}");
        cursor.skip_blanks();
        Self {
            cursor,
            settings,
            found: Found::default(),
            raw_formats: Vec::new(),
            reasoning_end: cursor.at,
            answer_start: cursor.at,
            text_start: cursor.at,
            data_end: 0,
            open_code: None,
            is_stripped: false,
            may_fill_fence: true,
            unclosed: None,
        }
    }

    fn units(&self) -> &'a [Utf8] {
        Utf8::from_bytes(self.cursor.text)
    }

    /// Passes reasoning that has no opening marker.
    fn read_start(&mut self) {
        let (Cursor { text, at, .. }, units) = (self.cursor, self.units());
        if self.settings.reasoning_open {
            let starts = memchr::memchr3_iter(b'<', b'[', 0xE2, text);
            let closer = starts.into_iter().find_map(|at| match marker_at(units, at)? {
                Marker::Closer(end) => Some((at, end)),
                Marker::Opener(..) => None,
            });
            self.pass_reasoning(at, closer);
        } else if let Ok(start) = self.cursor.end_of("analysis") {
            if let Some(end) = harmony::end_of_reasoning(self.cursor, true) {
                self.is_stripped = true;
                self.pass_reasoning(start, Some((end, end)));
            }
        } else if let end @ (None | Some(1..)) = after_opening_words(units, at).map(|end| end - at) {
            self.pass_reasoning(at, end.map(|len| (at + len, at + len)));
        }
    }

    fn run(&mut self) {
        let notable = if self.is_stripped { b'a' } else { b'<' };
        while !self.cursor.is_at_end() {
            let start = self.cursor.at;
            match self.cursor.peek() {
                b'`' | b'~' => self.read_code(),
                b'{' => self.read_data(),
                b'[' | b'<' => self.read_markup(),
                0xE2 if self.cursor.end_of("◁").is_ok() => self.read_markup(),
                b'a' | b't' if self.is_stripped || self.cursor.end_of("to=").is_ok() => {
                    _ = self.read_message();
                }
                _ => {}
            }
            if self.cursor.at == start {
                self.cursor.at += 1;
            }
            if self.cursor.at != self.answer_start {
                self.cursor.take(usize::MAX, |byte| {
                    !matches!(byte, b'`' | b'~' | b'{' | b'[' | b'<' | 0xE2) && byte != notable
                });
            }
        }
        self.pass_markup(self.cursor.at);
        self.note_leftovers();
    }

    /// Keeps the text so far, and goes on at `end`.
    fn pass_markup(&mut self, end: usize) {
        let text = self.cursor.text[self.text_start..self.cursor.at].trim_ascii();
        self.found.text.extend(Some(text).filter(|text| !text.is_empty()));
        self.cursor.at = end;
        self.cursor.skip_blanks();
        self.text_start = self.cursor.at;
        if self.found.text.is_empty() && self.found.calls.is_empty() {
            (self.answer_start, self.reasoning_end) = (self.cursor.at, self.cursor.at);
        }
    }

    /// Passes the reasoning from `start` to its closer, which is given by its start and its end.
    fn pass_reasoning(&mut self, start: usize, closer: Option<(usize, usize)>) {
        let (text, leads) = (self.cursor.text, self.cursor.at == self.answer_start);
        let (inner_end, end) = closer.unwrap_or((text.len(), text.len()));
        self.unclosed = closer.is_none().then_some((start, leads));
        // A marker that the answer mentions stays.
        if !leads && self.cursor.at != self.text_start {
            self.cursor.at = end;
            return;
        }
        let inner = &text[start..inner_end];
        let bare = match split_reasoning(Text::from_utf8(inner), false) {
            (Text::Utf8(units), rest) if rest.is_empty() => Utf8::bytes(units),
            (Text::Latin1(ascii), rest) if rest.is_empty() => ascii,
            _ => inner.trim_ascii(),
        };
        self.found.reasoning.extend(Some(bare).filter(|bare| !bare.is_empty()));
        self.pass_markup(end);
    }

    fn read_markup(&mut self) {
        let (at, mut may_be_marker) = (self.cursor.at, false);
        if self.cursor.peek() == b'<' && self.read_message() {
            return;
        } else if self.settings.is_growing {
            may_be_marker = HARMONY
                .wrappers
                .iter()
                .chain(HARMONY.closers)
                .any(|token| self.cursor.end_of(token) == Err(Fault::Cut));
        }
        let cursor = self.cursor;
        let may_start = |format: &&Format| {
            cursor.may_be_at(format.opener) || format.wrappers.iter().any(|wrapper| cursor.may_be_at(wrapper))
        };
        for format in FORMATS.iter().filter(may_start) {
            match self.read_group(format) {
                Ok(()) => return,
                Err(fault) => may_be_marker |= fault == Fault::Cut,
            }
        }
        match marker_at(self.units(), at).filter(|_| self.unclosed.is_none()) {
            Some(Marker::Opener(inner, markers)) => {
                self.pass_reasoning(at, markers.end(self.units(), inner).map(|end| (end, end)));
            }
            // All before it is reasoning that the prompt has opened.
            Some(Marker::Closer(end)) => {
                (self.found.calls, self.found.text, self.open_code) = Default::default();
                (self.cursor.at, self.text_start) = (self.answer_start, self.answer_start);
                self.pass_reasoning(self.reasoning_end, Some((at, end)));
            }
            None if may_be_marker && self.settings.is_growing => {
                self.found.has_markup = true;
                self.pass_markup(self.cursor.text.len());
            }
            None if at == self.answer_start && self.cursor.peek() == b'[' => {
                _ = self.read_group(&BARE_PYTHONIC);
            }
            None => {}
        }
    }

    /// Reads a message's header or its end, and says whether one is here.
    fn read_message(&mut self) -> bool {
        let (mut after, start) = (self.cursor, self.cursor.rest());
        if !(start.starts_with(b"<|")
            || start.starts_with(b"assistant")
            || self.cursor.at == self.answer_start)
        {
            return false;
        }
        if (self.found.has_markup || !self.found.calls.is_empty())
            && after.one_of(harmony::ENDS, Fault::NoCall).is_ok()
        {
            self.pass_markup(after.at);
            return true;
        }
        let is_header =
            |header: &Header<'_>| !header.is_cut || start[0] != b't' || start.starts_with(b"to=functions.");
        let Some(header) = Header::read(&mut after).filter(is_header) else { return false };
        self.found.has_markup = true;
        // Muse has its own markup inside the message.
        if header.is_call() && after.end_of(" <*function_calls>").is_err() {
            return self.read_group(&HARMONY).is_ok();
        }
        self.pass_markup(after.at);
        if header.is_reasoning() && self.unclosed.is_none() {
            let end = harmony::end_of_reasoning(self.cursor, self.is_stripped);
            self.pass_reasoning(self.cursor.at, end.map(|end| (end, end)));
        }
        true
    }

    fn read_group(&mut self, format: &'static Format) -> Result<(), Fault> {
        let (cursor, known) = (self.cursor, self.found.calls.len());
        let end =
            Group { format, cursor, is_tool: self.settings.is_tool, calls: &mut self.found.calls }.read()?;
        if let Some((ticks, line_end)) = self.open_code.take() {
            let between = &cursor.text[ticks.end..cursor.at];
            if let Some(rest) = cursor.text[end..]
                .trim_ascii_start()
                .strip_prefix(&cursor.text[ticks])
                .filter(|rest| !rest.starts_with(b"`"))
            {
                self.found.calls.truncate(known);
                self.cursor.at = cursor.text.len() - rest.len();
                return Ok(());
            } else if cursor.at < line_end || between.trim_ascii().is_empty() {
                let quoted =
                    Fault::Ambiguous("it follows a backtick that is not closed, and so may be an example");
                self.found.calls[known..].iter_mut().for_each(|call| _ = call.fault.get_or_insert(quoted));
            }
        }
        self.found.calls[known..].iter_mut().for_each(|call| call.span = cursor.at..end);
        if matches!(format.body, Body::Tags(_) | Body::Gemma)
            && !self.raw_formats.iter().any(|&own| std::ptr::eq(own, format))
        {
            self.raw_formats.push(format);
        }
        self.pass_markup(end);
        Ok(())
    }

    /// Passes a JSON object, since a marker in one of its strings is text.
    fn read_data(&mut self) {
        let mut data = self.cursor;
        if data.at == self.answer_start && self.read_group(&BARE_OBJECTS).is_ok()
            || data.at < self.data_end
            || data.end_of("{ \"").is_err()
        {
            return;
        }
        match data.json() {
            Ok(_) => self.cursor = data,
            Err(Fault::Cut) => self.cursor.at = data.text.len(),
            Err(_) => self.data_end = data.at,
        }
    }

    /// Passes a fence or inline code.
    fn read_code(&mut self) {
        let (Cursor { text, at: start, .. }, mark) = (self.cursor, self.cursor.peek());
        let len = self.cursor.take(usize::MAX, |byte| byte == mark).len();
        if len >= 3 && (mark == b'`' || starts_line(text, start)) {
            if start != self.answer_start
                || !std::mem::take(&mut self.may_fill_fence)
                || !self.fills_fence(mark)
            {
                self.cursor.at = end_of_fence(self.cursor, mark, len);
            }
        } else if mark == b'`' {
            let at = self.cursor.at;
            match self.open_code.take() {
                Some((ticks, _))
                    if ticks.len() == len && memmem::find(&text[ticks.end..start], b"\n\n").is_none() => {}
                // That line has been searched.
                Some((ticks, line_end)) if start < line_end => self.open_code = Some((ticks, line_end)),
                _ => {
                    let mut ends = runs(self.cursor, b'`', b'\n');
                    match ends.find(|run| run.len() == len || run.is_empty()) {
                        Some(run) if !run.is_empty() => self.cursor.at = run.end,
                        line_end => {
                            self.open_code = Some((start..at, line_end.map_or(text.len(), |run| run.end)));
                        }
                    }
                }
            }
        }
    }

    /// Takes the calls in a fence that is the whole answer and holds nothing else, and says whether there are such.
    fn fills_fence(&mut self, mark: u8) -> bool {
        let (mut inner, all) = (self.cursor, self.cursor.text.trim_ascii_end());
        inner.take(32, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let len = all.iter().rev().take_while(|&&byte| byte == mark).count();
        if len < 3 || all.len() - len < inner.at {
            return false;
        }
        inner.text = &all[..all.len() - len];
        let mut scan = Scan { may_fill_fence: false, ..Scan::new(inner, self.settings) };
        scan.run();
        let is_filled =
            !scan.found.calls.is_empty() && scan.found.text.is_empty() && scan.found.reasoning.is_empty();
        if is_filled {
            self.found.calls = scan.found.calls;
            (self.cursor.at, self.text_start) = (self.cursor.text.len(), self.cursor.text.len());
        }
        is_filled
    }

    /// A raw value that holds its own closing markup has ended there, and the real markup is then in the text, quoted or not.
    fn note_leftovers(&mut self) {
        let calls = &mut self.found.calls;
        for format in &self.raw_formats {
            let (mut depth, mut doubted) = (0_usize, 0);
            for (index, call) in calls.iter().enumerate() {
                let end = calls.get(index + 1).map_or(self.cursor.text.len(), |next| next.span.start);
                for len in
                    memchr::memchr_iter(b'<', self.cursor.text.get(call.span.end..end).unwrap_or_default())
                {
                    let mut cursor = self.cursor.moved(call.span.end + len);
                    let (opens, closes) = match &format.body {
                        Body::Tags(tags) => {
                            (cursor.end_of(tags.before_key).is_ok(), tags.end_of_value(&mut cursor).is_some())
                        }
                        _ => (cursor.end_of(format.opener).is_ok(), cursor.end_of(format.closers[0]).is_ok()),
                    };
                    doubted = if closes && depth == 0 { index + 1 } else { doubted };
                    depth = (depth + usize::from(opens)).saturating_sub(closes.into());
                }
            }
            calls[..doubted].iter_mut().for_each(|call| _ = call.fault.get_or_insert(LEFT_OVER));
        }
    }
}

fn starts_line(text: &[u8], at: usize) -> bool {
    text[..at].iter().rfind(|byte| !b" \t>".contains(byte)).is_none_or(|&byte| byte == b'\n')
}

/// The runs of `mark` from here on, and an empty one at each `stop`.
fn runs(mut cursor: Cursor<'_>, mark: u8, stop: u8) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = cursor.at + memchr::memchr2(mark, stop, cursor.rest())?;
        cursor.at = start;
        let len = cursor.take(usize::MAX, |byte| byte == mark).len();
        cursor.at += usize::from(len == 0);
        Some(start..start + len)
    })
}

/// The position after the fence whose opening marks end here. Models also close one at the end of a line, or go on right after it.
fn end_of_fence(cursor: Cursor<'_>, mark: u8, len: usize) -> usize {
    let (text, mut is_first_line) = (cursor.text, true);
    let closes = |run: &Range<usize>| {
        is_first_line &= !run.is_empty();
        let next = text.get(run.end).copied().unwrap_or(b'\n');
        run.len() >= len
            && (is_first_line
                || b"\r\n".contains(&next)
                || starts_line(text, run.start) && !next.is_ascii_alphanumeric())
    };
    runs(cursor, mark, b'\n').find(closes).map_or(text.len(), |run| run.end)
}
