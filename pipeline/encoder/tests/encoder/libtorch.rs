//! How libtorch is found and set up.

use std::process::Command;

use ontobert_encoder::{Compute, DeviceChoice, Precision};

use crate::fixtures::{assert_refused, cpu};

#[test]
fn asking_for_cuda_never_gives_the_cpu() {
    assert_eq!(cpu(Precision::Bf16).to_string(), "CPU, bf16");
    match Compute::new(DeviceChoice::Cuda, Precision::F32, 1) {
        Ok(compute) => assert_eq!(compute.to_string(), "CUDA, f32"),
        refused => assert_refused(refused, &["CUDA was asked for"]),
    }
}

#[test]
fn a_binary_starts_without_a_library_path() {
    let mut this_binary = Command::new(std::env::current_exe().unwrap());
    let output = this_binary.arg("--list").env_remove("LD_LIBRARY_PATH").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[cfg(target_os = "linux")]
fn the_linker_keeps_the_code_that_limits_kernel_caches_before_main() {
    assert!(std::env::var_os("ONEDNN_PRIMITIVE_CACHE_CAPACITY").is_some());
}
