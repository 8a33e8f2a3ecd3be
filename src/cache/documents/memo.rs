//! What a document keeps about its values, and how many bytes that takes.

use std::convert::Infallible;
use std::sync::Arc;

use fastcoerce_core::json::tape::{KeyIndex, TokenId};
use foldhash::HashSet;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyString};

use crate::convert::blueprint::Blueprint;
use crate::convert::tree::TreeCopy;
use crate::cpython::{self, FfiResult, TryCast, calls};

/// A question about a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum MemoKey {
    /// A container, as this thread makes it.
    Container(TokenId, usize),
    String(TokenId),
    Children(TokenId),
}

impl MemoKey {
    /// Threads that run at once each have their own blueprint, and so share no reference counts.
    pub fn container(token: TokenId) -> Self {
        Self::Container(token, cpython::thread_number())
    }
}

/// An answer worth keeping.
pub enum MemoValue {
    String(Py<PyAny>),
    Blueprint(Blueprint<Infallible>),
    Elements(Box<[TokenId]>),
    Keys(KeyIndex),
}

/// What is known about a question.
#[derive(Clone)]
pub enum MemoState {
    /// Nothing, or that the answer does not fit the budget.
    Unknown,
    /// It has come up before, so its answer is worth keeping.
    SeenOnce,
    Stored(Arc<MemoValue>),
}

/// A map entry at the table's lowest load, and an `Arc<MemoValue>`.
pub const MEMO_SIZE: usize = 160;

/// The blueprint of a container that has just been parsed, and its size.
pub fn blueprint_of(value: &Bound<'_, PyAny>) -> FfiResult<(MemoValue, usize)> {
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
    Ok((MemoValue::Blueprint(blueprint), size))
}

/// About how many bytes a parsed scalar takes, on the high side.
pub fn leaf_size(leaf: &Bound<'_, PyAny>) -> FfiResult<usize> {
    Ok(if let Some(string) = leaf.as_a::<PyString>() {
        80 + cpython::text(string)?.size()
    } else if leaf.is_none() || leaf.is_instance_of::<PyBool>() {
        0
    } else if leaf.as_a::<PyInt>().is_some_and(|integer| cpython::integer_value(integer).is_none()) {
        calls::method(leaf, "__sizeof__", ())?.extract()?
    } else {
        32
    })
}
