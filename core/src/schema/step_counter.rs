//! A count of the steps that validation and coercion take, so that tests can bound them.

#[cfg(debug_assertions)]
thread_local!(static ALLOWED: std::cell::Cell<usize> = const { std::cell::Cell::new(usize::MAX) });

/// Counts one step. A release build does not.
#[inline(always)]
#[allow(clippy::missing_panics_doc)]
pub fn step() {
    #[cfg(debug_assertions)]
    ALLOWED.set(ALLOWED.get().checked_sub(1).expect("more steps than the test allows"));
}

/// Runs `work`, and panics as soon as it takes more than `steps`.
#[cfg(debug_assertions)]
pub fn within<T>(steps: usize, work: impl FnOnce() -> T) -> T {
    ALLOWED.set(steps);
    let result = work();
    ALLOWED.set(usize::MAX);
    result
}
