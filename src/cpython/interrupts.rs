//! Keeps long loops from holding up the interpreter.

use std::time::{Duration, Instant};

use pyo3::prelude::*;

use super::FfiResult;

/// Lets Ctrl-C and other threads into a long loop.
#[derive(Default)]
pub struct InterruptCheck {
    steps: u32,
    running_since: Option<Instant>,
}

impl InterruptCheck {
    const STEPS_BETWEEN_CHECKS: u32 = 64;
    /// Several of Python's switch intervals, so that waiting for the GIL never takes most of the time.
    const TURN: Duration = Duration::from_millis(25);

    /// Counts one step of the loop.
    pub fn step(&mut self, py: Python<'_>) -> FfiResult<()> {
        self.steps += 1;
        if self.steps < Self::STEPS_BETWEEN_CHECKS { Ok(()) } else { self.check(py) }
    }

    #[cold]
    fn check(&mut self, py: Python<'_>) -> FfiResult<()> {
        self.steps = 0;
        if self.running_since.get_or_insert_with(Instant::now).elapsed() > Self::TURN {
            py.detach(|| ());
            self.running_since = None;
        }
        Ok(py.check_signals()?)
    }
}
