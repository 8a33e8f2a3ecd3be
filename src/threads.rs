//! What keeps threads from writing to the same memory, which slows them all.

use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

/// How many threads have a [`thread_number`] of their own at one time.
pub const NUMBERED_THREADS: usize = 64;

/// A bit for each number that a thread has.
static TAKEN: AtomicU64 = AtomicU64::new(0);

/// The lowest number that was free, or [`NUMBERED_THREADS`] if none was.
struct Claim(u32);

impl Claim {
    fn new() -> Self {
        let claim = |taken: u64| Some(taken | taken.checked_add(1)?);
        Self(
            TAKEN
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, claim)
                .unwrap_or(u64::MAX)
                .trailing_ones(),
        )
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        TAKEN.fetch_and(!1_u64.unbounded_shl(self.0), Ordering::Relaxed);
    }
}

/// A small number that other living threads seldom have. Only speed may depend on it.
#[inline]
pub fn thread_number() -> usize {
    thread_local!(static CLAIM: Claim = Claim::new());
    CLAIM.try_with(|claim| claim.0 as usize % NUMBERED_THREADS).unwrap_or(0)
}

/// A value in cache lines of its own.
#[repr(align(128))]
pub struct Padded<T>(pub T);

const READERS: usize = 8;

/// A value that is often read and seldom changed. A reader takes one of several locks, by its thread, and
/// a writer takes them all. Under each lock there are `N` counters too.
pub struct ReadMostly<T, const N: usize> {
    locks: [Padded<Mutex<[usize; N]>>; READERS],
    value: UnsafeCell<T>,
}

// SAFETY: the value is lent as a `RwLock` lends it: to many readers, or to one writer.
unsafe impl<T: Send + Sync, const N: usize> Sync for ReadMostly<T, N> {}

impl<T, const N: usize> ReadMostly<T, N> {
    /// With every counter at zero.
    pub const fn new(value: T) -> Self {
        Self { locks: [const { Padded(Mutex::new([0; N])) }; READERS], value: UnsafeCell::new(value) }
    }

    /// Lends `work` the value, and this thread's counters.
    #[inline]
    pub fn read<R>(&self, work: impl FnOnce(&T, &mut [usize; N]) -> R) -> R {
        let mut counters =
            self.locks[thread_number() % READERS].0.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: a writer holds every lock, and so cannot be at work while this one is held.
        work(unsafe { &*self.value.get() }, &mut counters)
    }

    /// Lends `work` the value to change, and the sums of the counters, which it may change too.
    pub fn write<R>(&self, work: impl FnOnce(&mut T, &mut [usize; N]) -> R) -> R {
        let [mut sums, mut others @ ..] =
            self.locks.each_ref().map(|it| it.0.lock().unwrap_or_else(PoisonError::into_inner));
        for counters in &mut others {
            sums.iter_mut()
                .zip(counters.iter_mut())
                .for_each(|(sum, count)| *sum = sum.wrapping_add(std::mem::take(count)));
        }
        // SAFETY: every lock is held, so nobody else has the value.
        work(unsafe { &mut *self.value.get() }, &mut sums)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readers_never_see_half_a_change_and_every_count_is_kept() {
        let pair = ReadMostly::<_, 1>::new([0, 0]);
        let work = || {
            for _ in 0..2000 {
                pair.write(|[first, second], _| {
                    *first = std::hint::black_box(*first + 1);
                    *second += 1;
                });
                pair.read(|pair, [reads]| {
                    assert_eq!(pair[0], pair[1]);
                    *reads += 1;
                });
            }
        };
        std::thread::scope(|scope| (0..12).for_each(|_| drop(scope.spawn(work))));
        assert_eq!(pair.write(|pair, [reads]| (*pair, *reads)), ([24_000; 2], 24_000));
    }
}
