//! Python's files and callbacks, as a bulk job uses them. It holds the GIL only while it is in one of them.

#![expect(
    clippy::disallowed_methods,
    reason = "`FromPyObject` reads our own records, which runs no Python code"
)]

use std::io::{self, Read, Write};

use fastcoerce_core::bulk::{Destination, Host, Summary};
use pyo3::prelude::*;

use crate::cpython::{self, calls};

/// Runs `work` with the GIL. An exception, that of Ctrl-C too, travels as the error.
pub fn attached<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> io::Result<T> {
    Python::attach(|py| py.check_signals().and_then(|()| work(py))).map_err(io::Error::other)
}

/// A function that reads up to so many bytes, or returns `None` once before it would wait.
pub struct PyInput<'a>(pub &'a Py<PyAny>);

impl Read for PyInput<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = attached(|py| {
            let data = calls::call(self.0.bind(py), (out.len(),))?;
            let bytes = data.extract::<Option<&[u8]>>()?;
            bytes.map(|bytes| Ok((&mut *out).write_all(bytes).map(|()| bytes.len())?)).transpose()
        });
        count?.ok_or_else(|| io::ErrorKind::WouldBlock.into())
    }
}

/// What Python's `transcode` makes of a piece of the input.
pub fn transcoded(transcode: &Py<PyAny>, bytes: &[u8], is_last: bool) -> io::Result<Option<Vec<u8>>> {
    attached(|py| {
        let decoded = calls::call(transcode.bind(py), (cpython::bytes(py, bytes)?, is_last))?;
        Ok(decoded.extract::<Option<&[u8]>>()?.map(Vec::from))
    })
}

/// See [`Destination`].
#[derive(FromPyObject)]
pub struct PyDestination {
    write: Py<PyAny>,
    is_pipe: bool,
}

impl Destination for PyDestination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        attached(|py| {
            Ok(calls::call(self.write.bind(py), (cpython::bytes(py, bytes)?,))?
                .extract::<Option<usize>>()?
                .unwrap_or(bytes.len()))
        })
    }

    fn is_pipe(&self) -> bool {
        self.is_pipe
    }
}

/// See [`Host`].
pub struct PyHost<'a> {
    pub report: Option<&'a Py<PyAny>>,
    pub progress: Option<&'a Py<PyAny>>,
}

impl Host for PyHost<'_> {
    fn report(&mut self, line: usize, message: &dyn ToString, is_reject: bool) -> io::Result<bool> {
        self.report.map_or(Ok(false), |report| {
            attached(|py| {
                Ok(calls::call(report.bind(py), (line, message.to_string(), is_reject)).map(|_| true)?)
            })
        })
    }

    fn progress(&mut self, Summary { written, rejected, changed, .. }: Summary) -> io::Result<()> {
        self.progress.map_or(Ok(()), |progress| {
            attached(|py| Ok(calls::call(progress.bind(py), (written, rejected, changed)).map(drop)?))
        })
    }
}
