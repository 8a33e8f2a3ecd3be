//! The extension module `fastcoerce._core`.

mod cpython;

mod errors;

mod convert;

mod cache;

mod eval;

mod api;

#[pyo3::pymodule(gil_used = false)]
mod _core {
    #[pymodule_export]
    use super::api::coercer::{Coercer, coerce_args};
    #[pymodule_export]
    use super::api::diagnose::diagnose_json;
    #[pymodule_export]
    use super::api::inspect::{extract_variables, has_templates, is_simple_template, scan};
    #[pymodule_export]
    use super::api::pflow::{parse_or_defer, resolve_or_defer, walk_or_defer};
    #[pymodule_export]
    use super::api::resolution::Resolution;
    #[pymodule_export]
    use super::api::resolve::{lookup, resolve};
    #[pymodule_export]
    use super::api::{
        declared::coerce_declared, display::for_display, extract::extract_json, items::batch_items,
        params::Params,
    };
    #[pymodule_export]
    use super::cache::documents::store::{cache_clear, cache_configure, cache_figures};
    #[pymodule_export]
    use super::convert::to_json::json_text;
    #[pymodule_export]
    use super::eval::parse::{parse_json_or_original, try_parse_json};
    #[pymodule_export]
    use super::{errors::warnings::Deferred, eval::explain::why_missing};

    #[pymodule_init]
    fn init(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        super::api::fast_path::add_to(module)
    }

    #[pymodule_export]
    const DEFAULT_MAX_JSON_SIZE: usize = crate::json::guard::DEFAULT_MAX_SIZE;
    #[pymodule_export]
    const LENIENT_NAMES: [&str; 6] = crate::schema::Lenient::NAMES;
    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
