//! Copies nested dicts and lists, letting its user replace any leaf.

use pyo3::prelude::*;

use super::{Children, Container, Nesting, Trail, is_container};
use crate::python::cpython::interrupts::Pace;
use crate::python::cpython::{self, Made};

/// What a [`TreeCopy`] has come to.
pub enum Visit<'py> {
    /// A value that is no dict or list.
    Leaf(Bound<'py, PyAny>),
    /// A dict or list, whose copy is now the innermost level of the trail.
    Entered,
}

/// Each container is copied on entry and the copy is walked, so code that runs meanwhile may do
/// anything to the original.
pub struct TreeCopy<'py> {
    root: Bound<'py, PyAny>,
    started: bool,
    trail: Trail<'py>,
    pace: Pace,
    refuse: fn(Python<'_>, Nesting) -> PyErr,
}

impl<'py> TreeCopy<'py> {
    /// Starts before `root`. `refuse` makes the error for a cyclic or over-deep value.
    #[inline]
    pub fn new(root: &Bound<'py, PyAny>, refuse: fn(Python<'_>, Nesting) -> PyErr) -> Self {
        Self { root: root.clone(), started: false, trail: Trail::default(), pace: Pace::default(), refuse }
    }

    /// Moves to the next value.
    #[inline(always)]
    pub fn next(&mut self) -> Made<Option<Visit<'py>>> {
        self.pace.step(self.root.py())?;
        let value = loop {
            match self.trail.innermost().map(Children::next) {
                Some(Some(child)) => break child,
                Some(None) => self.trail.leave(),
                None if std::mem::replace(&mut self.started, true) => return Ok(None),
                None => break self.root.clone(),
            }
        };
        if is_container(&value) {
            self.enter(value, false).map(|()| Some(Visit::Entered))
        } else {
            Ok(Some(Visit::Leaf(value)))
        }
    }

    /// Moves to the next leaf.
    #[inline(always)]
    pub fn next_leaf(&mut self) -> Made<Option<Bound<'py, PyAny>>> {
        while let Some(visit) = self.next()? {
            if let Visit::Leaf(leaf) = visit {
                return Ok(Some(leaf));
            }
        }
        Ok(None)
    }

    /// Walks a dict or list in place of the current leaf, with a depth allowance of its own.
    pub fn graft(&mut self, container: Bound<'py, PyAny>) -> Made<()> {
        self.enter(container, true)
    }

    #[inline(never)]
    fn enter(&mut self, container: Bound<'py, PyAny>, is_separate: bool) -> Made<()> {
        let copy = Container::copy_of(&container)?;
        self.put(copy.as_any().clone())?;
        if is_separate {
            self.trail.restart();
        }
        self.trail.enter(container, copy).map_err(|nesting| (self.refuse)(self.root.py(), nesting).into())
    }

    /// Puts `value` in place of the current leaf.
    #[inline(always)]
    pub fn put(&mut self, value: Bound<'py, PyAny>) -> Made<()> {
        match self.trail.innermost().map(|level| (level.container(), level.key(), level.place())) {
            Some((Container::Dict(dict), Some(key), place)) => {
                cpython::dict_replace(dict, place, key.as_unbound(), value)?;
            }
            Some((Container::List(list), _, index)) => list.set_item(index, value)?,
            _ => self.root = value,
        }
        Ok(())
    }

    /// The way to the current value.
    pub fn trail(&self) -> &Trail<'py> {
        &self.trail
    }

    /// The copy, as far as it has come.
    pub fn root(&self) -> Bound<'py, PyAny> {
        self.root.clone()
    }
}
