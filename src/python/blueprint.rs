//! A recipe for making one nested value again and again.
//!
//! Every container is new each time. The leaves are shared, except for holes, which the user fills.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{PyTraverseError, PyVisit};

use super::ffi::{self, Made};
use super::tree::{Container, Trail, TreeCopy, Visit};

/// One instruction for a stack machine. Each leaves one value on the stack.
enum Step<Hole> {
    Fill(Hole),
    /// Copies a dict, and takes a value from the stack for each of its `open` keys.
    Dict {
        prototype: Py<PyDict>,
        open: usize,
    },
    /// Makes a list of `len` items, `open` of them from the stack.
    List {
        len: usize,
        open: usize,
    },
}

/// See the module's documentation.
pub struct Blueprint<Hole> {
    steps: Box<[Step<Hole>]>,
    /// The open keys of each dict in turn.
    open_keys: Box<[Py<PyAny>]>,
    /// The items of each list in turn, with `None` for an open place.
    items: Box<[Option<Py<PyAny>>]>,
}

impl<Hole> Blueprint<Hole> {
    /// Records the dict or list that `tree` walks. `hole` sees each leaf and says if it is one.
    pub fn record<'py>(
        py: Python<'py>,
        mut tree: TreeCopy<'py>,
        mut hole: impl FnMut(&Bound<'py, PyAny>, &Trail<'py>) -> PyResult<Option<Hole>>,
    ) -> PyResult<Self> {
        let (mut steps, mut open_keys, mut items) = (Vec::new(), Vec::new(), Vec::new());
        // The depth, key and index of each open place in the containers that are not yet closed.
        let mut places: Vec<(usize, Option<Py<PyAny>>, usize)> = Vec::new();
        while let Some(visit) = tree.next()? {
            let depth = tree.trail().levels().len();
            let own = places.len() - places.iter().rev().take_while(|place| place.0 > depth).count();
            let open = places.len() - own;
            steps.push(match visit {
                Visit::Leaf(leaf) => match hole(&leaf, tree.trail())? {
                    Some(hole) => Step::Fill(hole),
                    None => continue,
                },
                Visit::Copied(Container::Dict(prototype)) => {
                    open_keys.extend(places.drain(own..).filter_map(|(_, key, _)| key));
                    Step::Dict { prototype: prototype.unbind(), open }
                }
                Visit::Copied(list) => {
                    let first = items.len();
                    for item in list.into_any().try_iter()? {
                        items.push(Some(item?.unbind()));
                    }
                    places.drain(own..).for_each(|(_, _, index)| items[first + index] = None);
                    Step::List { len: items.len() - first, open }
                }
            });
            tree.put(py.None().into_bound(py))?;
            if let Some(parent) = tree.trail().levels().next_back() {
                places.push((depth, parent.key().map(|key| key.clone().unbind()), parent.index()));
            }
        }
        Ok(Self { steps: steps.into(), open_keys: open_keys.into(), items: items.into() })
    }

    /// Makes the value, asking `fill` for each hole in document order.
    #[inline]
    pub fn make<'py>(
        &self,
        py: Python<'py>,
        mut fill: impl FnMut(&Hole) -> Made<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut stack: Vec<Bound<'py, PyAny>> = Vec::with_capacity(16);
        let (mut open_keys, mut items) = (self.open_keys.iter(), self.items.iter());
        for step in &self.steps {
            let value = match *step {
                Step::Fill(ref hole) => fill(hole)?,
                Step::Dict { ref prototype, open } => {
                    let dict = ffi::dict_copy(prototype.bind(py))?;
                    let mark = stack.len() - open;
                    for (value, key) in stack[mark..].iter().zip(&mut open_keys) {
                        ffi::dict_set(&dict, key, value.as_unbound())?;
                    }
                    stack.truncate(mark);
                    dict.into_any()
                }
                Step::List { len, open } => {
                    let mut made = stack.drain(stack.len() - open..);
                    let list = ffi::list(py, len, || match items.next() {
                        Some(Some(leaf)) => leaf.clone_ref(py),
                        _ => made.next().map_or_else(|| py.None(), Bound::unbind),
                    });
                    list?.into_any()
                }
            };
            stack.push(value);
        }
        Ok(stack.pop().unwrap_or_else(|| py.None().into_bound(py)))
    }

    /// The dicts that it copies.
    pub fn prototypes(&self) -> impl Iterator<Item = &Py<PyDict>> {
        self.steps.iter().filter_map(|step| match step {
            Step::Dict { prototype, .. } => Some(prototype),
            _ => None,
        })
    }

    /// The bytes of its own tables, without the objects in them.
    pub fn size(&self) -> usize {
        size_of_val(&*self.steps) + size_of_val(&*self.open_keys) + size_of_val(&*self.items)
    }

    /// Shows the collector what it holds, holes aside.
    pub fn traverse(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.prototypes().try_for_each(|prototype| visit.call(prototype))?;
        self.open_keys.iter().chain(self.items.iter().flatten()).try_for_each(|object| visit.call(object))
    }
}
