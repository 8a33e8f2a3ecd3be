//! Cuts a stream into chunks of whole lines. A line ends at LF, CRLF or CR.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use memchr::memchr2;

use crate::text::{BYTE_ORDER_MARK, Text, Utf8};

/// Small enough to stay in a core's cache with its output.
const CHUNK_BYTES: usize = 128 * 1024;

/// A line that is not blank.
#[derive(Clone)]
pub struct Line {
    /// Counted from 1, blank lines included.
    pub number: usize,
    /// Counted from 0, without them.
    pub index: usize,
    /// Where it is in its chunk, without its end.
    pub span: Range<usize>,
}

/// Some lines of the input.
#[derive(Default)]
pub struct Chunk {
    pub bytes: Vec<u8>,
    pub lines: Vec<Line>,
}

/// What comes next in the input.
pub enum Next {
    Lines(Chunk),
    /// Reading on would wait.
    Pause,
    /// A line that is too long to hold. [`Splitter::piece`] gives its parts.
    Overlong,
    End,
}

/// A stream, and the bytes of it that are not yet in a chunk.
pub struct Splitter<'a> {
    source: Box<dyn Read + 'a>,
    longest_line: usize,
    /// The bytes that have been read are `..filled`. Up to `searched` they hold no line's end.
    buffer: Vec<u8>,
    filled: usize,
    searched: usize,
    /// Whether the last line ended in a CR, to which a LF would belong.
    follows_cr: bool,
    lines_seen: usize,
    rows_seen: usize,
    has_ended: bool,
    /// What ended the last read, to be reported after the lines before it.
    deferred: Option<io::Error>,
    /// Buffers that have been used, and need no clearing.
    spare: Vec<Vec<u8>>,
}

impl<'a> Splitter<'a> {
    /// Lines of up to `max_size` characters are held whole.
    pub fn new(source: Box<dyn Read + 'a>, max_size: usize) -> Self {
        let (buffer, filled, searched, follows_cr, lines_seen, rows_seen, has_ended, deferred, spare) =
            Default::default();
        // The limit applies after stripping, so some white space beyond it is let through.
        let longest_line = max_size.saturating_mul(4).saturating_add(CHUNK_BYTES);
        Self {
            source,
            longest_line,
            buffer,
            filled,
            searched,
            follows_cr,
            lines_seen,
            rows_seen,
            has_ended,
            deferred,
            spare,
        }
    }

    /// See [`Next`].
    pub fn next(&mut self) -> io::Result<Next> {
        loop {
            match self.deferred.take() {
                Some(error) if error.kind() == ErrorKind::WouldBlock => return Ok(Next::Pause),
                Some(error) => return Err(error),
                None if self.has_ended && self.filled == 0 => return Ok(Next::End),
                None if self.searched > self.longest_line => return Ok(Next::Overlong),
                None => self.deferred = self.fill().err(),
            }
            if let Some(chunk) = self.whole_lines() {
                return Ok(Next::Lines(chunk));
            }
        }
    }

    /// Takes back a chunk's memory.
    pub fn recycle(&mut self, chunk: Chunk) {
        self.spare.extend(Some(chunk.bytes).filter(|bytes| bytes.len() <= 4 * CHUNK_BYTES));
    }

    /// Reads about a chunk more.
    fn fill(&mut self) -> io::Result<()> {
        let (wanted, room) = (self.filled + CHUNK_BYTES / 2, self.filled + CHUNK_BYTES);
        if self.buffer.len() < room {
            self.buffer.try_reserve(room - self.buffer.len())?;
            self.buffer.resize(room, 0);
        }
        while self.filled < wanted && !self.has_ended {
            let count = self.source.read(&mut self.buffer[self.filled..room])?;
            (self.filled, self.has_ended) = (self.filled + count, count == 0);
        }
        Ok(())
    }

    fn whole_lines(&mut self) -> Option<Chunk> {
        let (mut lines, mut start) = (Vec::new(), 0);
        while start < self.filled {
            if std::mem::take(&mut self.follows_cr) && self.buffer[start] == b'\n' {
                start += 1;
                continue;
            }
            let from = start.max(self.searched);
            let end = memchr2(b'\n', b'\r', &self.buffer[from..self.filled]).map(|at| from + at);
            let Some(end) = end.or(self.has_ended.then_some(self.filled)) else { break };
            lines.extend(self.count(start..end));
            self.follows_cr = end < self.filled && self.buffer[end] == b'\r';
            start = self.filled.min(end + 1);
        }
        let rest = start..self.filled;
        (self.filled, self.searched) = (rest.len(), rest.len());
        if lines.is_empty() {
            if start > 0 {
                self.buffer.copy_within(rest, 0);
            }
            return None;
        }
        let mut next = self.spare.pop().unwrap_or_default();
        next.resize(next.len().max(rest.len()), 0);
        next[..rest.len()].copy_from_slice(&self.buffer[rest]);
        Some(Chunk { bytes: std::mem::replace(&mut self.buffer, next), lines })
    }

    /// Numbers a line, and gives it unless it is blank.
    fn count(&mut self, mut span: Range<usize>) -> Option<Line> {
        self.lines_seen += 1;
        let text = Text::Utf8(Utf8::from_bytes(&self.buffer[span.clone()]));
        if text.byte_at(0) != b'{' && text.content().is_empty() {
            return None;
        }
        if self.lines_seen == 1 && text.code_at(0) == Some(BYTE_ORDER_MARK) {
            span.start += 3;
        }
        self.rows_seen += 1;
        Some(Line { number: self.lines_seen, index: self.rows_seen - 1, span })
    }

    /// The line that has been begun, unless it is blank. It is counted, and its bytes stay for [`Splitter::piece`].
    pub fn unfinished(&mut self) -> Option<(usize, &[u8])> {
        self.count(0..self.filled).map(|line| (line.number, &self.buffer[line.span]))
    }

    /// Drops the white space that [`Splitter::unfinished`] found a line to begin with, and goes on with that line.
    pub fn skip_blanks(&mut self) {
        (self.filled, self.searched, self.lines_seen) = (0, 0, self.lines_seen - 1);
    }

    /// The next part of an overlong line, in whole characters, and whether it is the last.
    pub fn piece(&mut self) -> io::Result<(Vec<u8>, bool)> {
        if self.filled < CHUNK_BYTES
            && let Err(error) = self.fill()
            && error.kind() != ErrorKind::WouldBlock
        {
            return Err(error);
        }
        let held = &self.buffer[..self.filled];
        let end = memchr2(b'\n', b'\r', held).or(self.has_ended.then_some(held.len()));
        let last_character = || (held.len().saturating_sub(3)..held.len()).rfind(|&at| held[at] >= 0xC0);
        let len = end.or_else(last_character).unwrap_or(held.len());
        let (piece, used) = (held[..len].to_vec(), held.len().min(len + usize::from(end.is_some())));
        self.follows_cr = end.is_some_and(|end| held.get(end) == Some(&b'\r'));
        self.buffer = held[used..].to_vec();
        (self.filled, self.searched) = (self.buffer.len(), 0);
        Ok((piece, end.is_some()))
    }
}
