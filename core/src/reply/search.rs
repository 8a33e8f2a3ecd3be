//! Finds every outermost object and array in a reply, in one pass.

use std::ops::Range;

use smallvec::SmallVec;

use super::broken::{end_of_broken, prose_resumes};
use super::candidate::{Candidate, Repairs, Role, Standing};
use super::markers::{self, is_fence};
use super::pieces::{Pieces, Whole};
use super::prose::{self, Setting};
use super::reasoning::{self, Marker, may_start_marker};
use super::tolerant::{self, Read, ReadError, skip_comments};
use crate::json::guard::opens_encoded_container;
use crate::json::{Error, ErrorKind, Limits};
use crate::text::{Text, Unit, byte_at, char_at, has_word_at, is_space, skip_while};
use crate::value::{self, Arena, Kind, Node};
use crate::with_units;

/// What a reply holds.
pub struct Reply<'a> {
    /// In order.
    pub candidates: SmallVec<[Candidate<'a>; 2]>,
    /// What follows the last reasoning, which is where a bare scalar would be.
    pub answer: Text<'a>,
    /// Whether any reasoning has ended before that.
    pub has_reasoning: bool,
    /// Whether it ends in the middle of its reasoning.
    pub is_still_reasoning: bool,
}

impl<'a> Reply<'a> {
    /// The candidates, without the brackets that belong to the prose unless there is nothing else.
    pub fn values(&self) -> impl Iterator<Item = &Candidate<'a>> {
        let is_prose = |candidate: &Candidate<'_>| {
            matches!(candidate.role, Role::Citation | Role::Prose) && !candidate.has_object
        };
        let has_others = !self.candidates.iter().all(is_prose);
        self.candidates.iter().filter(move |candidate| !(has_others && is_prose(candidate)))
    }
}

/// The candidates of `text`. Without `repair`, one that needs a repair is broken.
pub fn find<'a>(arena: &'a Arena, text: Text<'a>, limits: Limits, repair: bool) -> Reply<'a> {
    let span = text.content_span();
    if text.byte_at(span.start) == b'"'
        && let Some(reply) = find_encoded(arena, text, span.clone(), limits, repair)
    {
        return reply;
    }
    with_units!(text.slice(0..span.end), |units| Search::new(arena, units, limits, repair).run(span.start))
}

/// The candidates of a reply that is one JSON string with escapes, or the start of one.
#[cold]
fn find_encoded<'a>(
    arena: &'a Arena,
    text: Text<'a>,
    span: Range<usize>,
    limits: Limits,
    repair: bool,
) -> Option<Reply<'a>> {
    let content = text.slice(span.clone());
    let mut reply = match value::parse(arena, content, limits) {
        Ok(&Node { kind: Kind::Text(inner), .. }) if inner.char_count() + 2 < content.char_count() => {
            with_units!(inner, |units| Search::new(arena, units, limits, repair)
                .run(inner.content_span().start))
        }
        Err(error @ Error { kind: ErrorKind::Truncated, .. }) if opens_encoded_container(content) => {
            let candidate = Candidate::new(span.clone(), Err(error), Repairs::empty(), Standing::InProse);
            Reply {
                candidates: SmallVec::from_iter([candidate]),
                answer: text,
                has_reasoning: false,
                is_still_reasoning: false,
            }
        }
        _ => return None,
    };
    // Places inside the string are given as the string's.
    for candidate in &mut reply.candidates {
        candidate.span = span.clone();
        candidate.value = match candidate.value {
            Ok(_) if !repair => Err(ErrorKind::ExpectedValue.at(span.start)),
            value => value.map_err(|error| {
                error.kind.at(if error.kind == ErrorKind::Truncated { span.end } else { span.start })
            }),
        };
        candidate.repairs = if candidate.value.is_ok() {
            candidate.repairs | Repairs::ENCODED_TWICE
        } else {
            Repairs::empty()
        };
    }
    Some(reply)
}

#[derive(Clone, Copy)]
struct Fence {
    /// The position of the first thing in it.
    body: usize,
    says_json: bool,
    has_label: bool,
}

