//! What one batch has found out about its strings, so that it scans each once, whatever the cache can hold.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::sync::atomic::Ordering;

use fastcoerce_core::cache::Cacheable;
use fastcoerce_core::json::Problem;
use foldhash::HashMap;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::document::SHORTEST_CACHED;
use super::path_reader::PathReader;
use crate::cpython;

/// What scanning a string showed.
#[derive(Clone)]
pub enum Scanned {
    /// It holds no object or array.
    Refused,
    /// It holds one in this span.
    Parsed(Range<usize>),
    /// The same, and it has been opened for path reads.
    Opened(PathReader),
}

struct Entry {
    scanned: Scanned,
    /// Held so that the address stays its own, unless a reader holds it.
    source: Option<Py<PyString>>,
    /// Why one that was refused is not JSON, once an error has needed that.
    problem: OnceCell<Option<Problem>>,
    len: usize,
    first_item: usize,
    /// Whether another item has used it since.
    is_shared: bool,
}

/// The strings that one batch has scanned.
#[derive(Default)]
pub struct BatchTexts {
    entries: RefCell<HashMap<usize, Entry>>,
    item: usize,
    /// The characters of all entries, now and after the last sweep.
    len: Cell<usize>,
    swept_len: usize,
}

impl Scanned {
    /// Where the object or array stands.
    pub fn span(&self) -> Option<Range<usize>> {
        match self {
            Self::Refused => None,
            Self::Parsed(span) => Some(span.clone()),
            Self::Opened(reader) => Some(reader.document.span.clone()),
        }
    }
}

impl BatchTexts {
    /// What is known about this very string.
    pub fn find(&self, source: &Bound<'_, PyString>) -> Option<Scanned> {
        let mut entries = self.entries.borrow_mut();
        let entry = entries.get_mut(&source.as_ptr().addr())?;
        entry.is_shared |= entry.first_item != self.item;
        if let Scanned::Opened(reader) = &entry.scanned {
            reader.document.touch();
        }
        Some(entry.scanned.clone())
    }

    /// What `find` says is wrong with a string that has been refused. It is asked only once.
    pub fn problem(
        &self,
        source: &Bound<'_, PyString>,
        find: impl FnOnce() -> Option<Problem>,
    ) -> Option<Problem> {
        let entries = self.entries.borrow();
        let entry =
            entries.get(&source.as_ptr().addr()).filter(|entry| matches!(entry.scanned, Scanned::Refused))?;
        entry.problem.get_or_init(find).clone()
    }

    /// Notes what scanning a string of `len` characters showed.
    pub fn insert(&self, source: &Bound<'_, PyString>, len: usize, scanned: Scanned) {
        if len < SHORTEST_CACHED {
            return;
        }
        let held = match &scanned {
            Scanned::Opened(reader) => {
                reader.document.is_pinned.store(true, Ordering::Relaxed);
                None
            }
            _ => Some(source.clone().unbind()),
        };
        let entry = Entry {
            scanned,
            source: held,
            problem: OnceCell::new(),
            len,
            first_item: self.item,
            is_shared: false,
        };
        self.len.set(self.len.get() + len);
        let replaced = self.entries.borrow_mut().insert(source.as_ptr().addr(), entry);
        drop(replaced);
    }

    /// Goes on to the next item. Now and then it drops the strings that nobody else holds, and with
    /// `is_stream` also those that only one item has used.
    pub fn next_item(&mut self, is_stream: bool) {
        const FIRST_SWEEP: usize = 4 * 1024 * 1024;
        self.item += 1;
        if self.len.get() < FIRST_SWEEP + 2 * self.swept_len {
            return;
        }
        self.entries.get_mut().retain(|_, entry| {
            let is_abandoned = match &entry.scanned {
                Scanned::Opened(reader) => reader.document.is_abandoned(),
                _ => entry.source.as_ref().is_some_and(cpython::is_last_reference),
            };
            !is_abandoned && (entry.is_shared || !is_stream || entry.first_item + 1 == self.item)
        });
        self.swept_len = self.entries.get_mut().values().map(|entry| entry.len).sum();
        self.len.set(self.swept_len);
    }
}
