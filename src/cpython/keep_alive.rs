//! References that last for one call.

use std::cell::RefCell;

use fastcoerce_core::text::Text;
use pyo3::Borrowed;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::{ErrorSet, FfiResult, text};

/// Keeps objects alive, by number. Only [`KeepAlive::clear`] lets go of them.
#[derive(Default)]
pub struct KeepAlive(RefCell<Vec<Py<PyAny>>>);

impl KeepAlive {
    /// Takes over at most `most` of the `objects`, which run no Python code as they come. Returns
    /// their numbers.
    pub fn keep<'py, const N: usize>(
        &self,
        most: usize,
        mut objects: impl FnMut() -> Option<[Bound<'py, PyAny>; N]>,
    ) -> FfiResult<std::ops::Range<u32>> {
        let mut kept = self.0.borrow_mut();
        let first = u32::try_from(kept.len()).map_err(|_| ErrorSet)?;
        kept.try_reserve(N * most).map_err(|_| ErrorSet)?;
        for _ in 0..most {
            let Some(next) = objects() else { break };
            kept.extend(next.map(Bound::unbind));
        }
        Ok(first..u32::try_from(kept.len()).map_err(|_| ErrorSet)?)
    }

    /// The object that was given this number.
    pub fn get<'a, 'py>(&'a self, py: Python<'py>, number: u32) -> Borrowed<'a, 'py, PyAny> {
        let object = self.0.borrow()[number as usize].as_ptr();
        // SAFETY: it is an object, and is held for as long as `self` is borrowed.
        unsafe { Borrowed::from_ptr_or_opt(py, object).unwrap_unchecked() }
    }

    /// Lets go of everything. Keeps room for `room` objects at most.
    pub fn clear(&mut self, py: Python<'_>, room: usize) {
        let kept = self.0.get_mut();
        kept.drain(..).for_each(|object| object.drop_ref(py));
        kept.shrink_to(room);
    }
}

/// The characters of `object`, if it is a string, for as long as it is borrowed.
pub fn text_of<'a>(object: Borrowed<'a, '_, PyAny>) -> FfiResult<Option<Text<'a>>> {
    let Some(string) = super::TryCast::as_a::<PyString>(&*object) else { return Ok(None) };
    // SAFETY: the characters are in the string object, which never moves and is alive for `'a`.
    Ok(Some(unsafe { std::mem::transmute::<Text<'_>, Text<'a>>(text(string)?) }))
}
