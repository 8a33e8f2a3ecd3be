//! Makes each container before the containers inside it.
//!
//! The collector walks objects in the order of their making, and takes about twice as long over a
//! value whose children come first. But only at its end is a container's size or shape known. So
//! an empty one is made when its first child opens, and takes over the finished one's contents.

use pyo3::prelude::*;

use crate::python::ffi::{self, Made};

/// A shorter text seldom makes enough containers to set off a collection.
const SHORTEST_TEXT: usize = 32 * 1024;

/// The open containers of one build.
pub struct Parents<'py> {
    made: Vec<Bound<'py, PyAny>>,
    /// Whether the innermost is an object, for as long as it has no container in it.
    unmade: Option<bool>,
}

impl<'py> Parents<'py> {
    /// Nothing, where the order is not worth its cost or cannot be had.
    #[inline(always)]
    pub fn for_text_of(len: usize) -> Option<Self> {
        (ffi::LAYOUT_IS_KNOWN && len >= SHORTEST_TEXT).then(|| Self { made: Vec::new(), unmade: None })
    }

    /// A container opens.
    #[inline(always)]
    pub fn open(&mut self, py: Python<'py>, is_object: bool) -> Made<()> {
        self.unmade.replace(is_object).map_or(Ok(()), |is_object| self.make(py, is_object))
    }

    #[inline(never)]
    fn make(&mut self, py: Python<'py>, is_object: bool) -> Made<()> {
        let parent = if is_object { ffi::dict(py).inspect(ffi::track)?.into_any() } else { ffi::list(py, &[])?.into_any() };
        self.made.push(parent);
        Ok(())
    }

    /// The innermost container closes as `finished`. Gives the object that stands for it.
    #[inline(always)]
    pub fn close(&mut self, finished: Bound<'py, PyAny>) -> Bound<'py, PyAny> {
        if self.unmade.take().is_some() { finished } else { self.fill(finished) }
    }

    #[inline(never)]
    fn fill(&mut self, finished: Bound<'py, PyAny>) -> Bound<'py, PyAny> {
        let Some(parent) = self.made.pop() else { return finished };
        ffi::swap_contents(&parent, &finished);
        parent
    }
}
