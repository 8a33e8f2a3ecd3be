//! Makes the Python value of a node.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt};
use smallvec::SmallVec;

use super::builder::{Builder, Workspace};
use super::from_python::Snapshot;
use crate::json::{Constant, ErrorKind, Flow, Sink};
use crate::python::cpython::interpreter::limits_for;
use crate::python::cpython::{self, ErrorSet, FfiResult, calls};
use crate::value::{Kind, Member, Node};

/// Python values, by the address of their node.
pub type Made<'py> = BTreeMap<usize, Bound<'py, PyAny>>;

/// The children of a container that are still to be made, and the builder's mark for it.
enum Rest<'r, 'a> {
    Items(&'r [&'a Node<'a>], usize),
    Members(&'a [Member<'a>], usize),
}

impl<'a, 'py> Snapshot<'a, 'py> {
    /// The Python value of a node: the caller's own object wherever it mirrors one, and any container that is `made` already.
    #[inline]
    pub fn to_python(
        self,
        workspace: &mut Workspace,
        root: &'a Node<'a>,
        made: &Made<'py>,
    ) -> FfiResult<Bound<'py, PyAny>> {
        workspace.with_builder(self.py, |builder| self.build(builder, root, made)).map_err(|_| ErrorSet)
    }

    fn build(
        self,
        builder: &mut Builder<'py, '_, '_>,
        root: &'a Node<'a>,
        made: &Made<'py>,
    ) -> Flow<Bound<'py, PyAny>> {
        let (py, root) = (self.py, [root]);
        let (mut rest, mut outer) = (Rest::Items(&root, 0), SmallVec::<[_; 8]>::new());
        loop {
            let node = match rest {
                Rest::Items([item, others @ ..], mark) => {
                    rest = Rest::Items(others, mark);
                    *item
                }
                Rest::Members([member, others @ ..], mark) => {
                    rest = Rest::Members(others, mark);
                    match member.key_handle {
                        Some(handle) => builder.push(self.object(handle).to_owned())?,
                        None => builder.decoded_key(member.key)?,
                    }
                    member.value
                }
                _ => {
                    let Some(next) = outer.pop() else { return builder.take().ok_or(ErrorKind::OutOfMemory) };
                    match std::mem::replace(&mut rest, next) {
                        Rest::Items(_, mark) => builder.close_array(mark)?,
                        Rest::Members(_, mark) => builder.close_object(mark)?,
                    }
                    continue;
                }
            };
            let value = match (node.handle, node.kind) {
                (Some(handle), _) => self.object(handle).to_owned(),
                (_, Kind::Null) => py.None().into_bound(py),
                (_, Kind::Bool(flag)) => PyBool::new(py, flag).to_owned().into_any(),
                (_, Kind::Int(integer)) => cpython::integer(py, integer)?,
                (_, Kind::BigInt(digits)) => long_integer(py, digits)?,
                (_, Kind::Float(_, "NaN")) => {
                    builder.constant(Constant::NaN, 0)?;
                    continue;
                }
                (_, Kind::Float(float, _)) => cpython::float(py, float)?,
                (_, Kind::Text(text)) => cpython::string(py, text)?.into_any(),
                _ if !made.is_empty() && made.contains_key(&node.address()) => made[&node.address()].clone(),
                (_, Kind::Array(items)) => {
                    outer.push(std::mem::replace(&mut rest, Rest::Items(items, builder.open(0, false)?)));
                    continue;
                }
                (_, Kind::Object(members)) => {
                    outer.push(std::mem::replace(&mut rest, Rest::Members(members, builder.open(0, true)?)));
                    continue;
                }
            };
            builder.push(value)?;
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
