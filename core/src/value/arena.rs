//! The memory that one call's nodes live in.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bumpalo::Bump;

use crate::text::buffer::OutOfMemory;
use crate::text::{Text, Unit};
use crate::with_units;

/// Allocates quickly, and frees all at once.
///
/// A failed allocation unwinds to [`catch_out_of_memory`], since the validator's callbacks have no
/// way to return one.
#[derive(Default)]
pub struct Arena(Bump);

#[cold]
fn out_of_memory<E, T>(_: E) -> T {
    // Unlike a panic, this prints nothing and allocates nothing.
    resume_unwind(Box::new(OutOfMemory))
}

/// Runs `work`, which may use an [`Arena`].
pub fn catch_out_of_memory<T>(work: impl FnOnce() -> T) -> Result<T, OutOfMemory> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|payload| if payload.is::<OutOfMemory>() { OutOfMemory } else { resume_unwind(payload) })
}

#[allow(clippy::mut_from_ref)] // Each call returns new memory.
impl Arena {
    /// The bytes that it keeps between uses.
    const KEPT: usize = 64 * 1024;

    /// Moves `value` in. It is never dropped.
    pub fn alloc<T>(&self, value: T) -> &mut T {
        self.0.try_alloc(value).unwrap_or_else(out_of_memory)
    }

    /// A copy of `items`.
    pub fn copy<T: Copy>(&self, items: &[T]) -> &mut [T] {
        self.0.try_alloc_slice_copy(items).unwrap_or_else(out_of_memory)
    }

    /// `len` copies of `item`.
    pub fn filled<T: Copy>(&self, len: usize, item: T) -> &mut [T] {
        self.0.try_alloc_slice_fill_copy(len, item).unwrap_or_else(out_of_memory)
    }

    /// A slice of `items`.
    pub fn collect<T>(&self, items: impl ExactSizeIterator<Item = T>) -> &mut [T] {
        self.0.try_alloc_slice_fill_iter(items).unwrap_or_else(out_of_memory)
    }

    /// A copy of `text`.
    pub fn str(&self, text: &str) -> &str {
        self.0.try_alloc_str(text).unwrap_or_else(out_of_memory)
    }

    /// A copy of `text`.
    pub fn text(&self, text: Text<'_>) -> Text<'_> {
        with_units!(text, |units| Unit::text(self.copy(units)))
    }

    /// The value of an allocation that was made elsewhere, and must succeed as those here must.
    pub fn expect<T, E>(allocation: Result<T, E>) -> T {
        allocation.unwrap_or_else(out_of_memory)
    }

    /// Frees every node, keeping room for a small value.
    pub fn clear(&mut self) {
        if self.0.allocated_bytes() > Self::KEPT {
            self.0 = Bump::new();
        } else {
            self.0.reset();
        }
    }
}
