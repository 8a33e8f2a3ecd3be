//! Scratch space that one call leaves for the next.

use std::sync::Mutex;

use super::ffi;

/// Nobody waits for a place: a thread, or a finalizer that calls back in, takes the next free one.
/// One that was in use at a `fork` merely stays out of use in the child.
pub struct Pool<T>([Mutex<Option<T>>; 16]);

impl<T: Default> Pool<T> {
    pub const fn new() -> Self {
        Self([const { Mutex::new(None) }; 16])
    }

    /// Drops what is not on loan.
    pub fn clear(&self) {
        for mut place in self.0.iter().filter_map(|place| place.try_lock().ok()) {
            *place = None;
        }
    }

    /// Lends `work` what an earlier call left, or else a new value.
    #[inline(always)]
    pub fn lend<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let mut pooled = self.0.iter().find_map(|place| place.try_lock().ok());
        let mut spare = None;
        let result = work(pooled.as_deref_mut().unwrap_or(&mut spare).get_or_insert_with(T::default));
        if let Some(spare) = spare {
            ffi::release(spare);
        }
        result
    }
}
