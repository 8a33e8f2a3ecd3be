//! One container, and its children one at a time.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};

use crate::cpython::{self, FfiResult, TryCast, calls};

/// The children of one container, one at a time.
pub struct Children<'py> {
    container: Container<'py>,
    /// Where a dict's table is read next.
    position: isize,
    taken: usize,
    /// The length at the start, which bounds the walk should the container keep growing.
    len: usize,
    key: Option<Bound<'py, PyAny>>,
}

/// A container that can be read without running Python code.
pub enum Container<'py> {
    Dict(Bound<'py, PyDict>),
    List(Bound<'py, PyList>),
    Tuple(Bound<'py, PyTuple>),
}

impl<'py> Container<'py> {
    /// What `json.dumps` reads as an object or array.
    pub fn of(value: &Bound<'py, PyAny>) -> FfiResult<Option<Self>> {
        Ok(if let Some(dict) = value.as_exactly::<PyDict>() {
            Some(Self::Dict(dict.clone()))
        } else if let Some(list) = value.as_a::<PyList>() {
            Some(Self::List(list.clone()))
        } else if value.is_instance_of::<PyDict>() || cpython::is_frozen_dict(value) {
            Some(Self::Dict(calls::plain_dict(value)?))
        } else {
            value.as_a::<PyTuple>().cloned().map(Self::Tuple)
        })
    }

    /// A plain, shallow copy of a dict or a list.
    pub(super) fn copy_of(value: &Bound<'py, PyAny>) -> FfiResult<Self> {
        Ok(if let Some(dict) = value.as_exactly::<PyDict>() {
            Self::Dict(cpython::dict_copy(dict)?)
        } else if let Some(list) = value.as_exactly::<PyList>() {
            Self::List(cpython::list_copy(list)?)
        } else if value.is_instance_of::<PyDict>() {
            Self::Dict(calls::plain_dict(value)?)
        } else {
            Self::List(calls::list(value)?)
        })
    }

    /// The container as any other value.
    pub fn as_any(&self) -> &Bound<'py, PyAny> {
        match self {
            Self::Dict(dict) => dict.as_any(),
            Self::List(list) => list.as_any(),
            Self::Tuple(tuple) => tuple.as_any(),
        }
    }
}

/// Whether `value` is a dict or a list, or an instance of a subclass.
pub fn is_container(value: &Bound<'_, PyAny>) -> bool {
    value.is_instance_of::<PyDict>() || value.is_instance_of::<PyList>()
}

impl<'py> Children<'py> {
    pub(super) fn new(container: Container<'py>) -> Self {
        let len = match &container {
            Container::Dict(dict) => dict.len(),
            Container::List(list) => list.len(),
            Container::Tuple(tuple) => tuple.len(),
        };
        Self { container, position: 0, taken: 0, len, key: None }
    }

    /// The next child's value.
    #[inline(always)]
    pub fn next(&mut self) -> Option<Bound<'py, PyAny>> {
        if self.taken == self.len {
            return None;
        }
        self.taken += 1;
        match &self.container {
            Container::Dict(dict) => {
                let (key, value) = cpython::dict_next(dict, &mut self.position)?;
                self.key = Some(key);
                Some(value)
            }
            Container::List(list) => cpython::list_item(list, self.taken - 1),
            Container::Tuple(tuple) => tuple.get_item(self.taken - 1).ok(),
        }
    }

    /// The current child's key, in a dict.
    pub fn key(&self) -> Option<&Bound<'py, PyAny>> {
        self.key.as_ref()
    }

    /// The current child's position.
    pub fn index(&self) -> usize {
        self.taken - 1
    }

    /// Where the current child stands: its index in a list, or its place in a dict's table.
    pub fn place(&self) -> usize {
        if self.are_keyed() { self.position.cast_unsigned().wrapping_sub(1) } else { self.index() }
    }

    /// The container that they are read from.
    pub fn container(&self) -> &Container<'py> {
        &self.container
    }

    /// Whether these are a dict's values.
    pub fn are_keyed(&self) -> bool {
        matches!(self.container, Container::Dict(_))
    }
}
