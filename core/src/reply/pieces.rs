//! Notices that whole values are pieces of something larger, from the members and brackets around them.
//!
//! `{"a": 1}, "b": [2]}` has two whole values, and neither is an answer.

use super::strings::closer_of;
use super::tolerant::bare_key_end;
use crate::text::{Unit, byte_at, char_at, char_before, is_space, skip_back_while, skip_while};

/// Candidates that will be pieces if a bracket closes around them.
#[derive(Clone, Copy)]
struct Suspicion {
    /// The first of them.
    first: usize,
    /// Where the members were seen.
    at: usize,
    /// Whether they are pieces even if no bracket closes, as when the reply is cut off.
    is_certain: bool,
}

/// What has been seen between the candidates of one paragraph.
#[derive(Default)]
pub struct Pieces {
    /// The positions of the brackets that opened no value, and have not closed.
    open: Vec<usize>,
    /// The last candidate of the paragraph, and where it ends.
    last: Option<(usize, usize)>,
    suspicion: Option<Suspicion>,
}

/// A broken value that shows only in what stands between candidates.
#[derive(Clone, Copy)]
pub struct Whole {
    /// The first candidate that is a piece of it, if there is one by that number.
    pub first: usize,
    /// The position of what showed it.
    pub evidence: usize,
    /// The bracket that opens it, if one was seen.
    pub opener: Option<usize>,
}

impl Pieces {
    /// A bracket at `at` opened no value.
    pub fn open(&mut self, at: usize) {
        self.open.push(at);
    }

    /// Candidate number `index` stands from `start` to `end`.
    pub fn candidate<U: Unit>(&mut self, text: &[U], index: usize, start: usize, end: usize) {
        if let Some(&bracket) = self.open.last() {
            let before =
                skip_back_while(text, start, is_space).checked_sub(1).map_or(0, |at| text[at].byte());
            if matches!((text[bracket].byte(), before), (b'{', b':') | (_, b',')) {
                self.suspect(index, start, true);
            }
        }
        self.last = Some((index, end));
        let comma = skip_while(text, end, is_space);
        if byte_at(text, comma) != b',' {
            return;
        }
        let next = skip_while(text, comma + 1, is_space);
        let word_end = bare_key_end(text, next);
        let is_quoted = char_at(text, next).is_some_and(|(code, _)| closer_of(code).is_some());
        let is_keyword = matches!(byte_at(text, next), b't' | b'f' | b'n' | b'T' | b'F' | b'N')
            && b",]".contains(&byte_at(text, word_end));
        if is_quoted
            || is_keyword
            || b"{[-0123456789".contains(&byte_at(text, next))
            || byte_at(text, word_end) == b':'
        {
            self.suspect(index, comma, !self.open.is_empty());
        }
    }

    /// A colon stands at `at`, where `next` would be the next candidate. After a quote it ends a key.
    pub fn colon<U: Unit>(&mut self, text: &[U], at: usize, next: usize) {
        let is_quote = |(code, _): &(u32, usize)| closer_of(*code).is_some();
        let Some((_, quote)) =
            char_before(text, skip_back_while(text, at, |code| code == 0x20)).filter(is_quote)
        else {
            return;
        };
        let Some((last, end)) =
            self.last.filter(|&(_, end)| self.open.last().is_none_or(|&bracket| bracket < end))
        else {
            return self.suspect(
                next,
                at,
                self.open.last().is_some_and(|&bracket| text[bracket].byte() == b'{'),
            );
        };
        // `, "key":` straight after a value, or after one that ended in the middle of a string.
        let key = skip_back_while(text, quote, |code| closer_of(code).is_none() && code != 0x0A);
        let comma = char_before(text, key).map_or(0, |(_, opener)| skip_back_while(text, opener, is_space));
        let follows_comma = comma > end && text[comma - 1].byte() == b',';
        let is_attached =
            follows_comma && (comma == end + 1 || char_at(text, end).as_ref().is_some_and(is_quote));
        self.suspect(last, at, is_attached);
    }

    fn suspect(&mut self, first: usize, at: usize, is_certain: bool) {
        self.suspicion.get_or_insert(Suspicion { first, at, is_certain }).is_certain |= is_certain;
    }

    /// A closing bracket stands at `at`, outside every candidate.
    pub fn close<U: Unit>(&mut self, text: &[U], at: usize) -> Option<Whole> {
        let opened = self.open.last().copied();
        if text[at].byte() == b')' {
            // It ends an interval.
            self.open.pop_if(|&mut bracket| {
                text[bracket].byte() == b'[' && self.last.is_none_or(|(_, end)| end < bracket)
            });
            return None;
        }
        self.open.pop();
        let suspicion =
            self.suspicion.take_if(|suspicion| opened.is_none_or(|bracket| bracket < suspicion.at))?;
        self.last = self.last.filter(|&(last, _)| last >= suspicion.first).map(|_| (suspicion.first, at + 1));
        Some(Whole { first: suspicion.first, evidence: suspicion.at, opener: opened })
    }

    /// The paragraph ends.
    pub fn finish(&mut self) -> Option<Whole> {
        let whole = self.suspicion.take().filter(|suspicion| suspicion.is_certain).map(
            |Suspicion { first, at, .. }| Whole {
                first,
                evidence: at,
                opener: self.open.iter().copied().rfind(|&bracket| bracket < at),
            },
        );
        self.open.clear();
        self.last = None;
        whole
    }
}
