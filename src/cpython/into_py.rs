//! Rust values as Python objects, for the paths that are not hot.
//!
//! `PyO3`'s own conversions panic when an allocation fails. These raise `MemoryError`.

use fastcoerce_core::text::Text;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyString, PyTuple};

use crate::cpython::{self, FfiResult};

/// A value that has a Python counterpart.
pub trait IntoPy<'py> {
    fn into_py(self, py: Python<'py>) -> FfiResult<Bound<'py, PyAny>>;
}

/// A Rust tuple, whose counterpart is a Python one.
pub trait IntoTuple<'py> {
    fn tuple(self, py: Python<'py>) -> FfiResult<Bound<'py, PyTuple>>;
}

impl<'py> IntoTuple<'py> for Bound<'py, PyTuple> {
    fn tuple(self, _: Python<'py>) -> FfiResult<Self> {
        Ok(self)
    }
}

/// A `str`.
pub fn string<'py>(py: Python<'py>, text: &str) -> FfiResult<Bound<'py, PyString>> {
    cpython::string(py, text.into())
}

macro_rules! impl_into_py {
    ($(<$($generic:ident $(: $bound:path)?),*> $type:ty => |$value:ident, $py:ident| $body:expr;)*) => {$(
        impl<'py, $($generic $(: $bound)?),*> IntoPy<'py> for $type {
            fn into_py(self, $py: Python<'py>) -> FfiResult<Bound<'py, PyAny>> {
                let $value = self;
                Ok($body)
            }
        }
    )*};
}

impl_into_py! {
    <> bool => |flag, py| PyBool::new(py, flag).to_owned().into_any();
    <> usize => |count, py| cpython::integer(py, i64::try_from(count).unwrap_or(i64::MAX))?;
    <> &str => |text, py| string(py, text)?.into_any();
    <> Text<'_> => |text, py| cpython::string(py, text)?.into_any();
    <> String => |text, py| text.as_str().into_py(py)?;
    <T> Bound<'py, T> => |object, _py| object.into_any();
    <T> &Bound<'py, T> => |object, _py| object.clone().into_any();
    <T> &Py<T> => |object, py| object.bind(py).into_py(py)?;
    <T: IntoPy<'py>> Option<T> => |option, py| match option {
        Some(value) => value.into_py(py)?,
        None => py.None().into_bound(py),
    };
    <T: IntoPy<'py>> Vec<T> => |items, py| {
        let mut stack = items.into_iter().map(|item| Ok(item.into_py(py)?.unbind())).collect::<FfiResult<_>>()?;
        cpython::list_from_stack(py, &mut stack, 0)?.into_any()
    };
}

macro_rules! impl_into_py_tuples {
    ($(($($type:ident $index:tt),*))*) => {$(
        impl<'py, $($type: IntoPy<'py>),*> IntoTuple<'py> for ($($type,)*) {
            fn tuple(self, py: Python<'py>) -> FfiResult<Bound<'py, PyTuple>> {
                cpython::tuple(py, [$(self.$index.into_py(py)?),*])
            }
        }

        impl<'py, $($type: IntoPy<'py>),*> IntoPy<'py> for ($($type,)*) {
            fn into_py(self, py: Python<'py>) -> FfiResult<Bound<'py, PyAny>> {
                self.tuple(py).map(Bound::into_any)
            }
        }
    )*};
}

impl_into_py_tuples! { () (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) }
