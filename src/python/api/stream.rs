//! `JsonStream`, which shows a value while its text is still coming.

use std::ops::Range;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyDict, PyList, PyString};
use pyo3::{PyTraverseError, PyVisit};

use super::max_size::MaxSize;
use crate::json::stream::{Frame, Stream};
use crate::json::string::RawString;
use crate::json::{Limits, Problem};
use crate::python::cache::value_at;
use crate::python::convert::builder::unescaped_utf8;
use crate::python::cpython::interpreter::limits_for;
use crate::python::cpython::into_py::IntoPy;
use crate::python::cpython::{self, FfiResult, TryCast};
use crate::python::errors::{Class, json_problem};
use crate::text::{Text, Utf8};

type Object<'py> = Bound<'py, PyAny>;

/// The value of a span of the text: the settled part of a container, or the start of a string.
struct Part<T> {
    span: Range<usize>,
    value: Py<T>,
}

/// Reads one JSON value from chunks that may end anywhere, each chunk once.
#[pyclass(module = "fastcoerce")]
pub struct JsonStream {
    stream: Stream,
    /// For the containers that were open at the last snapshot. Callers only ever get copies of these.
    containers: Vec<Part<PyAny>>,
    string: Option<Part<PyString>>,
    /// What snapshots give once the value is whole.
    whole: Option<Py<PyAny>>,
}

#[pymethods]
impl JsonStream {
    #[new]
    #[pyo3(signature = (*, max_size = MaxSize::DEFAULT), text_signature = "(*, max_size=10485760)")]
    fn new(py: Python<'_>, max_size: MaxSize) -> PyResult<Self> {
        let stream = Stream::new(limits_for(py, usize::MAX, max_size.get()?)?);
        Ok(Self { stream, containers: Vec::new(), string: None, whole: None })
    }

    /// Read more text, or more UTF-8. If it is broken, `problem` says so and `finish` raises.
    fn feed(&mut self, chunk: &Object<'_>) -> PyResult<()> {
        Ok(if let Some(string) = chunk.as_a::<PyString>() {
            self.stream.feed(cpython::text(string)?)
        } else if let Some(bytes) = chunk.as_a::<PyBytes>() {
            self.stream.feed_bytes(bytes.as_bytes())
        } else if let Some(bytes) = chunk.as_a::<PyByteArray>() {
            self.stream.feed_bytes(&bytes.to_vec())
        } else {
            return Err(PyTypeError::new_err(format!(
                "a chunk must be str or bytes, not {}",
                chunk.get_type().name()?
            )));
        }?)
    }

