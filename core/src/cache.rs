//! A map with a budget in bytes.
//!
//! Dropping an entry may run arbitrary code that calls back in, so whatever leaves the cache is
//! dropped only after unlocking.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, PoisonError};

use crossbeam_utils::CachePadded;
use crossbeam_utils::sync::{ShardedLock, ShardedLockWriteGuard};
use foldhash::fast::FixedState;
use indexmap::IndexMap;

/// Something that can be cached.
pub trait Cacheable {
    /// Whether nobody can ask for it again.
    fn is_abandoned(&self) -> bool;
}

/// Entries that have left the cache.
type Evicted<T> = Vec<Arc<T>>;

/// How many entries each insertion inspects, and how many compete for each eviction.
const SAMPLE: usize = 8;

struct Slot<T> {
    entry: Arc<T>,
    bytes: usize,
    last_used: AtomicUsize,
}

/// The cache's counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct CacheStats {
    pub hits: usize,
    pub misses: usize,
    pub entries: usize,
    pub bytes: usize,
    pub max_bytes: usize,
}

/// How many threads have a [`thread_number`] of their own before the numbers repeat.
pub const NUMBERED_THREADS: usize = 64;

/// A small number that other living threads seldom have, so that they need not write to the same memory.
pub fn thread_number() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static NUMBER: usize = NEXT.fetch_add(1, Ordering::Relaxed) % NUMBERED_THREADS);
    NUMBER.with(|number| *number)
}

/// Entries by key, for any number of threads.
pub struct SharedCache<T> {
    cache: ShardedLock<Cache<T>>,
    /// Hits and misses, spread over the threads.
    counters: [CachePadded<[AtomicUsize; 2]>; 8],
}

impl<T: Cacheable> SharedCache<T> {
    /// An empty cache.
    pub fn new(max_bytes: usize) -> Self {
        Self { cache: ShardedLock::new(Cache::new(max_bytes)), counters: Default::default() }
    }

    fn write(&self) -> ShardedLockWriteGuard<'_, Cache<T>> {
        self.cache.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// The counters as they stand.
    pub fn stats(&self) -> CacheStats {
        let [hits, misses] =
            [0, 1].map(|at| self.counters.iter().map(|pair| pair[at].load(Ordering::Relaxed)).sum());
        let Cache { ref slots, bytes, max_bytes, .. } = *self.write();
        CacheStats { hits, misses, entries: slots.len(), bytes, max_bytes }
    }

    /// The entry under `key`. Counts as a hit or a miss.
    pub fn find(&self, key: usize) -> Option<Arc<T>> {
        let found = self.cache.read().unwrap_or_else(PoisonError::into_inner).find(key);
        let pair = &self.counters[thread_number() % self.counters.len()];
        pair[usize::from(found.is_none())].fetch_add(1, Ordering::Relaxed);
        found
    }

    /// Adds an entry, unless its key is taken or it exceeds the whole budget.
    pub fn insert(&self, key: usize, entry: &Arc<T>, bytes: usize) {
        self.evicting(|cache, evicted| cache.insert(key, entry, bytes, evicted));
    }

    /// Counts `bytes` more against `entry`. Refuses if it is not in the cache or would outgrow it.
    pub fn charge(&self, key: usize, entry: &T, bytes: usize) -> bool {
        self.evicting(|cache, evicted| cache.charge(key, entry, bytes, evicted))
    }

    /// Removes `entry`, if it is there.
    pub fn remove(&self, key: usize, entry: &T) {
        self.evicting(|cache, evicted| {
            let found =
                cache.slots.get_full(&key).filter(|(.., slot)| std::ptr::eq(&raw const *slot.entry, entry));
            if let Some((index, ..)) = found {
                cache.remove(index, evicted);
            }
        });
    }

    /// Changes the budget.
    pub fn set_max_bytes(&self, max_bytes: usize) {
        self.evicting(|cache, evicted| cache.set_max_bytes(max_bytes, evicted));
    }

