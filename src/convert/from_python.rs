//! Mirrors Python values as nodes.

use fastcoerce_core::json::WriteError;
use fastcoerce_core::text::Text;
use fastcoerce_core::value::pointer::Step;
use fastcoerce_core::value::{Arena, Handle, Kind, Member, Node, NotJsonError};
use pyo3::Borrowed;
use pyo3::prelude::*;
use pyo3::sync::critical_section::with_critical_section;
use pyo3::types::{PyBool, PyFloat, PyInt};
use smallvec::SmallVec;

use super::tree::{Container, check_nesting, is_container};
use crate::cpython::interpreter::{is_mapping, is_sequence, type_name};
use crate::cpython::interrupts::InterruptCheck;
use crate::cpython::{self, FfiResult, KeepAlive, TryCast, calls};

/// The nodes of one call, and the Python objects that they mirror.
#[derive(Clone, Copy)]
pub struct Snapshot<'a, 'py> {
    pub py: Python<'py>,
    pub arena: &'a Arena,
    pub held: &'a KeepAlive,
}

/// A container whose children are all held, and are being mirrored.
struct Open<'a> {
    container: Handle,
    /// Its first item, or its first key. Each value follows its key.
    first: Handle,
    children: Children<'a>,
    done: u32,
}

enum Children<'a> {
    Items(&'a mut [&'a Node<'a>]),
    Members(&'a mut [Member<'a>]),
}

/// Where the mirroring of a container's scalars has stopped.
enum Halt {
    End,
    NoScalar(Handle),
    BadKey(Handle),
}

impl<'a, 'py> Snapshot<'a, 'py> {
    /// The object that a node mirrors.
    pub fn object(self, handle: Handle) -> Borrowed<'a, 'py, PyAny> {
        self.held.get(self.py, handle)
    }