    /// Return the value so far, or `None` before it starts. It may be cut off, so show it but do not act on it.
    fn snapshot<'py>(&mut self, py: Python<'py>) -> PyResult<Object<'py>> {
        let (text, frames) = (self.stream.text(), self.stream.frames());
        if self.stream.has_value() {
            (self.containers, self.string) = (Vec::new(), None);
            let whole = self.whole.take().map_or_else(|| read(py, text, 0).map(|it| it.0.unbind()), Ok)?;
            return Ok(self.whole.insert(whole).bind(py).clone());
        }
        let still_open =
            self.containers.iter().zip(frames).take_while(|(part, frame)| part.span.start == frame.start);
        self.containers.truncate(still_open.count());
        for frame in &frames[self.containers.len()..] {
            let value = if frame.key.is_some() {
                cpython::dict(py)?.into_any()
            } else {
                cpython::list(py, &[])?.into_any()
            };
            self.containers.push(Part { span: frame.start..frame.start + 1, value: value.unbind() });
        }
        let open_string = self.stream.open_string().map(|body| grown(py, &mut self.string, text, body));
        let mut inner = open_string.transpose()?.map(Bound::into_any);
        for (part, frame) in self.containers.iter_mut().zip(frames).rev() {
            catch_up(py, part, frame, text)?;
            let copy = match part.value.bind(py).cast::<PyDict>() {
                Ok(dict) => cpython::dict_copy(dict)?.into_any(),
                Err(_) => cpython::list_copy(part.value.bind(py).cast()?)?.into_any(),
            };
            if let Some(inner) = inner {
                let key = frame.key.as_ref().map(|body| read(py, text, body.start - 1)).transpose()?;
                add(&copy, key.map(|it| it.0), &inner)?;
            }
            inner = Some(copy);
        }
        Ok(inner.into_py(py)?)
    }

    /// Return what `json.loads` gives for all the text. Raises `Error` if it is cut off or broken.
    fn finish<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        match self.stream.final_problem() {
            Some(problem) => Err(refusal(py, &problem)),
            None => Ok(read(py, self.stream.text(), 0)?.0),
        }
    }

    /// The JSON Pointer of the string that is still growing, if one is.
    #[getter]
    fn open_pointer<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        Ok(self
            .stream
            .open_pointer()?
            .as_ref()
            .map(|pointer| pointer.text().into_py(py))
            .transpose()?
            .into_py(py)?)
    }

    /// Whether the value is whole. A bare number is whole only once white space follows it.
    #[getter]
    fn done(&self) -> bool {
        self.stream.has_value()
    }

    /// A `JsonProblem`, once the text is broken whatever else may come.
    #[getter]
    fn problem<'py>(&self, py: Python<'py>) -> PyResult<Option<Object<'py>>> {
        Ok(self.stream.problem().map(|problem| json_problem(py, problem)).transpose()?)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.containers.iter().try_for_each(|part| visit.call(&part.value))?;
        visit.call(&self.whole)
    }
}

fn refusal(py: Python<'_>, problem: &Problem) -> PyErr {
    Class::Error.exception(py, &format!("not JSON: {problem}"), &[])
}

/// The value after `start`, which the stream has checked, and its end.
fn read<'py>(py: Python<'py>, text: Text<'_>, start: usize) -> PyResult<(Object<'py>, usize)> {
    let built =
        value_at(py, text, start, Limits::NONE)?.map_err(|error| refusal(py, &Problem::at(text, error)))?;
    Ok((built.value, built.end))
}

fn add<'py>(container: &Object<'py>, key: Option<Object<'py>>, value: &Object<'py>) -> PyResult<()> {
    match key {
        Some(key) => Ok(cpython::dict_set(container.cast()?, key.as_unbound(), value.as_unbound())?),
        None => container.cast::<PyList>()?.append(value),
    }
}

/// Adds the members or elements that have settled since the last time.
fn catch_up(py: Python<'_>, part: &mut Part<PyAny>, frame: &Frame, text: Text<'_>) -> PyResult<()> {
    let after =
        |byte, from: usize| (from..text.len()).find(|&at| text.byte_at(at) == byte).map_or(from, |at| at + 1);
    while part.span.end < frame.settled {
        let start = if part.span.len() == 1 { part.span.end } else { after(b',', part.span.end) };
        let key = frame.key.as_ref().map(|_| read(py, text, start)).transpose()?;
        let (value, end) = read(py, text, key.as_ref().map_or(start, |key| after(b':', key.1)))?;
        add(part.value.bind(py), key.map(|it| it.0), &value)?;
        part.span.end = end;
    }
    Ok(())
}

/// The string whose `body` so far is this. Only what is new since `known` is decoded.
fn grown<'py>(
    py: Python<'py>,
    known: &mut Option<Part<PyString>>,
    text: Text<'_>,
    body: Range<usize>,
) -> FfiResult<Bound<'py, PyString>> {
    let earlier = known.take().filter(|part| part.span.start == body.start);
    let piece = text.slice(earlier.as_ref().map_or(body.start, |part| part.span.end)..body.end);
    let units: &[Utf8] = if let Text::Utf8(units) = piece { units } else { &[] };
    let mut string = unescaped_utf8(py, units, RawString::plain(0, units.len()))?;
    if let Some(earlier) = earlier {
        string = cpython::concatenate(earlier.value.bind(py), &string)?;
    }
    *known = Some(Part { span: body, value: string.clone().unbind() });
    Ok(string)
}
