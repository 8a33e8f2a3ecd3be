//! A recipe for making one nested value again and again.
//!
//! Every container is new each time. The leaves are shared, except for holes, which the user fills.
//! A container is made before its children, the order in which the collector is quickest to find
//! them all alive.

use std::cell::RefCell;

use foldhash::HashMap;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};
use pyo3::{PyTraverseError, PyVisit};
use smallvec::SmallVec;

use super::tree::{Container, PathStack, TreeCopy, Visit};
use crate::cpython::{self, FfiResult, TryCast, calls};

/// Makes one value, and puts it into the latest container that is one level up.
struct Instruction<Hole> {
    part: Part<Hole>,
    /// Its key, if that container is a dict.
    key: Option<Py<PyAny>>,
    place: usize,
    depth: u16,
    /// Whether later instructions put values into it.
    is_open: bool,
}

enum Part<Hole> {
    Hole(Hole),
    /// A copy of this prototype.
    Dict(Py<PyDict>),
    /// A list of so many of the blueprint's items.
    List(usize),
}

/// Instructions that build the value, with a `Hole` for each part that varies.
pub struct Blueprint<Hole> {
    instructions: Box<[Instruction<Hole>]>,
    /// The items of each list in turn. As in the prototypes, `None` stands where an instruction puts a value.
    items: Box<[Py<PyAny>]>,
}

impl<Hole> Blueprint<Hole> {
    /// Records the dict or list that `tree` walks. `hole` sees each leaf and says if it is one.
    pub fn record<'py>(
        py: Python<'py>,
        mut tree: TreeCopy<'py>,
        mut hole: impl FnMut(&Bound<'py, PyAny>, &PathStack<'py>) -> FfiResult<Option<Hole>>,
    ) -> FfiResult<Self> {
        let (mut instructions, mut items): (Vec<Instruction<Hole>>, Vec<Py<PyAny>>) = Default::default();
        // For each container on the path, its instruction and where its items start.
        let mut parents: Vec<(usize, usize)> = Vec::new();
        while let Some(visit) = tree.next()? {
            let (mut levels, first_item) = (tree.path().levels(), items.len());
            let part = match visit {
                Visit::Leaf(leaf) => match hole(&leaf, tree.path())? {
                    Some(hole) => Part::Hole(hole),
                    None => continue,
                },
                Visit::Entered => match levels.next_back().expect("it was just entered").container() {
                    Container::Dict(prototype) => Part::Dict(prototype.clone().unbind()),
                    list => {
                        items.extend(calls::list(list.as_any())?.iter().map(Bound::unbind));
                        Part::List(items.len() - first_item)
                    }
                },
            };
            let depth = u16::try_from(levels.len()).expect("the path limits it");
            parents.truncate(depth.into());
            let (mut key, mut place) = (None, 0);
            if let (Some(level), Some(&(parent, siblings))) = (levels.next_back(), parents.last()) {
                (key, place) = (level.key().map(|key| key.clone().unbind()), level.place());
                instructions[parent].is_open = true;
                match (level.container(), &key) {
                    (Container::Dict(prototype), Some(key)) => cpython::dict_set(prototype, key, &py.None())?,
                    _ => items[siblings + place] = py.None(),
                }
            }
            parents.push((instructions.len(), first_item));
            instructions.push(Instruction { part, key, place, depth, is_open: false });
        }
        Ok(Self { instructions: instructions.into(), items: items.into() })
    }

    /// Makes the value, asking `fill` for each hole in document order.
    pub fn make<'py>(
        &self,
        py: Python<'py>,
        mut fill: impl FnMut(&Hole) -> FfiResult<Bound<'py, PyAny>>,
    ) -> FfiResult<Bound<'py, PyAny>> {
        let mut parents: SmallVec<[Bound<'py, PyAny>; 8]> = SmallVec::new();
        let mut items = &*self.items;
        for instruction in &self.instructions {
            let value = match &instruction.part {
                Part::Hole(hole) => fill(hole)?,
                Part::Dict(prototype) => {
                    let dict = cpython::dict_copy(prototype.bind(py))?;
                    if instruction.is_open {
                        cpython::track(&dict);
                    }
                    dict.into_any()
                }
                &Part::List(len) => {
                    let own;
                    (own, items) = items.split_at(len);
                    cpython::list(py, own)?.into_any()
                }
            };
            parents.truncate(instruction.depth.into());
            let Some(parent) = parents.last() else {
                parents.push(value);
                continue;
            };
            let open = instruction.is_open.then(|| value.clone());
            if let (Some(dict), Some(key)) = (parent.as_exactly::<PyDict>(), &instruction.key) {
                cpython::dict_replace(dict, instruction.place, key, value)?;
            } else if let Some(list) = parent.as_exactly::<PyList>() {
                list.set_item(instruction.place, value)?;
            }
            if let Some(open) = open {
                parents.push(open);
            }
        }
        parents.truncate(1);
        Ok(parents.pop().expect("there is an instruction for the root"))
    }

    /// The same recipe with its own dicts and short strings, so that another thread can use it without
    /// touching this one's locks and reference counts.
    pub fn replica(&self, py: Python<'_>, hole: impl Fn(&Hole) -> FfiResult<Hole>) -> FfiResult<Self> {
        // An instruction's key stays the very object that its dict has, which is found quickest.
        let copies = RefCell::new(HashMap::default());
        let own = |object: &Py<PyAny>| {
            let copy = cpython::own_copy(object.bind(py))?;
            Ok(copies.borrow_mut().entry(object.as_ptr()).or_insert(copy).clone().unbind())
        };
        let replica = |&Instruction { ref part, ref key, place, depth, is_open }: &Instruction<Hole>| {
            let part = match part {
                Part::Hole(original) => Part::Hole(hole(original)?),
                &Part::List(len) => Part::List(len),
                Part::Dict(prototype) => {
                    let (dict, mut position) = (cpython::dict(py)?, 0);
                    while let Some((key, value)) = cpython::dict_next(prototype.bind(py), &mut position) {
                        cpython::dict_set(&dict, &own(key.as_unbound())?, &own(value.as_unbound())?)?;
                    }
                    Part::Dict(dict.unbind())
                }
            };
            Ok(Instruction { part, key: key.as_ref().map(own).transpose()?, place, depth, is_open })
        };
        Ok(Self {
            instructions: self.instructions.iter().map(replica).collect::<FfiResult<_>>()?,
            items: self.items.iter().map(own).collect::<FfiResult<_>>()?,
        })
    }

    /// Its holes, in document order.
    pub fn holes(&self) -> impl Iterator<Item = &Hole> {
        self.instructions.iter().filter_map(|instruction| match &instruction.part {
            Part::Hole(hole) => Some(hole),
            _ => None,
        })
    }

    /// The dicts that it copies.
    pub fn prototypes(&self) -> impl Iterator<Item = &Py<PyDict>> {
        self.instructions.iter().filter_map(|instruction| match &instruction.part {
            Part::Dict(prototype) => Some(prototype),
            _ => None,
        })
    }

    /// The bytes of its own tables, without the objects in them.
    pub fn size(&self) -> usize {
        size_of_val(&*self.instructions) + size_of_val(&*self.items)
    }

    /// Shows the collector what it holds, holes aside.
    pub fn traverse(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.prototypes().try_for_each(|prototype| visit.call(prototype))?;
        let keys = self.instructions.iter().filter_map(|instruction| instruction.key.as_ref());
        keys.chain(&self.items).try_for_each(|object| visit.call(object))
    }
}
