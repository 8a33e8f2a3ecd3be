//! A provider's response as Python objects: dicts, an SDK's classes, or both.

use std::cell::RefCell;

use fastcoerce_core::json::writer::Style;
use fastcoerce_core::response::{Items, Source};
use fastcoerce_core::text::Text;
use fastcoerce_core::text::buffer::TextBuffer;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt, PyList, PyString, PyTuple};

use crate::cache::with_snapshot;
use crate::cpython::interpreter::is_mapping;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, FfiResult, TryCast, calls};

/// A part of a response. The first exception that reading it raises is kept for [`read`].
#[derive(Clone)]
pub struct PySource<'e, 'py> {
    object: Bound<'py, PyAny>,
    exception: &'e RefCell<Option<PyErr>>,
}

/// Lends `work` the `object` to read.
pub fn read<'py, T>(object: &Bound<'py, PyAny>, work: impl FnOnce(&PySource<'_, 'py>) -> T) -> PyResult<T> {
    let exception = &RefCell::default();
    let result = work(&PySource { object: object.clone(), exception });
    exception.take().map_or(Ok(result), Err)
}

impl<'py> PySource<'_, 'py> {
    fn attempt<T>(&self, work: impl FnOnce() -> FfiResult<Option<T>>) -> Option<T> {
        if self.exception.borrow().is_some() {
            return None;
        }
        work().unwrap_or_else(|error| self.exception.replace(Some(error.into())).and(None))
    }

    fn part(&self, object: Bound<'py, PyAny>) -> Self {
        Self { object, exception: self.exception }
    }

    /// The dicts that hold its members. No property is read: an SDK's may join reasoning to the answer, or warn.
    fn tables(&self) -> FfiResult<[Option<Bound<'py, PyDict>>; 2]> {
        let object = &self.object;
        if let Some(dict) = object.as_a::<PyDict>() {
            return Ok([Some(dict.clone()), None]);
        } else if object.is_instance_of::<PyString>() || object.is_instance_of::<PyList>() {
            return Ok([None, None]);
        }
        let table = |name| {
            FfiResult::Ok(calls::attribute_if_any(object, name)?.and_then(|table| table.cast_into().ok()))
        };
        match table("__dict__")? {
            // Pydantic keeps the keys that a class does not declare by themselves.
            Some(own) if !is_mapping(object)? => Ok([Some(own), table("__pydantic_extra__")?]),
            _ => Ok([is_mapping(object)?.then(|| calls::plain_dict(object)).transpose()?, None]),
        }
    }

    fn member(&self, key: &str) -> Option<Bound<'py, PyAny>> {
        self.attempt(|| match self.tables()? {
            [None, _] if self.as_text().is_none() && self.as_list().is_none() => {
                Ok(calls::attribute_if_any(&self.object, key)?)
            }
            tables => tables.iter().flatten().find_map(|table| entry(table, key).transpose()).transpose(),
        })
    }
}

fn entry<'py>(table: &Bound<'py, PyDict>, key: &str) -> FfiResult<Option<Bound<'py, PyAny>>> {
    /// To look at so many keys takes less time than to make a string and hash it.
    const FEW: usize = 8;
    if table.len() > FEW {
        return cpython::dict_get(table, key.into_py(table.py())?.as_unbound());
    }
    let (mut position, key) = (0, Text::from(key));
    while let Some((name, value)) = cpython::dict_next(table, &mut position) {
        if cpython::text_of(name.as_borrowed())?.is_some_and(|name| name == key) {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

impl Source for PySource<'_, '_> {
    fn get(&self, key: &str) -> Option<Self> {
        self.member(key).filter(|found| !found.is_none()).map(|found| self.part(found))
    }

    fn has_key(&self, key: &str) -> bool {
        self.member(key).is_some()
    }

    fn has_only(&self, key: &str) -> bool {
        let only_it = |table: &Bound<'_, PyDict>| {
            FfiResult::Ok(table.len() <= 1 && usize::from(entry(table, key)?.is_some()) == table.len())
        };
        self.attempt(|| self.object.as_a::<PyDict>().map(only_it).transpose()) == Some(true)
    }

    fn as_list(&self) -> Option<Items<Self>> {
        let is_list = self.object.is_instance_of::<PyList>() || self.object.is_instance_of::<PyTuple>();
        let items = self.attempt(|| is_list.then(|| calls::list(&self.object)).transpose())?;
        Some(items.iter().map(|item| self.part(item)).collect())
    }

    fn as_text(&self) -> Option<Text<'_>> {
        self.attempt(|| cpython::text_of(self.object.as_borrowed()))
    }

    fn as_integer(&self) -> Option<i64> {
        self.object.as_exactly::<PyInt>().and_then(cpython::integer_value)
    }

    fn as_flag(&self) -> Option<bool> {
        self.object.as_a::<PyBool>().map(PyBoolMethods::is_true)
    }

    fn to_json(&self) -> Result<TextBuffer, String> {
        let written = with_snapshot(self.object.py(), |snapshot| {
            match snapshot.take(&as_data(&self.object)?, true)? {
                Ok(node) => Ok(Ok(node.to_text(Style::FILE)?)),
                Err(error) => Ok(Err(format!("the value {}", error.kind))),
            }
        });
        self.attempt(|| written.map(Some)).unwrap_or(Err(String::new()))
    }
}

/// An SDK gives the input of a shell, patch or computer call as one of its own objects, or as a list of them.
fn as_data<'py>(object: &Bound<'py, PyAny>) -> FfiResult<Bound<'py, PyAny>> {
    let py = object.py();
    let dumped = |item: Bound<'py, PyAny>| {
        let dump = if item.is_instance_of::<PyDict>() {
            None
        } else {
            calls::attribute_if_any(&item, "model_dump")?
        };
        let Some(dump) = dump else { return Ok(item) };
        let keywords = cpython::dict(py)?;
        for name in ["by_alias", "exclude_unset"] {
            calls::set_item(&keywords, &name.into_py(py)?, &true.into_py(py)?)?;
        }
        calls::call_with(&dump, (), Some(&keywords))
    };
    match object.as_a::<PyList>() {
        Some(list) => list.iter().map(dumped).collect::<FfiResult<Vec<_>>>()?.into_py(py),
        None => dumped(object.clone()),
    }
}
