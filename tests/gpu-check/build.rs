//! Lets the program find libtorch when it starts, on the machine that built it.

fn main() {
    let libraries = std::env::var("DEP_TCH_LIBTORCH_LIB").expect("torch-sys names its libraries");
    println!("cargo:rustc-link-arg=-Wl,-rpath,{libraries}");
    println!("cargo:rerun-if-changed=build.rs");
}
