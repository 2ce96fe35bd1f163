//! Compiles the C++ binding, and lets this crate's tests find libtorch when they start.

use std::env;
use std::path::PathBuf;

const BINDING: &str = "src/libtorch/bindings.cpp";

fn main() {
    let libraries =
        PathBuf::from(env::var_os("DEP_TCH_LIBTORCH_LIB").expect("torch-sys names its libraries"));
    let root = env::var_os("LIBTORCH_INCLUDE").map_or_else(|| libraries.join(".."), PathBuf::from);
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .warnings(false)
        .include(root.join("include"))
        .file(BINDING)
        .compile("ontobert_bindings");
    println!("cargo:rerun-if-changed={BINDING}");
    println!("cargo:rerun-if-env-changed=LIBTORCH_INCLUDE");
    println!("cargo:rustc-link-arg=-Wl,-rpath,{}", libraries.display());
}
