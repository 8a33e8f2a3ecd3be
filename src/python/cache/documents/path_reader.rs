//! Reads paths in a document, building only the value at the end of each.

use std::ops::Range;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyString;

use super::document::{Document, SHORTEST_CACHED};
use super::memo::MemoValue;
use crate::json::tape::{KeyIndex, Tape, TokenId};
use crate::json::{Error, ErrorKind};
use crate::python::cache::pools::checked_value_at;
use crate::python::cpython::interpreter::limits_for;
use crate::python::cpython::{self, ErrorSet, FfiResult};
use crate::template::TapeReader;
use crate::text::Text;

/// A container with more children than this gets an index.
const WIDEST_SCANNED: usize = 16;

/// A document with its tape.
#[derive(Clone)]
pub struct PathReader {
    pub(super) document: Arc<Document>,
    tape: Arc<Tape>,
}

impl PathReader {
    /// Opens the part of `source` in `span`, which passed the guard as a container.
    pub fn open(source: &Bound<'_, PyString>, span: Range<usize>) -> FfiResult<Result<Self, Error>> {
        let (py, cacheable) = (source.py(), Document::is_cacheable(source, span.len()));
        let known = if cacheable { Document::find(source)? } else { None };
        if let Some(tape) = known.as_ref().and_then(|document| document.tape.get()).cloned()
            && let Some(document) = known
        {
            return Ok(Ok(Self { document, tape }));
        }
        let (text, limits) =
            (cpython::text(source)?.slice(span.clone()), limits_for(py, span.len(), usize::MAX)?);
        let (tape, longest_integer) = match Tape::build(text, limits) {
            Ok((tape, longest_integer)) => (Arc::new(tape), longest_integer),
            Err(Error { kind: ErrorKind::OutOfMemory, .. }) => return Err(ErrorSet),
            Err(error) => return Ok(Err(error)),
        };
        let Some(document) = known else {
            let document = Document::new(source, span, longest_integer);
            document.tape.get_or_init(|| Arc::clone(&tape));
            if cacheable {
                document.insert(py, tape.size())?;
            }
            return Ok(Ok(Self { document, tape }));
        };
        if document.charge(tape.size()) {
            document.tape.get_or_init(|| Arc::clone(&tape));
        }
        Ok(Ok(Self { document, tape }))
    }

    /// It with its text.
    #[inline]
    pub fn bind<'a, 'py: 'a>(&'a self, py: Python<'py>) -> FfiResult<BoundReader<'a, 'py>> {
        Ok(BoundReader { py, text: self.document.text(py)?, document: &self.document, tape: &self.tape })
    }
}

/// See [`PathReader::bind`].
pub struct BoundReader<'a, 'py> {
    py: Python<'py>,
    text: Text<'a>,
    document: &'a Document,
    tape: &'a Tape,
}

impl<'py> BoundReader<'_, 'py> {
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
    #[inline]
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
