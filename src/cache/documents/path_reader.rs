//! Reads paths in a document, building only the value at the end of each.

use std::ops::Range;
use std::sync::{Arc, Weak};

use fastcoerce_core::json::tape::{KeyIndex, Tape, TokenId};
use fastcoerce_core::json::{Error, ErrorKind};
use fastcoerce_core::template::TapeReader;
use fastcoerce_core::text::{Text, Unit, byte_at, has_word_at, skip_while};
use fastcoerce_core::with_units;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::document::{Document, SHORTEST_CACHED};
use super::memo::MemoValue;
use crate::cache::pools::checked_value_at;
use crate::cpython::interpreter::limits_for;
use crate::cpython::{self, ErrorSet, FfiResult, Pool};

/// A container with more children than this gets an index.
const WIDEST_SCANNED: usize = 16;

/// The most bytes of tape that are kept outside the cache's budget.
const LARGEST_KEPT: usize = 2 * 1024 * 1024;

static LAST_TAPES: Pool<LastTape> = Pool::new();

pub(super) fn clear(py: Python<'_>) {
    LAST_TAPES.clear(py);
}

/// The tape that was made last. A document gets its own copy when it is opened a second time, so strings
/// that are read once all use the same memory: filling fresh pages takes as long as the scan.
#[derive(Default)]
struct LastTape {
    document: Weak<Document>,
    tape: Arc<Tape>,
}

impl LastTape {
    fn open(
        &mut self,
        source: &Bound<'_, PyString>,
        span: Range<usize>,
        known: Option<Arc<Document>>,
    ) -> FfiResult<Result<PathReader, Error>> {
        let (py, is_known) = (source.py(), known.is_some());
        let document = match known {
            Some(document) if Arc::as_ptr(&document) == self.document.as_ptr() => document,
            _ => {
                let longest_integer = match self.scan(source, span.clone())? {
                    Ok(digits) => digits,
                    Err(error) => return Ok(Err(error)),
                };
                known.unwrap_or_else(|| Document::new(source, span, longest_integer))
            }
        };
        self.document = Arc::downgrade(&document);
        let is_cacheable = Document::is_cacheable(source, document.span.len());
        if is_cacheable && !is_known {
            document.insert(py)?;
        }
        let is_large = self.tape.capacity() > LARGEST_KEPT;
        if is_large && let Some(tape) = Arc::get_mut(&mut self.tape) {
            tape.shrink_to_fit();
        }
        if is_cacheable && (is_known || is_large) && document.charge(self.tape.size()) {
            let own = if is_large { std::mem::take(self).tape } else { Arc::new(Tape::clone(&self.tape)) };
            document.tape.get_or_init(|| own);
            return Ok(Ok(PathReader { document, lent: None }));
        }
        Ok(Ok(PathReader { document, lent: Some(Arc::clone(&self.tape)) }))
    }

    /// Makes the tape, and gives the digit count of the longest integer.
    fn scan(&mut self, source: &Bound<'_, PyString>, span: Range<usize>) -> FfiResult<Result<usize, Error>> {
        let limits = limits_for(source.py(), span.len(), usize::MAX)?;
        self.document = Weak::new();
        // A batch may still hold the last one.
        if Arc::strong_count(&self.tape) > 1 {
            self.tape = Arc::default();
        }
        match Arc::make_mut(&mut self.tape).rebuild(cpython::text(source)?.slice(span), limits) {
            Err(Error { kind: ErrorKind::OutOfMemory, .. }) => Err(ErrorSet),
            scanned => Ok(scanned),
        }
    }
}

/// A document with its tape.
#[derive(Clone)]
pub struct PathReader {
    pub(super) document: Arc<Document>,
    /// The tape, unless the document has its own.
    lent: Option<Arc<Tape>>,
}

impl PathReader {
    /// Opens the part of `source` in `span`, which passed the guard as a container.
    pub fn open(source: &Bound<'_, PyString>, span: Range<usize>) -> FfiResult<Result<Self, Error>> {
        let (py, cacheable) = (source.py(), Document::is_cacheable(source, span.len()));
        let mut known = if cacheable { Document::find(source)? } else { None };
        if let Some(document) = known.take_if(|document| document.tape.get().is_some()) {
            return Ok(Ok(Self { document, lent: None }));
        }
        LAST_TAPES.lend(py, |last| {
            let opened = last.open(source, span, known);
            if last.tape.capacity() > LARGEST_KEPT {
                *last = LastTape::default();
            }
            opened
        })
    }

