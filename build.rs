//! Exposes the target interpreter's version as `cfg` flags.

fn main() {
    #[cfg(feature = "python")]
    pyo3_build_config::use_pyo3_cfgs();
}
