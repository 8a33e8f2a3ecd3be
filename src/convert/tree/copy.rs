//! Copies nested dicts and lists, letting its user replace any leaf.

use fastcoerce_core::json::WriteError;
use pyo3::prelude::*;

use super::container::{Children, Container, is_container};
use super::path_stack::PathStack;
use crate::cpython::interrupts::InterruptCheck;
use crate::cpython::{self, FfiResult};

/// What a [`TreeCopy`] has come to.
pub enum Visit<'py> {
    /// A value that is no dict or list.
    Leaf(Bound<'py, PyAny>),
    /// A dict or list, whose copy is now the innermost level of the path.
    Entered,
}

/// Each container is copied on entry and the copy is walked, so code that runs meanwhile may do
/// anything to the original.
pub struct TreeCopy<'py> {
    root: Bound<'py, PyAny>,
    started: bool,
    path: PathStack<'py>,
    interrupts: InterruptCheck,
    refuse: fn(Python<'_>, &WriteError) -> PyErr,
}

impl<'py> TreeCopy<'py> {
    /// Starts before `root`. `refuse` makes the error for a cyclic or over-deep value.
    pub fn new(root: &Bound<'py, PyAny>, refuse: fn(Python<'_>, &WriteError) -> PyErr) -> Self {
        Self {
            root: root.clone(),
            started: false,
            path: PathStack::default(),
            interrupts: InterruptCheck::default(),
            refuse,
        }
    }

    /// Moves to the next value.
    #[inline(always)]
    pub fn next(&mut self) -> FfiResult<Option<Visit<'py>>> {
        self.interrupts.step(self.root.py())?;
        let value = loop {
            match self.path.innermost().map(Children::next) {
                Some(Some(child)) => break child,
                Some(None) => self.path.leave(),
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
    pub fn next_leaf(&mut self) -> FfiResult<Option<Bound<'py, PyAny>>> {
        while let Some(visit) = self.next()? {
            if let Visit::Leaf(leaf) = visit {
                return Ok(Some(leaf));
            }
        }
        Ok(None)
    }

    /// Walks a dict or list in place of the current leaf, with a depth allowance of its own.
    pub fn graft(&mut self, container: Bound<'py, PyAny>) -> FfiResult<()> {
        self.enter(container, true)
    }

    /// Walks the current leaf, which is a tuple, as a list.
    pub fn enter_tuple(&mut self, tuple: Bound<'py, PyAny>) -> FfiResult<()> {
        self.enter(tuple, false)
    }

    #[inline(never)]
    fn enter(&mut self, container: Bound<'py, PyAny>, is_separate: bool) -> FfiResult<()> {
        let copy = Container::copy_of(&container)?;
        self.put(copy.as_any().clone())?;
        if is_separate {
            self.path.restart();
        }
        self.path.enter(container, copy).map_err(|nesting| (self.refuse)(self.root.py(), &nesting).into())
    }

    /// Puts `value` in place of the current leaf.
    #[inline(always)]
    pub fn put(&mut self, value: Bound<'py, PyAny>) -> FfiResult<()> {
        match self.path.innermost().map(|level| (level.container(), level.key(), level.place())) {
            Some((Container::Dict(dict), Some(key), place)) => {
                cpython::dict_replace(dict, place, key.as_unbound(), value)?;
            }
            Some((Container::List(list), _, index)) => list.set_item(index, value)?,
            _ => self.root = value,
        }
        Ok(())
    }

    /// The way to the current value.
    pub fn path(&self) -> &PathStack<'py> {
        &self.path
    }

    /// The copy, as far as it has come.
    pub fn root(&self) -> Bound<'py, PyAny> {
        self.root.clone()
    }
}