    /// It with its text.
    pub fn bind<'a, 'py: 'a>(&'a self, py: Python<'py>) -> FfiResult<BoundReader<'a, 'py>> {
        let tape = self.lent.as_ref().or(self.document.tape.get()).expect("one of the two has it");
        Ok(BoundReader { py, text: self.document.text(py)?, document: &self.document, tape })
    }
}

/// See [`PathReader::bind`].
pub struct BoundReader<'a, 'py> {
    py: Python<'py>,
    text: Text<'a>,
    document: &'a Document,
    tape: &'a Tape,
}

impl<'a, 'py> BoundReader<'a, 'py> {
    /// The text from where `token` starts.
    pub fn text_from(&self, token: TokenId) -> Text<'a> {
        self.text.slice(self.tape.start(token)..self.text.len())
    }

    /// Whether `token` is an object, an array, or a number whose digits a float would lose.
    pub fn may_lose_digits(&self, token: TokenId) -> bool {
        let start = self.tape.start(token);
        with_units!(self.text, |units| matches!(byte_at(units, start), b'{' | b'[')
            || is_unusual_number(units, start))
    }

    /// Whether there is such a number anywhere inside `container`.
    pub fn would_lose_digits(&self, container: TokenId) -> bool {
        with_units!(self.text, |units| self
            .tape
            .starts_inside(container)
            .any(|start| is_unusual_number(units, start)))
    }

    fn element_index(&self, array: TokenId) -> Option<Arc<MemoValue>> {
        self.document.index(array, || {
            let elements: Box<[_]> = self.tape.elements(array).collect();
            let size = size_of_val(&*elements);
            (MemoValue::Elements(elements), size)
        })
    }

    /// The Python value of `token`, with fresh containers.
    pub fn value(&self, token: TokenId) -> FfiResult<Bound<'py, PyAny>> {
        let start = self.tape.start(token);
        let long = self.tape.reach(token, self.text.len()) >= SHORTEST_CACHED;
        match self.text.byte_at(start) {
            b'{' | b'[' if long => self.document.container(self.py, token, start),
            b'"' if long => self.document.long_string(self.py, token, start),
            _ => checked_value_at(self.py, self.text, start),
        }
    }
}

impl TapeReader for BoundReader<'_, '_> {
    fn parts(&self) -> (Text<'_>, &Tape) {
        (self.text, self.tape)
    }

    fn member(&self, object: TokenId, name: Text<'_>) -> Option<TokenId> {
        let make = || {
            let index = KeyIndex::new(self.tape, self.text, object);
            let size = index.size();
            (MemoValue::Keys(index), size)
        };
        if self.tape.keys(object).nth(WIDEST_SCANNED).is_some()
            && let Some(MemoValue::Keys(index)) = self.document.index(object, make).as_deref()
        {
            return index.member(self.tape, self.text, name);
        }
        self.parts().member(object, name)
    }

    fn element_count(&self, array: TokenId) -> usize {
        match self.element_index(array).as_deref() {
            Some(MemoValue::Elements(elements)) => elements.len(),
            _ => self.parts().element_count(array),
        }
    }

    fn element(&self, array: TokenId, index: usize) -> Option<TokenId> {
        match (index > WIDEST_SCANNED).then(|| self.element_index(array)).flatten().as_deref() {
            Some(MemoValue::Elements(elements)) => elements.get(index).copied(),
            _ => self.parts().element(array, index),
        }
    }
}

/// Whether Python surely writes the number at `start` just as it stands.
fn is_spelled_as_repr<U: Unit>(text: &[U], start: usize) -> bool {
    let digits_end = |from| skip_while(text, from, |code| code.byte().is_ascii_digit());
    let point = digits_end(start + 1);
    let end = if byte_at(text, point) == b'.' { digits_end(point + 1) } else { point };
    let has_spare_zero = end > point + 2 && byte_at(text, end - 1) == b'0';
    // A float holds any fifteen digits, and `repr` gives a small one an exponent.
    let is_plain_float = end - start <= 15 && !has_spare_zero && !has_word_at(text, point, b".0000");
    (end == point || is_plain_float) && !matches!(byte_at(text, end), b'e' | b'E')
}

fn is_unusual_number<U: Unit>(text: &[U], start: usize) -> bool {
    matches!(byte_at(text, start), b'-' | b'0'..=b'9') && !is_spelled_as_repr(text, start)
}
