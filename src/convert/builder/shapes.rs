//! Dicts for objects whose keys have been seen before, in that order.
//!
//! Copying the table of a prototype that has the keys already is much cheaper than growing a table key by key.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use super::keys::{LONGEST_KEY, table};
use crate::cpython::{self, FfiResult, TryCast};

const SETS: usize = 128;
const MOST_KEYS: usize = 128;

type Member = [Py<PyAny>; 2];

#[derive(Default)]
struct Shape {
    /// A hash of the keys' addresses. A shape that has been seen once has nothing else.
    hash: u64,
    keys: Box<[Py<PyAny>]>,
    /// Those keys, each with `None`. There is none if a key comes twice.
    prototype: Option<Py<PyDict>>,
}

/// The key sequences of recent objects.
pub struct Shapes(Box<[[Shape; 2]; SETS]>);

impl Default for Shapes {
    fn default() -> Self {
        Self(table())
    }
}

impl Shapes {
    /// A dict of the keys and values in `stack[mark..]`, which it removes.
    #[inline(never)]
    pub fn dict<'py>(
        &mut self,
        py: Python<'py>,
        stack: &mut Vec<Py<PyAny>>,
        mark: usize,
    ) -> FfiResult<Bound<'py, PyDict>> {
        let members: &[Member] = stack[mark..].as_chunks().0;
        let Some(Shape { prototype: Some(prototype), .. }) = self.find(py, members)? else {
            let dict = cpython::dict(py)?;
            return cpython::insert_from_stack(&dict, stack, mark).map(|()| dict);
        };
        // SAFETY: `find` has matched the prototype's keys with the stack's.
        unsafe { cpython::dict_like(prototype.bind(py), stack, mark) }
    }

    #[allow(clippy::cast_possible_truncation)] // Only the top bits are left.
    fn find(&mut self, py: Python<'_>, members: &[Member]) -> FfiResult<Option<&Shape>> {
        if !(1..=MOST_KEYS).contains(&members.len()) {
            return Ok(None);
        }
        let addresses = members.iter().map(|[key, _]| key.as_ptr().addr() as u64);
        let hash =
            addresses.fold(0, |hash: u64, key| hash.rotate_left(7) ^ key).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let set = &mut self.0[(hash >> (64 - SETS.ilog2())) as usize];
        let Some(way) = set.iter().position(|shape| shape.hash == hash) else {
            set.swap(0, 1);
            set[0].forget();
            set[0].hash = hash;
            return Ok(None);
        };
        let shape = &mut set[way];
        // A shape holds its keys, so equal addresses mean equal keys.
        if shape.keys.len() != members.len()
            || !shape.keys.iter().zip(members).all(|(own, [key, _])| own.is(key))
        {
            shape.learn(py, members)?;
        }
        Ok(Some(shape))
    }
}

impl Shape {
    fn forget(&mut self) {
        if !self.keys.is_empty() {
            cpython::release((std::mem::take(&mut self.keys), self.prototype.take()));
        }
    }

    #[cold]
    fn learn(&mut self, py: Python<'_>, members: &[Member]) -> FfiResult<()> {
        self.forget();
        let (prototype, none) = (cpython::dict(py)?, py.None().into_bound(py));
        for [key, _] in members {
            let Some(name) = key.bind(py).as_exactly::<PyString>() else { return Ok(()) };
            if cpython::text(name)?.len() > LONGEST_KEY {
                return Ok(());
            }
            cpython::dict_set(&prototype, key, none.as_unbound())?;
        }
        self.keys = members.iter().map(|[key, _]| key.clone_ref(py)).collect();
        self.prototype = (prototype.len() == members.len()).then(|| prototype.unbind());
        Ok(())
    }
}
