//! The extension module `fastcoerce._core`. `docs/architecture.md` has the map.

// What crosses between Python and Rust. Each uses only those before it.
mod cpython;

mod errors;

mod convert;

mod cache;

mod eval;

mod arguments;

// The public names.
mod bulk;
mod coercer;
mod command;
mod params;
mod parser;
mod parsing;
mod streams;
mod templates;
mod text;
mod toolbox;

#[pyo3::pymodule(gil_used = false)]
mod _core {
    use fastcoerce_core::schema::Lenient;
    use pyo3::exceptions::PyAttributeError;
    use pyo3::prelude::*;
    use pyo3::types::PyType;

    #[pymodule_export]
    use super::errors::{Deferred, set_class_loader};
    #[pymodule_export]
    use super::{
        bulk::column::{CoercedColumn, run_column},
        bulk::lines::{run_coerce, run_render},
        cache::controls::{cache_clear, cache_configure, cache_info},
        coercer::{Coercer, coerce_args, is_wholly_quick},
        command::documents::{coerce_text, extract_text, parse_text, render_text},
        command::proxy::mend_calls,
        params::{BatchIterator, Params, batch_items},
        parser::tools::{nearest_tools, tools_in},
        parsing::declared::{coerce_declared, for_display},
        parsing::extract::{extract_json, find_json},
        parsing::{diagnose_json, opens_container, parse_json_or_original, try_parse_json},
        streams::json_stream::JsonStream,
        templates::condition::Condition,
        templates::inspect::{extract_variables, has_templates, is_simple_template, scan},
        templates::paths::{follow, record_fields, split_path},
        templates::pflow::{parse_or_defer, resolve_or_defer, walk_or_defer},
        templates::resolve::{Resolution, lookup, resolve},
        text::{clip, describe_fault, describe_pointer, html_to_text, nearest},
    };

    /// Return a class that only some jobs need. To make them all would slow every import.
    #[pyfunction]
    fn __getattr__<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyType>> {
        Ok(match name {
            "Ledger" => py.get_type::<super::bulk::results::Ledger>(),
            "Parser" => py.get_type::<super::parser::Parser>(),
            "ResponseStream" => py.get_type::<super::streams::response_stream::ResponseStream>(),
            "ResultRows" => py.get_type::<super::bulk::results::ResultRows>(),
            "Toolbox" => py.get_type::<super::toolbox::Toolbox>(),
            _ => {
                return Err(PyAttributeError::new_err(format!(
                    "module 'fastcoerce._core' has no attribute '{name}'"
                )));
            }
        })
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        super::cpython::interpreter::require_main_interpreter(module.py())?;
        module.add("USES_PRIVATE_LAYOUT", super::cpython::verify_layout(module.py())?)?;
        module.add("TOOL_GROUPS", fastcoerce_core::schema::TOOL_GROUPS)?;
        module.add("LENIENT_NAMES", Lenient::all().names().collect::<Vec<_>>())?;
        module
            .add("RECOMMENDED", pyo3::types::PyFrozenSet::new(module.py(), Lenient::RECOMMENDED.names())?)?;
        super::parsing::fast_path::add_to(module)?;
        #[cfg(all(Py_GIL_DISABLED, unix, target_pointer_width = "64"))]
        super::cpython::interpreter::make_immortal(module);
        Ok(())
    }

    #[pymodule_export]
    const DEFAULT_MAX_JSON_SIZE: usize = fastcoerce_core::json::Limits::DEFAULT.size;
    #[pymodule_export]
    const IS_OPTIMISED: bool = !cfg!(debug_assertions);
    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
