//! The calls of `try_parse_json` and `parse_json_or_original` that are over in a moment: a value
//! that is rejected on sight, or a text too short to meet the cache or a limit.

use std::sync::OnceLock;

use fastcoerce_core::json::guard::{Outline, outline};
use fastcoerce_core::json::{Limits, MAX_DEPTH};
use fastcoerce_core::text::Unit;
use fastcoerce_core::with_units;
use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyString};

use super::verdict;
use crate::cache::documents::SHORTEST_CACHED;
use crate::cache::whole_value;
use crate::cpython::interpreter::FEWEST_DIGITS;
use crate::cpython::{self, FastPath, FfiResult, TryCast};
use crate::eval::parse::is_near_miss;

const _: () = assert!(SHORTEST_CACHED <= MAX_DEPTH && SHORTEST_CACHED <= FEWEST_DIGITS);

/// Puts the shortcuts in front of the two functions.
pub fn add_to(module: &Bound<'_, PyModule>) -> PyResult<()> {
    cpython::add_fast_path::<Parse<true>>(module, "try_parse_json")?;
    cpython::add_fast_path::<Parse<false>>(module, "parse_json_or_original")
}

struct Parse<const WITH_VERDICT: bool>;

impl<const WITH_VERDICT: bool> FastPath for Parse<WITH_VERDICT> {
    fn general() -> &'static OnceLock<Py<PyCFunction>> {
        static FUNCTIONS: [OnceLock<Py<PyCFunction>>; 2] = [const { OnceLock::new() }; 2];
        &FUNCTIONS[usize::from(WITH_VERDICT)]
    }

    fn call<'py>(value: &Bound<'py, PyAny>) -> FfiResult<Option<Bound<'py, PyAny>>> {
        let answer = |parsed: Option<Bound<'py, PyAny>>| {
            Ok(Some(if WITH_VERDICT {
                verdict(parsed, value)?.into_any()
            } else {
                parsed.unwrap_or_else(|| value.clone())
            }))
        };
        let Some(string) = value.as_a::<PyString>() else { return answer(None) };
        let text = cpython::text(string)?;
        if text.len() > Limits::DEFAULT.size {
            return Ok(None);
        }
        // Compiled for each width, so that the steps do not each ask for it.
        answer(with_units!(text, |units| {
            let stripped = Unit::text(&units[Unit::text(units).stripped_span()]);
            match outline(stripped) {
                Outline::NotJson => None,
                Outline::Scalar if is_near_miss(stripped) => None,
                _ if stripped.len() >= SHORTEST_CACHED => return Ok(None),
                Outline::Unclosed => None,
                Outline::Scalar | Outline::Container => whole_value(value.py(), stripped, Limits::NONE)?,
            }
        }))
    }
}
