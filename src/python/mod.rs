//! The extension module `fastcoerce._core`.

mod blueprint;
mod build;
mod coercer;
mod deferring;
mod diagnose;
mod document;
mod dumps;
mod export;
mod ffi;
mod host;
mod max_size;
mod pace;
mod parse;
mod shortcuts;
mod steps;
mod template;
mod tree;
mod voice;

#[pyo3::pymodule(gil_used = false)]
mod _core {
    #[pymodule_export]
    use super::coercer::{Coercer, coerce_args};
    #[pymodule_export]
    use super::deferring::{parse_or_defer, resolve_or_defer, walk_or_defer};
    #[pymodule_export]
    use super::diagnose::diagnose_json;
    #[pymodule_export]
    use super::document::cache::{cache_clear, cache_configure, cache_figures};
    #[pymodule_export]
    use super::dumps::json_text;
    #[pymodule_export]
    use super::parse::{parse_json_or_original, try_parse_json};
    #[pymodule_export]
    use super::steps::{
        declared::coerce_declared, display::for_display, explain::why_missing, extract::extract_json,
        items::batch_items, params::Params,
    };
    #[pymodule_export]
    use super::template::inspect::{extract_variables, has_templates, is_simple_template, scan};
    #[pymodule_export]
    use super::template::resolution::Resolution;
    #[pymodule_export]
    use super::template::resolve::{lookup, resolve};
    #[pymodule_export]
    use super::voice::Deferred;

    #[pymodule_init]
    fn init(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        super::shortcuts::add_to(module)
    }

    #[pymodule_export]
    const DEFAULT_MAX_JSON_SIZE: usize = crate::guard::DEFAULT_MAX_SIZE;
    #[pymodule_export]
    const LENIENT_NAMES: [&str; 6] = crate::schema::Lenient::NAMES;
    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