    /// Removes every entry and resets the counters.
    pub fn clear(&self) {
        self.counters.iter().flat_map(|pair| &**pair).for_each(|counter| counter.store(0, Ordering::Relaxed));
        drop(self.evicting(|cache, _| std::mem::replace(cache, Cache::new(cache.max_bytes))));
    }

    fn evicting<R>(&self, work: impl FnOnce(&mut Cache<T>, &mut Evicted<T>) -> R) -> R {
        let mut evicted = Vec::new();
        // The lock is declared later, and so is released before the entries are dropped.
        let mut cache = self.write();
        work(&mut cache, &mut evicted)
    }
}

/// When the budget is spent, the least recently used of a sample makes room.
struct Cache<T> {
    slots: IndexMap<usize, Slot<T>, FixedState>,
    /// Where the next sample starts.
    hand: usize,
    /// It moves on with each insertion, so that a use between two of them seldom has to write anything.
    clock: usize,
    bytes: usize,
    max_bytes: usize,
}

impl<T: Cacheable> Cache<T> {
    const fn new(max_bytes: usize) -> Self {
        let slots = IndexMap::with_hasher(FixedState::with_seed(0));
        Self { slots, hand: 0, clock: 0, bytes: 0, max_bytes }
    }

    fn find(&self, key: usize) -> Option<Arc<T>> {
        let slot = self.slots.get(&key)?;
        if slot.last_used.load(Ordering::Relaxed) != self.clock {
            slot.last_used.store(self.clock, Ordering::Relaxed);
        }
        Some(Arc::clone(&slot.entry))
    }

    fn insert(&mut self, key: usize, entry: &Arc<T>, bytes: usize, evicted: &mut Evicted<T>) {
        if bytes > self.max_bytes || self.slots.contains_key(&key) {
            return;
        }
        self.sweep(evicted);
        let last_used = self.clock.wrapping_add(1).into();
        self.clock = self.clock.wrapping_add(2);
        self.slots.insert(key, Slot { entry: Arc::clone(entry), bytes, last_used });
        self.bytes += bytes;
        self.shrink(Some(key), evicted);
    }

    fn charge(&mut self, key: usize, entry: &T, bytes: usize, evicted: &mut Evicted<T>) -> bool {
        let resident = self.slots.get_mut(&key).filter(|slot| std::ptr::eq(&raw const *slot.entry, entry));
        let Some(slot) = resident.filter(|slot| slot.bytes + bytes <= self.max_bytes) else { return false };
        slot.bytes += bytes;
        self.bytes += bytes;
        self.shrink(Some(key), evicted);
        true
    }

    fn set_max_bytes(&mut self, max_bytes: usize, evicted: &mut Evicted<T>) {
        self.max_bytes = max_bytes;
        self.shrink(None, evicted);
    }

    fn sweep(&mut self, evicted: &mut Evicted<T>) {
        for _ in 0..SAMPLE.min(self.slots.len()) {
            let index = self.advance();
            if self.slots[index].entry.is_abandoned() {
                self.remove(index, evicted);
            }
        }
    }

    fn shrink(&mut self, spared: Option<usize>, evicted: &mut Evicted<T>) {
        while self.bytes > self.max_bytes {
            let spared = spared.and_then(|key| self.slots.get_index_of(&key));
            let sample: [usize; SAMPLE] = std::array::from_fn(|_| self.advance());
            let worth = |&index: &usize| {
                (!self.slots[index].entry.is_abandoned(), self.slots[index].last_used.load(Ordering::Relaxed))
            };
            // The spared entry fits the budget by itself, so there is always another.
            let Some(index) = sample.into_iter().filter(|&index| Some(index) != spared).min_by_key(worth)
            else {
                return;
            };
            self.remove(index, evicted);
        }
    }

    fn advance(&mut self) -> usize {
        self.hand = (self.hand + 1) % self.slots.len();
        self.hand
    }

    fn remove(&mut self, index: usize, evicted: &mut Evicted<T>) {
        if let Some((_, slot)) = self.slots.swap_remove_index(index) {
            self.bytes -= slot.bytes;
            evicted.push(slot.entry);
        }
    }
}
