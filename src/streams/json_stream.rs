//! `JsonStream`, which shows a value while its text is still coming.

use fastcoerce_core::json::stream::Stream;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyString};
use pyo3::{PyTraverseError, PyVisit};

use super::snapshots::{Snapshots, read, refusal};
use crate::arguments::MaxSize;
use crate::cpython::interpreter::limits_for;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, ErrorSet, TryCast};
use crate::errors::json_problem;

type Object<'py> = Bound<'py, PyAny>;

/// Reads one JSON value from chunks that may end anywhere, each chunk once.
#[pyclass(module = "fastcoerce")]
pub struct JsonStream {
    stream: Stream,
    snapshots: Snapshots,
}

#[pymethods]
impl JsonStream {
    #[new]
    #[pyo3(signature = (*, max_size = MaxSize::DEFAULT), text_signature = "(*, max_size=10485760)")]
    fn new(py: Python<'_>, max_size: MaxSize) -> PyResult<Self> {
        let stream = Stream::new(limits_for(py, usize::MAX, max_size.get()?)?);
        Ok(Self { stream, snapshots: Snapshots::default() })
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
        }
        .map_err(ErrorSet::from)?)
    }

    /// Return the value so far, or `None` before it starts. It may be cut off, so show it but do not act on it.
    fn snapshot<'py>(&mut self, py: Python<'py>) -> PyResult<Object<'py>> {
        Ok(self.snapshots.take(py, &self.stream, None)?.into_py(py)?)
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
            .open_pointer()
            .map_err(ErrorSet::from)?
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
        self.snapshots.traverse(&visit)
    }
}
