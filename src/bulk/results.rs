//! The job over a batch's results. `fastcoerce.bulk` opens its files.

use fastcoerce_core::bulk::{self, FileRecorder, RequestsJob, ResultsJob, RetryRecorder, RowLayout, Table};
use fastcoerce_core::text::OwnedText;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::column::{CoercedColumn, column_type};
use super::lines::{Files, JobEnd, kept_fields};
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
pub struct Ledger(bulk::Ledger);

#[pymethods]
impl Ledger {
    #[new]
    fn new(retry_kinds: Option<Vec<String>>) -> Self {
        let mut ledger = bulk::Ledger::default();
        ledger.retry_kinds = retry_kinds;
        Self(ledger)
    }

    /// Read one file of results.
    fn read_results(
        &mut self,
        py: Python<'_>,
        mut files: Files,
        parser: &Parser,
        rows: &ResultRows,
        name: Option<&Bound<'_, PyString>>,
    ) -> PyResult<JobEnd> {
        let file = name.map(cpython::text).transpose()?.map(OwnedText::new);
        Ok(parser.for_job(true, files.jobs, |parser, jobs| {
            let job = ResultsJob { parser, layout: &rows.layout, style: files.style() };
            files.jobs = jobs;
            files.run(py, &job, &mut FileRecorder { ledger: &mut self.0, file }, Class::CoercionError)
        }))
    }

    /// Read one file of requests, and write those to send again.
    fn read_requests(&mut self, py: Python<'_>, files: Files) -> JobEnd {
        files.run(py, &RequestsJob, &mut RetryRecorder(&mut self.0), Class::Error)
    }

    /// Return the rows, missing ids and requests to retry; the rejects, faults and changes; and the tokens.
    fn counts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let ledger = &self.0;
        let list = |counts: &mut dyn Iterator<Item = (String, usize)>| {
            counts.map(|count| count.into_py(py)).collect::<Result<Vec<_>, _>>()?.into_py(py)
        };
        let by_name = vec![
            list(&mut ledger.rejected.iter().map(|(&kind, &count)| (kind.into(), count)))?,
            list(&mut ledger.faults.iter().map(|(place, &count)| (place.clone(), count)))?,
            list(&mut ledger.changes())?,
        ];
        let tokens = ledger.tokens.map(|count| usize::try_from(count).unwrap_or(usize::MAX)).to_vec();
        Ok((vec![ledger.written, ledger.missing, ledger.retry], by_name, tokens).into_py(py)?)
    }
}
