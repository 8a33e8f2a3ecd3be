//! What a path finds. A Python float has lost its digits, so JSON text is built only when an object is wanted.

use std::rc::Rc;

use fastcoerce_core::json::tape::TokenId;
use fastcoerce_core::json::{Limits, Problem};
use fastcoerce_core::text::Text;
use fastcoerce_core::value::{self, Arena, Node};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::cache::documents::PathReader;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, FfiResult, TryCast, calls};
use crate::errors::Class;

/// A Python object, or JSON that is not yet one.
#[derive(Clone)]
pub enum Value<'py> {
    Object(Bound<'py, PyAny>),
    /// A float, by its literal.
    Float(Bound<'py, PyString>),
    /// An object, an array or a float that is still in its text. It is boxed so that a value fits two registers.
    Unbuilt(Box<Unbuilt>),
    /// A list of these, which is not yet an object so that they keep their digits.
    #[allow(clippy::rc_buffer)] // A slice would not fit either.
    List(Rc<Vec<Self>>),
}

/// A place on a tape.
#[derive(Clone)]
pub struct Unbuilt {
    pub reader: PathReader,
    pub token: TokenId,
}

impl<'py> Value<'py> {
    pub fn unbuilt(reader: PathReader, token: TokenId) -> Self {
        Self::Unbuilt(Box::new(Unbuilt { reader, token }))
    }

    /// The value of a token. It is built now, unless that could lose digits.
    pub fn of_token(py: Python<'py>, reader: &PathReader, token: TokenId) -> FfiResult<Self> {
        let bound = reader.bind(py)?;
        if bound.may_lose_digits(token) {
            return Ok(Self::unbuilt(reader.clone(), token));
        }
        bound.value(token).map(Self::Object)
    }

    /// The string that it is, if it is one.
    pub fn as_string(&self) -> Option<&Bound<'py, PyString>> {
        if let Self::Object(object) = self { object.as_a() } else { None }
    }

    /// The Python object that it is.
    pub fn into_object(self, py: Python<'py>) -> FfiResult<Bound<'py, PyAny>> {
        match self {
            Self::Object(object) => Ok(object),
            other => other.build(py),
        }
    }

    #[inline(never)]
    fn build(self, py: Python<'py>) -> FfiResult<Bound<'py, PyAny>> {
        match self {
            Self::Object(object) => Ok(object),
            Self::Float(literal) => calls::float(&literal).map(Bound::into_any),
            Self::Unbuilt(unbuilt) => unbuilt.reader.bind(py)?.value(unbuilt.token),
            Self::List(elements) => elements
                .iter()
                .map(|element| element.clone().into_object(py))
                .collect::<FfiResult<Vec<_>>>()?
                .into_py(py),
        }
    }

    /// It as nodes, whose numbers have their digits, or else the object that it is. It is no [`Value::List`].
    pub fn exact<'a>(
        &'a self,
        py: Python<'py>,
        arena: &'a Arena,
    ) -> FfiResult<Result<&'a Node<'a>, &'a Bound<'py, PyAny>>>
    where
        'py: 'a,
    {
        let json: Text<'a> = match self {
            Self::Object(object) => return Ok(Err(object)),
            Self::List(_) => unreachable!("a list is written element by element"),
            Self::Float(literal) => cpython::text(literal)?.content(),
            Self::Unbuilt(unbuilt) => unbuilt.reader.bind(py)?.text_from(unbuilt.token),
        };
        match value::parse_at(arena, json, 0, Limits::NONE) {
            Ok((node, _)) => Ok(Ok(node)),
            Err(error) => Err(Class::Error.exception(py, &Problem::at(json, error), &[]).into()),
        }
    }
}
