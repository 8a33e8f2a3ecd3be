//! Makes each container before the containers inside it.
//!
//! The collector walks objects in the order of their making, and is slower over a value whose
//! children come first. But only at its end is a container's size or shape known. So an empty one
//! is made when its first child opens, and is filled when it closes.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::python::cpython::{self, FfiResult};

/// A shorter text seldom makes enough containers to set off a collection.
const SHORTEST_TEXT: usize = 32 * 1024;

/// The open containers of one build that have been made.
pub struct Parents<'py> {
    dicts: Vec<Bound<'py, PyDict>>,
    lists: Vec<Bound<'py, PyList>>,
    /// Whether the innermost is an object, for as long as it has no container in it.
    unmade: Option<bool>,
}

impl<'py> Parents<'py> {
    /// Nothing, where the order is not worth its cost.
    #[inline]
    pub fn for_text_of(len: usize) -> Option<Self> {
        (len >= SHORTEST_TEXT).then(|| Self { dicts: Vec::new(), lists: Vec::new(), unmade: None })
    }

    /// A container opens.
    #[inline]
    pub fn open(&mut self, py: Python<'py>, is_object: bool) -> FfiResult<()> {
        self.unmade.replace(is_object).map_or(Ok(()), |is_object| self.make(py, is_object))
    }

    #[inline(never)]
    fn make(&mut self, py: Python<'py>, is_object: bool) -> FfiResult<()> {
        if is_object {
            self.dicts.push(cpython::dict(py).inspect(cpython::track)?);
        } else {
            self.lists.push(cpython::list(py, &[])?);
        }
        Ok(())
    }

    /// An object closes. Gives its dict, if that has been made.
    #[inline]
    pub fn close_object(&mut self) -> Option<Bound<'py, PyDict>> {
        if self.unmade.take().is_some() { None } else { self.dicts.pop() }
    }

    /// An array closes. Gives its list, if that has been made.
    #[inline]
    pub fn close_array(&mut self) -> Option<Bound<'py, PyList>> {
        if self.unmade.take().is_some() { None } else { self.lists.pop() }
    }
}
