//! The job over a batch's results. `fastcoerce.bulk` opens its files.

use fastcoerce_core::bulk::{
    self, FileRecorder, RequestsJob, ResultsJob, RetryRecorder, RetryRules, RowLayout, StatusCursor, Table,
    status_type,
};
use fastcoerce_core::json::writer::Style;
use fastcoerce_core::schema::ColumnType;
use fastcoerce_core::text::OwnedText;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use super::column::{CoercedColumn, column_type};
use super::lines::{Files, JobEnd, kept_fields, row_path};
use crate::coercer::Coercer;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, ErrorSet};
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
    fn new(
        py: Python<'_>,
        shape: &Coercer,
        keep: Vec<(String, String)>,
        id: Option<&str>,
        is_table: bool,
    ) -> PyResult<Self> {
        let column = is_table.then(|| column_type(py, shape, true)).transpose()?;
        let layout = RowLayout::new(
            shape.core_for_text(),
            kept_fields(py, &keep),
            id.map(|id| row_path(py, id)),
            column,
        );
        Ok(Self { layout: layout.map_err(|why| Class::Error.exception(py, &why, &[]))? })
    }

    /// Return the columns of the first of these rows, at most `most`, and how many bytes those take.
    fn table(&self, py: Python<'_>, rows: &[u8], most: usize) -> PyResult<Option<(CoercedColumn, usize)>> {
        self.layout.row_type().map(|row| table(py, &row, rows, most)).transpose()
    }
}

fn table(py: Python<'_>, row: &ColumnType, rows: &[u8], most: usize) -> PyResult<(CoercedColumn, usize)> {
    let (table, used) = py.detach(|| Table::of_rows(row, rows, most))?;
    if table.rows() == most {
        // What the Parquet writer keeps of each group of a wide table leaves holes in the heap that no column fits.
        cpython::return_free_memory();
    }
    Ok((CoercedColumn(table), used))
}

/// What has become of each id.
#[pyclass(module = "fastcoerce.bulk")]
pub struct Ledger {
    core: bulk::Ledger,
    rules: RetryRules,
    cursor: StatusCursor,
}

#[pymethods]
impl Ledger {
    /// `retry_set` has paths, each with JSON text.
    #[new]
    fn new(
        py: Python<'_>,
        has_statuses: bool,
        retry_kinds: Option<Vec<String>>,
        max_attempts: u32,
        retry_set: Vec<(String, String)>,
    ) -> Self {
        let settings =
            retry_set.into_iter().map(|(path, json)| (row_path(py, &path), OwnedText::new(&*json))).collect();
        let rules = RetryRules { kinds: retry_kinds, max_attempts, settings };
        Self { core: bulk::Ledger::new(has_statuses), rules, cursor: StatusCursor::default() }
    }

    /// Read one file of results.
    fn read_results(
        &mut self,
        mut files: Files,
        parser: &Parser,
        rows: &Bound<'_, ResultRows>,
        name: Option<&Bound<'_, PyString>>,
        has_requests: bool,
        has_retry: bool,
    ) -> PyResult<JobEnd> {
        let (file, layout) = (name.map(cpython::text).transpose()?.map(OwnedText::new), &rows.get().layout);
        Ok(parser.for_job(true, files.jobs, |parser, jobs| {
            let job = ResultsJob {
                parser,
                layout,
                style: files.style(),
                has_requests,
                notes_models: self.core.has_statuses(),
            };
            let recorder = &mut FileRecorder {
                ledger: &mut self.core,
                file,
                id: layout.id.as_ref(),
                needs_ids: has_retry,
            };
            files.jobs = jobs;
            files.run(rows.py(), &job, recorder, Class::CoercionError)
        }))
    }

    /// Read one file of requests, and write those to send again.
    fn read_requests(&mut self, py: Python<'_>, files: Files, rows: &ResultRows) -> JobEnd {
        let job = RequestsJob { rules: &self.rules, id: rows.layout.id.as_ref(), style: files.style() };
        files.run(py, &job, &mut RetryRecorder(&mut self.core, &self.rules), Class::Error)
    }

    /// Return the next rows of the file of statuses, and nothing after the last.
    fn statuses<'py>(
        &mut self,
        py: Python<'py>,
        compact: bool,
        is_table: bool,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let style = (!is_table).then_some(Style { compact, ..Style::FILE });
        let rows = self.core.statuses(&mut self.cursor, style).map_err(ErrorSet::from)?;
        PyBytes::new_with(py, rows.bytes().len(), |bytes| {
            bytes.copy_from_slice(rows.bytes());
            Ok(())
        })
    }

    /// As `ResultRows.table`, for rows of statuses.
    #[staticmethod]
    fn table(py: Python<'_>, rows: &[u8], most: usize) -> PyResult<(CoercedColumn, usize)> {
        table(py, &status_type(), rows, most)
    }

    /// Return the rows, rejects without an id, retries and ids in no request; the statuses, rejects, faults and changes; and the tokens.
    fn counts<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let ledger = &self.core;
        let list = |counts: &mut dyn Iterator<Item = (String, usize)>| {
            counts.map(|count| count.into_py(py)).collect::<Result<Vec<_>, _>>()?.into_py(py)
        };
        let by_name = vec![
            list(&mut ledger.by_status().map(|(status, count)| (status.into(), count)))?,
            list(&mut ledger.rejected.iter().map(|(&kind, &count)| (kind.into(), count)))?,
            list(&mut ledger.faults.iter().map(|(place, &count)| (place.clone(), count)))?,
            list(&mut ledger.changes())?,
        ];
        let tokens = ledger.tokens.map(|count| usize::try_from(count).unwrap_or(usize::MAX)).to_vec();
        let totals = [[ledger.written, ledger.nameless_rejects], ledger.retried_and_unrequested()].concat();
        Ok((totals, by_name, tokens).into_py(py)?)
    }
}