/// Each method takes the position of something, and returns where the search goes on.
struct Search<'a, U> {
    arena: &'a Arena,
    text: &'a [U],
    limits: Limits,
    repair: bool,
    found: SmallVec<[Candidate<'a>; 2]>,
    /// The position of the first thing after the last reasoning.
    answer: usize,
    fence: Option<Fence>,
    pieces: Pieces,
    is_still_reasoning: bool,
    /// Whether the line so far has an odd number of backticks.
    is_after_backtick: bool,
    /// The position of the next fence's marker, once that has been looked for.
    next_fence: usize,
    /// How far a tuple has been read. Trying again inside it would take quadratic time.
    tuples_tried: usize,
}

/// Whether a byte can start or end anything that the search cares for.
static IS_NOTABLE: [bool; 256] = {
    let (mut table, mut notable) = ([false; 256], b"{[(}]):`~<\n".as_slice());
    while let [byte, rest @ ..] = notable {
        (table[*byte as usize], notable) = (true, rest);
    }
    let mut byte = u8::MAX;
    while !byte.is_ascii() {
        (table[byte as usize], byte) = (may_start_marker(byte), byte - 1);
    }
    table
};

impl<'a, U: Unit> Search<'a, U> {
    fn new(arena: &'a Arena, text: &'a [U], limits: Limits, repair: bool) -> Self {
        let (found, answer, fence, pieces, is_still_reasoning, is_after_backtick, next_fence, tuples_tried) =
            Default::default();
        Self {
            arena,
            text,
            limits,
            repair,
            found,
            answer,
            fence,
            pieces,
            is_still_reasoning,
            is_after_backtick,
            next_fence,
            tuples_tried,
        }
    }

