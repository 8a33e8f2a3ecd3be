//! The extension module `fastcoerce._core`. Each folder uses only those before it.

mod cpython;

mod errors;

mod convert;

mod cache;

mod eval;

mod api;

#[pyo3::pymodule(gil_used = false)]
mod _core {
    #[pymodule_export]
    use super::api::{
        cache::{cache_clear, cache_configure, cache_info},
        coercer::{Coercer, coerce_args, is_wholly_quick},
        column::{CoercedColumn, run_column},
        commands::{coerce_text, extract_text, parse_text, render_text},
        declared::{coerce_declared, for_display},
        extract::{extract_json, find_json},
        inspect::{extract_variables, has_templates, is_simple_template, scan},
        items::batch_items,
        lines::{run_coerce, run_render},
        markup::html_to_text,
        params::{BatchIterator, Params},
        parser::Parser,
        parsing::{diagnose_json, opens_container, parse_json_or_original, try_parse_json},
        paths::{follow, record_fields, split_path, template_paths},
        pflow::{parse_or_defer, resolve_or_defer, walk_or_defer},
        proxy::mend_calls,
        reading::Reading,
        resolution::Resolution,
        resolve::{lookup, resolve},
        results::{ResultBooks, ResultRows},
        stream::JsonStream,
        wording::{clip, describe_fault, describe_pointer, nearest},
    };
    #[pymodule_export]
    use super::errors::{Deferred, set_class_loader};
    use crate::schema::Lenient;
    use pyo3::prelude::*;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        super::cpython::interpreter::require_main_interpreter(module.py())?;
        module.add("USES_PRIVATE_LAYOUT", super::cpython::verify_layout(module.py())?)?;
        module.add("LENIENT_NAMES", Lenient::all().names().collect::<Vec<_>>())?;
        module
            .add("RECOMMENDED", pyo3::types::PyFrozenSet::new(module.py(), Lenient::RECOMMENDED.names())?)?;
        super::api::fast_path::add_to(module)
    }

    #[pymodule_export]
    const DEFAULT_MAX_JSON_SIZE: usize = crate::json::Limits::DEFAULT.size;
    #[pymodule_export]
    const IS_OPTIMISED: bool = !cfg!(debug_assertions);
    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
