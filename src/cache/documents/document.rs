//! One string and all that is kept about it, in a cache that is keyed by the string's address.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use fastcoerce_core::cache::{CacheStats, Cacheable, SharedCache};
use fastcoerce_core::json::tape::{ROOT, Tape, TokenId};
use fastcoerce_core::text::Text;
use foldhash::HashMap;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::memo::{MEMO_SIZE, MemoKey, MemoState, MemoValue, blueprint_of, leaf_size};
use crate::cache::pools::checked_value_at;
use crate::cpython::interpreter::limits_for;
use crate::cpython::{self, CollectorPause, FfiResult};

static DOCUMENTS: LazyLock<SharedCache<Document>> = LazyLock::new(|| SharedCache::new(128 * 1024 * 1024));

/// Shorter text is parsed again sooner than it is looked up.
pub const SHORTEST_CACHED: usize = 256;

/// A `Document`, its slot, and its source's header.
const ENTRY_SIZE: usize = 320;

/// The cache's counters.
pub fn stats() -> CacheStats {
    DOCUMENTS.stats()
}

/// Changes the cache's budget.
pub fn set_max_bytes(max_bytes: usize) {
    DOCUMENTS.set_max_bytes(max_bytes);
}

pub(super) fn clear() {
    DOCUMENTS.clear();
}

/// A string that is known to hold a JSON object or array.
pub struct Document {
    /// Held so that its address, which is the cache's key, cannot pass to another string.
    source: Py<PyString>,
    /// What is left of the source after stripping. The tape counts from its start.
    pub(super) span: Range<usize>,
    /// The limit on digits may fall later, so each use checks this again.
    longest_integer: usize,
    /// Kept from the second path read on.
    pub(super) tape: OnceLock<Arc<Tape>>,
    /// The lock is held only to read or write the map: no Python object is made or freed under it.
    memos: Mutex<HashMap<MemoKey, MemoState>>,
    /// Whether a batch has held it. It then leaves the cache sooner than forget something.
    pub(super) is_pinned: AtomicBool,
}

impl Cacheable for Document {
    fn is_abandoned(&self) -> bool {
        cpython::is_last_reference(&self.source)
    }
}

impl Document {
    pub(super) fn new(source: &Bound<'_, PyString>, span: Range<usize>, longest_integer: usize) -> Arc<Self> {
        let (source, (tape, memos, is_pinned)) = (source.clone().unbind(), Default::default());
        Arc::new(Self { source, span, longest_integer, tape, memos, is_pinned })
    }

    /// Whether a string whose stripped text is `len` long may be cached.
    pub fn is_cacheable(source: &Bound<'_, PyString>, len: usize) -> bool {
        len >= SHORTEST_CACHED && source.is_exact_instance_of::<PyString>()
    }

    /// The document of this very string, if it is cached and would still parse.
    #[inline(always)]
    pub fn find(source: &Bound<'_, PyString>) -> FfiResult<Option<Arc<Self>>> {
        let Some(document) = DOCUMENTS.find(source.as_ptr().addr()) else { return Ok(None) };
        let limits = limits_for(source.py(), document.longest_integer, usize::MAX)?;
        Ok(limits.check_digits(document.longest_integer).is_ok().then_some(document))
    }

    /// Counts a use of it by someone who holds it already.
    pub(super) fn touch(&self) {
        DOCUMENTS.find(self.source.as_ptr().addr());
    }

    /// Adds it to the cache.
    pub(super) fn insert(self: &Arc<Self>, py: Python<'_>) -> FfiResult<()> {
        let size = ENTRY_SIZE + cpython::text(self.source.bind(py))?.size();
        DOCUMENTS.insert(self.source.as_ptr().addr(), self, size);
        Ok(())
    }

    /// Counts more bytes against it, and says whether it may keep them.
    pub(super) fn charge(&self, bytes: usize) -> bool {
        let key = self.source.as_ptr().addr();
        if DOCUMENTS.charge(key, self, bytes) {
            return true;
        }
        self.is_pinned.load(Ordering::Relaxed).then(|| DOCUMENTS.remove(key, self)).is_some()
    }

    pub(super) fn text<'a>(&'a self, py: Python<'a>) -> FfiResult<Text<'a>> {
        Ok(cpython::text(self.source.bind(py))?.slice(self.span.clone()))
    }

    /// A fresh copy of the whole value.
    pub fn whole<'py>(&self, py: Python<'py>) -> FfiResult<Bound<'py, PyAny>> {
        self.container(py, ROOT, 0)
    }

    /// Parses a container the first two times that it is read, and copies a blueprint after that.
    pub(super) fn container<'py>(
        &self,
        py: Python<'py>,
        token: TokenId,
        start: usize,
    ) -> FfiResult<Bound<'py, PyAny>> {
        let state = self.memo(MemoKey::container(token));
        if let MemoState::Stored(stored) = &state
            && let MemoValue::Blueprint(blueprint) = &**stored
        {
            let _pause = CollectorPause::new(py);
            return blueprint.make(py, |&hole| match hole {});
        }
        let value = checked_value_at(py, self.text(py)?, start)?;
        if matches!(state, MemoState::SeenOnce) {
            self.store(MemoKey::container(token), blueprint_of(&value)?);
        }
        Ok(value)
    }

    /// A long string is kept, which gives JSON inside it an identity that the cache can know.
    pub(super) fn long_string<'py>(
        &self,
        py: Python<'py>,
        token: TokenId,
        start: usize,
    ) -> FfiResult<Bound<'py, PyAny>> {
        if let MemoState::Stored(stored) = self.memo(MemoKey::String(token))
            && let MemoValue::String(string) = &*stored
        {
            return Ok(string.bind(py).clone());
        }
        let string = checked_value_at(py, self.text(py)?, start)?;
        self.store(MemoKey::String(token), (MemoValue::String(string.clone().unbind()), leaf_size(&string)?));
        Ok(string)
    }

    /// The index of a wide container, which `make` gives with its size the second time that it is wanted.
    pub(super) fn index(
        &self,
        token: TokenId,
        make: impl FnOnce() -> (MemoValue, usize),
    ) -> Option<Arc<MemoValue>> {
        match self.memo(MemoKey::Children(token)) {
            MemoState::Unknown => None,
            MemoState::SeenOnce => Some(self.store(MemoKey::Children(token), make())),
            MemoState::Stored(index) => Some(index),
        }
    }

    fn memos(&self) -> MutexGuard<'_, HashMap<MemoKey, MemoState>> {
        self.memos.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What is known about `key`. Notes that it has come up.
    pub(super) fn memo(&self, key: MemoKey) -> MemoState {
        if let Some(known) = self.memos().get(&key) {
            return known.clone();
        }
        if self.charge(MEMO_SIZE) {
            self.memos().entry(key).or_insert(MemoState::SeenOnce);
        }
        MemoState::Unknown
    }

    /// Keeps the answer to a question that has come up, if the budget has room for it.
    fn store(&self, key: MemoKey, (value, size): (MemoValue, usize)) -> Arc<MemoValue> {
        let value = Arc::new(value);
        let state =
            if self.charge(size) { MemoState::Stored(Arc::clone(&value)) } else { MemoState::Unknown };
        let replaced = self.memos().get_mut(&key).map(|known| std::mem::replace(known, state));
        drop(replaced);
        value
    }
}