    fn run(mut self, start: usize) -> Reply<'a> {
        let text = self.text;
        let mut at = self.end_reasoning(reasoning::after_opening_words(text, start));
        while let Some(skipped) = text[at..].iter().position(|unit| IS_NOTABLE[usize::from(unit.byte())]) {
            at += skipped;
            at = match text[at].byte() {
                b'{' => self.candidate(at),
                b'[' if !b"Tt/".contains(&byte_at(text, at + 1)) => self.candidate(at),
                b'[' => self.tag(at).unwrap_or_else(|| self.candidate(at)),
                // Elsewhere a parenthesis is prose, though a tuple may be the whole answer.
                b'(' if at == self.answer || self.fence.is_some_and(|fence| fence.body == at) => {
                    self.tuple(at)
                }
                b'`' | b'~' if is_fence(text, at) => self.cross_fence(at),
                b'<' => self.tag(at).unwrap_or_else(|| self.between(at)),
                0x80.. if char_at(text, at).is_some_and(|(code, _)| code == u32::from('◁')) => {
                    self.tag(at).unwrap_or(at + 1)
                }
                _ => self.between(at),
            };
        }
        self.end_paragraph(text.len());
        Reply {
            candidates: self.found,
            answer: U::text(&text[self.answer..]),
            has_reasoning: self.answer > start,
            is_still_reasoning: self.is_still_reasoning,
        }
    }

    /// Punctuation that is in no candidate.
    fn between(&mut self, at: usize) -> usize {
        let byte = self.text[at].byte();
        self.is_after_backtick = byte != b'\n' && self.is_after_backtick != (byte == b'`');
        match byte {
            b':' => self.pieces.colon(self.text, at, self.found.len()),
            b'}' | b']' | b')' => {
                let whole = self.pieces.close(self.text, at);
                self.join_pieces(whole, at + 1);
            }
            b'\n' | b'<' if prose_resumes(self.text, at) => self.end_paragraph(at),
            _ => {}
        }
        at + 1
    }

    fn end_paragraph(&mut self, at: usize) {
        let whole = self.pieces.finish();
        self.join_pieces(whole, at);
    }

    /// Makes the pieces one broken candidate, which ends at `end`.
    fn join_pieces(&mut self, whole: Option<Whole>, end: usize) {
        let Some(Whole { mut first, evidence, opener }) = whole else { return };
        let Some(start) = self.found.get(first).map(|found| found.span.start).into_iter().chain(opener).min()
        else {
            return;
        };
        first = first.min(self.found.partition_point(|found| found.span.end <= start));
        let (start, known) = match self.found.get(first) {
            Some(piece) if piece.span.start <= start => (piece.span.start, piece.value.err()),
            _ => (start, None),
        };
        let error = known.unwrap_or_else(|| match opener {
            Some(_) => ErrorKind::Unreadable.at(start),
            None => ErrorKind::Piece.at(evidence),
        });
        self.found.truncate(first);
        self.found.push(Candidate::new(
            start..end,
            Err(error),
            Repairs::empty(),
            self.standing(&(start..end), false),
        ));
    }

    fn candidate(&mut self, start: usize) -> usize {
        let strict_error = match value::parse_at(self.arena, U::text(self.text), start, self.limits) {
            Ok((value, end)) => return self.add(start..end, Ok(value), Repairs::empty()),
            Err(error) => error,
        };
        if prose::is_quoted_bracket(self.text, start) {
            return start + 1;
        }
        // Without repairs, the outer of two braces is prose.
        if prose::closes_inside_comment(self.text, start)
            || !self.repair && has_word_at(self.text, start, b"{{")
        {
            self.pieces.open(start);
            return start + 1;
        }
        match tolerant::read(self.arena, self.text, start, self.limits, false) {
            Ok(Read { value, end, repairs }) if self.repair => self.add(start..end, Ok(value), repairs),
            Ok(Read { end, .. }) => self.add(start..end, Err(strict_error), Repairs::empty()),
            Err(failure) => self.failure(start, failure),
        }
    }

    fn failure(&mut self, start: usize, ReadError { error, looks_like_json, depth }: ReadError) -> usize {
        if error.kind == ErrorKind::Truncated {
            return self.add(start..self.text.len(), Err(error), Repairs::empty());
        }
        let is_meant = looks_like_json && !prose::is_interval(self.text, start, error.offset)
            || error.kind == ErrorKind::IntegerTooLong
            || self.fence.is_some_and(|fence| fence.says_json && fence.body == start);
        if !is_meant {
            (0..depth).for_each(|_| self.pieces.open(start));
            return error.offset.max(start + 1);
        }
        let end = end_of_broken(self.text, start, error.offset);
        self.add(start..end, Err(error), Repairs::empty())
    }

    fn tuple(&mut self, start: usize) -> usize {
        if start < self.tuples_tried {
            return start + 1;
        }
        let read = tolerant::read(self.arena, self.text, start, self.limits, false);
        self.tuples_tried = read.map_or_else(|failure| failure.error.offset, |value| value.end);
        match read {
            Ok(Read { value, end, repairs }) if self.repair && self.is_end_of_block(end) => {
                self.add(start..end, Ok(value), repairs)
            }
            Err(ReadError {
                error: error @ Error { kind: ErrorKind::Truncated, .. },
                looks_like_json: true,
                ..
            }) => self.add(start..self.text.len(), Err(error), Repairs::empty()),
            _ => start + 1,
        }
    }

    fn add(
        &mut self,
        span: Range<usize>,
        mut value: Result<&'a Node<'a>, Error>,
        mut repairs: Repairs,
    ) -> usize {
        if value.is_ok()
            && (prose::follows_key(self.text, span.start) || prose::follows_keyword(self.text, span.start))
        {
            (value, repairs) = (Err(ErrorKind::Piece.at(span.start)), Repairs::empty());
        }
        let standing = self.standing(&span, value.is_ok());
        let mut candidate = Candidate::new(span.clone(), value, repairs, standing);
        candidate.has_object = self.text[span.clone()].iter().any(|unit| unit.byte() == b'{');
        if !candidate.fills_fence() {
            let setting = match self.fence {
                _ if standing == Standing::InCode => Setting::Program,
                Some(_) => Setting::Block,
                None if self.is_after_backtick => Setting::InlineCode,
                None => Setting::Prose,
            };
            candidate.role = prose::role(self.text, &span, setting);
        }
        self.pieces.candidate(self.text, self.found.len(), span.start, span.end);
        Arena::expect(self.found.try_reserve(1));
        self.found.push(candidate);
        span.end
    }

    fn standing(&self, span: &Range<usize>, is_whole: bool) -> Standing {
        match self.fence {
            Some(fence) if fence.body == span.start && (!is_whole || self.is_end_of_block(span.end)) => {
                Standing::FillsFence
            }
            Some(Fence { says_json: false, has_label: true, .. }) => Standing::InCode,
            _ => Standing::InProse,
        }
    }

    fn is_end_of_block(&self, at: usize) -> bool {
        let next = self.skip_filler(at, self.fence.is_some_and(|fence| fence.says_json));
        next == self.text.len() || is_fence(self.text, next)
    }

    /// Passes white space, and where the text is said to be JSON, comments too.
    fn skip_filler(&self, at: usize, says_json: bool) -> usize {
        let next = skip_while(self.text, at, is_space);
        if !says_json || !matches!(byte_at(self.text, next), b'#' | b'/') {
            return next;
        }
        // A comment ends with its fence.
        let end = (next..self.text.len()).find(|&at| is_fence(self.text, at)).unwrap_or(self.text.len());
        skip_comments(&self.text[..end], next)
    }

    fn cross_fence(&mut self, at: usize) -> usize {
        self.end_paragraph(at);
        let (label, end) = markers::fence_label(self.text, at);
        let letters = self.text[label..end].iter().map(|unit| unit.byte().to_ascii_lowercase());
        let (says_json, has_label) = (letters.take(4).eq(*b"json"), end > label);
        // A label always opens a block, which mends a miscount after a stray marker.
        self.fence = (self.fence.is_none() || has_label).then(|| Fence {
            body: self.skip_filler(end, says_json),
            says_json,
            has_label,
        });
        self.fence.map_or(end, |fence| fence.body)
    }

    fn tag(&mut self, at: usize) -> Option<usize> {
        let marker = reasoning::marker_at(self.text, at)?;
        let (Marker::Opener(end, _) | Marker::Closer(end)) = marker;
        if self.is_in_inline_code(end) {
            return None;
        }
        match marker {
            Marker::Opener(..) if self.fence.is_some() => None,
            // Reasoning that the prompt opened may leave a fence open.
            Marker::Closer(_) if self.fence.is_some() && self.fence_closes_after(at) => None,
            Marker::Opener(_, markers) => {
                self.end_paragraph(at);
                Some(self.end_reasoning(markers.end(self.text, end)))
            }
            Marker::Closer(_) => {
                self.pieces.finish();
                self.found.clear();
                self.fence = None;
                Some(self.end_reasoning(Some(end)))
            }
        }
    }

    /// Whether the marker that ends at `end` stands between two backticks, and no value with it.
    fn is_in_inline_code(&self, end: usize) -> bool {
        const LONGEST: usize = 200;
        let stop =
            || (end..self.text.len().min(end + LONGEST)).find(|&at| b"`\n{".contains(&self.text[at].byte()));
        self.is_after_backtick
            && stop().is_some_and(|at| self.text[at].byte() == b'`' && !is_fence(self.text, at))
    }

    fn fence_closes_after(&mut self, at: usize) -> bool {
        let text = self.text;
        if self.next_fence <= at {
            self.next_fence = (at..text.len()).find(|&at| is_fence(text, at)).unwrap_or(text.len());
        }
        self.next_fence < text.len() && {
            let (label, end) = markers::fence_label(text, self.next_fence);
            // One that a value follows opens a block.
            label == end && !b"{[".contains(&byte_at(text, skip_while(text, end, is_space)))
        }
    }

    /// The answer starts at `end`. Without one, the reasoning goes on to the end of the text.
    fn end_reasoning(&mut self, end: Option<usize>) -> usize {
        (self.is_still_reasoning, self.is_after_backtick) = (end.is_none(), false);
        self.answer = skip_while(self.text, end.unwrap_or(self.text.len()), is_space);
        self.answer
    }
}
