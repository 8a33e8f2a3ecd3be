//! Says why a value does not parse.

use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::json::guard::{Outline, outline};
use crate::json::{self, ErrorKind};
use crate::python::cpython::interpreter::{self, DIGIT_LIMIT};
use crate::python::cpython::{self, TryCast};
use crate::python::eval::max_size::MaxSize;
use crate::text::BYTE_ORDER_MARK;
use crate::with_units;

/// Return why `try_parse_json` refuses `value`, as a `JsonProblem`, or `None` if it parses.
#[pyfunction]
#[pyo3(signature = (value, *, max_size = MaxSize::DEFAULT), text_signature = "(value, *, max_size=10485760)")]
pub fn diagnose_json<'py>(
    value: &Bound<'py, PyAny>,
    max_size: MaxSize<'_, 'py>,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let problem = |kind: &str, message: String, place: Option<(usize, usize)>| {
        let (line, column) = place.unzip();
        interpreter::call(value.py(), "_records", "JsonProblem", (kind, message, line, column)).map(Some)
    };
    let Some(string) = value.as_a::<PyString>() else {
        return problem("not_text", format!("expected a str, found {}", value.get_type().name()?), None);
    };
    let text = cpython::text(string)?;
    let span = text.stripped_span();
    if span.is_empty() {
        return problem("blank", "blank: empty, or nothing but white space".into(), None);
    }
    if max_size.refuses(span.len())? {
        return problem("too_large", max_size.describe(span.len()), None);
    }
    if text.code_at(span.start) == Some(BYTE_ORDER_MARK) {
        let (line, column) = text.line_and_column(span.start);
        let message = format!(
            "starts with a byte order mark (BOM) at line {line}, column {column}; decode the bytes as 'utf-8-sig'"
        );
        return problem("byte_order_mark", message, Some((line, column)));
    }
    let stripped = text.slice(span.clone());
    let checked = match outline(stripped) {
        Outline::NotJson => Err(ErrorKind::ExpectedValue.at(0)),
        _ => with_units!(stripped, |units| json::validate(units, DIGIT_LIMIT)),
    };
    let Err(error) = checked.map_err(|error| error.shifted(span.start)) else { return Ok(None) };
    let kind = match error.kind {
        ErrorKind::Truncated => "truncated",
        ErrorKind::ExtraData => "extra_data",
        ErrorKind::TooDeep => "too_deep",
        ErrorKind::IntegerTooLong => "integer_too_long",
        _ => "syntax",
    };
    problem(kind, error.describe(text), Some(text.line_and_column(error.offset)))
}
