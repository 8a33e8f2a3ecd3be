//! Makes the Python value of a node.

use pyo3::prelude::*;
use pyo3::types::PyBool;
use smallvec::SmallVec;

use super::snapshot::Snapshot;
use crate::json::{ErrorKind, Sink};
use crate::python::build::with_builder;
use crate::python::ffi::{self, Raised};
use crate::schema::value::{Kind, Node};

impl<'a, 'py> Snapshot<'a, 'py> {
    /// The Python value of a node: the caller's own object wherever it mirrors one.
    pub fn restore(self, root: &'a Node<'a>) -> PyResult<Bound<'py, PyAny>> {
        let py = self.py;
        if let Some(handle) = root.handle {
            return Ok(self.object(handle).to_owned());
        }
        let restored = with_builder(py, |builder| {
            // Each open container, how many of its children are done, and its mark.
            let mut open: SmallVec<[(&Node<'a>, usize, usize); 8]> = SmallVec::new();
            let mut node = root;
            loop {
                match (node.handle, node.kind) {
                    (Some(handle), _) => builder.push(self.object(handle).to_owned())?,
                    (_, Kind::Null) => builder.push(py.None().into_bound(py))?,
                    (_, Kind::Bool(flag)) => builder.push(PyBool::new(py, flag).to_owned().into_any())?,
                    (_, Kind::Int(integer)) => builder.push(ffi::integer(py, integer)?)?,
                    (_, Kind::BigInt(digits)) => builder.push(ffi::long_integer(py, digits)?)?,
                    (_, Kind::Float(float, _)) => builder.push(ffi::float(py, float)?)?,
                    (_, Kind::Text(text)) => builder.push(ffi::string(py, text)?.into_any())?,
                    (_, Kind::Array(_) | Kind::Object(_)) => open.push((node, 0, builder.open(0, matches!(node.kind, Kind::Object(_)))?)),
                }
                node = loop {
                    let Some((container, done, mark)) = open.last_mut() else {
                        return builder.take().ok_or(ErrorKind::OutOfMemory);
                    };
                    *done += 1;
                    match container.kind {
                        Kind::Array(items) if *done <= items.len() => break items[*done - 1],
                        Kind::Object(members) if *done <= members.len() => {
                            let member = &members[*done - 1];
                            match member.key_handle {
                                Some(handle) => builder.push(self.object(handle).to_owned())?,
                                None => builder.decoded_key(member.key)?,
                            }
                            break member.value;
                        }
                        Kind::Array(_) => builder.close_array(*mark)?,
                        _ => builder.close_object(*mark)?,
                    }
                    open.pop();
                };
            }
        });
        restored.map_err(|_: ErrorKind| Raised.into())
    }
}

