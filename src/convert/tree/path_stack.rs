//! The way from a root to the value that a walk has come to.

use fastcoerce_core::json::{MAX_DEPTH, WriteError};
use pyo3::prelude::*;
use smallvec::SmallVec;

use super::container::{Children, Container};

/// Refuses a container that is among the `outer` ones, or that is `depth` levels in, where that is too deep.
pub fn check_nesting(
    container: &Bound<'_, PyAny>,
    mut outer: impl Iterator<Item = impl AsRef<Py<PyAny>>>,
    depth: usize,
) -> Result<(), WriteError> {
    if outer.any(|outer| container.is(outer)) {
        return Err(WriteError::Cyclic);
    }
    if depth == MAX_DEPTH { Err(WriteError::TooDeep) } else { Ok(()) }
}

/// The containers from the root to the current value.
#[derive(Default)]
pub struct PathStack<'py> {
    /// Each container as it was given, and the walk through it or its stand-in.
    levels: SmallVec<[(Bound<'py, PyAny>, Children<'py>); 4]>,
    /// The levels at which a separate value starts, whose depth counts from there.
    restarts: Vec<usize>,
}

impl<'py> PathStack<'py> {
    /// Goes into `original`, whose children `container` holds.
    pub fn enter(
        &mut self,
        original: Bound<'py, PyAny>,
        container: Container<'py>,
    ) -> Result<(), WriteError> {
        let depth = self.levels.len() - self.restarts.last().unwrap_or(&0);
        check_nesting(&original, self.levels.iter().map(|(outer, _)| outer), depth)?;
        self.levels.push((original, Children::new(container)));
        Ok(())
    }

    /// Makes the container that is entered next a separate value.
    pub fn restart(&mut self) {
        self.restarts.push(self.levels.len());
    }

    /// The walk through the innermost container.
    pub fn innermost(&mut self) -> Option<&mut Children<'py>> {
        self.levels.last_mut().map(|(_, children)| children)
    }

    /// Leaves the innermost container.
    pub fn leave(&mut self) {
        self.levels.pop();
        self.restarts.pop_if(|level| *level == self.levels.len());
    }

    /// The walk through each container, outermost first.
    pub fn levels(&self) -> impl ExactSizeIterator<Item = &Children<'py>> + DoubleEndedIterator {
        self.levels.iter().map(|(_, children)| children)
    }
}
