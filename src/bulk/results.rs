//! The job over a batch's results. `fastcoerce.bulk` opens its files.

use fastcoerce_core::bulk::{Books, FileLedger, RequestsJob, ResultsJob, RetryLedger, RowLayout, Table};
use fastcoerce_core::text::OwnedText;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::column::{CoercedColumn, column_type};
use super::lines::{Outcome, Plumbing, kept_fields};
use crate::coercer::Coercer;
use crate::cpython;
use crate::cpython::into_py::IntoPy;
use crate::errors::Class;
use crate::parser::Parser;

/// How results become rows.
#[pyclass(frozen, module = "fastcoerce.bulk")]
pub struct ResultRows {
    layout: RowLayout,
}

#[pymethods]
impl ResultRows {
    /// `shape` has the schema of the values.
    #[new]
    #[allow(clippy::needless_pass_by_value)] // PyO3 makes the list.
    fn new(py: Python<'_>, shape: &Coercer, keep: Vec<(String, String)>, is_table: bool) -> PyResult<Self> {
        let column = is_table.then(|| column_type(py, shape, true)).transpose()?;
        let layout = RowLayout::new(shape.core_for_text(), kept_fields(py, &keep), column);
        Ok(Self { layout: layout.map_err(|why| Class::Error.exception(py, &why, &[]))? })
    }

    /// Return the columns of these rows.
    fn table(&self, py: Python<'_>, rows: &[u8]) -> PyResult<Option<CoercedColumn>> {
        let table = py.detach(|| self.layout.row_type().map(|row| Table::of_lines(&row, rows)));
        Ok(table.transpose()?.map(CoercedColumn))
    }
}

/// What has become of each id.
#[pyclass(module = "fastcoerce.bulk")]
pub struct ResultBooks(Books);

#[pymethods]
impl ResultBooks {
    #[new]
    fn new(retry_kinds: Option<Vec<String>>) -> Self {
        let mut books = Books::default();
        books.retry_kinds = retry_kinds;
        Self(books)
    }

    /// Read one file of results.
    fn read_results(
        &mut self,
        py: Python<'_>,
        mut plumbing: Plumbing,
        parser: &Parser,
        rows: &ResultRows,
        name: Option<&Bound<'_, PyString>>,
    ) -> PyResult<Outcome> {
        let file = name.map(cpython::text).transpose()?.map(OwnedText::new);
        Ok(parser.for_job(true, plumbing.jobs, |parser, jobs| {
            let job = ResultsJob { parser, layout: &rows.layout, style: plumbing.style() };
            plumbing.jobs = jobs;
            plumbing.run(py, &job, &mut FileLedger { books: &mut self.0, file }, Class::CoercionError)
        }))
    }

    /// Read one file of requests, and write those to send again.
    fn read_requests(&mut self, py: Python<'_>, plumbing: Plumbing) -> Outcome {
        plumbing.run(py, &RequestsJob, &mut RetryLedger(&mut self.0), Class::Error)
    }

    /// Return the rows, missing ids and requests to retry; the rejects, faults and changes; and the tokens.
    fn counts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let books = &self.0;
        let list = |counts: &mut dyn Iterator<Item = (String, usize)>| {
            counts.map(|count| count.into_py(py)).collect::<Result<Vec<_>, _>>()?.into_py(py)
        };
        let by_name = vec![
            list(&mut books.rejected.iter().map(|(&kind, &count)| (kind.into(), count)))?,
            list(&mut books.faults.iter().map(|(place, &count)| (place.clone(), count)))?,
            list(&mut books.changes())?,
        ];
        let tokens = books.tokens.map(|count| usize::try_from(count).unwrap_or(usize::MAX)).to_vec();
        Ok((vec![books.written, books.missing, books.retry], by_name, tokens).into_py(py)?)
    }
}