    /// Mirrors `root`. Floats that are not finite are refused if `finite` is set.
    pub fn take(
        self,
        root: &Bound<'py, PyAny>,
        finite: bool,
    ) -> FfiResult<Result<&'a Node<'a>, NotJsonError>> {
        let mut next = self.held.keep(1, || Some([root.clone()]))?.start;
        if let Some(scalar) = self.scalar(next, finite)? {
            return Ok(Ok(scalar));
        }
        let (mut path, mut interrupts) = (SmallVec::<[Open<'a>; 8]>::new(), InterruptCheck::default());
        let pending = self.node(Kind::Null, next);
        loop {
            let value = self.object(next);
            let Some(container) = container_of(&value)? else { return self.not_json(&path, unfit(&value)?) };
            let outer = path.iter().map(|outer| self.object(outer.container));
            if let Err(nesting) = check_nesting(&value, outer, path.len()) {
                return self.not_json(&[], nesting);
            }
            let mut open = self.open(next, &container, pending)?;
            next = loop {
                match self.scalars(&mut open, finite, &mut interrupts)? {
                    Halt::End => {}
                    Halt::NoScalar(handle) => {
                        path.push(open);
                        break handle;
                    }
                    Halt::BadKey(key) => {
                        path.push(open);
                        return self.not_json(
                            &path,
                            WriteError::ForeignKey { type_name: type_name(&self.object(key))? },
                        );
                    }
                }
                let finished = match open.children {
                    Children::Items(items) => self.node(Kind::Array(items), open.container),
                    Children::Members(members) => self.node(Kind::Object(members), open.container),
                };
                let Some(outer) = path.pop() else { return Ok(Ok(finished)) };
                open = outer;
                match &mut open.children {
                    Children::Items(items) => items[open.done as usize] = finished,
                    Children::Members(members) => members[open.done as usize].value = finished,
                }
                open.done += 1;
            };
        }
    }

    /// Holds the children as they are now, so that no later change to the container shows.
    fn open(self, handle: Handle, container: &Container<'py>, pending: &'a Node<'a>) -> FfiResult<Open<'a>> {
        let (mut position, mut indexes) = (0, 0..);
        let held = match container {
            // One lock for all its items, where threads run at once.
            Container::Dict(dict) => with_critical_section(dict, || {
                self.held.keep(dict.len(), || cpython::dict_next(dict, &mut position).map(Into::into))
            }),
            Container::List(list) => {
                self.held.keep::<1>(list.len(), || Some([cpython::list_item(list, indexes.next()?)?]))
            }
            Container::Tuple(tuple) => {
                self.held.keep(tuple.len(), || Some([tuple.get_item(indexes.next()?).ok()?]))
            }
        }?;
        let children = if matches!(container, Container::Dict(_)) {
            let member = Member { key: Text::Latin1(&[]), key_handle: None, value: pending };
            Children::Members(self.arena.filled(held.len() / 2, member))
        } else {
            Children::Items(self.arena.filled(held.len(), pending))
        };
        Ok(Open { container: handle, first: held.start, children, done: 0 })
    }

    /// Mirrors children for as long as they are scalars.
    fn scalars(self, open: &mut Open<'a>, finite: bool, interrupts: &mut InterruptCheck) -> FfiResult<Halt> {
        loop {
            interrupts.step(self.py)?;
            let (slot, handle) = match &mut open.children {
                Children::Items(items) => {
                    let Some(item) = items.get_mut(open.done as usize) else { return Ok(Halt::End) };
                    (item, open.first + open.done)
                }
                Children::Members(members) => {
                    let Some(member) = members.get_mut(open.done as usize) else { return Ok(Halt::End) };
                    let key_handle = open.first + 2 * open.done;
                    let Some(key) = cpython::text_of(self.object(key_handle))? else {
                        return Ok(Halt::BadKey(key_handle));
                    };
                    (member.key, member.key_handle) = (key, Some(key_handle));
                    (&mut member.value, key_handle + 1)
                }
            };
            let Some(scalar) = self.scalar(handle, finite)? else { return Ok(Halt::NoScalar(handle)) };
            *slot = scalar;
            open.done += 1;
        }
    }

    /// The node for an object, if it is a scalar that JSON has.
    #[inline(always)]
    fn scalar(self, handle: Handle, finite: bool) -> FfiResult<Option<&'a Node<'a>>> {
        let value = self.object(handle);
        if let Some(text) = cpython::text_of(value)? {
            return Ok(Some(self.node(Kind::Text(text), handle)));
        }
        if let Some(integer) = value.as_exactly::<PyInt>().and_then(cpython::integer_value) {
            return Ok(Some(self.node(Kind::Int(integer), handle)));
        }
        if is_container(&value) {
            return Ok(None);
        }
        self.other_scalar(&value, handle, finite)
    }

    #[inline(never)]
    fn other_scalar(
        self,
        value: &Bound<'py, PyAny>,
        handle: Handle,
        finite: bool,
    ) -> FfiResult<Option<&'a Node<'a>>> {
        let kind = if value.is_none() {
            Some(Kind::Null)
        } else if let Some(flag) = value.as_a::<PyBool>() {
            Some(Kind::Bool(flag.is_true()))
        } else if let Some(integer) = value.as_a::<PyInt>() {
            match (cpython::integer_value(integer), cpython::integer_digits(integer)?) {
                (Some(small), _) => Some(Kind::Int(small)),
                (None, Some(digits)) => {
                    Some(Kind::BigInt(self.arena.str(&cpython::text(&digits)?.to_utf8())))
                }
                (None, None) => None,
            }
        } else {
            let float = value.as_a::<PyFloat>().map(PyFloatMethods::value);
            float.filter(|float| float.is_finite() || !finite).map(|float| Kind::Float(float, ""))
        };
        Ok(kind.map(|kind| self.node(kind, handle)))
    }

    #[inline(always)]
    fn node(self, kind: Kind<'a>, handle: Handle) -> &'a Node<'a> {
        self.arena.alloc(Node::new(kind, Some(handle)))
    }

    #[cold]
    fn not_json<T>(self, path: &[Open<'a>], kind: WriteError) -> FfiResult<Result<T, NotJsonError>> {
        let segments = path.iter().map(|open| {
            Ok(match open.children {
                Children::Items(_) => Step::Index(open.done as usize).segment(),
                Children::Members(_) => {
                    Step::Key(cpython::text(&calls::str(&self.object(open.first + 2 * open.done))?)?)
                        .segment()
                }
            })
        });
        Ok(Err(NotJsonError { segments: segments.collect::<FfiResult<_>>()?, kind }))
    }
}

fn container_of<'py>(value: &Bound<'py, PyAny>) -> FfiResult<Option<Container<'py>>> {
    Ok(match Container::of(value)? {
        None if is_mapping(value)? => Some(Container::Dict(calls::plain_dict(value)?)),
        None if is_sequence(value)? => Some(Container::List(calls::list(value)?)),
        container => container,
    })
}

#[cold]
fn unfit(value: &Bound<'_, PyAny>) -> FfiResult<WriteError> {
    Ok(if value.is_instance_of::<PyFloat>() {
        WriteError::NotFinite
    } else if value.is_instance_of::<PyInt>() {
        WriteError::LongInteger
    } else {
        WriteError::ForeignValue { type_name: type_name(value)? }
    })
}
