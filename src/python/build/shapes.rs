//! Dicts for objects whose keys have been seen before, in that order.
//!
//! Copying a prototype that has the keys already is much cheaper than growing a table key by key.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt, PyString};

use super::keys::{LONGEST_KEY, table};
use crate::python::ffi::{self, Made, Peek};

const SETS: usize = 128;
const MOST_KEYS: usize = 128;

type Member = [Py<PyAny>; 2];

#[derive(Default)]
struct Shape {
    /// A hash of the keys' addresses. A shape that has been seen once has nothing else.
    hash: u64,
    /// The items of the prototype.
    members: Box<[Member]>,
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
    ) -> Made<Bound<'py, PyDict>> {
        let members: &[Member] = stack[mark..].as_chunks().0;
        let dict =
            if let Some(Shape { prototype: Some(prototype), members: usual, .. }) = self.find(py, members)? {
                let dict = ffi::dict_copy(prototype.bind(py))?;
                for ([key, value], [_, usual]) in members.iter().zip(usual) {
                    if !value.is(usual) {
                        ffi::dict_set(&dict, key, value)?;
                    }
                }
                dict
            } else {
                let dict = ffi::dict(py)?;
                members.iter().try_for_each(|[key, value]| ffi::dict_set(&dict, key, value))?;
                dict
            };
        stack.drain(mark..).for_each(|part| part.drop_ref(py));
        Ok(dict)
    }

    #[inline(always)]
    #[allow(clippy::cast_possible_truncation)] // Only the top bits are left.
    fn find(&mut self, py: Python<'_>, members: &[Member]) -> Made<Option<&Shape>> {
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
        let same_key = |([own, _], [key, _]): (&Member, &Member)| own.is(key);
        if shape.members.len() != members.len() || !shape.members.iter().zip(members).all(same_key) {
            shape.learn(py, members)?;
        }
        Ok(Some(shape))
    }
}

impl Shape {
    #[cold]
    fn learn(&mut self, py: Python<'_>, members: &[Member]) -> Made<()> {
        (self.members, self.prototype) = Default::default();
        let prototype = ffi::dict(py)?;
        let mut own = Vec::with_capacity(members.len());
        for [key, value] in members {
            let Some(name) = key.bind(py).as_exactly::<PyString>() else { return Ok(()) };
            if ffi::text(name)?.len() > LONGEST_KEY {
                return Ok(());
            }
            let usual = if is_shared(value.bind(py)) { value.clone_ref(py) } else { py.None() };
            ffi::dict_set(&prototype, key, &usual)?;
            own.push([key.clone_ref(py), usual]);
        }
        self.members = own.into();
        // With a key twice, a later value could be skipped when it should overwrite the earlier.
        self.prototype = (prototype.len() == members.len()).then(|| prototype.unbind());
        Ok(())
    }
}

/// Whether Python has one object for this value. Flags and small counts often repeat from one
/// record to the next, and then the copy has them already.
fn is_shared(value: &Bound<'_, PyAny>) -> bool {
    value.is_instance_of::<PyBool>()
        || value.as_exactly::<PyInt>().and_then(ffi::integer_value).is_some_and(|it| (0..=256).contains(&it))
}
