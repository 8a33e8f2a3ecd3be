//! What Python must know of a response to answer it.

use fastcoerce_core::json::FailureKind;
use fastcoerce_core::response::{Call, CallKind, Response};
use fastcoerce_core::schema::CoercionError;
use fastcoerce_core::text::Text;
use pyo3::prelude::*;

use crate::coercer::reports::refusal_of_text;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{FfiResult, calls};
use crate::errors::Class;

/// A `CallHead`.
pub fn head<'py>(py: Python<'py>, call: &Call) -> FfiResult<Bound<'py, PyAny>> {
    let kind = match call.kind {
        CallKind::Function => "function",
        CallKind::OldFunction => "old_function",
        CallKind::InText => "in_text",
        CallKind::Custom => "custom",
        CallKind::BuiltIn => "built_in",
    };
    Class::CallHead.record(py, (&*call.name, &*call.id, kind, &*call.namespace, &*call.caller))
}

/// The `CoercionError` for a `response` whose answer is `text`. It knows how to ask again.
#[cold]
pub fn refusal_of_response(
    py: Python<'_>,
    refusal: &CoercionError,
    text: Text<'_>,
    response: &Response,
    tool: Option<&str>,
) -> PyErr {
    let error = refusal_of_text(py, refusal, text);
    let set = || {
        let calls = response.first_choice().into_iter().flat_map(|choice| &choice.calls);
        let heads = calls.map(|call| head(py, call)).collect::<FfiResult<Vec<_>>>()?;
        let is_unclosed = refusal.kind() == FailureKind::Truncated && response.has_stopped_normally();
        let attributes = [
            ("_api", response.api.name().into_py(py)?),
            ("_calls", heads.into_py(py)?),
            ("_tool", tool.into_py(py)?),
            ("_is_unclosed", is_unclosed.into_py(py)?),
        ];
        attributes
            .iter()
            .try_for_each(|(name, value)| calls::set_attribute(error.value(py), &name.into_py(py)?, value))
    };
    set().map_or_else(PyErr::from, |()| error)
}
