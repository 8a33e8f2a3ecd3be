//! Room on the stack for the code that recurses.

/// Runs `work`, which recurses `levels` deep with frames of ordinary size.
///
/// A new stack is little larger than that, since Windows commits all of it at once.
pub fn with_stack_for<T>(levels: usize, work: impl FnOnce() -> T) -> T {
    const BASE: usize = 64 * 1024;
    const LEVEL: usize = if cfg!(debug_assertions) { 12 * 1024 } else { 3 * 1024 };
    /// So that a walk that asks at each level does not get a new stack at each.
    const SPARE: usize = 192 * 1024;
    let needed = BASE + levels * LEVEL;
    stacker::maybe_grow(needed, needed + SPARE, work)
}
