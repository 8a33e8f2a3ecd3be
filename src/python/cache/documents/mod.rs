//! A string that is known to hold a JSON object or array, and what has been learnt about it.

mod memo;
pub mod store;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use pyo3::types::PyString;

use self::memo::{MemoKey, MemoState, MemoValue, Memos};
use crate::json::tape::{KeyIndex, ROOT, Tape, TokenId};
use crate::json::{Error, ErrorKind};
use crate::python::convert::builder;
use crate::python::cpython::interpreter::DIGIT_LIMIT;
use crate::python::cpython::{self, CollectorPause, ErrorSet, FfiResult};
use crate::text::Text;

/// Shorter text is parsed again sooner than it is looked up.
pub const SHORTEST_CACHED: usize = 256;

/// A container with more children than this gets an index.
const WIDEST_SCANNED: usize = 16;

/// See the module's documentation.
pub struct Document {
    /// KeepAlive so that its address, which is the cache's key, cannot pass to another string.
    source: Py<PyString>,
    /// What is left of the source after stripping. The tape counts from its start.
    span: Range<usize>,
    /// The limit on digits may fall later, so each use checks this again.
    longest_integer: usize,
    /// Made for the first path read.
    tape: OnceLock<Arc<Tape>>,
    memos: Memos,
}

impl Document {
    fn new(source: &Bound<'_, PyString>, span: Range<usize>, longest_integer: usize) -> Self {
        let source = source.clone().unbind();
        Self { source, span, longest_integer, tape: OnceLock::new(), memos: Memos::default() }
    }

    fn text<'a>(&'a self, py: Python<'a>) -> FfiResult<Text<'a>> {
        Ok(cpython::text(self.source.bind(py))?.slice(self.span.clone()))
    }

    /// A fresh copy of the whole value.
    pub fn whole<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.container(py, ROOT, 0)
    }

    /// Parses a container the first two times that it is read, and copies a blueprint after that.
    fn container<'py>(&self, py: Python<'py>, node: TokenId, start: usize) -> PyResult<Bound<'py, PyAny>> {
        let memo = self.memo(MemoKey::Value(node));
        if let MemoState::MemoValue(kept) = &memo
            && let MemoValue::Blueprint(blueprint) = &**kept
        {
            let _pause = CollectorPause::new(py);
            return Ok(blueprint.make(py, |&hole| match hole {})?);
        }
        let value = builder::checked_value_at(py, self.text(py)?, start)?;
        if matches!(memo, MemoState::SeenOnce) {
            self.keep_blueprint(MemoKey::Value(node), &value)?;
        }
        Ok(value)
    }

    /// A long string is kept, which gives JSON inside it an identity that the cache can know.
    fn long_string<'py>(&self, py: Python<'py>, node: TokenId, start: usize) -> PyResult<Bound<'py, PyAny>> {
        if let MemoState::MemoValue(kept) = self.memo(MemoKey::Value(node))
            && let MemoValue::String(string) = &*kept
        {
            return Ok(string.bind(py).clone());
        }
        let string = builder::checked_value_at(py, self.text(py)?, start)?;
        self.store(
            MemoKey::Value(node),
            MemoValue::String(string.clone().unbind()),
            memo::leaf_size(&string)?,
        );
        Ok(string)
    }
}

/// A document with its tape, ready for path reads.
pub struct PathReader {
    document: Arc<Document>,
    tape: Arc<Tape>,
}

impl PathReader {
    /// Opens the part of `source` in `span`, which passed the guard as a container.
    pub fn open(source: &Bound<'_, PyString>, span: Range<usize>) -> PyResult<Result<Self, Error>> {
        let cacheable = store::accepts(source, span.len());
        let known = if cacheable { store::find(source) } else { None };
        if let Some(document) = &known
            && let Some(tape) = document.tape.get()
        {
            return Ok(Ok(Self { tape: Arc::clone(tape), document: Arc::clone(document) }));
        }
        let (tape, longest_integer) =
            match Tape::build(cpython::text(source)?.slice(span.clone()), DIGIT_LIMIT) {
                Ok((tape, longest_integer)) => (Arc::new(tape), longest_integer),
                Err(Error { kind: ErrorKind::OutOfMemory, .. }) => return Err(ErrorSet.into()),
                Err(error) => return Ok(Err(error)),
            };
        let Some(document) = known else {
            let document = Arc::new(Document::new(source, span, longest_integer));
            document.tape.get_or_init(|| Arc::clone(&tape));
            if cacheable {
                store::insert(source, &document, tape.size())?;
            }
            return Ok(Ok(Self { document, tape }));
        };
        if store::charge(&document, tape.size()) {
            document.tape.get_or_init(|| Arc::clone(&tape));
        }
        Ok(Ok(Self { document, tape }))
    }

    /// The stripped text, which the other methods take.
    pub fn text<'a>(&'a self, py: Python<'a>) -> FfiResult<Text<'a>> {
        self.document.text(py)
    }

    /// Whether `node` is a string.
    pub fn is_string(&self, text: Text<'_>, node: TokenId) -> bool {
        text.byte_at(self.tape.start(node)) == b'"'
    }

    /// The value under `name`, if `node` is an object that has it.
    pub fn member(&self, text: Text<'_>, node: TokenId, name: Text<'_>) -> Option<TokenId> {
        let tape = &*self.tape;
        if text.byte_at(tape.start(node)) != b'{' {
            return None;
        }
        if tape.keys(node).nth(WIDEST_SCANNED).is_some()
            && let Some(kept) = self.document.index(node, || MemoValue::Keys(KeyIndex::new(tape, text, node)))
            && let MemoValue::Keys(index) = &*kept
        {
            return index.member(tape, text, name);
        }
        tape.member(text, tape.keys(node), name)
    }

    /// The element at `index`, if `node` is an array that long.
    pub fn element(&self, text: Text<'_>, node: TokenId, index: usize) -> Option<TokenId> {
        let tape = &*self.tape;
        if text.byte_at(tape.start(node)) != b'[' {
            return None;
        }
        if index > WIDEST_SCANNED
            && let Some(kept) =
                self.document.index(node, || MemoValue::Elements(tape.elements(node).collect()))
            && let MemoValue::Elements(elements) = &*kept
        {
            return elements.get(index).copied();
        }
        tape.elements(node).nth(index)
    }

    /// The Python value of `node`, with fresh containers.
    pub fn value<'py>(&self, py: Python<'py>, text: Text<'_>, node: TokenId) -> PyResult<Bound<'py, PyAny>> {
        let start = self.tape.start(node);
        let long = self.tape.reach(node, text.len()) >= SHORTEST_CACHED;
        match text.byte_at(start) {
            b'{' | b'[' if long => self.document.container(py, node, start),
            b'"' if long => self.document.long_string(py, node, start),
            _ => builder::checked_value_at(py, text, start),
        }
    }
}
