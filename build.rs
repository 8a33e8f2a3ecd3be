//! Exposes what the target interpreter is as `cfg` flags.

fn main() {
    pyo3_build_config::use_pyo3_cfgs();
    println!("cargo::rustc-check-cfg=cfg(known_layout)");
    println!("cargo::rerun-if-env-changed=FASTCOERCE_PUBLIC_API_ONLY");
    if has_known_layout() && std::env::var_os("FASTCOERCE_PUBLIC_API_ONLY").is_none() {
        println!("cargo::rustc-cfg=known_layout");
    }
}

/// Whether `src/cpython/layout.rs` describes it. Compare the two before adding a version.
fn has_known_layout() -> bool {
    let python = pyo3_build_config::get();
    python.implementation() == pyo3_build_config::PythonImplementation::CPython
        && matches!((python.version().major, python.version().minor), (3, 11..=15))
        && !python.is_free_threaded()
        && std::env::var("CARGO_CFG_TARGET_ENDIAN").is_ok_and(|order| order == "little")
}
