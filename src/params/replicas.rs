//! One copy of a value for each thread, where threads run at once.

use std::sync::OnceLock;

use fastcoerce_core::cache::NUMBERED_THREADS;

use crate::cpython::{FfiResult, thread_number};

/// A value, which is the copy of the thread that made it, and the other threads' copies.
pub struct Replicas<T> {
    pub original: T,
    owner: usize,
    others: OnceLock<Box<[OnceLock<T>]>>,
}

impl<T> Replicas<T> {
    pub fn new(original: T) -> Self {
        Self { original, owner: thread_number(), others: OnceLock::new() }
    }

    /// This thread's copy, which `copy` makes the first time.
    pub fn own(&self, copy: impl FnOnce(&T) -> FfiResult<T>) -> FfiResult<&T> {
        let thread = thread_number();
        if !cfg!(Py_GIL_DISABLED) || thread == self.owner {
            return Ok(&self.original);
        }
        let slot =
            &self.others.get_or_init(|| (0..NUMBERED_THREADS).map(|_| OnceLock::new()).collect())[thread];
        // It is made outside the cell's lock, since that may run Python code.
        slot.get().map_or_else(|| copy(&self.original).map(|made| slot.get_or_init(|| made)), Ok)
    }

    /// Every copy there is.
    pub fn all(&self) -> impl Iterator<Item = &T> {
        self.others.get().into_iter().flatten().filter_map(OnceLock::get).chain([&self.original])
    }
}
