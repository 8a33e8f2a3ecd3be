//! What a document keeps about its nodes, all of it counted against the cache's budget.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::{HashMap, HashSet};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyString};

use super::{Document, store};
use crate::json::tape::{KeyIndex, TokenId};
use crate::python::convert::blueprint::Blueprint;
use crate::python::convert::tree::TreeCopy;
use crate::python::cpython::{self, TryCast, interpreter};

/// A question about a node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum MemoKey {
    Value(TokenId),
    Children(TokenId),
}

/// An answer worth keeping.
pub enum MemoValue {
    String(Py<PyAny>),
    Blueprint(Blueprint<Infallible>),
    Elements(Box<[TokenId]>),
    Keys(KeyIndex),
}

/// What is known about a key.
#[derive(Clone)]
pub enum MemoState {
    /// Nothing, or that the answer does not fit the budget.
    Nothing,
    /// It has come up before, so its answer is worth keeping.
    SeenOnce,
    MemoValue(Arc<MemoValue>),
}

/// The lock is held only to read or write the map: no Python object is made or freed under it.
#[derive(Default)]
pub struct Memos(Mutex<HashMap<MemoKey, MemoState>>);

/// A map entry at the table's lowest load, and an `Arc<MemoValue>`.
const MEMO_SIZE: usize = 160;

impl Document {
    fn memos(&self) -> MutexGuard<'_, HashMap<MemoKey, MemoState>> {
        self.memos.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What is known about `key`. Notes that it has come up.
    pub(super) fn memo(&self, key: MemoKey) -> MemoState {
        if let Some(known) = self.memos().get(&key) {
            return known.clone();
        }
        if store::charge(self, MEMO_SIZE) {
            self.memos().entry(key).or_insert(MemoState::SeenOnce);
        }
        MemoState::Nothing
    }

    /// Keeps the answer to a key that was recalled, if the budget has `size` bytes for it.
    pub(super) fn store(&self, key: MemoKey, kept: MemoValue, size: usize) -> Arc<MemoValue> {
        let kept = Arc::new(kept);
        let memo = if store::charge(self, size) {
            MemoState::MemoValue(Arc::clone(&kept))
        } else {
            MemoState::Nothing
        };
        let replaced = self.memos().get_mut(&key).map(|known| std::mem::replace(known, memo));
        drop(replaced);
        kept
    }

    /// The index of a wide container, which is made the second time that it is wanted.
    pub(super) fn index(&self, node: TokenId, make: impl FnOnce() -> MemoValue) -> Option<Arc<MemoValue>> {
        match self.memo(MemoKey::Children(node)) {
            MemoState::Nothing => None,
            MemoState::MemoValue(index) => Some(index),
            MemoState::SeenOnce => {
                let index = make();
                let size = match &index {
                    MemoValue::Elements(elements) => size_of_val(&**elements),
                    MemoValue::Keys(keys) => keys.size(),
                    MemoValue::String(_) | MemoValue::Blueprint(_) => unreachable!("not an index"),
                };
                Some(self.store(MemoKey::Children(node), index, size))
            }
        }
    }

    /// Keeps a blueprint of a container that has just been parsed.
    pub(super) fn keep_blueprint(&self, key: MemoKey, value: &Bound<'_, PyAny>) -> PyResult<()> {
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
        self.store(key, MemoValue::Blueprint(blueprint), size);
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
