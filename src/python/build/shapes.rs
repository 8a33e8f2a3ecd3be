//! Dicts for objects whose keys have been seen before, in that order.
//!
//! Copying a prototype that has the keys already is much cheaper than growing a table key by key.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use super::keys::{LONGEST_KEY, table};
use crate::python::ffi::{self, Made};

const SETS: usize = 128;
const MOST_KEYS: usize = 128;

#[derive(Default)]
struct Shape {
    /// A hash of the keys' addresses. A shape that has been seen once has nothing else.
    hash: u64,
    keys: Box<[Py<PyAny>]>,
    /// Maps each key to `None`.
    prototype: Option<Py<PyDict>>,
}

/// The key sequences of recent objects.
pub struct Shapes(Box<[[Shape; 2]; SETS]>);

impl Default for Shapes {
    fn default() -> Self {
        Self(table())
    }
}

type Member = [Py<PyAny>; 2];

impl Shapes {
    /// A dict of the keys and values in `stack[mark..]`, which it removes.
    #[inline(never)]
    pub fn dict<'py>(
        &mut self,
        py: Python<'py>,
        stack: &mut Vec<Py<PyAny>>,
        mark: usize,
    ) -> Made<Bound<'py, PyDict>> {
        let members: &[Member] = stack[mark..].as_chunks().0;
        let prototype = self.prototype(py, members)?;
        let dict = prototype.map_or_else(|| ffi::dict(py), |prototype| ffi::dict_copy(prototype.bind(py)))?;
        for [key, value] in members {
            if prototype.is_none() || !value.is_none(py) {
                ffi::dict_set(&dict, key, value)?;
            }
        }
        stack.drain(mark..).for_each(|part| part.drop_ref(py));
        Ok(dict)
    }

    #[inline(always)]
    #[allow(clippy::cast_possible_truncation)] // Only the top bits are left.
    fn prototype(&mut self, py: Python<'_>, members: &[Member]) -> Made<Option<&Py<PyDict>>> {
        if !(1..=MOST_KEYS).contains(&members.len()) {
            return Ok(None);
        }
        let addresses = members.iter().map(|[key, _]| key.as_ptr().addr() as u64);
        let hash =
            addresses.fold(0, |hash: u64, key| hash.rotate_left(7) ^ key).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let set = &mut self.0[(hash >> (64 - SETS.ilog2())) as usize];
        let Some(way) = set.iter().position(|shape| shape.hash == hash) else {
            set.swap(0, 1);
            set[0] = Shape { hash, ..Shape::default() };
            return Ok(None);
        };
        let shape = &mut set[way];
        // A shape holds its keys, so equal addresses mean equal keys.
        if shape.keys.len() != members.len()
            || !shape.keys.iter().zip(members).all(|(own, [key, _])| own.is(key))
        {
            shape.learn(py, members)?;
        }
        Ok(shape.prototype.as_ref())
    }
}

impl Shape {
    #[cold]
    fn learn(&mut self, py: Python<'_>, members: &[Member]) -> Made<()> {
        (self.keys, self.prototype) = Default::default();
        let prototype = ffi::dict(py)?;
        for [key, _] in members {
            match key.bind(py).cast_exact::<PyString>() {
                Ok(name) if ffi::text(name)?.len() <= LONGEST_KEY => {
                    ffi::dict_set(&prototype, key, &py.None())?;
                }
                _ => return Ok(()),
            }
        }
        self.keys = members.iter().map(|[key, _]| key.clone_ref(py)).collect();
        // With a key twice, a later null would have to overwrite the earlier value.
        self.prototype = (prototype.len() == members.len()).then(|| prototype.unbind());
        Ok(())
    }
}
