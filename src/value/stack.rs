//! Room on the stack for the code that recurses.

/// Runs `work`, which recurses `levels` deep with frames of ordinary size.
#[inline]
pub fn with_stack_for<T>(levels: usize, work: impl FnOnce() -> T) -> T {
    // Generous, since stack that is never touched costs only address space.
    const BASE: usize = 64 * 1024;
    const LEVEL: usize = if cfg!(debug_assertions) { 16 * 1024 } else { 4 * 1024 };
    let needed = BASE + levels * LEVEL;
    stacker::maybe_grow(needed, needed + 1024 * 1024, work)
}
