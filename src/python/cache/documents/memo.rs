//! What a document keeps about its nodes, all of it counted against the cache's budget.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::{HashMap, HashSet};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyString};

use super::{Document, store};
use crate::json::tape::{KeyIndex, NodeId};
use crate::python::convert::blueprint::Blueprint;
use crate::python::convert::tree::TreeCopy;
use crate::python::cpython::{self, Peek, interpreter};

/// A question about a node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Topic {
    Value(NodeId),
    Children(NodeId),
}

/// An answer worth keeping.
pub enum Kept {
    String(Py<PyAny>),
    Blueprint(Blueprint<Infallible>),
    Elements(Box<[NodeId]>),
    Keys(KeyIndex),
}

/// What is known about a topic.
#[derive(Clone)]
pub enum Recall {
    /// Nothing, or that the answer does not fit the budget.
    Nothing,
    /// It has come up before, so its answer is worth keeping.
    AskedBefore,
    Kept(Arc<Kept>),
}

/// The lock is held only to read or write the map: no Python object is made or freed under it.
#[derive(Default)]
pub struct Memos(Mutex<HashMap<Topic, Recall>>);

/// A map entry at the table's lowest load, and an `Arc<Kept>`.
const MEMO_SIZE: usize = 160;

impl Document {
    fn memos(&self) -> MutexGuard<'_, HashMap<Topic, Recall>> {
        self.memos.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What is known about `topic`. Notes that it has come up.
    pub(super) fn recall(&self, topic: Topic) -> Recall {
        if let Some(known) = self.memos().get(&topic) {
            return known.clone();
        }
        if store::charge(self, MEMO_SIZE) {
            self.memos().entry(topic).or_insert(Recall::AskedBefore);
        }
        Recall::Nothing
    }

    /// Keeps the answer to a topic that was recalled, if the budget has `size` bytes for it.
    pub(super) fn keep(&self, topic: Topic, kept: Kept, size: usize) -> Arc<Kept> {
        let kept = Arc::new(kept);
        let recall =
            if store::charge(self, size) { Recall::Kept(Arc::clone(&kept)) } else { Recall::Nothing };
        let replaced = self.memos().get_mut(&topic).map(|known| std::mem::replace(known, recall));
        drop(replaced);
        kept
    }

    /// The index of a wide container, which is made the second time that it is wanted.
    pub(super) fn index(&self, node: NodeId, make: impl FnOnce() -> Kept) -> Option<Arc<Kept>> {
        match self.recall(Topic::Children(node)) {
            Recall::Nothing => None,
            Recall::Kept(index) => Some(index),
            Recall::AskedBefore => {
                let index = make();
                let size = match &index {
                    Kept::Elements(elements) => size_of_val(&**elements),
                    Kept::Keys(keys) => keys.size(),
                    Kept::String(_) | Kept::Blueprint(_) => unreachable!("not an index"),
                };
                Some(self.keep(Topic::Children(node), index, size))
            }
        }
    }

    /// Keeps a blueprint of a container that has just been parsed.
    pub(super) fn keep_blueprint(&self, topic: Topic, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let py = value.py();
        let mut size = 0;
        let tree = TreeCopy::new(value, |_, _| unreachable!("the parser has the same limit on depth"));
        let blueprint = Blueprint::record(py, tree, |leaf, _| {
            size += leaf_size(leaf)?;
            Ok(None)
        })?;
        let mut keys = HashSet::default();
        for prototype in blueprint.prototypes().map(|prototype| prototype.bind(py)) {
            size += 160 + 48 * prototype.len();
            for (key, _) in prototype {
                if keys.insert(key.as_ptr()) {
                    size += leaf_size(&key)?;
                }
            }
        }
        size += blueprint.size();
        self.keep(topic, Kept::Blueprint(blueprint), size);
        Ok(())
    }
}

/// About how many bytes a parsed scalar takes, on the high side.
pub fn leaf_size(leaf: &Bound<'_, PyAny>) -> PyResult<usize> {
    Ok(if let Some(string) = leaf.as_a::<PyString>() {
        80 + cpython::text(string)?.size()
    } else if leaf.is_none() || leaf.is_instance_of::<PyBool>() {
        0
    } else if leaf.cast::<PyInt>().is_ok_and(|integer| cpython::integer_value(integer).is_none()) {
        interpreter::method(leaf, "__sizeof__", ())?.extract()?
    } else {
        32
    })
}
