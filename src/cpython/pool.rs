//! Scratch space that one call leaves for the next.

use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicBool, Ordering};

use fastcoerce_core::cache::{self, NUMBERED_THREADS};
use pyo3::Python;

const PLACES: usize = if cfg!(Py_GIL_DISABLED) { NUMBERED_THREADS } else { 16 };

/// The number of this thread where threads run at once, and 0 under the GIL.
pub fn thread_number() -> usize {
    if cfg!(Py_GIL_DISABLED) { cache::thread_number() } else { 0 }
}

/// Nobody waits for a place: a thread, or a finalizer that calls back in, takes the next free one
/// from its own. One that was in use at a `fork` or a panic merely stays out of use.
pub struct Pool<T>([Slot<T>; PLACES]);

#[cfg_attr(Py_GIL_DISABLED, repr(align(128)))]
struct Slot<T> {
    taken: AtomicBool,
    value: UnsafeCell<Option<T>>,
}

// SAFETY: only the thread that has taken a place touches its value.
unsafe impl<T: Send> Sync for Slot<T> {}

impl<T> Slot<T> {
    /// Takes the place if it is free. Under the GIL no other thread can come between the two steps.
    fn take(&self, _: Python<'_>) -> bool {
        if cfg!(Py_GIL_DISABLED) {
            return !self.taken.swap(true, Ordering::Acquire);
        }
        let was_taken = self.taken.load(Ordering::Acquire);
        self.taken.store(true, Ordering::Relaxed);
        !was_taken
    }

    fn give_back(&self) {
        self.taken.store(false, Ordering::Release);
    }
}

impl<T: Default> Pool<T> {
    pub const fn new() -> Self {
        Self([const { Slot { taken: AtomicBool::new(false), value: UnsafeCell::new(None) } }; PLACES])
    }

    /// Lends `work` what an earlier call left, or else a new value.
    #[inline(always)]
    pub fn lend<R>(&self, py: Python<'_>, work: impl FnOnce(&mut T) -> R) -> R {
        let own = thread_number();
        let (place, mut spare) =
            ((own..own + PLACES).map(|at| &self.0[at % PLACES]).find(|place| place.take(py)), None);
        let value = match place {
            // SAFETY: this call has taken the place, and gives it back only after `work` is over.
            Some(place) => unsafe { &mut *place.value.get() },
            None => &mut spare,
        };
        let result = work(value.get_or_insert_with(T::default));
        match place {
            Some(place) => place.give_back(),
            None => super::release(spare),
        }
        result
    }

    /// Drops what is not on loan.
    pub fn clear(&self, py: Python<'_>) {
        for place in self.0.iter().filter(|place| place.take(py)) {
            // SAFETY: this call has just taken the place.
            unsafe { *place.value.get() = None };
            place.give_back();
        }
    }
}
