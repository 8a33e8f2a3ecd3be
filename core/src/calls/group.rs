//! The calls that one marker opens, and where the text goes on after them.

use super::call::{Fault, TextCall};
use super::cursor::{Cursor, Pattern};
use super::formats::{Body, Format};
use super::{gemma, harmony, objects, pythonic};

pub const LEFT_OVER: Fault =
    Fault::Ambiguous("markup is left over after it, so a value may have ended too early");

/// The reading of one group.
pub struct Group<'g, 'a> {
    pub format: &'static Format,
    pub cursor: Cursor<'a>,
    pub is_tool: &'g dyn Fn(&[u8]) -> bool,
    pub calls: &'g mut Vec<TextCall<'a>>,
}

impl<'a> Group<'_, 'a> {
    /// Adds the calls that start at the cursor, and gives the position after them.
    /// It is `Cut` if the text ends inside what may be the first marker.
    pub fn read(mut self) -> Result<usize, Fault> {
        let (start, format) = (self.cursor.at, self.format);
        let (is_marked, mut is_wrapped) = (!format.opener.is_empty() || !format.wrappers.is_empty(), false);
        while !format.opener.is_empty() {
            let patterns = [format.opener].into_iter().chain(format.wrappers.iter().copied());
            match self.cursor.one_of(patterns, Fault::NoCall) {
                Ok(0) => break,
                // Without a limit, a row of wrappers would be read again from each of them.
                Ok(_) if self.cursor.at - start < 200 => is_wrapped = true,
                Err(Fault::Cut) if is_wrapped => {
                    self.calls.push(TextCall { fault: Some(Fault::Cut), is_marked, ..TextCall::default() });
                    return Ok(self.cursor.text.len());
                }
                outcome => return Err(outcome.err().unwrap_or(Fault::NoCall)),
            }
        }
        let is_list = matches!(format.body, Body::Objects | Body::Pythonic);
        let has_bracket = is_list && self.cursor.eat(" [");
        let (known, mut boundary) = (self.calls.len(), 0);
        loop {
            let (before, is_first) = (self.cursor, self.calls.len() == known);
            let mut call = TextCall { is_marked, span: start..start, ..TextCall::default() };
            call.fault = self.read_call(&mut call).err();
            let (is_cut, has_begun) = (call.fault == Some(Fault::Cut), call.arguments.is_some());
            let is_call = match call.fault {
                _ if is_first && !is_marked => has_begun && (self.is_tool)(call.name),
                _ if !is_first && has_bracket => true,
                Some(Fault::NoCall) => false,
                _ => is_first || is_cut || !call.name.is_empty() && (has_begun || is_marked),
            };
            if !is_call && is_first {
                return Err(Fault::NoCall);
            } else if !is_call {
                self.cursor = before;
                break;
            } else if call.fault == Some(Fault::NoCall) {
                call.fault = Some(Fault::Broken("its list has an item that is no call"));
            }
            let fault = call.fault;
            self.calls.push(call);
            if is_cut {
                return Ok(self.cursor.text.len());
            } else if fault.is_some()
                && !(matches!(format.body, Body::Tags(_)) && matches!(fault, Some(Fault::Ambiguous(_))))
            {
                if boundary <= self.cursor.at {
                    boundary = self.boundary().0;
                }
                let end = end_of_brackets(before, boundary).filter(|&end| is_list && end >= self.cursor.at);
                self.cursor.at = end.unwrap_or(boundary);
                if end.is_none() {
                    break;
                }
            }
            if !is_list || !self.has_next(has_bracket) {
                break;
            }
        }
        self.close();
        Ok(self.cursor.at)
    }

    fn read_call(&mut self, call: &mut TextCall<'a>) -> Result<(), Fault> {
        let (cursor, is_tool) = (&mut self.cursor, self.is_tool);
        match &self.format.body {
            Body::Objects => objects::read_object(cursor, call),
            Body::Pythonic => pythonic::read(cursor, call, is_tool),
            Body::Named(named) => named.read(cursor, call, is_tool),
            Body::Tags(tags) => tags.read(cursor, call, is_tool),
            Body::Gemma => gemma::read(cursor, call),
            Body::Harmony => harmony::read_call(cursor, call, is_tool),
        }
    }

    /// Passes what stands between two calls of a list, or its end.
    fn has_next(&mut self, has_bracket: bool) -> bool {
        let mut next = self.cursor;
        let has_separator = next.one_of([",", ";"], Fault::NoCall).is_ok();
        next.skip_blanks();
        let is_closed = has_bracket && next.eat("]");
        // After a comma, anything but a call is a piece of something larger.
        let is_next = next.peek() == b'{'
            || next.peek().is_ascii_alphabetic() && matches!(self.format.body, Body::Pythonic);
        let goes_on = !is_closed && (is_next || has_bracket && has_separator);
        if goes_on || is_closed || next.is_at_end() || self.cursor.end_of(" ;").is_ok() {
            self.cursor = next;
        }
        goes_on
    }

    /// Passes the closers. What stands between the last call and them puts it in doubt.
    fn close(&mut self) {
        let mut spare_brace = self.cursor;
        if spare_brace.eat(" }")
            && self.format.closers.iter().any(|closer| spare_brace.one_of([*closer], Fault::NoCall).is_ok())
        {
            self.cursor = spare_brace;
        } else if !self.pass_closers() {
            let (end, is_closer) = self.boundary();
            let mut next = self.cursor;
            next.skip_blanks();
            let goes_on = b",\"}])".contains(&next.peek()) && !matches!(self.format.body, Body::Tags(_));
            if let Some(last) = self.calls.last_mut().filter(|_| is_closer || goes_on) {
                last.fault.get_or_insert(LEFT_OVER);
                self.cursor.at = if is_closer { end } else { self.cursor.at };
            }
        }
        self.pass_closers();
    }

    /// Says whether there was one, or the text has ended.
    fn pass_closers(&mut self) -> bool {
        let start = self.cursor.at;
        loop {
            let mut next = self.cursor;
            next.skip_blanks();
            match self.cursor.one_of(self.format.closers.iter().copied(), Fault::NoCall) {
                Ok(_) => {}
                Err(fault) if fault == Fault::Cut || next.is_at_end() => {
                    self.cursor.at = self.cursor.text.len();
                }
                Err(_) => return self.cursor.at > start,
            }
            if self.cursor.is_at_end() {
                return true;
            }
        }
    }

    /// The position of the format's next marker or the end of the text, and whether a closer is there.
    fn boundary(&self) -> (usize, bool) {
        let (cursor, format) = (self.cursor, self.format);
        let is_any = |at, patterns: &[Pattern]| {
            patterns.iter().any(|pattern| !pattern.is_empty() && cursor.moved(at).end_of(pattern).is_ok())
        };
        let starts = memchr::memchr3_iter(b'<', b'[', b'a', cursor.rest()).map(|len| cursor.at + len);
        let mut markers = starts.filter_map(|at| {
            let is_closer = is_any(at, format.closers);
            (is_closer || is_any(at, format.wrappers) || is_any(at, &[format.opener]))
                .then_some((at, is_closer))
        });
        markers.next().unwrap_or((cursor.text.len(), false))
    }
}

/// The position after the brackets of a broken call that starts here, if they close before `limit`.
fn end_of_brackets(cursor: Cursor<'_>, limit: usize) -> Option<usize> {
    let (mut depth, mut quote, mut is_escaped) = (0_usize, 0, false);
    for (at, &byte) in (cursor.at..limit).zip(cursor.rest()) {
        match byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' => is_escaped = true,
            _ if quote != 0 => quote = if byte == quote { 0 } else { quote },
            b'"' | b'\'' => quote = byte,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth <= 1 => return (depth == 1).then_some(at + 1),
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
    }
    None
}
