//! Walks nested Python containers without recursion, and refuses cyclic or over-deep ones.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};

use super::export::Arguments;
use super::ffi::{self, Peek};
use super::host::{self, Pace};
use crate::json::MAX_DEPTH;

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
    #[inline(always)]
    pub fn of(value: &Bound<'py, PyAny>) -> PyResult<Option<Self>> {
        Ok(if let Some(dict) = value.as_exactly::<PyDict>() {
            Some(Self::Dict(dict.clone()))
        } else if let Some(list) = value.as_a::<PyList>() {
            Some(Self::List(list.clone()))
        } else if value.is_instance_of::<PyDict>() {
            Some(Self::Dict(plain_dict(value)?))
        } else {
            value.as_a::<PyTuple>().cloned().map(Self::Tuple)
        })
    }

    /// A plain, shallow copy of a dict or a list.
    #[inline]
    fn copy_of(value: &Bound<'py, PyAny>) -> PyResult<Self> {
        Ok(if let Some(dict) = value.as_exactly::<PyDict>() {
            Self::Dict(ffi::dict_copy(dict)?)
        } else if let Some(list) = value.as_exactly::<PyList>() {
            Self::List(ffi::list_copy(list)?)
        } else if value.is_instance_of::<PyDict>() {
            Self::Dict(plain_dict(value)?)
        } else {
            Self::List(value.py().get_type::<PyList>().call1((value,).tuple(value.py())?)?.cast_into()?)
        })
    }

    /// The container as any other value.
    pub fn into_any(self) -> Bound<'py, PyAny> {
        match self {
            Self::Dict(dict) => dict.into_any(),
            Self::List(list) => list.into_any(),
            Self::Tuple(tuple) => tuple.into_any(),
        }
    }
}

/// A new dict of whatever a mapping's `items()` gives.
pub fn plain_dict<'py>(mapping: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyDict>> {
    PyDict::from_sequence(&host::method(mapping, "items", ())?)
}

/// Whether `value` is a dict or a list, or an instance of a subclass.
#[inline]
pub fn is_container(value: &Bound<'_, PyAny>) -> bool {
    value.is_instance_of::<PyDict>() || value.is_instance_of::<PyList>()
}

impl<'py> Children<'py> {
    #[inline]
    fn new(container: Container<'py>) -> Self {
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
                let (key, value) = ffi::dict_next(dict, &mut self.position)?;
                self.key = Some(key);
                Some(value)
            }
            Container::List(list) => ffi::list_item(list, self.taken - 1),
            Container::Tuple(tuple) => tuple.get_item(self.taken - 1).ok(),
        }
    }

    /// The current child's key, in a dict.
    #[inline]
    pub fn key(&self) -> Option<&Bound<'py, PyAny>> {
        self.key.as_ref()
    }

    /// The current child's position.
    #[inline]
    pub fn index(&self) -> usize {
        self.taken - 1
    }

    /// Whether these are a dict's values.
    pub fn are_keyed(&self) -> bool {
        matches!(self.container, Container::Dict(_))
    }
}

/// Why a container cannot be entered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nesting {
    Cyclic,
    TooDeep,
}

impl Nesting {
    /// A sentence about `subject`.
    pub fn describe(self, subject: &str) -> String {
        match self {
            Self::Cyclic => format!("{subject} is cyclic: a container in it contains itself"),
            Self::TooDeep => format!("{subject} is nested too deep: the limit is {MAX_DEPTH} levels"),
        }
    }
}

/// The containers from the root to the current value.
#[derive(Default)]
pub struct Trail<'py> {
    /// Each container as it was given, and the walk through it or its stand-in.
    levels: Vec<(Bound<'py, PyAny>, Children<'py>)>,
    /// The levels at which a separate value starts, whose depth counts from there.
    restarts: Vec<usize>,
}

impl<'py> Trail<'py> {
    /// Goes into `original`, whose children `container` holds.
    #[inline(always)]
    pub fn enter(&mut self, original: Bound<'py, PyAny>, container: Container<'py>) -> Result<(), Nesting> {
        if self.levels.iter().any(|(outer, _)| outer.is(&original)) {
            return Err(Nesting::Cyclic);
        }
        if self.levels.len() - self.restarts.last().unwrap_or(&0) == MAX_DEPTH {
            return Err(Nesting::TooDeep);
        }
        self.levels.push((original, Children::new(container)));
        Ok(())
    }

    /// The walk through the innermost container.
    #[inline]
    pub fn innermost(&mut self) -> Option<&mut Children<'py>> {
        self.levels.last_mut().map(|(_, children)| children)
    }

    /// Leaves the innermost container.
    #[inline]
    pub fn leave(&mut self) -> Option<Container<'py>> {
        let (_, children) = self.levels.pop()?;
        self.restarts.pop_if(|level| *level == self.levels.len());
        Some(children.container)
    }

    /// The walk through each container, outermost first.
    pub fn levels(&self) -> impl ExactSizeIterator<Item = &Children<'py>> + DoubleEndedIterator {
        self.levels.iter().map(|(_, children)| children)
    }
}

/// What a [`TreeCopy`] has come to.
pub enum Visit<'py> {
    /// A value that is no dict or list.
    Leaf(Bound<'py, PyAny>),
    /// The copy of a dict or list, all of whose children have been visited.
    Copied(Container<'py>),
}

/// Copies nested dicts and lists, letting its user choose what goes into each place.
///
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

    /// Moves to the next leaf or the end of the next container.
    #[inline]
    pub fn next(&mut self) -> PyResult<Option<Visit<'py>>> {
        loop {
            self.pace.step(self.root.py())?;
            let value = match self.trail.innermost().map(Children::next) {
                Some(Some(child)) => child,
                Some(None) => return Ok(self.trail.leave().map(Visit::Copied)),
                None if std::mem::replace(&mut self.started, true) => return Ok(None),
                None => self.root.clone(),
            };
            if !is_container(&value) {
                return Ok(Some(Visit::Leaf(value)));
            }
            self.enter(value)?;
        }
    }

    /// Walks another dict or list in the current place, with a depth allowance of its own.
    pub fn graft(&mut self, container: Bound<'py, PyAny>) -> PyResult<()> {
        self.trail.restarts.push(self.trail.levels.len());
        self.enter(container)
    }

    #[inline]
    fn enter(&mut self, container: Bound<'py, PyAny>) -> PyResult<()> {
        let copy = Container::copy_of(&container)?;
        self.trail.enter(container, copy).map_err(|nesting| (self.refuse)(self.root.py(), nesting))
    }

    /// Puts `value` in the current place.
    #[inline]
    pub fn put(&mut self, value: Bound<'py, PyAny>) -> PyResult<()> {
        match self.trail.innermost().map(|children| (&children.container, children.key(), children.index())) {
            Some((Container::Dict(dict), Some(key), _)) => {
                ffi::dict_set(dict, key.as_unbound(), value.as_unbound())?;
            }
            Some((Container::List(list), _, index)) => list.set_item(index, value)?,
            _ => self.root = value,
        }
        Ok(())
    }

    /// The way to the current place.
    pub fn trail(&self) -> &Trail<'py> {
        &self.trail
    }

    /// What was put in the root's place.
    pub fn into_root(self) -> Bound<'py, PyAny> {
        self.root
    }
}
