//! Finds the object or array that a piece of prose offers as its answer, in one pass.

use crate::json::{Checker, Error, ErrorKind, Limits, parse_value};
use crate::text::{Unit, byte_at, has_word_at, is_space};

/// Where a candidate stands. The first of the best kind wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    FillsJsonFence,
    FillsOtherFence,
    InProse,
    InCode,
}

#[derive(Clone, Copy)]
struct Fence {
    /// The position of the first character in it.
    body: usize,
    says_json: bool,
}

const REASONING_TAGS: [(&[u8], &[u8]); 2] = [(b"<think>", b"</think>"), (b"<thinking>", b"</thinking>")];

/// The position where the answer starts.
pub fn find<U: Unit>(text: &[U]) -> Option<usize> {
    let mut search = Search { text, best: None, fence: None, unclosed_until: 0 };
    let mut at = 0;
    while at < text.len() {
        at = match text[at].byte() {
            b'{' | b'[' => search.candidate(at),
            b'`' | b'~' if search.is_fence(at) => search.cross_fence(at),
            b'<' if search.fence.is_none() => search.tag(at),
            _ => at + 1,
        };
    }
    search.best.map(|(_, start)| start)
}

/// Each method takes the position of something, and returns where the search goes on.
struct Search<'a, U> {
    text: &'a [U],
    best: Option<(Rank, usize)>,
    fence: Option<Fence>,
    /// A bracket was followed this far without closing, so later ones are not followed again.
    unclosed_until: usize,
}

impl<U: Unit> Search<'_, U> {
    fn candidate(&mut self, start: usize) -> usize {
        match parse_value(self.text, start, &mut Checker(Limits::NONE)) {
            Ok(end) => {
                let found = (self.rank(start, end), start);
                self.best = Some(self.best.map_or(found, |best| best.min(found)));
                end
            }
            Err(error) => self.pass_failure(start, error).max(error.offset),
        }
    }

    fn rank(&self, start: usize, end: usize) -> Rank {
        let Some(fence) = self.fence else { return Rank::InProse };
        let next = self.skip(end, is_space);
        match fence.body == start && (next == self.text.len() || self.is_fence(next)) {
            true if fence.says_json => Rank::FillsJsonFence,
            true => Rank::FillsOtherFence,
            false => Rank::InCode,
        }
    }

    /// Passes a bracket that starts no value. If it was meant to, no piece of it may be found.
    fn pass_failure(&mut self, start: usize, error: Error) -> usize {
        if error.kind == ErrorKind::Truncated {
            return self.text.len();
        }
        let first = self.skip(start + 1, is_space);
        let meant_as_json = match (self.text[start].byte(), byte_at(self.text, first)) {
            (_, b'"' | b'\'' | b'/') | (b'[', b'{' | b'[') => true,
            (b'{', _) => byte_at(self.text, self.skip(first, is_word)) == b':',
            _ => false,
        };
        if meant_as_json {
            return self.end_of_broken(start).unwrap_or_else(|given_up| given_up);
        }
        // `[1, oops, {}]` is a broken array, but `[0, 1)` is prose.
        if start >= self.unclosed_until
            && self.text[start..error.offset].iter().any(|unit| unit.byte() == b',')
        {
            match self.end_of_broken(start) {
                Ok(end) => return end,
                Err(given_up) => self.unclosed_until = given_up,
            }
        }
        start + 1
    }

    /// The position after the bracket that closes the one at `start`, or where prose clearly resumes.
    fn end_of_broken(&self, start: usize) -> Result<usize, usize> {
        let (mut depth, mut in_string, mut line_is_blank) = (0_usize, false, false);
        let mut at = start;
        while at < self.text.len() {
            let byte = self.text[at].byte();
            at += 1;
            match byte {
                b'\\' if in_string => at += 1,
                b'"' => in_string = !in_string,
                b'{' | b'[' if !in_string => depth += 1,
                b'}' | b']' if !in_string && depth == 1 => return Ok(at),
                b'}' | b']' if !in_string => depth -= 1,
                b'\n' => {
                    let new_paragraph =
                        line_is_blank && !in_string && byte_at(self.text, at).is_ascii_alphabetic();
                    if new_paragraph || self.is_fence(at) {
                        return Err(at);
                    }
                }
                _ => {}
            }
            line_is_blank = byte == b'\n' || line_is_blank && byte.is_ascii_whitespace();
        }
        Err(self.text.len())
    }

    fn is_fence(&self, at: usize) -> bool {
        has_word_at(self.text, at, b"```") || has_word_at(self.text, at, b"~~~")
    }

    fn cross_fence(&mut self, at: usize) -> usize {
        let marker = self.text[at].code();
        let label = self.skip(at, |code| code == marker);
        let end = self.skip(label, is_word);
        // A label always opens a block, which mends a miscount after a stray marker.
        self.fence = (self.fence.is_none() || end > label).then(|| Fence {
            body: self.skip(end, is_space),
            says_json: self.text[label..end]
                .iter()
                .map(|unit| unit.byte().to_ascii_lowercase())
                .take(4)
                .eq(*b"json"),
        });
        end
    }

    fn tag(&mut self, at: usize) -> usize {
        if at > 0 && self.text[at - 1].byte() == b'`' {
            return at + 1;
        }
        for (opening, closing) in REASONING_TAGS {
            if has_word_at(self.text, at, opening) {
                let close = (at..self.text.len()).find(|&at| has_word_at(self.text, at, closing));
                return close.map_or(self.text.len(), |close| close + closing.len());
            }
            // Some chat templates put the opening tag in the prompt, so the reply has only this one.
            if has_word_at(self.text, at, closing) {
                self.best = None;
            }
        }
        at + 1
    }

    fn skip(&self, from: usize, wanted: impl Fn(u32) -> bool) -> usize {
        from + self.text[from..].iter().take_while(|unit| wanted(unit.code())).count()
    }
}

fn is_word(code: u32) -> bool {
    code.byte().is_ascii_alphanumeric() || code.byte() == b'_'
}
