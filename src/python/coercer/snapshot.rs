//! Mirrors Python values as the nodes that the schema code works on, and back.

use bumpalo::Bump;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyString};

use crate::json::{ErrorKind, Sink};
use crate::python::build::with_builder;
use crate::python::ffi::{self, Held, Made, Peek, Raised};
use crate::python::host::{Pace, is_mapping};
use crate::python::tree::{Container, Trail, is_container, plain_dict};
use crate::schema::pointer_segment;
use crate::schema::value::{Handle, Kind, Member, Node};
use crate::text::Text;

/// A value that JSON cannot express.
pub struct NotJson {
    pub pointer: String,
    pub message: String,
}

/// The nodes of one call, and the Python objects that they mirror.
pub struct Snapshot<'py> {
    pub arena: Bump,
    held: Held<'py>,
}

impl<'py> Snapshot<'py> {
    #[inline]
    pub fn new() -> Self {
        // Enough for a typical call, in a block that the allocator keeps at hand.
        Self { arena: Bump::with_capacity(4000), held: Held::with_capacity(100) }
    }

    /// Mirrors `root`. Floats that are not finite are refused if `finite` is set.
    pub fn take<'a>(
        &'a self,
        root: &Bound<'py, PyAny>,
        finite: bool,
    ) -> PyResult<Result<&'a Node<'a>, NotJson>> {
        if let Some(scalar) = self.scalar(root, finite)? {
            return Ok(Ok(scalar));
        }
        let (mut trail, mut pace) = (Trail::default(), Pace::default());
        // The children so far of each open container, and for each container where they start.
        let mut children: Vec<Member<'a>> = Vec::with_capacity(24);
        let mut open: Vec<(usize, Handle)> = Vec::new();
        let mut value = root.clone();
        loop {
            let Some(container) = container_of(&value)? else { return not_json(&trail, unfit(&value)?) };
            open.push((children.len(), self.held.keep(value.clone())?));
            if let Err(nesting) = trail.enter(value, container) {
                return Ok(Err(NotJson { pointer: String::new(), message: nesting.describe("the value") }));
            }
            let mut finished = None;
            value = 'container: loop {
                let Some(level) = trail.innermost() else {
                    return Ok(Ok(finished.expect("the root is finished")));
                };
                loop {
                    if let Some(value) = finished {
                        let (key, key_handle) = match level.key().map(Peek::as_a::<PyString>) {
                            Some(Some(key)) => {
                                self.held.keep_text(key.clone()).map(|(key, handle)| (key, Some(handle)))?
                            }
                            Some(None) => return not_json(&trail, "expected a string as its key".into()),
                            None => (Text::Latin1(&[]), None),
                        };
                        children.push(Member { key, key_handle, value });
                    }
                    pace.step(root.py())?;
                    let Some(child) = level.next() else { break };
                    finished = self.scalar(&child, finite)?;
                    if finished.is_none() {
                        break 'container child;
                    }
                }
                let (mark, handle) = open.pop().expect("there is one for each level");
                let kind = if level.are_keyed() {
                    Kind::Object(self.arena.alloc_slice_copy(&children[mark..]))
                } else {
                    Kind::Array(
                        self.arena.alloc_slice_fill_iter(children[mark..].iter().map(|child| child.value)),
                    )
                };
                children.truncate(mark);
                trail.leave();
                finished = Some(self.node(kind, handle)?);
            };
        }
    }

    /// The node for `value`, if it is a scalar that JSON has.
    #[inline(always)]
    fn scalar<'a>(&'a self, value: &Bound<'py, PyAny>, finite: bool) -> Made<Option<&'a Node<'a>>> {
        if let Some(string) = value.as_a::<PyString>() {
            let (text, handle) = self.held.keep_text(string.clone())?;
            return self.node(Kind::Text(text), handle).map(Some);
        }
        if let Some(integer) = value.as_exactly::<PyInt>().and_then(ffi::integer_value) {
            return self.node(Kind::Int(integer), self.held.keep(value.clone())?).map(Some);
        }
        if is_container(value) {
            return Ok(None);
        }
        self.other_scalar(value, finite)?
            .map(|kind| self.node(kind, self.held.keep(value.clone())?))
            .transpose()
    }

    #[inline(never)]
    fn other_scalar<'a>(&'a self, value: &Bound<'py, PyAny>, finite: bool) -> Made<Option<Kind<'a>>> {
        Ok(if value.is_none() {
            Some(Kind::Null)
        } else if let Some(flag) = value.as_a::<PyBool>() {
            Some(Kind::Bool(flag.is_true()))
        } else if let Some(integer) = value.as_a::<PyInt>() {
            match (ffi::integer_value(integer), ffi::integer_digits(integer)?) {
                (Some(small), _) => Some(Kind::Int(small)),
                (None, Some(digits)) => Some(Kind::BigInt(self.arena.alloc_str(digits.to_str()?))),
                (None, None) => None,
            }
        } else {
            let float = value.as_a::<PyFloat>().map(PyFloatMethods::value);
            float.filter(|float| float.is_finite() || !finite).map(|float| Kind::Float(float, ""))
        })
    }

    #[inline(always)]
    fn node<'a>(&'a self, kind: Kind<'a>, handle: Handle) -> Made<&'a Node<'a>> {
        self.arena.try_alloc(Node::new(kind, Some(handle))).map(|node| &*node).map_err(|_| Raised)
    }

    /// The Python value of a node: the caller's own object wherever it mirrors one.
    pub fn restore<'a>(&'a self, py: Python<'py>, root: &'a Node<'a>) -> PyResult<Bound<'py, PyAny>> {
        if let Some(handle) = root.handle {
            return Ok(self.held.get(handle));
        }
        let restored = with_builder(py, |builder| {
            // Each open container, how many of its children are done, and its mark.
            let mut open: Vec<(&Node<'a>, usize, usize)> = Vec::with_capacity(root.height());
            let mut node = root;
            loop {
                match (node.handle, node.kind) {
                    (Some(handle), _) => builder.push(self.held.get(handle))?,
                    (_, Kind::Null) => builder.push(py.None().into_bound(py))?,
                    (_, Kind::Bool(flag)) => builder.push(PyBool::new(py, flag).to_owned().into_any())?,
                    (_, Kind::Int(integer)) => builder.push(ffi::integer(py, integer)?)?,
                    (_, Kind::BigInt(digits)) => builder.push(ffi::long_integer(py, digits)?)?,
                    (_, Kind::Float(float, _)) => builder.push(ffi::float(py, float)?)?,
                    (_, Kind::Text(text)) => builder.push(ffi::string(py, text)?.into_any())?,
                    (_, Kind::Array(_) | Kind::Object(_)) => open.push((node, 0, builder.open(0)?)),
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
                                Some(handle) => builder.push(self.held.get(handle))?,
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

#[inline(always)]
fn container_of<'py>(value: &Bound<'py, PyAny>) -> PyResult<Option<Container<'py>>> {
    match Container::of(value)? {
        None if is_mapping(value)? => Ok(Some(Container::Dict(plain_dict(value)?))),
        container => Ok(container),
    }
}

#[cold]
fn unfit(value: &Bound<'_, PyAny>) -> PyResult<String> {
    Ok(if let Some(float) = value.as_a::<PyFloat>() {
        format!("expected a finite number, got {}", float.value())
    } else if value.is_instance_of::<PyInt>() {
        "expected an integer of no more digits than sys.get_int_max_str_digits()".into()
    } else {
        format!("expected a JSON value, got an object of type {}", value.get_type().name()?)
    })
}

#[cold]
#[allow(clippy::unnecessary_wraps)]
fn not_json<T>(trail: &Trail<'_>, message: String) -> PyResult<Result<T, NotJson>> {
    let steps = trail
        .levels()
        .map(|level| level.key().map_or_else(|| level.index().to_string(), ToString::to_string));
    Ok(Err(NotJson { pointer: steps.map(|step| pointer_segment(&step)).collect(), message }))
}
