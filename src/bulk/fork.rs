//! Makes a `fork` wait until no thread is in the middle of a task.
//!
//! Tasks run without the GIL, and the validator takes locks as it compiles. A child would wait for those for ever.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

static TASKS: AtomicUsize = AtomicUsize::new(0);
static FORKS: AtomicUsize = AtomicUsize::new(0);

fn wait_for_none(count: &AtomicUsize) {
    while count.load(SeqCst) > 0 {
        std::thread::sleep(Duration::from_micros(200));
    }
}

struct Running;

impl Drop for Running {
    fn drop(&mut self) {
        TASKS.fetch_sub(1, SeqCst);
    }
}

/// Does `task`, which must not wait for the GIL, between forks.
pub(super) fn between_forks<R>(task: impl FnOnce() -> R) -> R {
    loop {
        TASKS.fetch_add(1, SeqCst);
        let running = Running;
        if FORKS.load(SeqCst) == 0 {
            return task();
        }
        drop(running);
        wait_for_none(&FORKS);
    }
}

/// Returns once no task runs, and keeps any from starting.
pub fn before() {
    FORKS.fetch_add(1, SeqCst);
    wait_for_none(&TASKS);
}

/// Lets tasks start again. The hooks may have been registered in the middle of this fork, after `before` was due.
pub fn after_in_parent() {
    let _ = FORKS.fetch_update(SeqCst, SeqCst, |forks| forks.checked_sub(1));
}

/// Forgets the parent's threads.
pub fn after_in_child() {
    TASKS.store(0, SeqCst);
    FORKS.store(0, SeqCst);
}
