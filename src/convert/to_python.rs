//! Makes the Python value of a node.

use std::collections::BTreeMap;

use fastcoerce_core::json::{Constant, Flow, Sink};
use fastcoerce_core::value::{Handle, Kind, Member, Node, NodeSink};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt};
use smallvec::SmallVec;

use super::builder::{Builder, Workspace};
use super::from_python::Snapshot;
use crate::cpython::interpreter::limits_for;
use crate::cpython::{self, ErrorSet, FfiResult, TryCast, calls};

/// Python values, by the address of their node.
pub type Made<'py> = BTreeMap<usize, Bound<'py, PyAny>>;

/// The children of a container that are still to be made, and the builder's mark for it.
enum Rest<'r, 'a> {
    Items(&'r [&'a Node<'a>], usize),
    Members(&'a [Member<'a>], usize),
}

impl<'a, 'py> Snapshot<'a, 'py> {
    /// The Python value of a node: the caller's own object wherever it mirrors one, and any container that is `made` already.
    pub fn to_python(
        self,
        workspace: &mut Workspace,
        root: &'a Node<'a>,
        made: &Made<'py>,
    ) -> FfiResult<Bound<'py, PyAny>> {
        let build = |builder: &mut Builder<'py, '_, '_>| {
            builder.push_tree(root, Some(self), made).ok().and(builder.take())
        };
        workspace.with_builder(self.py, build).ok_or(ErrorSet)
    }
}

impl<'a> NodeSink<'a> for Builder<'_, '_, '_> {
    fn node(&mut self, node: &'a Node<'a>) -> Flow {
        self.push_tree(node, None, &Made::new())
    }

    fn last_object_len(&self) -> Option<usize> {
        self.last()?.as_exactly::<PyDict>().map(PyDictMethods::len)
    }
}

impl<'py> Builder<'py, '_, '_> {
    /// Adds the value of `root`, whose handles are those of `snapshot`.
    fn push_tree<'a>(
        &mut self,
        root: &'a Node<'a>,
        snapshot: Option<Snapshot<'a, 'py>>,
        made: &Made<'py>,
    ) -> Flow {
        let (py, root) = (self.py, [root]);
        let mirrored = |handle: Option<Handle>| Some(snapshot?.object(handle?).to_owned());
        let (mut rest, mut outer) = (Rest::Items(&root, 0), SmallVec::<[_; 8]>::new());
        loop {
            let node = match rest {
                Rest::Items([item, others @ ..], mark) => {
                    rest = Rest::Items(others, mark);
                    *item
                }
                Rest::Members([member, others @ ..], mark) => {
                    rest = Rest::Members(others, mark);
                    match mirrored(member.key_handle) {
                        Some(key) => self.push(key)?,
                        None => self.decoded_key(member.key)?,
                    }
                    member.value
                }
                _ => {
                    let Some(next) = outer.pop() else { return Ok(()) };
                    match std::mem::replace(&mut rest, next) {
                        Rest::Items(_, mark) => self.close_array(mark)?,
                        Rest::Members(_, mark) => self.close_object(mark)?,
                    }
                    continue;
                }
            };
            let value = match (mirrored(node.handle), node.kind) {
                (Some(own), _) => own,
                (_, Kind::Null) => py.None().into_bound(py),
                (_, Kind::Bool(flag)) => PyBool::new(py, flag).to_owned().into_any(),
                (_, Kind::Int(integer)) => cpython::integer(py, integer)?,
                (_, Kind::BigInt(digits)) => long_integer(py, digits)?,
                (_, Kind::Float(_, "NaN")) => {
                    self.constant(Constant::NaN, 0)?;
                    continue;
                }
                (_, Kind::Float(float, _)) => cpython::float(py, float)?,
                (_, Kind::Text(text)) => cpython::string(py, text)?.into_any(),
                _ if !made.is_empty() && made.contains_key(&node.address()) => made[&node.address()].clone(),
                (_, Kind::Array(items)) => {
                    outer.push(std::mem::replace(&mut rest, Rest::Items(items, self.open(0, false)?)));
                    continue;
                }
                (_, Kind::Object(members)) => {
                    outer.push(std::mem::replace(&mut rest, Rest::Members(members, self.open(0, true)?)));
                    continue;
                }
            };
            self.push(value)?;
        }
    }
}

/// The digits have passed our own limit. `Decimal` reads them even if the interpreter's is lower.
fn long_integer<'py>(py: Python<'py>, digits: &str) -> FfiResult<Bound<'py, PyAny>> {
    if limits_for(py, digits.len(), usize::MAX)?.check_digits(digits.len()).is_ok() {
        return cpython::long_integer(py, digits);
    }
    calls::call(
        &py.get_type::<PyInt>(),
        (calls::call(&calls::import(py, "decimal", "Decimal")?, (digits,))?,),
    )
}
