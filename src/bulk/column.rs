//! The job over a column, and its result.

use fastcoerce_core::bulk::{self, InputError, Table};
use fastcoerce_core::json::Limits;
use fastcoerce_core::schema::ColumnType;
use fastcoerce_core::text::Text;
use fastcoerce_core::value::{self, Node};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyFloat, PyList, PyTuple};

use super::io::attached;
use crate::cache::with_snapshot;
use crate::coercer::Coercer;
use crate::cpython::interpreter::type_name;
use crate::cpython::{self, TryCast, calls, capsules};
use crate::errors::Class;
use crate::parser::Parser;

/// The columns `value`, `error`, `extra` and `kind`, for any reader of Arrow: `pyarrow.table(it)`, `polars.DataFrame(it)`.
#[pyclass(frozen, module = "fastcoerce.bulk")]
pub struct CoercedColumn(pub Table);

#[pymethods]
impl CoercedColumn {
    #[pyo3(signature = (requested_schema = None))]
    #[allow(unused_variables)] // The interface lets a producer ignore it.
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        capsules::export_stream(py, self.0.stream())
    }

    fn __len__(&self) -> usize {
        self.0.rows()
    }
}

/// Reads each string of an Arrow column or of a list. `shape` has the schema of the values.
#[pyfunction]
pub fn run_column(
    column: &Bound<'_, PyAny>,
    parser: &Parser,
    shape: &Coercer,
    extract: bool,
    jobs: usize,
) -> PyResult<CoercedColumn> {
    let py = column.py();
    let column_type = column_type(py, shape, extract)?;
    let run = |texts: &mut (dyn Iterator<Item = Option<Text<'_>>> + Send)| {
        parser.for_job(false, jobs, |parser, jobs| {
            py.detach(|| {
                bulk::coerce_column(texts, (parser, &column_type), extract, jobs, &mut || {
                    attached(|_| Ok(()))
                })
            })
        })
    };
    let table = match capsules::import_strings(column)? {
        Some(Ok(strings)) => run(&mut strings.iter())?,
        Some(Err(error @ InputError::ColumnType(_))) => {
            return Err(PyTypeError::new_err(error.to_string()));
        }
        Some(Err(error)) => return Err(Class::Error.exception(py, &error, &[])),
        None => {
            // Held here, so that each string lasts whatever happens to the list.
            let items = items_of(column)?;
            let texts = items.iter().map(|item| match cpython::text_of(item.as_borrowed())? {
                None if !is_missing(item)? => Err(PyTypeError::new_err(format!(
                    "expected a str or None in the list, got {}",
                    type_name(item)?
                ))),
                text => Ok(text),
            });
            run(&mut texts.collect::<PyResult<Vec<_>>>()?.into_iter())?
        }
    };
    Ok(CoercedColumn(table))
}

pub fn column_type(py: Python<'_>, coercer: &Coercer, extract: bool) -> PyResult<ColumnType> {
    Ok(with_snapshot(py, |snapshot| {
        let source =
            value::parse(snapshot.arena, coercer.compiled.json(), Limits::NONE).unwrap_or(&Node::NULL);
        Ok(coercer.core().column_type(source, extract))
    })?)
}

/// Whether `item` is one of the ways in which a data frame's `tolist` says that a value is missing.
fn is_missing(item: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(item.is_none()
        || item.as_a::<PyFloat>().is_some_and(|float| float.value().is_nan())
        || type_name(item)? == "NAType")
}

fn items_of<'py>(column: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    if column.is_instance_of::<PyList>() || column.is_instance_of::<PyTuple>() {
        return Ok(calls::list(column)?.iter().collect());
    }
    Err(PyTypeError::new_err(format!(
        "expected an Arrow column of strings, or a list, got {}",
        type_name(column)?
    )))
}
